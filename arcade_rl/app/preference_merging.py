"""The three-way merge of preferences, as JSON values.

`baseline` is what this window last loaded or saved, `current` is what it holds now, and `stored` is what the file
holds, which other windows may have changed.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

Entries = dict[str, Any]
ConflictResolver = Callable[[Any, Any, Any], Any]


def merge_preferences(baseline: Entries, current: Entries, stored: Entries) -> Entries:
    """Return `stored` with the changes from `baseline` to `current`."""
    merged = _merge_entries(baseline, current, stored)
    for field, value in current.items():
        if isinstance(value, dict):
            merge = FIELD_MERGERS.get(field, _merge_entries)
            merged[field] = merge(baseline[field], value, stored[field])
    return merged


def _merge_entries(
    baseline: Entries, current: Entries, stored: Entries, resolve_conflict: ConflictResolver | None = None
) -> Entries:
    """Where both sides changed an entry, this window's value wins, unless there is a `resolve_conflict`."""
    merged = {key: value for key, value in stored.items() if key in current or value != baseline.get(key)}
    for key, value in current.items():
        if value == baseline.get(key):
            continue
        if resolve_conflict and key in stored and stored[key] != baseline.get(key):
            merged[key] = resolve_conflict(baseline.get(key), value, stored[key])
        else:
            merged[key] = value
    return merged


def _merge_scores(baseline: Entries, current: Entries, stored: Entries) -> Entries:
    merged = dict(stored)
    for key, counts in current.items():
        baseline_counts = Counter[str](baseline.get(key))
        # Counts never fall, so a stored one below the baseline was lost to damage.
        total_counts = Counter[str](stored.get(key)) | baseline_counts
        total_counts.update(Counter[str](counts) - baseline_counts)
        merged[key] = dict(total_counts)
    return merged


def _merge_games(baseline: Entries, current: Entries, stored: Entries) -> Entries:
    """Games are compared by value, so two windows that play one agent on one board each keep their game."""
    baseline_games = list(baseline.values())
    current_games = list(current.values())
    games = [game for game in stored.values() if game in current_games or game not in baseline_games]
    games += [game for game in current_games if game not in baseline_games and game not in games]
    if current_games[-1:] != baseline_games[-1:]:
        games.sort(key=lambda game: [game] == current_games[-1:])
    newest_first = {}
    key_counts = Counter[str]()
    for game in reversed(games):
        key = f"{game['agent']} {game['board']}"
        key_counts[key] += 1
        newest_first[key if key_counts[key] == 1 else f"{key} ({key_counts[key]})"] = game
    return dict(reversed(newest_first.items()))


def _resolve_level(baseline: str | None, current: str, stored: str) -> str:
    """A step up the ladder does not undo a higher one in another window. A step down is the user's choice."""
    from arcade_rl.playing.levels import LEVELS

    ranks: dict[str | None, int] = {level: rank for rank, level in enumerate(LEVELS)}
    return stored if ranks.get(baseline, 0) < ranks.get(current, 0) < ranks.get(stored, 0) else current


def _resolve_ghost(baseline: str | None, current: str, stored: str) -> str:
    """A ghost has one character for each step."""
    return min(current, stored, key=len)


FIELD_MERGERS: dict[str, Callable[[Entries, Entries, Entries], Entries]] = {
    "scores": _merge_scores,
    "games": _merge_games,
    "levels": partial(_merge_entries, resolve_conflict=_resolve_level),
    "ghosts": partial(_merge_entries, resolve_conflict=_resolve_ghost),
}
