"""A board game as it has been played so far."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling.parts import Packed
from arcade_rl.errors import UsageError
from arcade_rl.games.game_files import ParsedGame
from arcade_rl.games.notation import get_cells, locating_errors, read_moves, write_moves
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X, mover


class Record(NamedTuple):
    """It never changes, so threads can share it."""

    task: TicTacToe
    moves: tuple[int, ...] = ()
    opening: tuple[int, ...] = ()
    """The cells of a position that was set up."""

    @property
    def cells(self) -> np.ndarray:
        return _replayed(self)[0].copy()

    @property
    def result(self) -> int | None:
        """The winner's mark, 0 for a draw, or None while it goes on."""
        return _replayed(self)[1]

    @property
    def mover(self) -> int:
        return mover(self.cells)

    @property
    def last(self) -> int | None:
        return self.moves[-1] if self.moves else None

    @property
    def text(self) -> str:
        """Its moves. A position that was set up is written as moves that lead to it."""
        sides = ([cell for cell, mark in enumerate(self.opening) if mark == side] for side in (X, O))
        first = [cell for pair in itertools.zip_longest(*sides) for cell in pair if cell is not None]
        return write_moves(self.task, [*first, *self.moves])

    def allows(self, cell: int) -> bool:
        return self.result is None and self.task.new_game()._replace(state=self.cells).legal(cell)

    def after(self, cell: int) -> Record:
        return self._replace(moves=(*self.moves, int(cell)))

    def until(self, played: int) -> Record:
        return self._replace(moves=self.moves[:played])


def read_record(task: TicTacToe, text: str) -> Record:
    return _check_moves(task, read_moves(task, text))


def build_record(task: TicTacToe, game: ParsedGame) -> Record:
    moves = get_cells(task, game)
    with locating_errors(game.location):
        return _check_moves(task, moves)


def _check_moves(task: TicTacToe, moves: list[int]) -> Record:
    """Return the record of `moves`, unless one of them follows the end of the game."""
    board = Packed(task.new_game()).view
    rng = np.random.default_rng(0)
    for cell, next_cell in itertools.pairwise(moves):
        _, sign = board.play(cell, rng)
        if not sign:
            raise UsageError(f"That game was over before {task.cell_name(next_cell)}.")
    return Record(task, tuple(moves))


@functools.lru_cache(512)
def _replayed(record: Record) -> tuple[np.ndarray, int | None]:
    game, rng, result = record.task.new_game(), np.random.default_rng(0), None
    board = Packed(game).view
    if record.opening:
        board.load(np.array(record.opening))
    for cell in record.moves:
        mark = board.mover()
        reward, sign = board.play(cell, rng)
        result = None if sign else int(reward) * mark
    return game.state, result
