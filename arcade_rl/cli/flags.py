"""The flags for training settings, shared by every command that trains."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import click

from arcade_rl import options
from arcade_rl.registry import ALGORITHMS, FEATURES, PROJECTIONS
from arcade_rl.settings.config import heading
from arcade_rl.settings.model import Settings

NAMED = {"algorithm": ALGORITHMS, "features": FEATURES, "projection": PROJECTIONS}
METAVARS = {"alpha": "NUMBER|SCHEDULE", "epsilon": "NUMBER|SCHEDULE", "board": "MxN", "preset": "NAME"}
force_flag = click.option("--force", is_flag=True, help="Replace what is already there. It goes to the trash.")


def setting_flags[F: Callable[..., Any]](*, without: tuple[str, ...] = (), multiple: bool = False) -> Callable[[F], F]:
    """Values stay text here: `Settings` describes and checks them, alike for flags, TOML and Python."""
    described = {
        field: Settings.__annotations__[field].__metadata__[0].description for field in Settings.__struct_fields__
    }
    helps = {"preset": "Start from a named set of settings; see `arcade-rl list`"} | described

    def decorate(command: F) -> F:
        for setting, text in reversed(helps.items()):
            if (flag := heading(setting).replace("_", "-")) not in ("game", *without):
                metavar = "NAME[:key=value,...]" if setting in NAMED else METAVARS.get(setting, "NUMBER")
                text += f". One of {', '.join(NAMED[setting])}." if setting in NAMED else "."
                command = click.option(f"--{flag}", setting, metavar=metavar, help=text, multiple=multiple)(command)
        return command

    return decorate


def settings_rows(settings: Settings, sources: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each setting and then its options, with their values and where they came from."""
    for key, value in settings.in_use().items():
        name, details = options.split(value) if key in ("algorithm", "features") else (options.spell(value), {})
        name, details = (options.brief(value), {}) if name == options.SHEET else (name, details)
        yield heading(key).replace("_", "-"), name, sources.get(key, "")
        yield from ((f"  {option}", text, sources.get(f"{key}:{option}", "")) for option, text in details.items())
