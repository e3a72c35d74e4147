"""Changes to a sheet's text. They leave its comments and order as they are."""

import itertools
import re
import uuid
from importlib import resources
from typing import Any

import tomlkit

from arcade_rl.errors import UsageError

DEFINE, FEATURES = "define", "features"
TEMPLATES = {
    "tic-tac-toe": {
        "line-counts": "The blackboard's six line counts",
        "unbeatable": "An example that meets the challenge",
    },
    "mountain-car": {"grid": "A grid over the state space", "solved": "An example that meets the challenge"},
}
EMPTY = "empty"
TRAILING_KEY = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w-]+)(?=[ \t]*=[ \t]*["']+\Z)""")
"""The key in text that ends with `key = "`."""


def template(game: str, name: str) -> str:
    if name == EMPTY:
        return f'game = "{game}"\n\n[features]\n'
    return resources.files("arcade_rl.assets").joinpath("sheets", f"{name}.toml").read_text("utf-8")


def _table(document: Any, heading: str) -> Any:
    key = next((key for key in document if key.strip().lower() == heading), heading)
    return document.setdefault(key, tomlkit.table())


def with_formula(text: str, heading: str, name: str, formula: str) -> str:
    _table(document := tomlkit.parse(text), heading)[name] = formula
    return tomlkit.dumps(document)


def added(text: str, heading: str, stem: str, formula: str) -> tuple[str, str]:
    """The new text, and the name that the formula got."""
    taken = _table(tomlkit.parse(text), heading)
    numbered = (f"{stem}{' _'[heading == DEFINE]}{number}" for number in itertools.count(2))
    name = next(name for name in itertools.chain([stem], numbered) if name not in taken)
    return with_formula(text, heading, name, formula), name


def without(text: str, heading: str, name: str) -> str:
    _table(document := tomlkit.parse(text), heading).pop(name, None)
    return tomlkit.dumps(document)


def renamed(text: str, heading: str, old: str, new: str) -> str:
    table = _table(tomlkit.parse(text), heading)
    if not new or new in table:
        raise UsageError(f"The name {new!r} is taken." if new else "A formula needs a name.")
    if old not in table:
        raise UsageError(f"The sheet no longer has a formula named {old!r}.")
    # tomlkit cannot rename a key in place, so a placeholder for the value locates it in the text.
    placeholder = uuid.uuid4().hex
    before_value = with_formula(text, heading, old, placeholder).partition(placeholder)[0]
    key = TRAILING_KEY.search(before_value, before_value.rfind("\n") + 1)
    assert key is not None
    return text[: key.start()] + tomlkit.key(new).as_string() + text[key.end() :]
