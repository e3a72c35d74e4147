"""Buttons, sliders, menus and lists. Each call draws one and lists it for input, so none has to be built or kept."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pygame
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Action, Control, Controls
from arcade_rl.app.ui.layout import HEIGHT, WIDTH, across, centred

TIP_DELAY = 0.45


class Ui(Controls):
    def __init__(self, surface: pygame.Surface) -> None:
        super().__init__(surface)
        self.scrolled: dict[str, int] = {}
        self.panels: dict[str, FRect] = {}
        """This frame's panels, and where they are. Those out of sight have no room."""

    @property
    def cramped(self) -> bool:
        """Whether the text is so large that a screen has room for only one panel at a time."""
        return self.bounds.w < WIDTH - 1 or self.bounds.h < HEIGHT - 1

    def button(self, rect: FRect, label: str, action: Action | None, key: str = "", tip: str = "",
               primary: bool = False, on: bool = False, struck: bool = False, name: str = "") -> None:  # fmt: skip
        """Without an action it is greyed out."""
        hovered = self.add(Control(name or label, rect, action, key, tip)) and action is not None
        if primary and action:
            fill, ink = theme.mix(theme.ACCENT, theme.TEXT, 0.3 * hovered), theme.CARD
        else:
            fill = theme.mix(theme.HOVER if hovered else theme.CONTROL, theme.ACCENT, 0.28 * on)
            ink = theme.TEXT if action else theme.mix(fill, theme.FAINT, 0.6)
        self.box(rect, fill)
        text = self.text(label, rect.center, 13.5, ink, "center", bold=primary, width=rect.w - 4)
        if struck:
            self.box(centred(text, text.w + 4, 1.5).move(0, 1), theme.BAD, 0)

    def tabs(self, rect: FRect, name: str, labels: Sequence[str], chosen: str, choose: Callable[[str], object],
             key: str = "", tip: str = "") -> None:  # fmt: skip
        def move(right: int, down: int = 0) -> None:
            choose(labels[(labels.index(chosen) + right + down) % len(labels)])

        self.add(Control(name, rect, partial(move, 1), key, tip, arrow=move))
        self.box(rect, theme.WELL)
        widths = [self.measure(label, 12.5) for label in labels]
        spare = (rect.w - 4 - sum(widths)) / len(labels)
        for label, part in zip(
            labels, across(rect.inflate(-4, -4), *(max(w + spare, 1) for w in widths), gap=0), strict=True
        ):
            hovered = self.add(Control(label, part, tip=tip, press=partial(lambda label, _: choose(label), label)))
            if label == chosen:
                self.box(part, theme.HOVER, 6)
            ink = theme.TEXT if hovered or label == chosen else theme.MUTED
            self.text(label, part.center, 12.5, ink, "center", width=part.w + 2)

    def slider(self, rect: FRect, name: str, place: int, count: int, move: Callable[[int], object],
               tip: str = "") -> None:  # fmt: skip
        """A knob with `count` stops."""
        track, last = centred(rect, rect.w - 16, 4), max(count - 1, 1)

        def go(stop: float) -> None:
            move(min(max(round(stop), 0), count - 1))

        def slide(point: Point, _: object = None) -> None:
            go((point[0] - track.x) / track.w * last)

        control = Control(name, rect, tip=tip, press=slide, drag=slide, arrow=lambda x, y: go(place + x - y))
        hovered, knob = self.add(control), track.x + track.w * place / last
        self.box(track, theme.HOVER, 2)
        self.box(FRect(track.x, track.y, knob - track.x, track.h), theme.ACCENT, 2)
        self.disc((knob, track.centery), 8, theme.TEXT if hovered else theme.ACCENT)

    def dial(self, rect: FRect, name: str, stops: Sequence[float], value: float, choose: Callable[[Any], object],
             tip: str = "") -> None:  # fmt: skip
        """A slider over some values, under its name and the present one."""
        place = min(range(len(stops)), key=lambda stop: abs(stops[stop] - value))
        figure = self.text(f"{value:,g}", (rect.right - 2, rect.y + 8), 13, anchor="midright", bold=True)
        self.text(name, (rect.x + 2, rect.y + 8), 13, theme.MUTED, width=rect.w - figure.w - 8)
        track = FRect(rect.x, rect.y + 16, rect.w, min(rect.h - 16, 22))
        self.slider(track, name, place, len(stops), lambda stop: choose(stops[stop]), tip)

    def select(self, rect: FRect, name: str, shown: str, choices: Mapping[str, str], choose: Callable[[str], object],
               key: str = "", tip: str = "") -> None:  # fmt: skip
        """A menu of `choices`, each with a line of explanation."""
        opened = partial(self.show, Menu(self, rect, choices, shown, choose))
        hovered = self.add(Control(name, rect, opened if choices else None, key, tip))
        self.box(rect, theme.HOVER if hovered and choices else theme.CONTROL)
        self.text(shown, (rect.x + 10, rect.centery), 13.5, width=rect.w - 34)
        x, y = rect.right - 15, rect.centery
        self.polygon([(x - 4, y - 2), (x + 4, y - 2), (x, y + 3)], theme.MUTED if choices else theme.GRID)

    def field(self, rect: FRect, name: str, value: str, commit: Callable[[str], object], tip: str = "",
              shown: str = "", autosave: bool = False) -> None:  # fmt: skip
        """`shown` stands for the value until it is edited."""
        hovered = self.add(Control(name, rect, partial(self.edit, rect, value, commit, autosave=autosave), tip=tip))
        self.framed(rect, theme.WELL, theme.HOVER if hovered else theme.GRID, 6)
        self.text(shown or value, (rect.x + 8, rect.centery), 13, width=rect.w - 14)

    def edit(self, rect: FRect | None, value: str, commit: Callable[[str], object], question: str = "",
             autosave: bool = False) -> None:  # fmt: skip
        """Take text in place or, with no rectangle, in a dialog."""
        from arcade_rl.app.ui.editor import Editor

        def frame(accept: Action) -> None:
            self.answers(self.dialog(question, 560, 150), "OK", accept)

        self.show(Editor(self, rect, value, commit, frame if question else None, autosave))

    def rows(self, rect: FRect, name: str, count: int, height: float, reveal: int | None = None,
             arrow: Callable[[int, int], object] | None = None) -> Iterator[tuple[int, FRect]]:  # fmt: skip
        """The visible rows of a scrolling list. With `arrow`, the keys go to it and not to scrolling."""
        room = max(int(rect.h / height + 0.01), 1)
        first = self.scrolled.get(name, 0)
        first = first if reveal is None else min(max(first, reveal - room + 1), reveal)
        first = self.scrolled[name] = max(min(first, count - room), 0)

        def scroll(by: int) -> None:
            self.scrolled[name] += by

        def slide(point: Point, _: object = None) -> None:
            self.scrolled[name] = round((point[1] - rect.y) / rect.h * count - room / 2)

        long = count > room
        keys = arrow or ((lambda x, y: scroll(y + room * x)) if long else None)
        self.add(Control(name, rect, arrow=keys, wheel=scroll if long else None, main=arrow is not None))
        if long:
            self.add(Control(f"{name} bar", FRect(rect.right - 9, rect.y, 12, rect.h), press=slide, drag=slide))
            length = max(rect.h * room / count, 20)
            top = rect.y + (rect.h - length) * first / (count - room)
            self.box(FRect(rect.right - 5, top, 5, length), theme.FAINT, 2)
        for index in range(first, min(first + room, count)):
            yield index, FRect(rect.x, rect.y + (index - first) * height, rect.w - 11 * long, height)

    def dialog(self, title: str, width: float, height: float) -> FRect:
        self.veil(self.bounds, (0, 0, 0), 0.6)
        rect = centred(self.bounds, min(width, self.bounds.w - 16), min(height, self.bounds.h - 16))
        self.add(Control(title, rect))
        self.box(rect.inflate(2, 2), theme.HOVER, 13)
        return self.card(rect, title)

    def answers(self, room: FRect, label: str, action: Action) -> None:
        _, cancel, go = across(FRect(room.x, room.bottom - 34, room.w, 34), ..., 110, 110)
        self.button(cancel, "Cancel", self.dismiss)
        self.button(go, label, action, primary=True)

    def confirm(self, title: str, question: str, label: str, action: Action) -> None:
        def agree() -> None:
            self.dismiss()
            action()

        def draw(ui: Ui) -> None:
            room = self.dialog(title, 440, 160)
            self.paragraph(question, FRect(room.x, room.y, room.w, 60), 14)
            self.answers(room, label, agree)

        self.show(draw, focus="Cancel")

    def waiting(self, rect: FRect, text: str = "Preparing…", detail: str = "") -> None:
        x, y = rect.center
        for dot in range(3):
            glow = round(abs((time.monotonic() * 1.2 - dot / 5) % 1 * 2 - 1), 1)
            self.disc((x + 18 * (dot - 1), y - 26), 5, theme.mix(theme.CONTROL, theme.ACCENT, glow))
        self.text(text, (x, y + 4), 16, anchor="center")
        self.text(detail, (x, y + 30), 13, theme.MUTED, "center", width=rect.w)

    def begin(self) -> None:
        self.controls, self.readout, self.panels = [], "", {}
        self.mouse = (-1, -1) if self.overlays else self.pointer

    def finish(self) -> None:
        """Draw what lies over the screen: menus, dialogs, the focus ring and the tip."""
        for overlay in list(self.overlays):
            self.controls = [Control("Close", self.bounds, press=lambda _: self.dismiss())]
            self.shortcut("escape", "Close this", self.dismiss)
            self.mouse = self.pointer if overlay is self.overlays[-1] else (-1, -1)
            overlay(self)
        focused, hovered = self.focused(), self.under_pointer("rect")
        if focused:
            self.outline(focused.rect.inflate(5, 5), theme.TEXT, 9)
        if self.readout:
            self._tip(self.readout, (self.pointer[0] + 14, self.pointer[1] + 16))
        elif control := focused or (hovered if time.monotonic() - self.moved_at > TIP_DELAY else None):
            key = f" Key: {control.shortcut.title()}" * bool(control.shortcut)
            if control.tip:
                below = control.rect.bottom + 70 < self.bounds.h
                top = control.rect.bottom + 8 if below else control.rect.y - 8
                self._tip(control.tip.rstrip(".") + "." + key, (control.rect.x, top), below)

    def _tip(self, text: str, at: Point, below: bool = True) -> None:
        lines = [line for part in text.split("\n") for line in self.wrap(part, 320, 12.5)]
        size = (min(max(self.measure(line, 12.5) for line in lines), 320) + 18, 17 * len(lines) + 12)
        rect = FRect((at[0], at[1] - size[1] * (not below)), size).clamp(self.bounds.inflate(-8, -8))
        self.framed(rect, theme.PAGE, theme.FAINT, 7)
        for row, line in enumerate(lines):
            self.text(line, (rect.x + 9, rect.y + 14 + 17 * row), 12.5, width=322)


class Menu:
    def __init__(self, ui: Ui, anchor: FRect, choices: Mapping[str, str], current: str,
                 choose: Callable[[str], object]) -> None:  # fmt: skip
        self.ui, self.anchor, self.choices, self.current, self.choose = ui, anchor, choices, current, choose
        self.names = list(choices)
        self.cursor = self.names.index(current) if current in choices else 0
        self._reveal: int | None = self.cursor

    def __call__(self, ui: Ui) -> None:
        explained = any(self.choices.values())
        height = 44 if explained else 30
        size = (
            max(self.anchor.w, 400 * explained),
            height * min(len(self.names), 11, (ui.bounds.h - 24) // height) + 10,
        )
        rect = FRect((self.anchor.x, self.anchor.bottom + 4), size).clamp(ui.bounds.inflate(-12, -12))
        ui.framed(rect, theme.CARD, theme.FAINT, 9)
        ui.shortcut("enter", "Choose", lambda: self._pick(self.names[self.cursor]))
        for index, row in ui.rows(rect.inflate(-10, -10), "Menu", len(self.names), height, self._reveal, self._move):
            name = self.names[index]
            if ui.add(Control(name, row, press=partial(self._pick, name))) or index == self.cursor:
                ui.box(row, theme.HOVER if index == self.cursor else theme.CONTROL, 6)
            ink = theme.ACCENT if name == self.current else theme.TEXT
            ui.text(name, (row.x + 9, row.y + 14), 13.5, ink, width=row.w - 16)
            ui.text(self.choices[name], (row.x + 9, row.y + 32), 12, theme.MUTED, width=row.w - 16)
        self._reveal = None

    def _move(self, right: int, down: int) -> None:
        self.cursor = self._reveal = (self.cursor + down) % len(self.names)

    def _pick(self, name: str, _: Any = None) -> None:
        self.ui.dismiss()
        self.choose(name)
