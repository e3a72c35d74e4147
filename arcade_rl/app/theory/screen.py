"""What the screens for the theory share: their whole state is one `Setup`, which a lesson's step can give."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import msgspec
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui.widgets import Ui

CONTROLS = 206
"""The width of the panel of controls."""


class Theory(Screen):
    kind: ClassVar[type]
    """The class of its setup. It has `check` and `but`."""

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.setup: Any = self.kind()

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        lists = {key: " ".join(map(str, value)) for key, value in keys.items() if isinstance(value, list)}
        setup: Any = options.build(cls.kind, keys | lists, "key")
        setup.check()
        return {"setup": setup}

    def view(self) -> dict[str, Any]:
        usual = msgspec.structs.asdict(self.kind())
        return {key: value for key, value in msgspec.structs.asdict(self.setup).items() if value != usual[key]}

    def enter(self, setup: Any = None) -> None:
        self.setup = setup or self.setup

    def set(self, key: str, value: object) -> None:
        self.setup = self.setup.but(**{key: options.options_of(self.kind)[key].read(value)})

    def setter(self, key: str) -> Callable[[object], None]:
        return partial(self.set, key)

    def tip(self, key: str) -> str:
        text = options.options_of(self.kind)[key].description.rpartition(": ")[2]
        return text[0].upper() + text[1:]

    def dial(self, ui: Ui, rect: FRect, label: str, key: str, stops: Sequence[float]) -> None:
        ui.dial(rect, label, stops, getattr(self.setup, key), self.setter(key), self.tip(key))

    def switch(self, ui: Ui, rect: FRect, label: str, key: str, shortcut: str = "") -> None:
        on = getattr(self.setup, key)
        ui.button(rect, label, partial(self.set, key, not on), shortcut, self.tip(key), on=on, struck=not on)

    @staticmethod
    def controls(ui: Ui, rect: FRect) -> FRect:
        ui.card(rect)
        return rect.inflate(-16, -16)
