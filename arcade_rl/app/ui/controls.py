"""Where input goes. Each frame lists the controls that it drew, and events are matched against that list."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pygame
from pygame import FRect

from arcade_rl.app.ui.canvas import Canvas, Point

Action = Callable[[], object]
UNBOUND = "unbound"
"""The name of any key that does nothing."""
SIGNS = {"?": "?", "-": "-", "=": "=", "+": "=", ",": ",", ".": "."}
PLACES = dict(enumerate("abcdefghijklmnopqrstuvwxyz1234567890", pygame.KSCAN_A))
"""What the keys are on an American keyboard, by their scancodes."""
ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


@dataclass
class Control:
    name: str
    """Unique on its screen. The list of keys shows it."""
    rect: FRect = field(default_factory=FRect)
    """Empty for a key that has no button."""
    activate: Action | None = None
    shortcut: str = ""
    tip: str = ""
    press: Callable[[Point], object] | None = None
    drag: Callable[[Point, Point], object] | None = None
    """Told where the mouse is and how far it moved."""
    arrow: Callable[[int, int], object] | None = None
    wheel: Callable[[int], object] | None = None
    main: bool = False
    """Whether it gets the arrows and Enter while nothing has the focus."""

    @property
    def focusable(self) -> bool:
        return bool(self.rect and (self.activate or self.arrow))


def key_name(event: pygame.Event) -> str:
    """A sign goes by what the key types, wherever the layout has it. A letter of another script goes by its place."""
    name, held = pygame.key.name(event.key).replace("return", "enter"), getattr(event, "mod", 0)
    command, typed = held & (pygame.KMOD_CTRL | pygame.KMOD_GUI), getattr(event, "unicode", "")
    if typed in SIGNS and not command:
        return SIGNS[typed]
    if held & (pygame.KMOD_ALT | pygame.KMOD_MODE):
        return UNBOUND  # Windows reports AltGr as Ctrl and Alt, so typing @ would otherwise be Ctrl+Q.
    name = name[1:-1] if len(name) == 3 and name[0] == "[" else name  # The keypad.
    place = PLACES.get(getattr(event, "scancode", 0), "")
    if place.isdigit() or (place and not (name and name.isascii())):
        name = place
    name = SIGNS.get(name, name)
    return UNBOUND if not name else f"ctrl+{name}" if command else name


class Controls(Canvas):
    def __init__(self, surface: pygame.Surface) -> None:
        super().__init__(surface)
        self.controls: list[Control] = []
        self.overlays: list[Callable[[Any], object]] = []
        """Menus and dialogs. Only the last one takes input."""
        self.focus = ""
        self._down: dict[int, str] = {}
        self.pointer: Point = (-1, -1)
        self.moved_at = 0.0
        self.density = 1.0
        """Pixels to each of the window's points: 2 on most HiDPI screens."""
        self._dragged: Control | None = None
        self._earlier_focus: list[str] = []

    @property
    def held(self) -> set[str]:
        return set(self._down.values())

    def add(self, control: Control) -> bool:
        """Returns whether the mouse is over it."""
        self.controls.append(control)
        return control.rect.collidepoint(*self.mouse)

    def shortcut(self, key: str, name: str, action: Action | None) -> None:
        self.add(Control(name, activate=action, shortcut=key))

    def show(self, overlay: Callable[[Any], object], focus: str = "") -> None:
        self.overlays.append(overlay)
        self._earlier_focus.append(self.focus)
        self.focus, self._dragged = focus, None

    def dismiss(self) -> None:
        self.overlays.pop()
        self.focus = self._earlier_focus.pop()

    def dismiss_all(self) -> None:
        """Close every overlay without the user's answer. One that has an `interrupt` method closes itself."""
        while self.overlays:
            getattr(self.overlays[-1], "interrupt", self.dismiss)()

    def focused(self) -> Control | None:
        return next((control for control in self.controls if control.name == self.focus), None)

    def under_pointer(self, ability: str) -> Control | None:
        able = (control for control in reversed(self.controls) if getattr(control, ability))
        return next((control for control in able if control.rect.collidepoint(self.pointer)), None)

    def locate(self, position: Point) -> Point:
        return position[0] * self.density / self.scale, position[1] * self.density / self.scale

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEMOTION:
            before, self.pointer, self.moved_at = self.pointer, self.locate(event.pos), time.monotonic()
            if self._dragged and self._dragged.drag:
                self._dragged.drag(self.pointer, (self.pointer[0] - before[0], self.pointer[1] - before[1]))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.pointer, self.focus, self.moved_at = self.locate(event.pos), "", float("inf")
            self._dragged = control = self.under_pointer("rect")
            if control and control.press:
                control.press(self.pointer)
            elif control and control.activate:
                control.activate()
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
        elif event.type == pygame.MOUSEWHEEL and (control := self.under_pointer("wheel")) and control.wheel:
            control.wheel(-event.y)
        elif event.type == pygame.KEYDOWN:
            self._down[event.key] = key_name(event)
            self._key(key_name(event), backwards=bool(getattr(event, "mod", 0) & pygame.KMOD_SHIFT))
        elif event.type == pygame.KEYUP:
            self._down.pop(event.key, None)
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._down.clear()
        elif event.type == pygame.WINDOWLEAVE:
            self.pointer = (-1, -1)

    def _key(self, key: str, backwards: bool) -> None:
        target = self.focused() or next((control for control in reversed(self.controls) if control.main), None)
        bound = next((control for control in reversed(self.controls) if control.shortcut == key), None)
        if key == "tab":
            names = [control.name for control in self.controls if control.focusable][:: -1 if backwards else 1]
            following = names[names.index(self.focus) + 1 :] if self.focus in names else []
            self.focus = [*following, *names, ""][0]
        elif key in ARROWS and target and target.arrow:
            target.arrow(*ARROWS[key])
        elif (key == "enter" or (key == "space" and not bound)) and target and target.activate:
            target.activate()
        elif bound and bound.activate:
            bound.activate()
