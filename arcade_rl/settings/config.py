"""The keys and shape of what a user chose, in a TOML file or as keywords. `presets` gives it meaning."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from arcade_rl import options
from arcade_rl.errors import UsageError, unknown
from arcade_rl.features.sheets.sheet import read_sheet
from arcade_rl.paths import Typed, expanded
from arcade_rl.settings.model import Settings
from arcade_rl.toml_files import parse_toml, read_text

SETTINGS = ("preset", *options.options_of(Settings))
ONLY_FLAGS = ("name", "out", "force", "json", "resume")


def heading(setting: str) -> str:
    return "lambda" if setting == "lam" else setting


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def tidy(values: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The same values under the keys that Python uses. The path of a sheet, from `folder`, becomes the sheet itself."""
    tidied: dict[str, Any] = {}
    for key, value in values.items():
        if options.key_name(key) in tidied:
            raise UsageError(f"{key[:60]!r} is given twice, in different spellings.")
        if isinstance(value, Mapping) and options.key_name(key) in SETTINGS:
            raise UsageError(f'{key} is not a table. Options are written as text, such as "tiles:tilings=8,tiles=8".')
        if options.key_name(key) == "features":
            value = _with_sheets_read(value, folder)
        elif options.key_name(key) == "grid" and isinstance(value, Mapping):
            value = tidy(value, folder)
        tidied[options.key_name(key)] = value
    return tidied


def check_keys(values: Mapping[str, Any], *others: str) -> None:
    for key, value in values.items():
        if key in ONLY_FLAGS:
            raise UsageError(f"{key} is not a setting of a run. It is given only on the command line, as --{key}.")
        if key not in SETTINGS and key not in others:
            if isinstance(value, Mapping) and "game" in tidy(value):
                raise UsageError(f"Settings go at the top of the file, under no heading. Remove [{key[:60]}].")
            raise unknown("setting", key, [*map(heading, SETTINGS), *others])


def read_config(path: Typed) -> dict[str, Any]:
    return tidy(parse_toml(read_text(path), path), expanded(path).parent)


def sheet_setting(text: str, label: str) -> str:
    """The value of `features` that holds this sheet."""
    read_sheet(text, label)  # It is checked before it is copied anywhere.
    escaped = quote(text.rstrip() + "\n", safe=" !\"#&'()*+/:<=>?[]|", errors="replace")
    return options.join(options.SHEET, {"label": quote(label, errors="replace"), "text": escaped})


def _with_sheets_read(features: Any, folder: Path) -> Any:
    if is_list(features):
        return [_with_sheets_read(each, folder) for each in features]
    if isinstance(features, os.PathLike) or (isinstance(features, str) and features.strip().lower().endswith(".toml")):
        path = folder / expanded(os.fspath(features).strip())
        return sheet_setting(read_text(path), path.name)
    return features
