"""Links: two cells in one open line, in each of which a mark would also attack along another line.

A mark in the first must be answered, and meanwhile strengthens the line that they share. The second then attacks twice.
"""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, inlined, shared
from arcade_rl.features.board.shapes import BLOCKED_FOUR, BLOCKED_THREE, OPEN_THREE, OPEN_TWO, marks_in_words
from arcade_rl.features.board.sights import FREE, Sights

REACH = 4
KINDS = 9
"""By the line that they share, and by how many of the two attacks threaten to win."""


@compiled
class Links(NamedTuple):
    sights: Sights
    ways: Array
    """For the gap between two places, the way from the lower to the higher, or −1 if that is not a short line."""
    spots: Array
    """[player, n]: the place and shapes of each cell that is a threat. The first `lengths` are the board's."""
    lengths: Array
    known: Array
    """Each player's kinds of link on the board, one bit each."""
    pairs: Array
    """[player, n]: the two places and the kind of each of those links."""
    paired: Array
    touched: Array
    """The changes that give, take or alter a threat."""
    latest: Array
    """For each place, 1 + the last of those that is about it. It is all 0 between calls."""

    @shared
    def look(self) -> None:
        sights = self.sights
        for player in range(2):
            count = self.paired[player] = self.known[player] = 0
            for cell in range(len(sights.places) if sights.threats[player] else 0):
                place = sights.places[cell]
                if sights.kinds[sights.pattern(player, place)] and sights.holds[place] == FREE:
                    self.spots[player, count, 0], self.spots[player, count, 1] = place, sights.shapes[player, place]
                    for other in range(count):
                        self.note(player, count, other)
                    count += 1
            self.lengths[player] = count

    def note(self, player: int, first: int, second: int) -> None:
        kind, n = self.link(player, first, second), self.paired[player]
        self.pairs[player, n, 0], self.pairs[player, n, 1] = self.spots[player, first, 0], self.spots[player, second, 0]
        self.pairs[player, n, 2], self.paired[player] = kind, n + (kind != 0)
        self.known[player] |= kind

    @shared
    def kinds(self, player: int) -> int:
        """The kinds of link that this player has after the changes."""
        sights, found, touched = self.sights, 0, 0
        for n in range(sights.changed[0]):
            was, now = sights.changes[n, 0, player], sights.changes[n, 1, player]
            self.touched[touched] = n
            touched += int(was != now) & int(sights.kinds[was] | sights.kinds[now] != 0)
        if not touched:
            return self.known[player]
        for k in range(touched):
            self.latest[sights.altered[self.touched[k], 2]] = k + 1
        for n in range(self.paired[player]):
            stays = self.latest[self.pairs[player, n, 0]] | self.latest[self.pairs[player, n, 1]] == 0
            found |= self.pairs[player, n, 2] * stays
        old = count = self.lengths[player]
        for k in range(touched):
            n, place = self.touched[k], sights.altered[self.touched[k], 2]
            if self.latest[place] == k + 1 and sights.kinds[sights.changes[n, 1, player]]:
                self.spots[player, count, 0], self.spots[player, count, 1] = place, sights.altered[n, player]
                for other in range(count):
                    there = self.spots[player, other, 0]
                    if self.ways[abs(there - place)] >= 0 and (other >= old or not self.latest[there]):
                        found |= self.link(player, count, other)
                count += 1
        for k in range(touched):
            self.latest[sights.altered[self.touched[k], 2]] = 0
        return found

    def link(self, player: int, first: int, second: int) -> int:
        """A bit for the kind of link between two spots, if there is one."""
        here, there = self.spots[player, first, 0], self.spots[player, second, 0]
        way = self.ways[abs(here - there)]
        kind = _kind(self.spots[player, first, 1], self.spots[player, second, 1], way) if way >= 0 else 0
        place = min(here, there)
        while kind and place < max(here, there):
            kind, place = kind * (self.sights.holds[place] != 1 - player), place + self.sights.steps[way]
        return kind


@inlined
def _kind(first: int, second: int, way: int) -> int:
    line, one, other = min(first >> 4 * way & 15, second >> 4 * way & 15), _attack(first, way), _attack(second, way)
    fours = int(one >= BLOCKED_FOUR) + int(other >= BLOCKED_FOUR)
    linked = int(line >= OPEN_TWO) & int(min(one, other) >= OPEN_THREE)
    return linked << 3 * (int(line >= BLOCKED_THREE) + int(line >= OPEN_THREE)) + fours


@inlined
def _attack(shapes: int, way: int) -> int:
    """The strongest shape in any other direction."""
    others = shapes & ~(15 << 4 * way)
    return max(max(others & 15, others >> 4 & 15), max(others >> 8 & 15, others >> 12))


def new_links(sights: Sights) -> Links:
    ways = np.full(len(sights.holds), -1, np.int8)
    for distance in range(1, min(REACH, sights.k - 1) + 1):
        ways[distance * sights.steps[:4]] = range(4)
    cells, (lengths, known, paired) = len(sights.places), np.zeros((3, 2), np.int64)
    spots, pairs = np.zeros((2, 2 * cells, 2), np.int32), np.zeros((2, 4 * REACH * cells + 1, 3), np.int16)
    touched, latest = np.zeros(len(sights.changes), np.int16), np.zeros(len(ways), np.int16)
    return Links(sights, ways, spots, lengths, known, pairs, paired, touched, latest)


def link_name(kind: int, k: int) -> str:
    two, three, four = (marks_in_words(lacks, k) for lacks in (3, 2, 1))
    attacks = (f"two open {three}s", f"a {four} and an open {three}", f"two {four}s")[kind % 3]
    return f"{attacks}, linked by {(f'an open {two}', f'a blocked {three}', f'an open {three} or more')[kind // 3]}"
