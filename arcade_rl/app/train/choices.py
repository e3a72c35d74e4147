"""The user's training choices: the controls for them, and how one change affects the rest."""

import functools
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import msgspec
from msgspec import inspect
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views.inspector import WIDE
from arcade_rl.app.work.open_run import Attempts, OpenRun
from arcade_rl.app.work.session import Session
from arcade_rl.games.task import Task
from arcade_rl.learners.parts.method import Method
from arcade_rl.options import Option, options_of
from arcade_rl.paths import typed_path
from arcade_rl.registry import ALGORITHMS, FEATURES
from arcade_rl.settings import presets
from arcade_rl.settings.model import Settings, families_for, is_schedule, schedule_in_words
from arcade_rl.settings.presets import BOARD

NO_PRESET, A_SHEET = "tuned defaults", "a sheet…"
REGISTRIES = {"algorithm": ALGORITHMS, "features": FEATURES}
LABELS = {"alpha": "Step size α", "lam": "Trace decay λ", "epsilon": "Exploration ε", "gamma": "Discount γ"}


def label(key: str) -> str:
    return LABELS.get(key) or key.replace("_", " ").capitalize()


def preset_menu(game: str) -> dict[str, str]:
    listed = {name: preset["summary"] for name, preset in presets.presets(game).items()}
    return {**listed, NO_PRESET: "Tuned for the best final result"}


def menus(task: Task) -> dict[str, dict[str, str]]:
    """The algorithms and the features that suit this task. It imports them all, so it is a job."""
    features = {name: FEATURES[name].summary for name in families_for(task)}
    return {"algorithm": {name: entry.summary for name, entry in ALGORITHMS.items()}, "features": features}


@functools.lru_cache(16)
def parts_options(settings: Settings, key: str) -> list[tuple[Option, Any]]:
    """The options of the algorithm or the features that have an effect, with their values."""
    if getattr(settings, key).partition(":")[0] in ("", options.SHEET):
        return []
    parsed = REGISTRIES[key].parse(getattr(settings, key))
    values, idle = msgspec.structs.asdict(parsed), parsed.idle_options() if key == "algorithm" else ()
    return [
        (option, values[name])
        for name, option in options_of(parsed.__class__).items()
        if name not in (*idle, "signature")
    ]


def preset_label(session: Session) -> str:
    """The preset's name, and whether anything has been changed since it was chosen."""
    chosen = session.chosen
    changed = chosen.keys() - {"game", "preset"}
    if presets.preset_applies(chosen):
        return chosen["preset"] + ", edited" * bool(changed)
    tuned = changed <= {*REGISTRIES, *BOARD} and not any(":" in chosen[key] for key in changed)
    return NO_PRESET + ", edited" * (not tuned) if typed(session) is chosen else "custom"


def typed(session: Session) -> Mapping[str, str]:
    """What the user chose. A resumed agent's choices spell out every setting, and none of that was typed."""
    return {} if session.chosen.keys() >= session.settings.in_use().keys() else session.chosen


def _get_resumed_choices(key: str, settings: Settings) -> dict[str, str]:
    """Return what a resumed agent passes on to a new run in which `key`, the algorithm or features, changes."""
    choices = {"game": settings.game}
    if settings.board and (settings.board, settings.in_a_row) != ("3x3", 3):
        choices |= {setting: str(getattr(settings, setting)) for setting in BOARD}
    if key == "features":
        choices["algorithm"] = options.split(settings.algorithm)[0]
    elif settings.features.startswith(options.SHEET):
        choices["features"] = settings.features
    return choices


def with_part(key: str, name: str, session: Session) -> Attempts:
    """Return the choices with another algorithm or family, as the flag for it would make them. What was typed stays."""
    settings = session.settings
    own = {**(typed(session) or _get_resumed_choices(key, settings)), key: name}
    unused = ALGORITHMS.parse(own["algorithm"]).ignored() if "algorithm" in own else ()
    usable = {each: text for each, text in own.items() if each not in unused}
    bare = {each: text for each, text in usable.items() if each == key or each not in REGISTRIES}
    return [own, usable, bare]


def with_setting(key: str, value: object, session: Session, without: Collection[str] = ()) -> Attempts:
    """An empty value gives the default back."""
    changed = {**session.chosen, key: options.spell(value)}
    return [{name: text for name, text in changed.items() if text and name not in without}]


def with_option(key: str, option: str, value: object, session: Session) -> Attempts:
    """Choices that this one leaves without effect are dropped, because they would be refused."""
    name, present = options.split(getattr(session.settings, key))
    values = {**options.split(session.chosen.get(key, ""))[1], option: options.spell(value)}
    values = {each: text for each, text in values.items() if text}
    method = ALGORITHMS.parse(options.join(name, present | values)) if key == "algorithm" else Method()
    kept = {each: text for each, text in values.items() if each not in method.idle_options()}
    return with_setting(key, options.join(name, kept), session, without=method.ignored())


class Choices:
    def __init__(
        self, session: Session, run: OpenRun, copy: Callable[[str], object], ask: Callable[..., object]
    ) -> None:
        self.session, self.settings, self.copy, self.ask = session, session.settings, copy, ask
        self.change, self.restore = run.change, run.restore_defaults

    def choose_preset(self, name: str) -> None:
        self.change(lambda _: [{"game": self.settings.game, **({} if name == NO_PRESET else {"preset": name})}])

    def choose_part(self, key: str, name: str) -> None:
        if name == A_SHEET:
            self.ask(None, "", lambda typed: self.choose_part(key, str(typed_path(typed))), "The sheet's .toml file")
        else:
            self.change(partial(with_part, key, name))

    def set(self, key: str, value: object) -> None:
        self.change(partial(with_setting, key, value))

    def set_option(self, key: str, option: str, value: object) -> None:
        self.change(partial(with_option, key, option, value))

    def copy_command(self) -> None:
        self.copy(self.session.command())

    def general(self) -> list[tuple[Option, Any]]:
        foreign = ("projection",) if self.settings.board else (*BOARD, "opening_span")
        hidden = {"game", *REGISTRIES, *self.session.method.ignored(), *foreign}
        return [
            (option, getattr(self.settings, key)) for key, option in options_of(Settings).items() if key not in hidden
        ]

    def draw_summary(self, ui: Ui, rect: FRect, menus: Mapping[str, Mapping[str, str]], more: Callable) -> None:
        """The main choices, in the sidebar."""
        room, second = across(rect, ..., ..., gap=24) if rect.w > WIDE else (rect, rect)
        second, (buttons, copy, restore) = self._footer(second)
        room = room if rect.w > WIDE else second
        listed = preset_menu(self.settings.game)
        preset = preset_label(self.session)
        pickers: list[tuple[str, str, Mapping[str, str], Callable]] = [("Preset", preset, listed, self.choose_preset)]
        for key in REGISTRIES:
            name = options.brief(getattr(self.settings, key)).partition(":")[0] or "none"
            menu: Mapping[str, str] = {
                **menus.get(key, {}),
                **({A_SHEET: "Your own formulas, from a file"} if key == "features" else {}),
            }
            pickers.append((label(key), name, menu if name != "none" else {}, partial(self.choose_part, key)))
        for title, name, menu, choose in pickers:
            caption, control = across(take(room, 30, 3), 68, ..., gap=4)
            ui.text(title, caption.midleft, 13, theme.MUTED)
            ui.select(control, title, name, menu, choose)
            ui.paragraph(menu.get(name, ""), take(room, 34, 4), 12, theme.FAINT)
        switches = [pair for pair in parts_options(self.settings, "features") if isinstance(pair[1], bool)][:4]
        if switches:
            ui.text("Feature groups: switch off, retrain", take(room, 16).midleft, 13, theme.MUTED)
            for (option, on), cell in zip(
                switches, across(take(room, 26, 8), *[...] * len(switches), gap=4), strict=True
            ):
                flip = partial(self.set_option, "features", option.name, not on)
                ui.button(cell, option.name, flip, tip=option.description, on=on, struck=not on)
        room = second
        for option, value in self.general():
            if option.name in (*LABELS, "episodes", *BOARD) and room.h >= 26:
                caption, control = across(take(room, 26, 4), 100, ..., gap=4)
                ui.text(label(option.name), caption.midleft, 13, theme.MUTED)
                _control(ui, control, label(option.name), option, value, partial(self.set, option.name))
        ui.button(buttons, "All settings…", more, "o", "Every parameter, with its explanation")
        ui.button(copy, "Copy command", self.copy_command, "ctrl+c", self.session.command())
        ui.button(
            restore,
            "Restore defaults",
            self.restore,
            "ctrl+r",
            "Back to the settings and speed that the app opens with",
        )

    def bind_keys(self, ui: Ui, more: Callable) -> None:
        """The summary's keys, for when it is out of sight."""
        ui.shortcut("o", "All settings…", more)
        ui.shortcut("ctrl+c", "Copy command", self.copy_command)
        ui.shortcut("ctrl+r", "Restore defaults", self.restore)

    @staticmethod
    def _footer(rect: FRect) -> tuple[FRect, list[FRect]]:
        room, first, second = down(rect, ..., 30, 30, gap=6)
        return room, [first, *across(second, ..., ..., gap=6)]

    def draw_all(self, ui: Ui) -> None:
        room, hint, footer = down(ui.dialog("All settings", 1150, 690), ..., 18, 34)
        groups: list[tuple[str, str, list[tuple[Option, Any]], Callable]] = [("Run", "", self.general(), self.set)]
        for key in REGISTRIES:
            title = f"{label(key)}: {options.split(getattr(self.settings, key))[0] or 'none'}"
            groups.append((title, f"{key}:", parts_options(self.settings, key), partial(self.set_option, key)))
        for (title, prefix, entries, change), column in zip(groups, across(room, ..., ..., ..., gap=28), strict=True):
            ui.text(title, take(column, 26).midleft, 14, theme.ACCENT, bold=True, width=column.w)
            for index, row in ui.rows(column, title, len(entries), 53):
                option, value = entries[index]
                caption, control = across(take(row, 27, 1), 120, ...)
                ui.text(label(option.name), caption.midleft, 13.5, width=caption.w + 6)
                source = self.session.sources.get(prefix + option.name, "")
                tip = f"Source: {source}" if source else option.description
                _control(ui, control, f"{title} {option.name}", option, value, partial(change, option.name), tip)
                about = option.description.removeprefix(f"{label(option.name)}: ")
                ui.paragraph(about[:1].upper() + about[1:], take(row, 17), 12)
        note = "A change starts a new run, and the old one is saved. Empty a field to get its default back. "
        note += "Point at a field to see where its value came from."
        ui.text(note, hint.midleft, 12.5, theme.MUTED, width=hint.w)
        command, copy, restore, close = across(footer, ..., 130, 130, 90)
        ui.box(command, theme.WELL)
        ui.text(self.session.command(), (command.x + 10, command.centery), 13, width=command.w - 20)
        ui.button(copy, "Copy command", self.copy_command, "ctrl+c")
        ui.button(restore, "Restore defaults", self.restore, "ctrl+r")
        ui.button(close, "Done", ui.dismiss, primary=True)


def _control(ui: Ui, rect: FRect, name: str, option: Option, value: Any, change: Callable[[object], object],
             tip: str = "") -> None:  # fmt: skip
    tip = tip or option.description
    if isinstance(value, bool):
        ui.button(rect, "on" if value else "off", partial(change, not value), "", tip, on=value, name=name)
    elif isinstance(option.kind, inspect.LiteralType):
        ui.select(rect, name, value, dict.fromkeys(map(str, option.kind.values), ""), change, tip=tip)
    elif option.name in ("alpha", "epsilon") and is_schedule(value):
        words = schedule_in_words(value)
        shown = words if ui.measure(words, 13) < rect.w - 14 else schedule_in_words(value, brief=True)
        ui.field(rect, name, value, change, f"{words.capitalize()}. {tip}", shown)
    else:
        ui.field(rect, name, options.spell(value), change, tip)
