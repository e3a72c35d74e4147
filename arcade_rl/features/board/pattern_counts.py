"""The coder of the family `patterns`."""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, shared
from arcade_rl.features.board.links import KINDS, Links, new_links
from arcade_rl.features.board.shapes import BLOCKED_FOUR, FIRST_THREAT, RANKS, TWO_WAYS, WIN, WINNING, catalogue
from arcade_rl.features.board.sights import FREE, Sights, new_sights
from arcade_rl.features.sparse import Phi, new_phi
from arcade_rl.games.tic_tac_toe import Board, TicTacToe

SITUATIONS = (
    "a move in the fight",
    "I force a reply",
    "their forced reply threatens",
    "their forced reply makes two threats",
    "a move far from every mark",
    "I have won",
    "I hold two threats",
    "they can win next",
    "I leave them two ways to win",
    "I pass up a win",
    "cells in which they can win",
    "I do not block; the rest is counted as if I had tried",
)
FIGHTING, FORCING, COUNTERED, REPLY_FORKS, FAR, WON, DOUBLE, THEY_WIN, THEY_FORK, PASSED = range(10)
THEIR_WINS, UNBLOCKED = 10, 11
STAGES = ("quiet", "attacking", "under pressure")
"""How the player who moved last stands. Each stage has weights of its own for the patterns."""
STANDINGS = 1 << (WIN - FIRST_THREAT)
"""The sets of threats, short of a win, that one side can hold."""
ATTACKING, PRESSING = 1 << (TWO_WAYS - FIRST_THREAT), 0b11110
FIRST_STANDING = len(SITUATIONS)
FIRST_LINK = FIRST_STANDING + STANDINGS**2 + 2 * STANDINGS
FIRST_PATTERN = FIRST_LINK + len(STAGES) * 2 * KINDS
TERMS = LAST, NEXT, CONTESTED = 0, 1, 2
"""Each free cell counts three times: for the player who moved last, for the other, and for the two together."""
RANK_COUNT = len(RANKS)


@compiled
class PatternCounts(NamedTuple):
    sights: Sights
    links: Links
    ranks: Array
    forcing: Array
    """Whether each pattern threatens to win."""
    units: Array
    """What one cell counts for, by its place in a stage's weights."""
    turn: Array
    """The player to move, the number of marks, and the one cell that has to be blocked, or −1."""
    free: Array
    """[n, player]: the patterns of the free cells before the move. The first `length[0]` are in use."""
    length: Array
    named: Phi
    """The features of a move that are not counts of cells."""
    counting: Array
    """For that move: who is last, the stage, and the range of terms that count."""
    sums: Array
    counts: Array
    """These two are scratch space for `weigh` and `encode`."""

    @shared
    def look(self, board: Board) -> None:
        sights, length = self.sights, 0
        self.turn[0], self.turn[1], self.turn[2] = sights.follow(board), board.moves[0], -1
        for cell in range(len(sights.places)):
            x, o = sights.pattern(0, sights.places[cell]), sights.pattern(1, sights.places[cell])
            self.free[length, 0], self.free[length, 1] = x, o
            length += int(x + o > 0) & int(board.legal(cell))
        self.length[0] = length
        self.links.look()
        sights.forget_changes()
        if sights.cells_for(1 - self.turn[0], WIN) == 1 and not sights.cells_for(self.turn[0], WIN):
            self.turn[2] = self.winning_cell(1 - self.turn[0])

    def ignores_threat(self, cell: int) -> bool:
        return self.turn[2] >= 0 and cell != self.turn[2]

    @shared
    def consider(self, cell: int) -> None:
        """Fill in `named`, `counting` and the changes that the move makes.

        A squashed value cannot tell a lost game from a hopeless one. So the moves that ignore a threat differ from the
        block in just one feature, as those that pass up a win do from the win, and its weight alone decides.
        """
        self.describe(self.turn[2] if self.ignores_threat(cell) else cell)
        if self.ignores_threat(cell):
            self.named.push(UNBLOCKED, 1.0)

    def describe(self, cell: int) -> None:
        sights, me, they, place = self.sights, self.turn[0], 1 - self.turn[0], self.sights.places[cell]
        mine, theirs = sights.pattern(me, place), sights.pattern(they, place)
        sights.forget_changes()
        self.named.clear()
        their_wins = sights.cells_for(they, WIN) - (theirs == WINNING)
        if sights.cells_for(me, WIN):
            self.settled(WON if mine == WINNING else PASSED, LAST)
        elif their_wins:
            self.settled(THEY_WIN, NEXT)
            self.named.push(THEIR_WINS, 1.0 * their_wins)
        elif self.forcing[mine]:
            self.force(place, me)
        elif sights.cells_for(they, TWO_WAYS) and not self.forcing[theirs]:
            self.leave_fork(False)
        elif self.turn[1] and sights.k > 4 and not sights.near[place]:
            self.going_on(FAR, me)
        else:
            sights.imagine(place, me)
            if sights.cells_for(they, TWO_WAYS):
                self.leave_fork(self.ranks[theirs] == TWO_WAYS)
            else:
                self.going_on(FIGHTING, me)

    def leave_fork(self, hindered: bool) -> None:
        """These moves all lose, and differ only in whether they take a cell in which the opponent could fork."""
        self.sights.forget_changes()
        self.going_on(THEY_FORK, self.turn[0])
        if not hindered:
            self.named.push(UNBLOCKED, 1.0)

    def force(self, place: int, me: int) -> None:
        sights = self.sights
        sights.put(place, me)
        my_wins = sights.cells_for(me, WIN)
        if my_wins == 1:
            sights.imagine(sights.places[self.winning_cell(me)], 1 - me)
        sights.take_back(place)
        their_wins = sights.cells_for(1 - me, WIN)
        if my_wins > 1:
            self.settled(DOUBLE, LAST)
        elif their_wins > 1:
            self.settled(REPLY_FORKS, NEXT)
        else:
            self.going_on(COUNTERED if their_wins else FORCING, 1 - me)

    def winning_cell(self, player: int) -> int:
        sights = self.sights
        for cell in range(len(sights.places)):
            if sights.pattern(player, sights.places[cell]) == WINNING and sights.holds[sights.places[cell]] == FREE:
                return cell
        return 0

    def settled(self, situation: int, winner: int) -> None:
        """Only the winner's patterns count, as they were before the move."""
        self.sights.forget_changes()
        self.named.push(situation, 1.0)
        self.counting[0], self.counting[1], self.counting[2], self.counting[3] = self.turn[0], 0, winner, winner + 1

    def going_on(self, situation: int, last: int) -> None:
        own, other = self.standing(last) | ATTACKING * (situation == COUNTERED), self.standing(1 - last)
        stage = 1 if own & ATTACKING else 2 if other & PRESSING else 0
        self.counting[0], self.counting[1], self.counting[2], self.counting[3] = last, stage, 0, len(TERMS)
        self.named.push(situation, 1.0)
        self.named.push(FIRST_STANDING + own, self.sign())
        self.named.push(FIRST_STANDING + STANDINGS + other, self.sign())
        self.named.push(FIRST_STANDING + (2 + own) * STANDINGS + other, self.sign())
        for term in range(2):
            links = self.links.kinds(last ^ term)
            for kind in range(KINDS if links else 0):
                if links >> kind & 1:
                    self.named.push(FIRST_LINK + (2 * stage + term) * KINDS + kind, self.sign())

    def sign(self) -> float:
        """After a forced reply the opponent has moved last, and their gain is my loss."""
        return 1.0 if self.counting[0] == self.turn[0] else -1.0

    def standing(self, player: int) -> int:
        standing = 0
        for rank in range(FIRST_THREAT, WIN):
            standing |= int(self.sights.cells_for(player, rank) > 0) << (rank - FIRST_THREAT)
        return standing

    def slot(self, term: int, last: int, other: int) -> int:
        """Where a cell with these two patterns counts, within a stage's weights."""
        if term == CONTESTED:
            return 2 * len(self.ranks) + self.ranks[last] * RANK_COUNT + self.ranks[other]
        return len(self.ranks) + other if term == NEXT else last

    @shared
    def encode(self, cell: int, phi: Phi) -> None:
        self.consider(cell)
        changes, last, first = self.sights.changes, self.counting[0], FIRST_PATTERN + self.counting[1] * len(self.units)
        phi.clear()
        for k in range(self.named.length[0]):
            phi.push(self.named.indices[k], self.named.values[k])
        for term in range(self.counting[2], self.counting[3]):
            for n in range(self.length[0]):
                self.counts[self.slot(term, self.free[n, last], self.free[n, 1 - last])] += 1
            for n in range(self.sights.changed[0]):
                self.counts[self.slot(term, changes[n, 0, last], changes[n, 0, 1 - last])] -= 1
                self.counts[self.slot(term, changes[n, 1, last], changes[n, 1, 1 - last])] += 1
            for n in range(self.length[0]):
                self.collect(first, self.slot(term, self.free[n, last], self.free[n, 1 - last]), phi)
            for n in range(self.sights.changed[0]):
                self.collect(first, self.slot(term, changes[n, 1, last], changes[n, 1, 1 - last]), phi)

    def collect(self, first: int, slot: int, phi: Phi) -> None:
        if self.counts[slot] * self.units[slot]:
            phi.push(first + slot, self.sign() * self.counts[slot] * self.units[slot])
        self.counts[slot] = 0

    @shared
    def weigh(self, board: Board, weights: np.ndarray, values: np.ndarray) -> None:
        """Moves differ by a few changes, so the sum over the cells as they were is taken once."""
        changes, unblocked = self.sights.changes, np.nan
        for known in range(len(self.sums)):
            self.sums[known] = np.nan
        for cell in range(len(values)):
            values[cell] = unblocked if board.legal(cell) and self.ignores_threat(cell) else np.nan
            if board.legal(cell) and np.isnan(values[cell]):
                self.consider(cell)
                last, stage, total = self.counting[0], self.counting[1], 0.0
                for term in range(self.counting[2], self.counting[3]):
                    total += self.sum_before(weights, term, last, stage)
                for n in range(self.sights.changed[0]):
                    for term in TERMS:
                        after = self.worth(weights, stage, term, changes[n, 1, last], changes[n, 1, 1 - last])
                        total += after - self.worth(weights, stage, term, changes[n, 0, last], changes[n, 0, 1 - last])
                values[cell] = self.named.dot(weights) + self.sign() * total
                unblocked = values[cell] if self.ignores_threat(cell) else unblocked

    def sum_before(self, weights: np.ndarray, term: int, last: int, stage: int) -> float:
        known = (2 * stage + last) * len(TERMS) + term
        if np.isnan(self.sums[known]):
            total = 0.0
            for n in range(self.length[0]):
                total += self.worth(weights, stage, term, self.free[n, last], self.free[n, 1 - last])
            self.sums[known] = total
        return self.sums[known]

    def worth(self, weights: np.ndarray, stage: int, term: int, last: int, other: int) -> float:
        slot = self.slot(term, last, other)
        return self.units[slot] * weights[FIRST_PATTERN + stage * len(self.units) + slot]


def new_pattern_counts(task: TicTacToe) -> PatternCounts:
    every, ranks, sights = catalogue().shapes, catalogue().ranks, new_sights(task)
    # Faint patterns are many, so each counts for less.
    single = (np.arange(len(every)) > WINNING) * np.where(ranks <= 1, 0.25, 1)
    contested = np.isin(range(RANK_COUNT), (0, WIN), invert=True) * 0.5
    units = np.concatenate([single, single, np.outer(contested, contested).ravel()])
    return PatternCounts(
        sights=sights,
        links=new_links(sights),
        ranks=ranks,
        forcing=np.array([pattern >= (BLOCKED_FOUR,) for pattern in every]),
        units=units,
        turn=np.zeros(3, np.int64),
        free=np.zeros((task.cells + 1, 2), np.uint16),
        length=np.zeros(1, np.int64),
        named=new_phi(5 + 2 * KINDS),
        counting=np.zeros(4, np.int64),
        sums=np.zeros(2 * len(STAGES) * len(TERMS)),
        counts=np.zeros(len(units), np.int64),
    )
