"""Lines, threats, forks and tempo, after a move and from the side of the player who made it.

A move first falls into one *situation*, by who must answer whom. If it forces a single reply, the counts
are taken after that reply; nothing here searches over choices. The situations that settle a game have one
weight each. In the open ones, line and fork counts each have weights of their own, because a line is worth
something different to the side that moves next. The features depend only on K, so weights suit any board.
What a situation is worth, even "I have won", is learned.
"""

from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, shared
from arcade_rl.features.board.tally import Tally, line_units, new_tally
from arcade_rl.features.family import BoardFamily, Features, leading_ones
from arcade_rl.features.sparse import Phi
from arcade_rl.games.tic_tac_toe import Board, TicTacToe
from arcade_rl.options import about

SITUATIONS = (
    "quiet move as X",
    "quiet move as O",
    "I force a reply",
    "their forced reply threatens",
    "we trade threats",
    "I have won",
    "they can win next",
    "I hold two threats",
    "they can fork next",
    "their forced reply forks",
    "I can fork after their forced reply",
    "their forced reply points at my fork cell",
    "no line is open",
    "they can threaten and prepare a fork at once",
)
QUIET, _, FORCING, COUNTERED, TRADING = range(5)
WON, THEY_WIN, DOUBLE, THEY_FORK, REPLY_FORKS, I_FORK, AT_FORK, DEAD, THEY_CROSS = range(5, len(SITUATIONS))
MOST_NEAR, MOST_FORKS, MOST_EMPTY, MOST_CROSSINGS = 4, 3, 4, 3
"""Features for an exact count treat larger counts like these. A *near* line lacks two marks."""


@compiled
class Tactics(NamedTuple):
    tally: Tally
    units: Array
    player: Array
    pairs: int
    """Weights for each pair of near counts. Beyond three in a row, none: some pairs are too rare to learn."""
    lines: bool
    threats: bool
    forks: bool
    tempo: bool
    last_stand: int
    """The number of the feature that counts their further winning cells, or 0 for none."""

    def look(self, board: Board) -> None:
        self.player[0] = self.tally.follow(board)

    @shared
    def encode(self, cell: int, phi: Phi) -> None:
        tally, me = self.tally, self.player[0]
        tally.mark(cell, me, 1)
        situation, reply = self.after_move(me), tally.threat_sum[me]
        forced = situation == FORCING
        if forced:
            tally.mark(reply, 1 - me, 1)
            situation = self.after_reply(me)
        phi.clear()
        phi.push(situation, 1.0)
        if situation == THEY_WIN and self.last_stand and tally.threats[1 - me] > 1:
            phi.push(self.last_stand, tally.threats[1 - me] - 1.0)
        if situation < WON:
            self.push_counts(me, situation, phi)
            if self.forks and tally.k > 3:
                self.push_crossings(me, situation, phi)
        if forced:
            tally.mark(reply, 1 - me, -1)
        tally.mark(cell, me, -1)

    def after_move(self, me: int) -> int:
        tally, they = self.tally, 1 - me
        if tally.lines[me, tally.k]:
            return WON
        if self.threats and tally.threats[they]:
            return THEY_WIN
        if self.threats and tally.threats[me] > 1:
            return DOUBLE
        if self.tempo and tally.threats[me] == 1 and not tally.threats[they]:
            return FORCING
        if self.tempo and self.forks and not tally.threats[me]:
            if tally.forks[they]:
                return THEY_FORK
            if tally.crossings.kinds[they, 2]:
                return THEY_CROSS
        return DEAD if self.lines and self.none_open() else QUIET + me

    def after_reply(self, me: int) -> int:
        tally, they = self.tally, 1 - me
        if not tally.threats[they]:
            return I_FORK if self.forks and tally.forks[me] else FORCING
        if tally.threats[they] > 1:
            return REPLY_FORKS if self.forks else COUNTERED
        # How many near lines of mine cross the cell that they now threaten.
        crossing = tally.partners[me, tally.threat_sum[they]]
        return AT_FORK if self.forks and crossing > 1 else TRADING if crossing else COUNTERED

    def none_open(self) -> bool:
        total = 0
        for marks in range(self.tally.k):
            total += self.tally.lines[0, marks] + self.tally.lines[1, marks]
        return total == 0

    def push_counts(self, me: int, situation: int, phi: Phi) -> None:
        """In the order of `feature_names`."""
        tally, near = self.tally, self.tally.k - 2
        mine, theirs = min(tally.lines[me, near], MOST_NEAR), min(tally.lines[1 - me, near], MOST_NEAR)
        if self.lines and self.pairs and situation < FORCING and mine and theirs:
            phi.push(len(SITUATIONS) + situation * self.pairs + (mine - 1) * MOST_NEAR + theirs - 1, 1.0)
        per_side = MOST_NEAR + MOST_FORKS + near
        at = len(SITUATIONS) + 2 * self.pairs + situation * (MOST_EMPTY + 2 * per_side)
        if self.lines and tally.lines[me, 0] < MOST_EMPTY:
            phi.push(at + tally.lines[me, 0], 1.0)
        at += MOST_EMPTY
        for player, near_lines in ((me, mine), (1 - me, theirs)):
            if self.lines and near_lines:
                phi.push(at + near_lines - 1, 1.0)
            if self.forks and tally.forks[player]:
                phi.push(at + MOST_NEAR + min(tally.forks[player], MOST_FORKS) - 1, 1.0)
            for marks in range(1, near + 1):
                if self.lines and tally.lines[player, marks]:
                    # Counts level off towards 1, so that no crowd of lines can outweigh a win.
                    count = tally.lines[player, marks] * self.units[marks]
                    phi.push(at + MOST_NEAR + MOST_FORKS + marks - 1, count / (count + 4))
            at += per_side

    def push_crossings(self, me: int, situation: int, phi: Phi) -> None:
        """These come last, because three in a row has none."""
        tally = self.tally
        at = len(SITUATIONS) + 2 * self.pairs + WON * (MOST_EMPTY + 2 * (MOST_NEAR + MOST_FORKS + tally.k - 2))
        at += (2 * situation + (tally.forks[me] > 0)) * 4 * MOST_CROSSINGS
        for player in (me, 1 - me):
            for kind in (1, 2):
                if tally.crossings.kinds[player, kind]:
                    phi.push(at + min(tally.crossings.kinds[player, kind], MOST_CROSSINGS) - 1, 1.0)
                at += MOST_CROSSINGS


def feature_names(k: int) -> list[str]:
    def counts(most: int) -> list[str]:
        return [*map(str, range(1, most)), f"{most}+"]

    def some(count: str, thing: str) -> str:
        return f"{count} {thing}{'s' * (count != '1')}"

    near = counts(MOST_NEAR)
    pairs = [f"lines with {k - 2} of {k} stand {mine} to {theirs}" for mine in near for theirs in near]
    block = [f"{some(str(count), 'empty line')} left" for count in range(MOST_EMPTY)]
    for who, whose in (("I", "my"), ("they", "their")):
        block += [f"{who} have {some(count, 'line')} with {k - 2} of {k}" for count in near]
        block += [f"{who} have {some(count, 'fork cell')}" for count in counts(MOST_FORKS)]
        block += [f"{whose} lines with {marks} of {k}" for marks in range(1, k - 1)]
    crossings = [
        f"{situation}{pressing}: {who} have {some(count, 'cell')} for {attack}"
        for situation in SITUATIONS[: WON if k > 3 else 0]
        for pressing in ("", ", with a fork cell of mine")
        for who in ("I", "they")
        for attack in (f"two open {k - 2}s", f"a threat and an open {k - 2}")
        for count in counts(MOST_CROSSINGS)
    ]
    return [
        *SITUATIONS,
        *(f"{situation}: {name}" for situation in SITUATIONS[:FORCING] for name in pairs if k == 3),
        *(f"{situation}: {name}" for situation in SITUATIONS[:WON] for name in block),
        *crossings,
    ]


class Threats(BoardFamily, frozen=True):
    formerly: ClassVar[dict[str, str]] = {"last_stand": "false"}
    lines: Annotated[bool, about("Count each side's open lines")] = True
    threats: Annotated[bool, about("Notice cells that win at once")] = True
    forks: Annotated[bool, about("Notice cells that make two threats")] = True
    tempo: Annotated[bool, about("Follow a forced reply, and notice who gets to fork first")] = True
    last_stand: Annotated[bool, about("Count the cells in which they can win, so that a lost game is fought")] = True

    def basis(self, task: TicTacToe) -> Features:
        k, player = task.in_a_row, np.zeros(1, np.int64)
        pairs = MOST_NEAR**2 if k == 3 else 0
        tally = new_tally(task, crossings=k > 3)
        names, groups = feature_names(k), (self.lines, self.threats, self.forks, self.tempo)
        coder = Tactics(tally, line_units(k), player, pairs, *groups, len(names) * self.last_stand)
        names += ["they can win next: further cells in which they can win"] * self.last_stand
        constant = leading_ones(len(names), len(SITUATIONS))
        return Features(coder, len(names), 2 * k + 7, 4.0, names.__getitem__, constant=constant)
