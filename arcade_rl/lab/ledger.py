"""The record of a sweep's finished runs, on disk so that nothing is lost and memory stays flat."""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock
import msgspec

from arcade_rl.errors import SaveError
from arcade_rl.lab.experiment import Experiment
from arcade_rl.learners.parts.batch_method import BatchMethod
from arcade_rl.settings.model import Settings

NAME, LOCK = "sweep.sqlite", ".sweep.lock"
SCHEMA = """
CREATE TABLE IF NOT EXISTS sweep (identity TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS runs (variant TEXT, seed INTEGER, result TEXT, PRIMARY KEY (variant, seed)) WITHOUT ROWID;
"""


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:24]


def _key(settings: Settings) -> str:
    return _digest(msgspec.structs.replace(settings, seed=0))


def _identity(experiment: Experiment) -> str:
    """It depends on the runs alone, not on how the file spells or orders them."""
    runs = [sorted(_key(variant.settings) for variant in experiment.variants), list(experiment.seeds)]
    # An older ledger lacks the strength, and holds a batch method's best snapshot in place of its latest weights.
    has_batch_method = any(isinstance(variant.settings.method(), BatchMethod) for variant in experiment.variants)
    return _digest(runs + ["strength"] * (experiment.measure.key == "strength") + ["latest"] * has_batch_method)


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def holds(self, experiment: Experiment) -> bool:
        query = "SELECT 1 FROM sweep WHERE identity = ?"
        return bool(self._database.execute(query, [_identity(experiment)]).fetchone())

    def begin(self, experiment: Experiment) -> None:
        """Drops the runs of any other sweep."""
        with self._database as database:
            if not self.holds(experiment):
                database.execute("DELETE FROM runs")
                database.execute("DELETE FROM sweep")
            database.execute("INSERT OR IGNORE INTO sweep VALUES (?)", [_identity(experiment)])

    def count(self) -> int:
        return self._database.execute("SELECT count(*) FROM runs").fetchone()[0]

    def add(self, finished: Iterable[tuple[Settings, dict[str, Any]]]) -> None:
        rows = [(_key(settings), settings.seed, json.dumps(result)) for settings, result in finished]
        with self._database as database:
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", rows)

    def seeds(self, settings: Settings) -> set[int]:
        return {seed for (seed,) in self._database.execute("SELECT seed FROM runs WHERE variant = ?", [_key(settings)])}

    def results(self, settings: Settings) -> Iterator[tuple[int, dict[str, Any]]]:
        rows = self._database.execute("SELECT seed, result FROM runs WHERE variant = ? ORDER BY seed", [_key(settings)])
        return ((seed, json.loads(result)) for seed, result in rows)


@contextlib.contextmanager
def owning(folder: Path) -> Iterator[None]:
    """One sweep at a time runs in a folder."""
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise SaveError(f"Another sweep is running in {folder}. Wait for it, or choose another folder.") from None
    with lock:
        yield


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Ledger]:
    try:
        with contextlib.closing(sqlite3.connect(folder / NAME, timeout=60)) as database:
            database.executescript(SCHEMA)
            yield Ledger(database)
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise SaveError(f"Cannot use {folder / NAME}: {error}.") from None
