"""Hand-written opponents for any board. Each plays at random among its top-valued moves."""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.games.tic_tac_toe import Board, TicTacToe


@compiled
class WinOrBlock(NamedTuple):
    values: Array
    alert: bool
    """Whether it takes a win, or else blocks one. If not, every move is alike."""

    def evaluate(self, board: Board) -> None:
        for cell in range(len(self.values)):
            self.values[cell] = 0.0 if board.legal(cell) else np.nan
            if self.alert and board.legal(cell):
                if board.wins(cell, board.mover()):
                    self.values[cell] = 1.0
                elif board.wins(cell, -board.mover()):
                    self.values[cell] = 0.5


@compiled
class LineCounter(NamedTuple):
    """A cell is worth the sum of the open lines through it, and each further mark makes a line worth much more."""

    lines: Array
    worth: Array
    """[mine or theirs, marks]"""
    values: Array

    def evaluate(self, board: Board) -> None:
        me, length = board.mover(), self.lines.shape[1]
        for cell in range(len(self.values)):
            self.values[cell] = 0.0 if board.legal(cell) else np.nan
        for line in range(len(self.lines)):
            mine = theirs = 0
            for place in range(length):
                mine += board.state[self.lines[line, place]] == me
                theirs += board.state[self.lines[line, place]] == -me
            if not (mine and theirs):
                for place in range(length):
                    self.values[self.lines[line, place]] += self.worth[int(theirs > 0), mine + theirs]


def line_counter(task: TicTacToe) -> LineCounter:
    """Its own lines count double. Winning comes before all else, and blocking next."""
    worth = np.outer([2, 1], 8.0 ** np.arange(task.in_a_row + 1))
    worth[:, -2] *= 1e6, 1e3
    return LineCounter(task.lines, worth, np.zeros(task.cells))
