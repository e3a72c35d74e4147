"""The tuned defaults for whatever a user leaves unset. The rule is stated at the top of `assets/presets.toml`."""

import functools
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import tomli

from arcade_rl import options
from arcade_rl.registry import FEATURES, Registry

PARTS = ("algorithm", "features")
"""The settings that are a name with options."""


class Layer(NamedTuple):
    source: str
    """Where these settings come from, in words."""
    values: Mapping[str, Any]


@functools.cache
def tables() -> dict[str, Any]:
    return tomli.loads(resources.files("arcade_rl.assets").joinpath("presets.toml").read_text("utf-8"))


def layer(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """`above` wins, but where both name the same algorithm or features their options are merged."""
    merged = {**below, **above}
    for key in set(PARTS) & below.keys() & above.keys():
        (old_name, old), (name, new) = options.split(below[key]), options.split(above[key])
        if name in (old_name, ""):
            merged[key] = options.join(old_name, old | new)
    return merged


def merged(layers: Sequence[Layer]) -> dict[str, Any]:
    return functools.reduce(layer, (each.values for each in layers), {})


def tuned(
    section: str, games: Sequence[str], algorithms: Registry, given: Mapping[str, Any], preferred: Sequence[Layer] = ()
) -> list[Layer]:
    """The tables that fit a run, from the widest to the narrowest. `games` are the kinds of game that it is.

    `preferred` layers override the tables that name only a game, and are overridden by all others.
    """
    chosen = dict(given)
    # The tables also say which algorithm and features to take, and those decide which further tables fit.
    for _ in range(len(PARTS) + 1):
        words = games, _algorithm_words(chosen.get("algorithm"), algorithms), _feature_words(chosen.get("features"))
        ranks = {heading: _rank(heading, *words) for heading in tables()[section]}
        fitting = sorted((rank, heading) for heading, rank in ranks.items() if rank)
        layers = [Layer(f"the defaults for [{heading}]", tables()[section][heading]) for _, heading in fitting]
        game_table_count = sum(" " not in heading for _, heading in fitting)
        layers[game_table_count:game_table_count] = preferred
        chosen = layer(merged(layers), given)
    return [each._replace(values=only_about(each.values, chosen)) for each in layers]


def only_about(values: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Without an algorithm or features other than the chosen ones. Options with no name belong to the chosen ones."""
    kept = dict(values)
    for key in set(PARTS) & values.keys():
        (name, details), wanted = options.split(kept.pop(key)), options.split(chosen[key])[0]
        if name in (wanted, ""):
            kept[key] = options.join(wanted, details)
    return kept


def _algorithm_words(spec: object, algorithms: Registry) -> Sequence[str]:
    name, details = options.split(spec or "")
    absent = "signature" in details and not algorithms.is_users(name)
    return (algorithms.stand_in if absent else algorithms.load)(name).kinds(name, details) if name else ()


def _feature_words(spec: object) -> Sequence[str]:
    name = options.split(spec or "")[0]
    return ("own",) if FEATURES.is_users(name) else (name,)


def _rank(heading: str, games: Sequence[str], algorithms: Sequence[str], features: Sequence[str]) -> tuple[int, ...]:
    """Higher for a narrower heading, and empty for one that does not fit."""
    game, *others = (set(word.split("|")) for word in heading.split())
    fitting = [
        [place for place, word in enumerate(words, 1) if any(word in named for named in where)]
        for words, where in ((games, [game]), (algorithms, others), (features, others))
    ]
    game_rank, algorithm_rank, features_rank = (max(places, default=0) for places in fitting)
    if not game_rank or bool(algorithm_rank) + bool(features_rank) < len(others):
        return ()
    return bool(algorithm_rank), bool(features_rank), game_rank, algorithm_rank
