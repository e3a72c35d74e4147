"""Tile coding with a weight only for each tile that learning has visited.

The table stores whole tile numbers, so two tiles never share a slot. It doubles when it is nearly full.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.errors import UsageError
from arcade_rl.features.family import Features, check_size
from arcade_rl.features.sparse import Phi, new_phi
from arcade_rl.features.tiles import Tiles, Tilings
from arcade_rl.kept import Kept, KeptArrays, Saved, arrays_of
from arcade_rl.options import about

GOLDEN = 0x4F1BBCDC  # Fibonacci hashing spreads neighbouring tiles over the table.


@compiled
class Visited(NamedTuple):
    tilings: Tilings
    tiles: Phi
    keys: Array
    """The tile in each slot, in order of first visit."""
    used: Array
    table: Array
    """Open addressing: slot + 1, or 0 for none. It is twice as long as `keys`, so never full."""
    learning: Array
    """New tiles get slots only while this is set. Looking adds nothing."""
    crowded: Array
    """Set once the next step might not fit."""

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        self.tilings.encode(x, self.tiles)
        phi.clear()
        for k in range(self.tiles.length[0]):
            key = self.tiles.indices[k]
            place = self.probe(key)
            if self.table[place] == 0 and self.learning[0] and self.used[0] < len(self.keys):
                self.keys[self.used[0]] = key
                self.used[0] += 1
                self.table[place] = self.used[0]
                self.check_room()
            if self.table[place]:
                phi.push(self.table[place] - 1, 1.0)

    def probe(self, key: int) -> int:
        mask = len(self.table) - 1
        place = ((key % 0xFFFFFFFB) * GOLDEN >> 24) & mask
        while self.table[place] and self.keys[self.table[place] - 1] != key:
            place = (place + 1) & mask
        return place

    def check_room(self) -> None:
        # One step can meet two new states: a start and its successor.
        self.crowded[0] = len(self.keys) - self.used[0] < 2 * len(self.tiles.indices)

    def rebuild_table(self) -> None:
        if not 0 <= self.used[0] == len(np.unique(self.keys[: self.used[0]])):
            raise ValueError("its table of tiles is inconsistent")
        _enter_keys(int(self.used[0]), self)
        self.check_room()


@kernel
def _enter_keys(visited: Visited, first: int, last: int) -> None:
    for slot in range(first, last):
        visited.table[visited.probe(visited.keys[slot])] = slot + 1


@contextlib.contextmanager
def admitting(features: Features) -> Iterator[None]:
    """Meanwhile, new tiles get slots."""
    learning = features.slots.learning if features.slots else np.zeros(1, bool)
    learning[0] = True
    try:
        yield
    finally:
        learning[0] = False


def carry_over(saved: Saved, larger: Sequence[Kept]) -> None:
    """Fill parts that were built with more slots."""
    grown = {name: array.copy() for name, array in arrays_of(larger).items()}
    for name in grown:
        grown[name][: len(saved[name])] = saved[name]
    for kept in larger:
        kept.restore(grown)


class HashedTiles(Tiles, frozen=True):
    slots: Annotated[int, about("Slots to start with; they double as needed", ge=1, le=10**9)] = 1024

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        if self.tilings * (self.tiles + 1) ** len(dimensions) >= 2**62:
            raise UsageError("That makes more than 2^62 tiles, too many to number. Use fewer, or a projection.")
        slots = check_size(1 << (max(self.slots, 4 * self.tilings) - 1).bit_length())
        tilings, keys = self.layout(len(dimensions)), np.zeros(slots, np.int64)
        tiles, table = new_phi(self.tilings, index=np.int64), np.zeros(2 * slots, np.uint32)
        coder = Visited(tilings, tiles, keys, np.zeros(1, np.int64), table, np.zeros(1, bool), np.zeros(1, bool))
        kept = KeptArrays({"tile_keys": keys, "tiles_used": coder.used}, coder.rebuild_table)

        def name(index: int) -> str:
            return tilings.describe(int(keys[index]))

        return Features(coder, slots, self.tilings, self.tilings, name, binary=True, kept=(kept,), slots=coder)
