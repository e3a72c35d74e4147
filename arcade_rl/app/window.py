"""The window: its loop, its screens, and what it offers them."""

import logging
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pygame

from arcade_rl.app import preferences
from arcade_rl.app.bar import Bar
from arcade_rl.app.presenter import Presenter, fit
from arcade_rl.app.screen import Screen, Tone
from arcade_rl.app.screens import screens
from arcade_rl.app.ui import layout, theme
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import emblem, notice
from arcade_rl.app.work import memory
from arcade_rl.app.work.jobs import Jobs
from arcade_rl.app.work.readiness import Readiness
from arcade_rl.errors import ArcadeError, describe
from arcade_rl.toml_files import read_text

if TYPE_CHECKING:
    from arcade_rl.app.work.open_run import OpenRun

FRAME_RATE = 60
IDLE_MILLISECONDS = 250
BAR = 50


def _open_window(wanted: tuple[int, int] | None) -> pygame.Window:
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    try:
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
            raise pygame.error  # Before SDL looks for one, which prints errors of its own.
        pygame.display.init()
        if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error
        desktop = pygame.display.get_desktop_sizes()[0]
        zoom = max(min(desktop[0] / 1920, desktop[1] / 1080), 1)
        fitted = map(min, wanted or (round(1280 * zoom), round(800 * zoom)), desktop, strict=True)
        size = tuple(map(max, fitted, preferences.SMALLEST, strict=True))
        window = pygame.Window("Arcade RL", size, resizable=True, allow_high_dpi=True)
    except pygame.error:
        raise ArcadeError(
            "There is no display for the window. To train without one, run: arcade-rl train mountain-car"
        ) from None
    window.minimum_size = preferences.SMALLEST
    window.set_icon(emblem.emblem(64))
    pygame.key.set_repeat(400, 40)
    return window


class App:
    remembers = True

    def __init__(self, screen: str = "home", presenting: bool = False, **request: Any) -> None:
        memory.limit_malloc_arenas()
        self.notice, self._tone, self._notice_until = "", "good", 0.0
        self.preferences = preferences.load(self._warn)
        self.window = _open_window(self.preferences.size)
        if self.preferences.full_screen:
            self.window.set_fullscreen(desktop=True)
        self.ui, self.jobs = Ui(self.window.get_surface()), Jobs(self.complain)
        self.entries, self._readiness = screens(), Readiness()
        self.screens: dict[str, Screen] = {}
        self.runs: dict[str, OpenRun] = {}
        self.screen: Screen | None = None
        self.presenter = Presenter(self)
        self._bar, self.presenter.presenting = Bar(self, self.presenter), presenting
        self._after_drawing: list[Callable[[], object]] = []
        self.closing = False
        self._events: deque[pygame.Event] = deque()
        self._lively_until = 0.0
        self._collector = memory.GarbageCollector()
        self.open(screen, **request)

    def open(self, screen: str, **request: Any) -> None:
        """Go to a screen. Its code is imported in a job, so that no frame waits for that."""

        def enter(kind: type[Screen]) -> None:
            if self._opening is request:
                self.screen = self.screens[screen] = self.screens.get(screen) or kind(self, screen)
                self.screen.enter(**request)

        if self.screen:
            self.screen.leave()
        if self._tone == "bad":
            self._notice_until = 0.0
        self.screen_name, self.screen, self._opening, self.ui.focus = screen, None, request, ""
        if screen in self.screens:
            enter(type(self.screens[screen]))
        else:
            self.jobs.start(self.entries[screen].load, enter)

    def say(self, text: str, tone: Tone = "good") -> None:
        self.notice, self._tone, self._notice_until = text, tone, time.monotonic() + 3 + len(text) / 20

    def _warn(self, text: str) -> None:
        """Log it too, since the window may be closing."""
        self.say(text, "warning")
        logging.getLogger("arcade_rl").warning("%s", text)

    def copy(self, command: str) -> None:
        try:
            pygame.scrap.put_text(command)
        except pygame.error as error:
            raise ArcadeError(f"The clipboard is not available ({error}). The command is: {command}") from None
        self.say(f"Copied: {command}")

    def complain(self, error: Exception) -> None:
        self.say(describe(error), "bad")

    def follow(self, old: str, new: str | None) -> None:
        self.preferences.rename_agent(old, new)
        for screen in self.screens.values():
            screen.follow(old, new)

    def is_training(self, game: str) -> bool:
        return bool(game in self.runs and (session := self.runs[game].session) and session.worker.running)

    @property
    def busy(self) -> bool:
        """Whether the next frame may differ from the last."""
        return bool(self._events or self.jobs.pending or self.presenter.recording or (self.screen and self.screen.busy))

    def run(self, interrupted: Callable[[], bool] = lambda: False) -> list[Path]:
        """Until the window is closed. Returns the agents that closing saved."""
        try:
            self.loop(lambda: self.closing or interrupted())
        finally:
            saved = self.close()
        return saved

    def loop(self, done: Callable[[], bool]) -> None:
        sys.setswitchinterval(0.0001)  # A frame should not wait long behind another thread's Python.
        clock = pygame.Clock()
        while not done():
            self.frame(min(clock.tick(FRAME_RATE) / 1000, 0.1))
            idle = not self.busy and time.monotonic() > self._lively_until
            self._collector.collect_if_due(idle)
            self._readiness.tell(idle and not any(map(self.is_training, self.runs)))
            if idle:
                self._events.append(pygame.event.wait(IDLE_MILLISECONDS))

    def keep_drawing(self, seconds: float) -> None:
        self._lively_until = time.monotonic() + seconds

    def frame(self, seconds: float) -> None:
        try:
            self._take_events()  # First, while things still stand as the last frame's controls describe them.
            self.jobs.deliver()
            for run in list(self.runs.values()):
                run.tend()
            if self.screen:
                self.screen.update(seconds)
        except (ArcadeError, OSError) as error:
            self.complain(error)
        self._draw()
        self.window.flip()

    def close(self) -> list[Path]:
        """Save every run, even if one of them fails."""
        if not self.preferences.full_screen:
            self.preferences.size = self.window.size
        self.ui.dismiss_all()
        self.window.destroy()
        self.presenter.stop_recording()
        self.preferences.save()
        for screen in self.screens.values():
            screen.close()
        self._readiness.close()
        saved: list[Path | None] = []
        problems = []
        self.jobs.complain = lambda error: problems.append(describe(error))
        self.jobs.close()
        sessions = [run.session for run in self.runs.values() if run.session]
        for session in sessions:
            self.jobs.start(session.close, saved.append, writes=True)
        self.jobs.close()
        for session in sessions:
            if session.setback and session.path in saved:
                way_back = " `arcade-rl agents restore` brings back the earlier agent." * bool(session.replaced)
                logging.getLogger("arcade_rl").warning("%s: %s%s", session.name, session.setback, way_back)
        if problems:
            raise ArcadeError(" ".join(problems))
        return [path for path in saved if path]

    def _take_events(self) -> None:
        self._events.extend(pygame.event.get())
        while self._events:
            event = self._events.popleft()
            if event.type != pygame.NOEVENT:
                self.keep_drawing(0.6)
                self._collector.schedule_collection()
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.closing = True
            elif event.type == pygame.DROPFILE:
                self.ui.dismiss_all()
                self._take_file(Path(event.file))
            else:
                getattr(self.ui.overlays[-1] if self.ui.overlays else None, "handle", self.ui.handle)(event)
            # What a click or a key does may change the controls, so the next one waits for a fresh frame.
            if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.DROPFILE, pygame.WINDOWSIZECHANGED):
                return

    def _take_file(self, path: Path) -> None:
        if path.suffix.lower() == ".toml":
            self.open("lessons", lesson=path) if _is_lesson(path) else self.open("workshop", sheet=path)
        elif path.suffix.lower() in (".sgf", ".psq", ".txt"):
            self.open("play", game_file=path)
        else:
            self.jobs.start(partial(_import, path), self._imported, writes=True)

    def _imported(self, path: Path) -> None:
        self.say(f"Imported as {path.stem}.")
        self.open("agents", select=path)

    def _draw(self) -> None:
        ui, presenter, screen = self.ui, self.presenter, self.screen
        ui.surface = self.window.get_surface()
        fit(ui, self.preferences.zoom, presenter.presenting)
        ui.density = ui.surface.get_width() / self.window.size[0]
        ui.surface.fill(theme.PAGE)
        ui.begin()
        enlarged = bool(screen and screen.on_show.enlarged and not ui.cramped)
        in_lesson = bool(screen and screen.on_show is not screen)
        bare = ui.cramped if in_lesson else enlarged
        heights = 8 if bare else BAR - 10 * ui.cramped, ..., 8 if bare or ui.cramped else 12
        bar, body = layout.down(ui.bounds.inflate(-16 if ui.cramped else -24, 0), *heights, gap=0)[:2]
        if enlarged and not in_lesson:
            ui.shortcut("escape", "Show all the panels", partial(presenter.enlarge, ""))
        else:
            ui.shortcut("escape", "Home", partial(self.open, "home"))
        screen.draw(ui, body) if screen else ui.waiting(body)
        if not bare:
            self._bar.draw(ui, bar)
        self._bar.bind_keys(ui)
        presenter.bind_keys(ui)
        ui.shortcut("ctrl+q", "Save and quit", lambda: setattr(self, "closing", True))
        presenter.film()
        while self._after_drawing:
            self._after_drawing.pop()()
        if presenter.recording:
            ui.disc((ui.bounds.right - 7, 7), 5, theme.BAD)
        ui.finish()
        if time.monotonic() < self._notice_until:
            notice.draw(ui, body, self.notice, self._tone)

    def after_drawing(self, action: Callable[[], object]) -> None:
        """Do this once the next frame is drawn, before any menu or notice covers it."""
        self._after_drawing.append(action)

    def add_to_lesson(self) -> None:
        from arcade_rl.app.lessons.authoring import add_view

        if self.screen:
            add_view(self, self.screen.on_show)

    def toggle_full_screen(self) -> None:
        self.preferences.full_screen = not self.preferences.full_screen
        if self.preferences.full_screen:
            self.preferences.size = self.window.size
            self.window.set_fullscreen(desktop=True)
        else:
            self.window.set_windowed()


def _is_lesson(path: Path) -> bool:
    return bool(re.search(r"^\s*\[\[", read_text(path), re.MULTILINE))  # A sheet has no lists of tables.


def _import(source: Path) -> Path:
    from arcade_rl.storage.saver import import_file

    return import_file(source)
