"""Judging many agent files afresh: ranks, copies, a round robin, and whether each is what its settings give."""

import hashlib
import itertools
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from arcade_rl.agent import Agent, load
from arcade_rl.errors import ArcadeError, DivergedError, UsageError, describe, users_line
from arcade_rl.features.sheets.family import SheetFamily
from arcade_rl.judging import matches
from arcade_rl.judging.judge import Result
from arcade_rl.lab.workers import each
from arcade_rl.paths import expanded
from arcade_rl.settings.model import Settings
from arcade_rl.storage import collection
from arcade_rl.training.player import Player
from arcade_rl.training.start import start

MAX_FILES = 10_000
ROUND_ROBIN_GAMES = 20
TRIAL_SECONDS = 10
"""After this long, a retraining that is far from fitting its budget is given up."""


@dataclass
class Row:
    name: str
    path: Path | None = None
    problem: str = ""
    """Why it could not be judged. Such a row has nothing below."""
    settings: Settings | None = None
    result: Result | None = None
    player: Player | None = None
    counts: dict[str, Any] = field(default_factory=dict)
    prints: dict[str, str] = field(default_factory=dict)
    """Digests of its weights and its sheet."""
    rank: int | None = None
    copy: str = ""
    verified: str = ""

    @property
    def game(self) -> str:
        """Rows are ranked among those for the same game."""
        settings = self.settings
        board = f" {settings.board}, {settings.in_a_row} in a row" if settings and settings.board else ""
        return settings.game + board if settings else ""


def is_folder(name: str) -> bool:
    """A saved agent's name comes first."""
    try:
        collection.find(name)
    except ArcadeError:
        return os.path.isdir(expanded(name))  # noqa: PTH112 - never raises
    return False


def files_in(names: Iterable[str], but: Path | None = None) -> Iterator[tuple[str, str | Path]]:
    """Each name with what to load. A folder stands for the files in it and below it, apart from hidden ones."""
    for name in names:
        if not is_folder(name):
            yield name, name
            continue
        found = (path for path in expanded(name).rglob("*") if not path.is_dir())
        shown = (path for path in found if not any(part[0] == "." for part in path.relative_to(expanded(name)).parts))
        files = sorted(itertools.islice(shown, MAX_FILES + 1))
        if not 0 < len(files) <= MAX_FILES:
            raise UsageError(f"{name} holds {'more than ' + format(MAX_FILES, ',') if files else 'no'} files.")
        kept = (path for path in files if but is None or path.resolve() != but.resolve())
        yield from ((path.relative_to(expanded(name)).as_posix(), path) for path in kept)


def judged(name: str, source: str | Path, judge: Callable[[Agent], Result | None], board: str | None) -> Row:
    saved = load(source)
    agent = saved.on_board(board) if board else saved
    features = agent.run.features
    counts = {"episodes": agent.episodes, "steps": agent.steps, "features": features and features.count(agent.run.task)}
    prints = {"weights": _digest(agent.weights.tobytes())} if agent.weights.any() else {}
    if features and isinstance(family := agent.settings.family(agent.run.task), SheetFamily):
        formulas = (*family.sheet.shorthands.values(), *family.sheet.features.values())
        prints["formulas"] = _digest(repr(sorted("".join(formula.split()) for formula in formulas)).encode())
    result = judge(agent)
    return Row(name, saved.path, "", agent.settings, result, None if result else agent.player, counts, prints)


def judge_all(files: Sequence[tuple[str, str | Path]], judge: Callable[[Agent], Result | None],
              board: str | None, in_turn: bool = False) -> list[Row]:  # fmt: skip
    """A file that fails is a marked row. Where `judge` gives no result, the row keeps its player."""

    def row(file: tuple[str, str | Path]) -> Row:
        try:
            return judged(*file, judge, board)
        except Exception as error:
            if not (isinstance(error, ArcadeError | OSError | MemoryError) or users_line(error)):
                raise
            return Row(file[0], problem=describe(error))

    rows = list(map(row, files)) if in_turn else each(row, files)
    _point_out_copies(rows)
    return rows


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _point_out_copies(rows: Sequence[Row]) -> None:
    alike = defaultdict(list)
    for row in rows:
        for key in row.prints.items():
            alike[row.game, key].append(row)
    for row in rows:
        for key in row.prints.items():
            group = alike[row.game, key]
            if not row.copy and (others := [other.name for other in group[:4] if other is not row][:3]):
                more = len(group) - 1 - len(others)
                row.copy = f"same {key[0]} as {', '.join(others)}" + f" and {more:,} more" * (more > 0)


def ranked(rows: Sequence[Row]) -> list[Row]:
    """Best first within each game, and then those that could not be judged. In a tie, fewer features come first."""
    sound = [(row, row.result.merit) for row in rows if row.result]
    sound.sort(key=lambda pair: (pair[0].game, -pair[1], pair[0].counts["features"] or np.inf))
    for _, group in itertools.groupby(sound, lambda pair: pair[0].game):
        ranks: dict[float, int] = {}
        for place, (row, merit) in enumerate(group, 1):
            row.rank = ranks.setdefault(merit, place)
    return [*(row for row, _ in sound), *(row for row in rows if not row.result)]


def pairings(rows: Sequence[Row]) -> list[tuple[Row, Row]]:
    playing = (row for row in rows if row.player)
    return [(first, second) for first, second in itertools.combinations(playing, 2) if first.game == second.game]


def round_robin(rows: Sequence[Row], terms: matches.Terms, progress: Callable[[int], None]) -> None:
    """Each pair plays one match, and each row's result is the sum of its matches."""
    tallies = {id(row): np.zeros(3, int) for row in rows}
    for done, (first, second) in enumerate(pairings(rows), 1):
        assert first.player and second.player
        played = matches.match(first.player, second.player, "", terms.games, terms.seed)
        tallies[id(first)] += played.wins, played.draws, played.losses
        tallies[id(second)] += played.losses, played.draws, played.wins
        progress(done)
    for row in rows:
        if tallies[id(row)].any():
            row.result = matches.match_result("all", *tallies[id(row)].tolist())
        elif row.player:
            row.problem = f"No other agent plays {row.game}."


def verify(path: Path, budget: float) -> str:
    """Retrain from the recorded settings and seed, for at most `budget` seconds."""
    try:
        saved, started = load(path).run, time.monotonic()
        run = start(saved.settings)
        for _ in run.slices(saved.episodes):
            spent = time.monotonic() - started
            if run.steps > saved.steps:
                break
            if spent > budget or (spent > TRIAL_SECONDS and spent * saved.steps / run.steps > 5 * budget):
                return f"not checked: it would take over {budget:g} s"
        run.advance(min(saved.steps - run.steps, run.settings.max_steps or run.task.time_limit), saved.episodes + 1)
    except DivergedError:
        return "differ"
    except Exception as error:
        return f"not checked: {describe(error)}"
    same_run = (run.episodes, run.steps, run.weights.shape) == (saved.episodes, saved.steps, saved.weights.shape)
    if same_run and np.allclose(run.weights, saved.weights, rtol=1e-9, atol=1e-12):
        return "match"
    older = not saved.sources and saved.features and saved.features.lanes
    return "not checked: version 0.1.0 rounded these features differently" if older else "differ"
