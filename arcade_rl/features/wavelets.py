"""Haar wavelets: a constant, then at each level a step that is +1 on the left half of its span and −1 on the right."""

from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import compiled
from arcade_rl.features.family import Features, leading_ones
from arcade_rl.features.product import ProductFamily
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@compiled
class Haar(NamedTuple):
    dimension: int
    levels: int

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        cells = 1 << self.levels
        # The wavelets form a binary tree, numbered from 1, whose leaves are the finest cells.
        leaf = cells + min(int(x[self.dimension] * cells), cells - 1)
        phi.clear()
        phi.push(0, 1.0)
        for height in range(self.levels, 0, -1):
            phi.push(leaf >> height, -1.0 if leaf >> (height - 1) & 1 else 1.0)


class Wavelets(ProductFamily, frozen=True):
    levels: Annotated[int, about("How many times each dimension is halved", ge=0, le=60)] = 5

    def axis_size(self) -> int:
        return 2**self.levels

    def axis(self, dimension: int, label: str) -> Features:
        def name(index: int) -> str:
            level = index.bit_length() - 1
            return f"{label} wavelet {level}.{index - 2**level}" if index else f"{label} mean"

        size, width = self.axis_size(), self.levels + 1
        return Features(Haar(dimension, self.levels), size, width, width, name, False, leading_ones(size))
