"""Counts of open lines, threats and forks on a board, kept up to date move by move.

A *line* is any run of K cells. It is *open* for a player while the other has no mark in it.
A *threat* is an empty cell that completes a line. A *fork cell* is one that would make two threats.
Players are 0 (X) and 1 (O).
"""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, shared
from arcade_rl.features.board.crossings import Crossings, NoCrossings, new_crossings
from arcade_rl.games.tic_tac_toe import EMPTY, Board, O, TicTacToe, X


@compiled
class Tally(NamedTuple):
    k: int
    members: Array
    """The cells of each line."""
    through: Array
    """The lines through each cell: `meeting[cell]` of them."""
    meeting: Array
    cells: Array
    marks: Array
    """[line, player]"""
    gaps: Array
    """The sum of each line's empty cells, which names the last one without a search."""
    lines: Array
    """[player, n]: open lines that hold n of the player's marks."""
    completes: Array
    """[player, cell]: lines that this cell would complete."""
    threats: Array
    threat_sum: Array
    """The sum of a player's threat cells: the cell itself, when there is just one."""
    pairs: Array
    """[player, a, b]: open lines whose only empty cells are a and b."""
    partners: Array
    """[player, cell]: how many threats a mark here would make."""
    forks: Array
    crossings: Crossings | NoCrossings

    @shared
    def follow(self, board: Board) -> int:
        """Catch up with the board. Returns the player to move."""
        cells = board.state
        for cell in range(len(cells)):
            while self.cells[cell] != cells[cell]:
                was = self.cells[cell]
                mark, sign = (cells[cell], 1) if was == EMPTY else (was, -1)
                self.mark(cell, int(mark == O), sign)
        return int(board.mover() == O)

    @shared
    def mark(self, cell: int, player: int, sign: int) -> None:
        """Put a mark down (sign 1) or take it back (sign −1)."""
        self.cells[cell] = (O if player else X) if sign > 0 else EMPTY
        for n in range(self.meeting[cell]):
            line = self.through[cell, n]
            # These three describe the line without the mark.
            own, other = self.marks[line, player] - (sign < 0), self.marks[line, 1 - player]
            gaps = self.gaps[line] + cell * (sign < 0)
            self.marks[line, player] += sign
            self.gaps[line] -= sign * cell
            if own == 0:
                self.count_line(1 - player, other, cell, gaps - cell, -sign)
                self.crossings.recount(self, 1 - player, line, cell, self.k - other, 0, sign)
            if other == 0:
                self.count_line(player, own, cell, gaps - cell, -sign)
                gap = self.first_gap(line, cell) if own + 1 == self.k - 2 else gaps - cell
                self.count_line(player, own + 1, gap, gaps - cell - gap, sign)
                self.crossings.recount(self, player, line, cell, self.k - own, self.k - own - 1, sign)

    def first_gap(self, line: int, taken: int) -> int:
        gap = 0
        for place in range(self.k):
            cell = self.members[line, place]
            if self.cells[cell] == EMPTY and cell != taken:
                gap = cell
        return gap

    def count_line(self, player: int, marks: int, gap: int, other_gap: int, sign: int) -> None:
        """Count an open line in or out. Its gaps matter only when it has one or two."""
        self.lines[player, marks] += sign
        if marks == self.k - 1:
            self.completes[player, gap] += sign
            if self.completes[player, gap] == (sign > 0):
                self.threats[player] += sign
                self.threat_sum[player] += sign * gap
        elif marks == self.k - 2:
            first, second = min(gap, other_gap), max(gap, other_gap)
            self.pairs[player, first, second] += sign
            if self.pairs[player, first, second] == (sign > 0):
                for end in (first, second):
                    self.partners[player, end] += sign
                    self.forks[player] += sign * (self.partners[player, end] == 1 + (sign > 0))


def new_tally(task: TicTacToe, crossings: bool = False) -> Tally:
    members, cells, k = task.lines, task.cells, task.in_a_row
    meeting = np.bincount(members.ravel(), minlength=cells)
    through = np.zeros((cells, meeting.max()), np.uint16)
    through[np.arange(meeting.max()) < meeting[:, None]] = np.argsort(members.ravel(), kind="stable") // k
    lines = np.zeros((2, k + 1), np.int64)
    lines[:, 0] = len(members)
    return Tally(
        k=k,
        members=members.astype(np.uint16),
        through=through,
        meeting=meeting,
        cells=np.zeros(cells, np.int8),
        marks=np.zeros((len(members), 2), np.int32),
        gaps=members.sum(axis=1),
        lines=lines,
        completes=np.zeros((2, cells), np.int32),
        threats=np.zeros(2, np.int64),
        threat_sum=np.zeros(2, np.int64),
        pairs=np.zeros((2, cells, cells), np.int8),
        partners=np.zeros((2, cells), np.int32),
        forks=np.zeros(2, np.int64),
        crossings=new_crossings(task, crossings),
    )


def line_units(k: int) -> np.ndarray:
    """What one line of n marks counts for. Lines far from complete are many, so each counts for less."""
    return 0.25 ** np.clip(k - 2 - np.arange(k + 1), 0, 3)
