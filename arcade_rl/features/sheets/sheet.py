"""A sheet as its file has it: a game, shorthands and named formulas."""

import functools
from typing import Any, NamedTuple

from arcade_rl.errors import UsageError, unknown
from arcade_rl.options import plain
from arcade_rl.toml_files import parse_toml

MAX_BYTES, MAX_FORMULAS, MAX_NAME = 50_000, 500, 100
PARTS = ("game", "define", "features")


class Sheet(NamedTuple):
    game: str
    shorthands: dict[str, str]
    features: dict[str, str]


@functools.lru_cache(16)
def read_sheet(text: str, label: str) -> Sheet:
    """`label` names the sheet in messages."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise UsageError(f"{label} is too large for a sheet: the limit is {MAX_BYTES:,} bytes.")
    parts = {plain(key): value for key, value in parse_toml(text, label).items()}
    for key, value in parts.items():
        if key not in PARTS and isinstance(value, dict):
            raise UsageError(f"{label}: {unknown('heading', key, PARTS[1:])}")
        if key not in PARTS:
            raise UsageError(f"{label}: {key[:60]!r} stands under no heading. Put features under [features].")
    if not isinstance(parts.get("game"), str):
        raise UsageError(f'{label} does not name its game. Begin it with a line such as game = "tic-tac-toe".')
    sheet = Sheet(plain(parts["game"]), *(_formulas(parts.get(key, {}), key, label) for key in PARTS[1:]))
    if len(sheet.shorthands) + len(sheet.features) > MAX_FORMULAS:
        raise UsageError(f"{label} has too many formulas: the limit is {MAX_FORMULAS}.")
    return sheet


def _formulas(table: Any, heading: str, label: str) -> dict[str, str]:
    if not isinstance(table, dict):
        raise UsageError(
            f'{label}: write [{heading}] on a line of its own, and under it lines such as name = "formula".'
        )
    for name, formula in table.items():
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise UsageError(f"{label}: a name is from 1 to {MAX_NAME} characters long, and {name[:60]!r} is not.")
        if not isinstance(formula, str | int | float):
            raise UsageError(f"{label}: {name!r} needs a formula in quotes. A name with a dot in it needs quotes too.")
    return {name: str(formula) for name, formula in table.items()}
