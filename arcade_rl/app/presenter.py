"""For the room: the theme, the size of the text, enlarging a panel, and keeping a picture or a clip of it."""

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pygame
from pygame import FRect

from arcade_rl.app.screen import Window
from arcade_rl.app.ui import layout, theme
from arcade_rl.app.ui.widgets import Menu, Ui
from arcade_rl.app.work.jobs import InTurn, give_way
from arcade_rl.paths import home
from arcade_rl.storage.writing import fresh_path, write_atomically, writing_in

if TYPE_CHECKING:
    from arcade_rl.app.work.clips import Clip

ZOOMS = (1.0, 1.2, 1.4, 1.62)
SMALLEST_PRESENTED, CONTRAST = 12, 7.0
"""At the largest zoom, that is 28 pixels of 1080."""
CLIP_SECONDS, CLIP_RATE, CLIP_SIZE = 60, 10, (960, 600)


def fit(ui: Ui, zoom: int, presenting: bool) -> None:
    """Scale the units to the surface."""
    width, height = ui.surface.get_size()
    ui.scale = max(min(width / layout.WIDTH, height / layout.HEIGHT), 0.5) * ZOOMS[-1 if presenting else zoom]
    ui.smallest, ui.contrast = (SMALLEST_PRESENTED, CONTRAST) if presenting else (0, 0)


def png(picture: pygame.Surface) -> bytes:
    pygame.image.save(picture, content := io.BytesIO(), "png")
    return content.getvalue()


class Presenter:
    def __init__(self, app: Window) -> None:
        self.app, self.preferences, self.presenting = app, app.preferences, False
        self._clip: Clip | None = None
        self._filmed, self._began, self._due = "", 0.0, 0.0
        self._frames = InTurn(app.jobs)
        theme.use(self.preferences.theme)

    @property
    def recording(self) -> bool:
        return self._clip is not None

    def _commands(self) -> dict[str, tuple[str, Callable[[], object]]]:
        preferences, other = self.preferences, theme.LIGHT if theme.NAME == theme.DARK else theme.DARK
        return {
            "Stop presenting" if self.presenting else "Present": ("f5", self._present),
            f"{other.capitalize()} theme": ("ctrl+t", partial(self._use_theme, other)),
            "Larger text": ("ctrl+=", partial(self._zoom, 1)),
            "Smaller text": ("ctrl+-", partial(self._zoom, -1)),
            "Enlarge a panel, or go back": ("z", self._toggle_enlarged),
            "Next panel": ("f6", self._next_panel),
            "Add this view to a lesson": ("f7", self.app.add_to_lesson),
            "Stop recording" if self.recording else "Record a clip": ("f8", self._toggle_recording),
            "Save a panel as a picture": (
                "f9",
                lambda: self._save_picture(self._subject() or next(iter(self._seen), "")),
            ),
            "Full screen": ("f11", self.app.toggle_full_screen),
            "Save a screenshot": ("f12", partial(self._save_picture, "")),
            f"Sounds {'off' if preferences.sounds else 'on'}": ("ctrl+m", self._toggle_sounds),
        }

    def bind_keys(self, ui: Ui) -> None:
        for name, (key, action) in self._commands().items():
            ui.shortcut(key, name, action)

    def draw_menu(self, ui: Ui, rect: FRect) -> None:
        def show() -> None:
            commands = {f"{name}  ({key.title()})": action for name, (key, action) in self._commands().items()}
            anchor = FRect(rect.right - 260, rect.y, 260, rect.h)
            ui.show(Menu(ui, anchor, dict.fromkeys(commands, ""), "", lambda label: commands[label]()))

        ui.button(rect, "View", show, tip="Presenting, the theme, pictures and clips")

    def _present(self) -> None:
        self.presenting = not self.presenting

    def _use_theme(self, name: str) -> None:
        self.preferences.theme = "light" if name == theme.LIGHT else "dark"
        theme.use(name)

    def _zoom(self, by: int) -> None:
        zoom = len(ZOOMS) - 1 if self.presenting else self.preferences.zoom
        self.preferences.zoom, self.presenting = min(max(zoom + by, 0), len(ZOOMS) - 1), self.presenting and by > 0

    def _toggle_sounds(self) -> None:
        self.preferences.sounds = not self.preferences.sounds
        self.app.say(f"Sounds are {'on' if self.preferences.sounds else 'off'}.")

    @property
    def _seen(self) -> dict[str, FRect]:
        return {name: rect for name, rect in self.app.ui.panels.items() if rect}

    def _subject(self) -> str:
        """The only panel on show, else the one under the pointer."""
        seen = self._seen
        return next((name for name in seen if len(seen) == 1 or seen[name].collidepoint(*self.app.ui.pointer)), "")

    def enlarge(self, name: str) -> None:
        if self.app.screen:
            self.app.screen.on_show.enlarged = name

    def _toggle_enlarged(self) -> None:
        if self.app.ui.cramped:
            self._next_panel()
        elif screen := self.app.screen:
            self.enlarge("" if screen.on_show.enlarged else self._subject() or next(iter(self._seen), ""))

    def _next_panel(self) -> None:
        names, seen = list(self.app.ui.panels), list(self._seen)
        if names:
            self.enlarge(names[(names.index(seen[0]) + 1) % len(names) if len(seen) == 1 else 0])

    def _picture(self, panel: str) -> pygame.Surface:
        """With no panel, or one that has gone, the whole window."""
        ui = self.app.ui
        return ui.surface.subsurface(ui.pixels(self._seen.get(panel, ui.bounds)).clip(ui.surface.get_rect()))

    def _save_picture(self, panel: str) -> None:
        def take() -> None:
            self._keep(partial(png, self._picture(panel).copy()), ".png")

        self.app.after_drawing(take)

    def _keep(self, content: Callable[[], bytes], suffix: str) -> None:
        def save() -> Path:
            made = content()
            with writing_in(folder := home() / "screenshots"):
                write_atomically(path := fresh_path(folder / f"arcade-rl{suffix}"), made)
            return path

        self._frames.add(lambda: save, lambda path: self.app.say(f"Saved {path}"), writes=True)

    def _toggle_recording(self) -> None:
        from arcade_rl.app.work.clips import Clip

        if self._clip:
            return self.stop_recording()
        self._clip, self._filmed, self._due = Clip(), self._subject() * (len(self._seen) == 1), 0.0
        self.app.say(f"Recording, for up to {CLIP_SECONDS} s. F8 stops.")

    def stop_recording(self) -> None:
        clip, self._clip = self._clip, None
        if clip and self._due:
            self._keep(clip.gif, ".gif")

    def film(self) -> None:
        """Called once the screen is drawn, and before anything that lies over it."""
        if (clip := self._clip) is None or time.monotonic() < self._due or self._frames.busy:
            return
        from arcade_rl.app.work.clips import pixels_of

        picture = self._picture(self._filmed).copy()
        if not self._due:
            self._began, self._size = time.monotonic(), picture.get_rect().fit((0, 0), CLIP_SIZE).size
        seconds, size, self._due = time.monotonic() - self._began, self._size, time.monotonic() + 0.9 / CLIP_RATE

        def add() -> None:
            give_way()
            clip.add(pixels_of(pygame.transform.smoothscale(picture, size)), seconds)

        self._frames.add(lambda: add, lambda _: None, writes=True)
        if seconds > CLIP_SECONDS:
            self.stop_recording()
