"""From what the user chose to full settings: tuned defaults, then a preset, then their own values."""

import functools
import itertools
import os
import secrets
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from arcade_rl import options
from arcade_rl.errors import UsageError, unknown
from arcade_rl.registry import FEATURES, GAMES, PROJECTIONS, SCHEDULES, game_name
from arcade_rl.settings import defaults
from arcade_rl.settings.config import check_keys, heading, is_list, read_config, tidy
from arcade_rl.settings.defaults import PARTS, Layer, merged
from arcade_rl.settings.model import Settings, configured_task, is_schedule

NEUTRAL = {"lam": 0.0, "alpha": "1", "features": ""}
"""What a setting holds when the method has no use for it."""
YOURS, BUILT_IN = "your choice", "built in"
BOARD = ("board", "in_a_row")


def presets(game: str) -> dict[str, dict[str, Any]]:
    """Each preset's settings, and its `summary`."""
    return defaults.tables()["presets"].get(game, {})


def preset_applies(chosen: Mapping[str, Any]) -> bool:
    """Return whether `chosen` names a preset, and no algorithm or family other than that preset's own."""
    if "preset" not in chosen:
        return False
    part_names = _get_part_names(game_name(chosen["game"]), options.plain(chosen["preset"]))
    return all(options.split(chosen.get(key, ""))[0] in ("", name) for key, name in part_names.items())


@functools.cache
def _get_part_names(game: str, preset: str) -> dict[str, str]:
    """Return the names of the algorithm and the family that `preset` was tuned for."""
    if preset not in presets(game):
        raise unknown(f"{game} preset", preset, presets(game))
    values = defaults.layer(defaults.tables()["tuned"][game], presets(game)[preset])
    return {key: options.split(values[key])[0] for key in PARTS}


def _get_preset_layers(chosen: Mapping[str, Any]) -> tuple[list[Layer], list[Layer]]:
    """Return the preset's layers as (overrides of every tuned table, overrides of the game's tables only).

    A step size suits only the algorithm and family that it was tuned for. With any other, the preset keeps just
    its board, and its algorithm or family as the default for the one that `chosen` leaves unset.
    """
    if "preset" not in chosen:
        return [], []
    applies = preset_applies(chosen)
    name = options.plain(chosen["preset"])
    source = f"the preset {name}"
    values = presets(game_name(chosen["game"]))[name]
    if applies:
        return [Layer(source, values)], []
    board = {key: values[key] for key in BOARD if key in values}
    part_names = {key: options.split(values[key])[0] for key in PARTS if key in values}
    return [Layer(source, board)], [Layer(source, part_names)]


def remove_preset(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Return `chosen` with its preset replaced by just the board, algorithm and family that the preset selects."""
    others = {key: value for key, value in chosen.items() if key != "preset"}
    with_preset = resolve(chosen)
    without_preset = resolve(others)
    selected = {key: getattr(with_preset, key) for key in BOARD if with_preset.board}
    for key in PARTS:
        if (name := options.split(getattr(with_preset, key))[0]) != options.split(getattr(without_preset, key))[0]:
            selected[key] = name
    return defaults.layer(selected, others)


def user_layers(config: str | os.PathLike[str] | None = None, **given: Any) -> list[Layer]:
    """What a config file says, and then what was given directly. None is unset."""
    direct = Layer(YOURS, tidy({key: value for key, value in given.items() if value is not None}))
    return [direct] if config is None else [Layer(f"the config {Path(config).name}", read_config(config)), direct]


def choices(config: str | os.PathLike[str] | None, **given: Any) -> dict[str, Any]:
    return merged(user_layers(config, **given))


def resolve(chosen: Mapping[str, Any], cls: type[Settings] = Settings) -> Settings:
    """Full, checked settings. `chosen` holds `game`, perhaps `preset`, and any settings; None is unset."""
    return resolve_layers([Layer(YOURS, {key: value for key, value in chosen.items() if value is not None})], cls)[0]


def resolve_layers(layers: Sequence[Layer], cls: type[Settings] = Settings) -> tuple[Settings, dict[str, str]]:
    """The settings, and where each came from. An option is listed as `features:tilings`."""
    layers = [each._replace(values=tidy(each.values)) for each in layers]
    own = merged(layers)
    check_keys(own)
    if listed := [heading(key) for key, value in own.items() if is_list(value)]:
        raise UsageError(f"{listed[0]} is a list. To try several values, repeat its flag in compare, or use a sweep.")
    for each, key in itertools.product(layers, PARTS):
        if key in each.values and options.split(each.values[key]) == ("", {}):
            raise UsageError(f"{key} is empty. Give a name from `arcade-rl list`, or leave {key} unset.")
    if "game" not in own:
        raise UsageError(f"Name a game: {' or '.join(GAMES)}.")
    game, (games, algorithms) = game_name(own["game"]), cls.registries()
    games.load(game)
    preset_layers, preferred = _get_preset_layers(own)
    layers = [*preset_layers, *layers]
    given = {key: value for key, value in merged(layers).items() if key not in ("preset", "summary")} | {"game": game}
    if options.plain(given.get("projection", "")) in ("", "none"):
        given.pop("projection", None)

    task = configured_task(games, {key: given[key] for key in ("game", "board", "projection") if key in given})
    starts = options.options_of(Settings)["exploring_starts"].read(given.get("exploring_starts", 1))
    kinds = [*task.kinds(), *([f"{game}-from-the-start"] if starts < 0.5 else [])]
    fitting = [Layer("the task's own limit", {"max_steps": task.get_default_max_steps()} if task.external else {})]
    fitting += defaults.tuned(cls.defaults_section, kinds, algorithms, given, preferred)
    fitting.append(Layer("a random draw", {"seed": secrets.randbelow(10**6)}))
    settings = _completed(options.build(cls, defaults.layer(merged(fitting), given), "setting"), own)
    return settings, _sources(settings, [*fitting, *layers])


def _sources(settings: Settings, layers: Sequence[Layer]) -> dict[str, str]:
    values, found = settings.in_use(), {}
    for each in layers:
        for key, value in defaults.only_about(each.values, settings.as_dict()).items():
            found[key] = each.source
            found |= {f"{key}:{option}": each.source for option in (options.split(value)[1] if key in PARTS else ())}
    found |= dict.fromkeys(settings.method().ignored(), "not used by this algorithm")
    keys = [
        part
        for key, value in values.items()
        for part in (key, *(f"{key}:{option}" for option in (options.split(value)[1] if key in PARTS else ())))
    ]
    return {key: found.get(key, BUILT_IN) for key in keys}


def _completed(settings: Settings, own: Mapping[str, Any]) -> Settings:
    """With every option written out, and without what the method cannot use. `own` leaves out the preset."""
    task, method = settings.task(), settings.method()
    method.require()
    neutral = {setting: NEUTRAL[setting] for setting in method.ignored()}
    for setting in neutral:
        name = options.split(settings.algorithm)[0] + ("" if setting in method.unused else f" with {method.regressor}")
        if setting in own and getattr(settings, setting) != neutral[setting]:
            raise UsageError(f"{name} has no use for {flag(setting)[2:]}, so leave that unset.")
    settings = msgspec.structs.replace(settings, algorithm=_without_idle(settings, own), **neutral)
    settings.curves()
    return msgspec.structs.replace(
        settings,
        algorithm=settings.registries()[1].complete(settings.algorithm),
        features="" if "features" in neutral else FEATURES.complete(settings.features),
        projection=settings.projection and PROJECTIONS.complete(settings.projection),
        alpha=_complete_curve(settings.alpha),
        epsilon=_complete_curve(settings.epsilon),
        board=task.board,
    )


def _without_idle(settings: Settings, chosen: Mapping[str, Any]) -> str:
    """The algorithm without the options that would have no effect. One that the user changed is refused."""
    method, (name, values) = settings.method(), options.split(settings.algorithm)
    idle, typed = method.idle_options(), options.split(chosen.get("algorithm", ""))[1]
    for key in idle:
        if key in typed and getattr(method, key) != options.options_of(method.__class__)[key].default:
            raise UsageError(f"The {name} option {key} has no effect without {idle[key]}.")
    return options.join(name, {key: value for key, value in values.items() if key not in idle})


def _complete_curve(text: str) -> str:
    return SCHEDULES.complete(text) if is_schedule(text) else options.spell(float(text))


def flag(setting: str) -> str:
    return "--" + heading(setting).replace("_", "-")


def command_line(chosen: Mapping[str, Any]) -> str:
    """The `train` command that makes the same choices."""
    words = ["arcade-rl", "train", chosen["game"]]
    for setting, value in chosen.items():
        if setting != "game" and value is not None:
            words += [flag(setting), options.spell(value)]
    return shlex.join(words)
