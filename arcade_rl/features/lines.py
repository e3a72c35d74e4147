"""Counts of each side's open lines after a move. They know nothing of tempo, so they stay beatable."""

from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.board.tally import Tally, line_units, new_tally
from arcade_rl.features.family import BoardFamily, Features, leading_ones
from arcade_rl.features.sparse import Phi
from arcade_rl.games.tic_tac_toe import Board, TicTacToe
from arcade_rl.options import about


@compiled
class LineCounts(NamedTuple):
    tally: Tally
    player: Array
    scaled: bool
    halves: Array
    """For lines of n marks, the count that a scaled feature shows as ½."""

    def look(self, board: Board) -> None:
        self.player[0] = self.tally.follow(board)

    def encode(self, cell: int, phi: Phi) -> None:
        tally, me = self.tally, self.player[0]
        tally.mark(cell, me, 1)
        phi.clear()
        phi.push(0, 1.0)
        for marks in range(1, tally.k + 1):
            phi.push(marks, self.lines_with(me, marks))
        for marks in range(1, tally.k):
            phi.push(tally.k + marks, self.lines_with(1 - me, marks))
        tally.mark(cell, me, -1)

    def lines_with(self, player: int, marks: int) -> float:
        count = float(self.tally.lines[player, marks])
        return count / (count + self.halves[marks]) if self.scaled else count


class Lines(BoardFamily, frozen=True):
    formerly: ClassVar[dict[str, str]] = {"scaled": "false"}

    scaled: Annotated[bool, about("Level each count off towards 1, so that the many short lines drown nothing")] = True

    def basis(self, task: TicTacToe) -> Features:
        k = task.in_a_row
        names = ["bias"]
        names += [f"my lines with {marks} of {k}" for marks in range(1, k + 1)]
        names += [f"their lines with {marks} of {k}" for marks in range(1, k)]
        halves = np.where(np.arange(k + 1) < k - 1, 16.0, 1.0) / line_units(k)
        coder = LineCounts(new_tally(task), np.zeros(1, np.int64), self.scaled, halves)
        norm = float(k) if self.scaled else 6.0 + len(task.lines) ** 2 / 4  # Plain counts grow with the board.
        return Features(coder, len(names), len(names), norm, names.__getitem__, constant=leading_ones(len(names)))
