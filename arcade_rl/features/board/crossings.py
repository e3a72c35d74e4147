"""Counts of *crossings*: empty cells where a mark would attack in two directions at once.

A mark attacks in a direction if it makes a threat there, or brings two lines at once to lacking two marks
(in five in a row, an open three). Three in a row has no room for that lesser kind of attack.
"""

from typing import NamedTuple, Protocol

import numpy as np

from arcade_rl.compiling import Array, compiled, inlined
from arcade_rl.games.tic_tac_toe import EMPTY, TicTacToe

NEAR, THREAT = 32, 8
"""Multipliers that keep two small counts apart in one number."""


class Lines(Protocol):
    """What crossings need to know of a `Tally`."""

    @property
    def k(self) -> int: ...
    @property
    def members(self) -> np.ndarray: ...
    @property
    def cells(self) -> np.ndarray: ...


@compiled
class Crossings(NamedTuple):
    kinds: Array
    """[player, kind]: cells with two lesser attacks (kind 1), or with a threat and a lesser attack (kind 2)."""
    directions: Array
    support: Array
    """[player, cell, direction]: open lines through the cell that lack three marks, plus NEAR for each lacking two."""
    attacks: Array
    """[player, cell]: directions with a lesser attack, plus THREAT for each with a threat."""

    def recount(self, tally: Lines, player: int, line: int, played: int, lacked: int, lacks: int, sign: int) -> None:
        """Update the support that a line gives its empty cells, as a mark comes or goes. A closed line `lacks` 0."""
        before, after = _backing(lacked), _backing(lacks)
        if before or after:
            for place in range(tally.k):
                cell = tally.members[line, place]
                if tally.cells[cell] == EMPTY or cell == played:
                    self.add_support(player, cell, self.directions[line], sign * (after * (cell != played) - before))

    def add_support(self, player: int, cell: int, direction: int, amount: int) -> None:
        support = self.support[player, cell, direction]
        self.support[player, cell, direction] = support + amount
        change = _attack(support + amount) - _attack(support)
        if change:
            self.kinds[player, _kind(self.attacks[player, cell])] -= 1
            self.attacks[player, cell] += change
            self.kinds[player, _kind(self.attacks[player, cell])] += 1


@inlined
def _backing(lacking: int) -> int:
    return NEAR if lacking == 2 else int(lacking == 3)


@inlined
def _attack(support: int) -> int:
    return THREAT if support >= NEAR else int(support >= 2)


@inlined
def _kind(attacks: int) -> int:
    return int(attacks >= 2) if attacks < THREAT else 2 * (attacks % THREAT > 0)


@compiled
class NoCrossings(NamedTuple):
    """For features that never ask: nothing to count, and nothing to compile."""

    kinds: Array

    def recount(self, tally: Lines, player: int, line: int, played: int, lacked: int, lacks: int, sign: int) -> None:
        pass


def new_crossings(task: TicTacToe, wanted: bool) -> Crossings | NoCrossings:
    kinds = np.zeros((2, 3), np.int64)
    if not wanted:
        return NoCrossings(kinds)
    directions = np.unique(task.lines[:, 1] - task.lines[:, 0], return_inverse=True)[1].astype(np.uint8)
    return Crossings(kinds, directions, np.zeros((2, task.cells, 4), np.int32), np.zeros((2, task.cells), np.int32))
