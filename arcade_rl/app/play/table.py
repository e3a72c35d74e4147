"""A game against an agent or between two people: whose move it is, the ladder, the score, and keeping it."""

import contextlib
import threading
import time
from functools import partial

import numpy as np

from arcade_rl.app.play.roster import Contender
from arcade_rl.app.preferences import Unfinished
from arcade_rl.app.screen import Shell
from arcade_rl.app.ui import sounds
from arcade_rl.errors import UsageError
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X
from arcade_rl.playing import search
from arcade_rl.playing.levels import FULL_STRENGTH, LEVELS, SEARCH, choose, ladder
from arcade_rl.playing.record import Record, read_record
from arcade_rl.storage.collection import STARTER

PAUSE = 0.45
"""Seconds before a reply, so that the eye can follow."""
BOTH = 0
SIDES = {"X": X, "O": O, "both": BOTH}
OUTCOMES = {1: "won", 0: "drawn", -1: "lost"}
MOST_UNFINISHED = 200


class Table:
    def __init__(self, app: Shell, contender: Contender) -> None:
        """It takes up the game that was left unfinished against this agent on this board, if there is one."""
        assert isinstance(contender.task, TicTacToe)
        self.app, self.preferences, self.contender, self.task = app, app.preferences, contender, contender.task
        self.game, self.side, self.rng = Record(self.task), SIDES[self.preferences.side], np.random.default_rng()
        self.expected: list[int] = []
        """What the agent's last search expects to follow."""
        self.promoted, self._moved_at = False, -np.inf
        self._thought, self._counts_at = threading.Event(), self.level
        """The lowest level at which the agent has moved. It is empty if this game does not count for the score."""
        if left := self.preferences.resume_game(self._key):
            with contextlib.suppress(UsageError):
                self.game, self.side = read_record(self.task, left.moves), SIDES[left.side]
                self._counts_at = left.level if left.level in LEVELS else ""

    @property
    def _key(self) -> str:
        return f"{self.contender.name} {self.task.board}"

    @property
    def _board(self) -> str:
        return f"{self.task.board}, {self.task.in_a_row} in a row"

    @property
    def on_ladder(self) -> bool:
        """Whoever brings an agent of their own wants to see it at its best."""
        return self.contender.name.startswith(STARTER)

    @property
    def level(self) -> str:
        chosen = self.preferences.levels.get(self._board if self.on_ladder else "")
        return chosen if chosen and chosen in LEVELS else next(iter(LEVELS)) if self.on_ladder else FULL_STRENGTH

    def set_level(self, level: str) -> None:
        self.preferences.levels[self._board if self.on_ladder else ""] = level
        if self._counts_at and len(self.game.moves) <= (self.side == X):
            self._counts_at = level
        if level == SEARCH:
            self.app.jobs.start(partial(search.prepare, self.contender.player))

    def score(self, level: str) -> dict[str, int]:
        return self.preferences.scores.setdefault(f"{self._board}, {level}", {})

    @property
    def age(self) -> float:
        """Seconds since the last move."""
        return time.monotonic() - self._moved_at

    @property
    def my_turn(self) -> bool:
        return self.game.result is None and self.side in (BOTH, self.game.mover)

    def new_game(self, side: str = "") -> None:
        if side:
            self.side = SIDES[side]
        elif self.side != BOTH:
            self.side = SIDES[self.preferences.side]
        self._counts_at, self.promoted = self.level * (self.side != BOTH), False
        self.go_to(Record(self.task))

    def study(self, game: Record) -> None:
        """The user takes the side to move. Such a game does not count for the score."""
        self.side, self._counts_at, self.promoted = self.side and game.mover, "", False
        self.go_to(game)

    def play(self, cell: int) -> None:
        self._moved_at = time.monotonic()
        self.go_to(game := self.game.after(cell), self.expected[1:] * (self.expected[:1] == [cell]))
        result = game.result
        if self.preferences.sounds:
            tune = "move" if result is None else OUTCOMES[result * (self.side or result)]
            self.app.jobs.start(partial(sounds.play, tune), writes=True)  # pygame must not quit while it plays.

    def last_own_turn(self) -> Record | None:
        earlier = (self.game.until(len(self.game.moves) - back) for back in (1, 2) if back <= len(self.game.moves))
        return next((game for game in earlier if self.side in (BOTH, game.mover)), None)

    def stop(self) -> None:
        self._thought.set()

    def go_to(self, game: Record, expected: list[int] | None = None) -> None:
        self.stop()
        self.game, self.expected, self._thought = game, expected or [], threading.Event()
        if game.result is None and not self.my_turn:
            think = partial(self._think, game, self.level, self._thought)
            self.app.jobs.start(think, partial(self._reply, self.level, self._thought))
        elif game.result is not None and self._counts_at:
            self._count(OUTCOMES[game.result * self.side])
        self._keep()

    def _think(self, game: Record, level: str, stop: threading.Event) -> list[int]:
        started, line = time.monotonic(), choose(self.contender.player, game, self.rng, level, stop)
        stop.wait(PAUSE - (time.monotonic() - started))
        return line

    def _reply(self, level: str, stop: threading.Event, line: list[int]) -> None:
        if not stop.is_set():
            self._counts_at = self._counts_at and min(self._counts_at, level, key=list(LEVELS).index)
            self.expected = line
            self.play(line[0])

    def _count(self, outcome: str) -> None:
        level, self._counts_at, rungs = self._counts_at, "", ladder(self.task)
        self.score(level)[outcome] = self.score(level).get(outcome, 0) + 1
        if outcome == "won" and self.on_ladder and level == self.level and level in rungs[:-1]:
            self.set_level(rungs[rungs.index(level) + 1])
            self.promoted = True

    def _keep(self) -> None:
        games, game = self.preferences.games, self.game
        games.pop(self._key, None)
        if game.result is None and game.text and ":" not in self.contender.name:  # Only a saved agent can come back.
            side = next(name for name, mark in SIDES.items() if mark == self.side)
            games[self._key] = Unfinished(self.contender.name, self.task.board, game.text, side, self._counts_at)  # type: ignore[arg-type]
        for key in list(games)[:-MOST_UNFINISHED]:
            del games[key]
        if self.app.remembers:
            self.app.jobs.start(self.preferences.save, writes=True)
