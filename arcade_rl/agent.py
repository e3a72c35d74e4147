"""The public `Agent`, and the functions that make one."""

import contextlib
import functools
import logging
import numbers
import os
import pkgutil
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np

from arcade_rl import progress
from arcade_rl.errors import UsageError
from arcade_rl.features.own import register_features
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.judging import duels, engines, matches
from arcade_rl.judging.judge import evaluate, judge_of
from arcade_rl.learners.parts.own_rule import register_algorithm
from arcade_rl.notebooks import html_table
from arcade_rl.options import brief, build, options_of, plain, spell
from arcade_rl.paths import file_to_write
from arcade_rl.playing.record import Record
from arcade_rl.playing.search import search
from arcade_rl.settings.config import heading
from arcade_rl.settings.model import Settings
from arcade_rl.storage import agent_file, collection
from arcade_rl.storage.saver import load_run, packer, replaced_agent, setback
from arcade_rl.storage.slot import Slot, stamp
from arcade_rl.training.player import Player
from arcade_rl.training.run import Run
from arcade_rl.training.start import start, start_chosen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Callback = Callable[["Agent"], object]
CALLS = 100
log = logging.getLogger("arcade_rl")

__all__ = ["Agent", "load", "register_algorithm", "register_features", "train"]


class Agent:
    """A trained policy that can act, explain itself, learn more and be saved.

    A state is `[position, velocity]` for the car, and text such as `"XX..O...."`, rows or moves for a board.
    For a Gymnasium task it is the observation, or all that `reset` returns.
    """

    def __init__(self, run: Run, path: Path | None = None) -> None:
        self.run = run
        self.path = path
        """The file that it was loaded from or last saved to."""
        self._stamp = path and stamp(path)

    @functools.cached_property
    def player(self) -> Player:
        return self.run.player()

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def sources(self) -> dict[str, str]:
        """Where each setting came from."""
        return self.run.sources

    @property
    def weights(self) -> np.ndarray:
        return self.run.weights

    @property
    def episodes(self) -> int:
        return self.run.episodes

    @property
    def steps(self) -> int:
        return self.run.steps

    @property
    def history(self) -> np.ndarray:
        """Each episode's return (for a board, X's result); block means beyond a million episodes."""
        return self.run.history.means()

    def values(self, state: Any, info: Mapping[str, Any] | None = None) -> np.ndarray:
        """One value for each action, NaN where illegal. For many states, one row each."""
        return self.player.values(self.run.task.read(self._with(state, info)))

    def act(self, state: Any, info: Mapping[str, Any] | None = None) -> int:
        """The first action with the highest value, numbered as the task's `step` expects it.

        A Gymnasium task's `info` may hold its `action_mask`.
        """
        return self.run.task.first_action + self.player.act(self._one(self._with(state, info)))

    def _with(self, state: Any, info: Any) -> Any:
        if info is not None and not self.run.task.external:
            raise UsageError(f"info is for Gymnasium tasks, and {self.settings.game} has none.")
        return state if info is None else (state, info if isinstance(info, Mapping) else {"action_mask": info})

    def explain(self, state: Any) -> dict[int, dict[str, float]]:
        """For each legal action, what each active feature adds to its value."""
        array = self._one(state)
        return {action: self.player.explain(array, index) for action, index in self._get_legal_actions(array).items()}

    def _get_legal_actions(self, state: np.ndarray) -> dict[int, int]:
        """Return the index in `values` of each legal action, by the number that `act` gives it."""
        indices = np.flatnonzero(~np.isnan(self.player.values(state))).tolist()
        return {self.run.task.first_action + index: index for index in indices}

    def phi(self, state: Any, action: int) -> np.ndarray:
        """The features of this choice, as long as `weights`: `weights @ phi` is its value."""
        array, vector = self._one(state), np.zeros(self.player.linear[1].size)
        legal = self._get_legal_actions(array)
        if not isinstance(action, numbers.Integral) or action not in legal:
            listed = ", ".join(map(str, legal))[:100]
            raise UsageError(f"{repr(action)[:60]} is not a legal action here. These are: {listed}.")
        indices, values = self.player.phi(array, legal[int(action)])
        vector[indices] = values
        return vector

    @property
    def feature_names(self) -> list[str]:
        """One for each weight. Where each action has its own weights, the name says whose it is."""
        return list(map(self.player.weight_name, range(self.player.linear[1].size)))

    def evaluate(self) -> dict[str, Any]:
        """The figures that `arcade-rl eval --json` prints."""
        return evaluate(self.player).figures()

    def search(self, board: Any, seconds: float = 0.1, stop: threading.Event | None = None) -> int:
        """A cell, chosen by searching ahead over the learned values until the time is up or `stop` is set."""
        self._board_task()
        seconds = options_of(matches.Terms)["seconds"].read(seconds)
        return search(self.player, self._one(board), seconds, stop).line[0]

    def match(self, against: str | Agent = "win-or-block", games: int | None = None, seed: int = 0,
              seconds: float = 0, openings: str | os.PathLike[str] | None = None) -> dict[str, Any]:  # fmt: skip
        """Play on this agent's board against a fixed player, another agent or `engine:COMMAND`.

        With `seconds` for each move, agents search. `openings` is a file, and each of its lines is played twice.
        """
        task, name = self._board_task(), str(against)
        given = [] if openings is None else duels.read_openings(openings, task)
        games = 2 * len(given) or matches.GAMES if games is None else games
        terms = build(matches.Terms, {"games": games, "seed": seed, "seconds": seconds}, "setting")
        rival, rng = None if engines.is_engine(against) else self._rival(against), np.random.default_rng(terms.seed)
        name = plain(name) if plain(name) in matches.OPPONENTS else name
        if rival and not (given or terms.seconds):
            return matches.match(self.player, rival, name, terms.games, terms.seed).figures()
        given = given or [Record(task, tuple(moves)) for moves in matches.random_openings(task, terms.games, rng)]
        if rival:
            other = duels.seat_of(rival, terms.seconds * (name not in matches.OPPONENTS), rng)
        else:
            other = functools.partial(engines.engine_seat, name, task, terms.seconds or engines.SECONDS)
        with progress.shown("games", terms.games) as show:
            result = duels.duel(duels.seat_of(self.player, terms.seconds, rng), other, name, given, terms.games, show)
        return result.figures() | {"search_seconds": terms.seconds or None}

    def _rival(self, against: str | Agent) -> Player:
        if isinstance(against, str) and plain(against) in matches.OPPONENTS:
            return matches.opponent(plain(against), self.run.task)
        other = against if isinstance(against, Agent) else load(against)
        if other.settings.in_a_row != self.settings.in_a_row:
            raise UsageError(f"The opponent does not play {self.settings.in_a_row} in a row.")
        return other.on_board(self.settings.board).player

    def _board_task(self) -> TicTacToe:
        if not isinstance(self.run.task, TicTacToe):
            raise UsageError(f"{self.settings.game} has no board and no opponent.")
        return self.run.task

    def train(self, episodes: int | None = None, callback: Callback | None = None, every: int | None = None) -> Self:
        """Go on exactly where training stopped. By default, to its planned end or for as long again.

        `callback(agent)` is called after `every` episodes, by default a hundredth. False from it stops training.
        """
        count = options_of(Settings)["episodes"]
        first, more = self.episodes, self.run.episodes_due() if episodes is None else count.read(episodes)
        if not (callback is None or callable(callback)):
            raise UsageError(f"callback must be a function that takes the agent, not {repr(callback)[:60]}.")
        if every is not None and not (isinstance(every, numbers.Integral) and every > 0):
            raise UsageError(f"every must be a whole number of episodes above 0, not {repr(every)[:60]}.")
        stride = (every or more // CALLS if callback else more) or 1
        with progress.shown("episodes", more) as show, contextlib.ExitStack() as cleanup:
            cleanup.callback(self.run.close_game)
            while self.episodes < first + more:
                try:
                    for _ in self.run.slices(min(self.episodes + stride, first + more), goal=first + more):
                        show(self.episodes - first)
                finally:
                    vars(self).pop("player", None)
                if callback and isinstance(answer := callback(self), bool | np.bool_) and not answer:
                    break
        return self

    def on_board(self, board: str) -> Agent:
        """A copy that plays, and can go on learning, on another board with the same number in a row."""
        if not self.settings.board:
            raise UsageError(f"{self.settings.game} has no board.")
        settings = msgspec.structs.replace(self.settings, board=board)
        settings = msgspec.structs.replace(settings, board=settings.task().board)
        if settings.board != self.settings.board and not self.run.suits_any_board():
            raise UsageError(
                "This agent's weights belong to its own board. Use 'lines', 'threats' or 'patterns' features."
            )
        return Agent(self.run.moved_to(start(settings)))

    def save(self, where: str | os.PathLike[str] | None = None, force: bool = False) -> Path:
        """Save to a path (anything ending in .npz or holding a slash), a name, or by default a fresh name.

        Another agent's file is replaced only with `force`. Whatever is replaced goes to the trash.
        """
        content = packer(self.run)()
        if where is None:
            slot = collection.fresh_slot(self.settings.game)
        else:
            path = file_to_write(where) if collection.is_path(where) else collection.path_for(str(where))
            own = (
                self.path is not None
                and path.resolve() == self.path
                and stamp(path) == self._stamp
                and not collection.is_starter(self.path)
            )
            slot = Slot(path, force or own)
        claimed, self.path = slot.path, slot.write(content).resolve()
        if slot.path != claimed and where is not None:
            log.warning("%s is in use by another program, so the agent was saved as %s.", claimed, self.path)
        result = agent_file.read_metadata(self.path).result
        if result and (worse := setback(replaced_agent(slot), self.settings, result)):
            log.warning("%s `arcade-rl agents restore` brings %s back as it was.", worse, collection.reference(claimed))
        self._stamp = stamp(self.path)
        return self.path

    def _one(self, state: Any) -> np.ndarray:
        no_moves = self.settings.board and isinstance(state, list | tuple) and not state
        array = self.run.task.read("" if no_moves else state)
        if array.ndim != 1:
            raise UsageError("Give one state here; only values() takes several.")
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        """For `copy` and `pickle`. A run's arrays are views of each other, which copying them one by one would undo."""
        self.run.advance(0)  # Raises if it has diverged.
        return _restored, (self.settings, self.sources, self.run.progress(), self.run.arrays())

    def plot(self) -> Figure:
        """The learning curve, beside the cost-to-go or the largest named weights."""
        # The lab's plots stand above this module, so they are looked up by name.
        return pkgutil.resolve_name("arcade_rl.lab.portrait:portrait")(self)

    def _repr_html_(self) -> str:
        rows = [("episodes", f"{self.episodes:,}"), ("steps", f"{self.steps:,}"), ("weights", f"{self.weights.size:,}")]
        rows += [
            (heading(key), brief(spell(value))) for key, value in self.settings.in_use().items() if key != "episodes"
        ]
        result = [] if self.run.diverged else [("result", judge_of(self.run.task).glance(self.player).headline())]
        return html_table(("Agent", self.path.stem if self.path else "not saved"), [*result, *rows])

    def __repr__(self) -> str:
        return f"<Agent for {self.settings.game}, after {self.episodes:,} episodes>"


def _restored(
    settings: Settings, sources: dict[str, str], reached: dict[str, Any], arrays: dict[str, np.ndarray]
) -> Agent:
    run = start(settings)
    run.restore(reached, arrays)
    run.sources = sources
    return Agent(run)


def train(game: str | None = None, *, config: str | os.PathLike[str] | None = None, callback: Callback | None = None,
          every: int | None = None, **settings: Any) -> Agent:  # fmt: skip
    """Train a new agent. The keywords are `arcade-rl train`'s flags, with `lam` for `--lambda`."""
    return Agent(start_chosen(config, game=game, **settings)).train(callback=callback, every=every)


def load(agent: str | os.PathLike[str]) -> Agent:
    """Open a saved name, a starter or a file."""
    path = collection.find(agent)
    return Agent(load_run(path), path.resolve())
