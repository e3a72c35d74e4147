"""Give the rows of one experiment equal settings wherever different tuned defaults would bias the comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from arcade_rl import options
from arcade_rl.learners.parts.method import LinearMethod, TraceMethod
from arcade_rl.learners.parts.own_rule import OwnMethod
from arcade_rl.registry import ALGORITHMS
from arcade_rl.settings import presets
from arcade_rl.settings.model import Settings

Choices = Mapping[str, Any]
REFERENCE_ORDER = ("n-step-sarsa", "true-online-sarsa", "sarsa", "q-learning", "expected-sarsa", "greedy-gq")
"""Equal rules use the defaults of the first of them here. Each accepts the settings of those before it."""


def resolve_rows(rows: Sequence[Choices]) -> list[Settings]:
    """Return each row's settings. What the user chose is never overridden.

    Rows share their features and the fewest episodes of any row, unless presets are compared. Equal update rules share
    all their settings. A custom rule may equal any online rule, so all online rows then share its settings.
    """
    rows = _drop_partial_presets(rows)
    tuned = list(map(presets.resolve, rows))
    references = _find_references(rows, tuned)
    planned = list(map(_apply_reference, rows, tuned, references, strict=True))
    if len({options.plain(row.get("preset")) for row in rows}) > 1:
        return planned  # Features and episodes are part of what a preset is.
    episodes = min(settings.episodes for settings in planned)
    for index, features in _find_shared_features(rows, planned, references).items():
        row = {**rows[index], "features": features}
        planned[index] = _apply_reference(row, presets.resolve(row), references[index])
    if any("episodes" in row for row in rows):
        return planned
    return [msgspec.structs.replace(settings, episodes=episodes) for settings in planned]


def _drop_partial_presets(rows: Sequence[Choices]) -> list[Choices]:
    """Return `rows` without any preset that applies to only some of them, so that all take tuned defaults alike."""
    partial = {row["preset"] for row in rows if "preset" in row and not presets.preset_applies(row)}
    return [presets.remove_preset(row) if row.get("preset") in partial else row for row in rows]


def _find_references(rows: Sequence[Choices], planned: Sequence[Settings]) -> list[str]:
    """Return, for each row, the name of the algorithm whose tuned defaults it takes."""
    names = [options.split(settings.algorithm)[0] for settings in planned]
    methods = [settings.method() for settings in planned]
    if custom := [name for name, method in zip(names, methods, strict=True) if isinstance(method, OwnMethod)]:
        return [
            custom[0] if isinstance(method, LinearMethod) else name for name, method in zip(names, methods, strict=True)
        ]
    equal_rows: dict[tuple[str, str], list[int]] = {}
    for index, (row, settings) in enumerate(zip(rows, planned, strict=True)):
        key = _get_simplest_rule(row, settings), repr(sorted(_remove_algorithm(row).items()))
        equal_rows.setdefault(key, []).append(index)
    # An algorithm takes the same reference in all its rows, or a varied ε or λ would change other settings with it.
    candidates: dict[object, set[str]] = {row.get("algorithm"): set() for row in rows}
    for indices in equal_rows.values():
        if len(equal_names := {names[index] for index in indices}) > 1:
            for index in indices:
                candidates[rows[index].get("algorithm")] |= equal_names
    references = []
    for row, settings, name in zip(rows, planned, names, strict=True):
        has_traces = "lam" in row and settings.lam > 0
        usable = candidates[row.get("algorithm")] - ({"n-step-sarsa"} if has_traces else set())
        references.append(min(usable, key=REFERENCE_ORDER.index) if usable else name)
    return references


def _get_simplest_rule(row: Choices, settings: Settings) -> str:
    """Return the name of the rule to which the user's choices reduce this row's algorithm."""
    name = options.split(settings.algorithm)[0]
    method = settings.method()
    if (name == "n-step-sarsa" and method.n == 1) or (
        name == "true-online-sarsa" and "lam" in row and not settings.lam
    ):
        name = "sarsa"
    elif (name == "expected-sarsa" and not method.target_epsilon) or (name == "greedy-gq" and not method.beta):
        name = "q-learning"
    is_greedy = "epsilon" in row and settings.epsilon == "0"
    return "sarsa" if is_greedy and name in ("q-learning", "expected-sarsa") else name


def _apply_reference(row: Choices, settings: Settings, reference: str) -> Settings:
    """Return `row`'s `settings`, with the tuned defaults of the algorithm named `reference` in place of its own."""
    name = options.split(settings.algorithm)[0]
    method = settings.method()
    if name == reference:
        return settings
    shared = presets.resolve({**row, "algorithm": reference})
    known = options.options_of(method.__class__).keys() - {"signature"}
    values = {key: value for key, value in options.split(shared.algorithm)[1].items() if key in known}
    if isinstance(shared.method(), OwnMethod) and isinstance(method, TraceMethod):
        values["cutoff"] = "0"  # A custom rule's dense trace drops no entry.
    algorithm = ALGORITHMS.complete(options.join(name, values | options.split(row.get("algorithm", ""))[1]))
    unused = {key: presets.NEUTRAL[key] for key in method.ignored()}
    return msgspec.structs.replace(shared, algorithm=algorithm, **unused)


def _find_shared_features(
    rows: Sequence[Choices], planned: Sequence[Settings], references: Sequence[str]
) -> dict[int, str]:
    """Return new features by row index, for rows whose features differ only by their tuned defaults."""
    groups: dict[tuple[str, str], list[int]] = {}
    for index, (row, settings) in enumerate(zip(rows, planned, strict=True)):
        if settings.features:
            groups.setdefault((str(row.get("features")), settings.board), []).append(index)
    shared = {}
    for indices in groups.values():
        if len({planned[index].features for index in indices}) > 1:
            # LSPI and a custom rule handle every weight at every update, so they cannot take the default's many.
            limited = [index for index in indices if references[index] == "lspi"]
            limited += [index for index in indices if ALGORITHMS.is_users(references[index])]
            for index in indices:
                source = planned[limited[0]] if limited else presets.resolve(_remove_algorithm(rows[index]))
                shared[index] = source.features
    return shared


def _remove_algorithm(row: Choices) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key != "algorithm"}
