"""Where a board's cells lie, and what can be marked on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.layout import centred
from arcade_rl.app.ui.theme import Colour
from arcade_rl.games.tic_tac_toe import MARKS, TicTacToe, X
from arcade_rl.playing.record import Record

MOST_SQUARES = 25
"""A larger board is played with stones on a grid."""


def has_stones(task: TicTacToe) -> bool:
    return task.cells > MOST_SQUARES


def ink(mark: int) -> Colour:
    return theme.BLUE if mark == X else theme.ORANGE


def side_name(task: TicTacToe, mark: int) -> str:
    return ("Black" if mark == X else "White") if has_stones(task) else MARKS[mark]


def caption(game: Record) -> str:
    if game.result is None:
        return f"{side_name(game.task, game.mover)} to move"
    return f"{side_name(game.task, game.result)} wins" if game.result else "A draw"


class Marks(NamedTuple):
    values: np.ndarray | None = None
    last: int | None = None
    ghost: tuple[int, int] | None = None
    """A cell, and the mark that might go there."""
    blunder: tuple[int, int] | None = None
    rings: Sequence[tuple[int, Colour]] = ()
    lines: Sequence[tuple[int, int, Colour]] = ()
    tags: Sequence[tuple[int, str, int]] = ()
    """A cell, a word or a letter, and the side that it is about."""
    ghosts: Sequence[tuple[int, int]] = ()
    """Further ones, such as the answer that the move forces."""
    expected: Sequence[tuple[int, int]] = ()
    """Lettered ghosts: the moves that a search expects."""
    age: float = np.inf
    """Seconds since the last move, for its landing."""


class Grid:
    def __init__(self, rect: FRect, task: TicTacToe, labelled: bool = False) -> None:
        self.task, self.labelled, margin = task, labelled, 20 * labelled
        self.side = max(min((rect.w - margin) / task.columns, (rect.h - margin) / task.rows), 1)
        self.area = centred(rect, self.side * task.columns, self.side * task.rows).move(margin / 2, margin / 2)

    def cell(self, index: int) -> FRect:
        row, column = divmod(index, self.task.columns)
        gap = max(self.side * 0.05, 1.5)
        corner = self.area.x + column * self.side + gap / 2, self.area.y + row * self.side + gap / 2
        return FRect(corner, (self.side - gap, self.side - gap))

    def at(self, point: Point) -> int | None:
        column, row = int((point[0] - self.area.x) // self.side), int((point[1] - self.area.y) // self.side)
        inside = 0 <= row < self.task.rows and 0 <= column < self.task.columns
        return row * self.task.columns + column if inside else None
