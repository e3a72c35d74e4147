"""Tile coding (CMAC): several grids, each shifted a little, with one active tile in each."""

from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.family import BoxFamily, Features, check_size
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@compiled
class Tilings(NamedTuple):
    offsets: Array
    """How far each tiling (column) is shifted in each dimension (row), in tiles."""
    strides: tuple[int, ...]
    per_tiling: int
    tiles: float

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        tilings = self.offsets.shape[1]
        for tiling in range(tilings):
            index = tiling * self.per_tiling
            for d in range(len(self.strides)):
                index += int(x[d] * self.tiles + self.offsets[d, tiling]) * self.strides[d]
            phi.indices[tiling] = index
        for tiling in range(tilings):  # A loop for each array takes a tenth off a step of SARSA.
            phi.values[tiling] = 1.0
        phi.length[0] = tilings

    def locate(self, index: int) -> tuple[int, list[int]]:
        """The tiling of a feature, and its tile's place on each axis."""
        tiling, tile = divmod(index, self.per_tiling)
        return tiling, [tile // stride % (int(self.tiles) + 1) for stride in self.strides]

    def describe(self, index: int) -> str:
        tiling, place = self.locate(index)
        return f"tiling {tiling}, tile ({', '.join(map(str, place))})"


class Tiles(BoxFamily, frozen=True):
    tilings: Annotated[int, about("How many shifted grids overlap", ge=1, le=4096)] = 8
    tiles: Annotated[int, about("Tiles across each dimension", ge=1, le=10**6)] = 8

    def layout(self, dimensions: int) -> Tilings:
        # Shifts of 1, 3, 5, ... keep the tilings from lining up along the diagonal.
        offsets = np.outer(2 * np.arange(dimensions) + 1, np.arange(self.tilings)) % self.tilings / self.tilings
        side = self.tiles + 1  # A shifted grid needs one more tile to cover the far edge.
        return Tilings(offsets, tuple(side**d for d in range(dimensions)), side**dimensions, float(self.tiles))

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        size = check_size(self.tilings * (self.tiles + 1) ** len(dimensions))
        coder = self.layout(len(dimensions))
        return Features(coder, size, self.tilings, self.tilings, coder.describe, binary=True)
