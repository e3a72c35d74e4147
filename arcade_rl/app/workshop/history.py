"""The attempts at a game's sheet, and the personal best. They are kept in the data folder."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec

from arcade_rl.paths import home
from arcade_rl.storage.json_files import JsonFile

MOST_ATTEMPTS, UNFINISHED = 500, "not finished"
MAX_TIMESTAMP = 32_503_680_000
"""The year 3000, beyond which Windows has no local time."""


class Attempt(msgspec.Struct, frozen=True):
    text: str
    result: str = UNFINISHED
    features: Annotated[int, msgspec.Meta(ge=0)] = 0
    meets_challenge: bool = False
    when: Annotated[float, msgspec.Meta(ge=0, le=MAX_TIMESTAMP)] = msgspec.field(default_factory=time.time)


class History(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    attempts: tuple[Attempt, ...] = ()
    """The newest first. Each text is here once."""
    best: Attempt | None = None


def folder() -> Path:
    return home() / "workshop"


def _get_file(game: str, warn: Callable[[str], object]) -> JsonFile[History]:
    return JsonFile(folder() / f"{game}-history.json", History, warn)


def read(game: str, warn: Callable[[str], object] = lambda message: None) -> History:
    stored = _get_file(game, warn).load_value()
    return _create_history(stored.attempts, stored.best)


def note(game: str, attempt: Attempt, warn: Callable[[str], object] = lambda message: None) -> History:
    """The file is read again first, in case another window has added to it."""
    stored = _get_file(game, warn).update_value(functools.partial(_add_attempt, attempt))
    return _create_history(stored.attempts, stored.best)


def _add_attempt(attempt: Attempt, old: History) -> History:
    if attempt.result == UNFINISHED and any(each.text == attempt.text for each in old.attempts):
        return old
    others = [each for each in old.attempts if each.text != attempt.text]
    return _create_history((attempt, *others), old.best)


def _create_history(attempts: tuple[Attempt, ...], previous_best: Attempt | None) -> History:
    """The best is chosen from all the attempts, since a damaged file may have lost `previous_best`."""
    successes = (each for each in (previous_best, *reversed(attempts)) if each and each.meets_challenge)
    return History(attempts[:MOST_ATTEMPTS], min(successes, key=lambda each: each.features, default=None))
