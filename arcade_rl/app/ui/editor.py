"""Typing a line of text. The caret, selection and clipboard are pygame_gui's."""

from collections.abc import Callable

import pygame
import pygame_gui
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Action, Control, Controls, key_name

MAX_LENGTH = 500


@theme.cached(1)
def _manager(size: tuple[int, int], scale: float) -> pygame_gui.UIManager:
    colours = {"dark_bg": theme.WELL, "normal_text": theme.TEXT, "normal_border": theme.ACCENT}
    colours |= {"selected_bg": theme.ACCENT, "selected_text": theme.PAGE, "text_cursor": theme.TEXT}
    style = {
        "colours": {name: pygame.Color(colour).hex for name, colour in colours.items()},
        "font": {"name": "noto_sans", "size": str(round(13 * scale))},
        "misc": {"shadow_width": "0", "border_width": str(round(scale)), "padding": f"{round(6 * scale)},2"},
    }
    return pygame_gui.UIManager(size, {"text_entry_line": style}, enable_live_theme_updates=False)


class Editor:
    """Enter accepts the text and Escape drops it. In place, Tab or a click elsewhere accepts it too."""

    def __init__(self, ui: Controls, rect: FRect | None, value: str, commit: Callable[[str], object],
                 dialog: Callable[[Action], object] | None, autosave: bool) -> None:  # fmt: skip
        """`dialog` draws what surrounds the text, and is told how to accept it.

        With `autosave`, the text is also accepted when the window closes or a file is dropped on it.
        """
        self._autosave = autosave
        self.ui, self.rect, self.value, self.commit, self.dialog = ui, rect, value, commit, dialog
        self._listening = not ui.held
        """A key that opens the editor sends its letter next, which is not meant as text."""
        self._place(value)

    def _place(self, text: str) -> None:
        ui, text = self.ui, "".join(filter(str.isprintable, text))
        text *= ui.measure(text) > 0
        rect = FRect(ui.bounds.centerx - 266, ui.bounds.centery - 28, 532, 34)
        if self.rect:
            rect = FRect(self.rect.topleft, (max(self.rect.w, ui.measure(text, 13) + 30), self.rect.h)).clamp(ui.bounds)
        self.manager = _manager(ui.surface.get_size(), ui.scale)
        self.manager.clear_and_reset()
        self.manager.mouse_pos_scale_factor = [ui.density, ui.density]
        self.entry = pygame_gui.elements.UITextEntryLine(ui.pixels(rect), self.manager, initial_text=text)
        self.entry.set_text_length_limit(max(MAX_LENGTH, len(text)))
        self.entry.focus()
        self.entry.select_range, self.entry.edit_position = [0, len(text)], len(text)
        self.entry.cursor_has_moved_recently = True

    def __call__(self, ui: Controls) -> None:
        if self.manager.window_resolution != ui.surface.get_size():
            self._place(self.entry.get_text())
        if self.dialog:
            self.dialog(self._accept)
        else:
            ui.add(Control("Accept", ui.bounds, press=lambda _: self._accept()))
        self.manager.update(1 / 60)
        self.manager.draw_ui(ui.surface)

    def _accept(self) -> None:
        self.ui.dismiss()
        if self.dialog or self.entry.get_text() != self.value:
            self.commit(self.entry.get_text().strip())

    def interrupt(self) -> None:
        if self._autosave:
            self._accept()
        else:
            self.ui.dismiss()

    def handle(self, event: pygame.Event) -> None:
        ui, key = self.ui, key_name(event) if event.type == pygame.KEYDOWN else ""
        clicked = event.type == pygame.MOUSEBUTTONDOWN
        self._listening |= event.type in (pygame.KEYDOWN, pygame.KEYUP)
        if key == "escape":
            ui.dismiss()
        elif key == "enter" or (key == "tab" and not self.dialog):
            self._accept()
        elif clicked and not self.entry.rect.collidepoint(event.pos[0] * ui.density, event.pos[1] * ui.density):
            ui.handle(event)
        elif self._listening or event.type != pygame.TEXTINPUT:
            self._type(event)
            if event.type in (pygame.MOUSEMOTION, pygame.KEYUP):
                ui.handle(event)

    def _type(self, event: pygame.Event) -> None:
        before = self.entry.get_text()
        try:
            self.manager.process_events(event)
            self.manager.update(0)
        except pygame.error, ValueError:  # It cannot draw NUL, or a piece of text with no width.
            self._place(before)
