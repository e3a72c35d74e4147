"""Matches played a game at a time: from given openings, with search, or against another program."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from numpy.random import Generator

from arcade_rl.errors import UsageError
from arcade_rl.games.notation import read_game_file
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X
from arcade_rl.judging.matches import MatchResult, match_result
from arcade_rl.paths import Typed
from arcade_rl.playing import search
from arcade_rl.playing.levels import any_top_move
from arcade_rl.playing.record import Record, build_record
from arcade_rl.training.player import Player

Seat = Callable[[], contextlib.AbstractContextManager[Callable[[Record], int]]]
"""It is taken for one game, and gives the function that moves."""


def seat_of(player: Player, seconds: float, rng: Generator) -> Seat:
    """With any time, it searches."""

    def move(game: Record) -> int:
        if seconds:
            return search.search(player, game.cells, seconds).line[0]
        return int(any_top_move(player.values(game.cells), rng))

    if seconds:
        search.prepare(player, wait=True)  # Its strength must not depend on the compiler.
    return lambda: contextlib.nullcontext(move)


def read_openings(path: Typed, task: TicTacToe) -> list[Record]:
    """Return the games of an opening, SGF or `.psq` file. None may be finished."""
    openings = []
    for game in read_game_file(path):
        openings.append(opening := build_record(task, game))
        if opening.result is not None:
            raise UsageError(f"{game.location}: That game is already over, so it cannot be an opening.")
    return openings


def duel(seat: Seat, other: Seat, against: str, openings: Sequence[Record], games: int,
         progress: Callable[[int], object] = lambda done: None) -> MatchResult:  # fmt: skip
    """Each opening is played twice, with the colours swapped."""
    results = Counter[int]()
    for game, side in itertools.islice(itertools.cycle(itertools.product(openings, (X, O))), games):
        with seat() as mine, other() as theirs:
            while (result := game.result) is None:
                game = game.after((mine if game.mover == side else theirs)(game))
        results[result * side] += 1
        progress(results.total())
    return match_result(against, results[1], results[0], results[-1])
