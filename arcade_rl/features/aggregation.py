"""State aggregation: a grid, with one weight for each cell."""

from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, inlined
from arcade_rl.features.family import Features
from arcade_rl.features.product import ProductFamily
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@inlined
def points_up_to(points: np.ndarray, x: float) -> int:
    """How many of these rising points are at or below x."""
    low, high = 0, len(points)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if points[middle] <= x else (low, middle)
    return low


@compiled
class Intervals(NamedTuple):
    dimension: int
    edges: Array

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        phi.clear()
        phi.push(points_up_to(self.edges, x[self.dimension]), 1.0)


class Aggregation(ProductFamily, frozen=True):
    cells: Annotated[int, about("Cells across each dimension", ge=1, le=10**9)] = 20

    def axis_size(self) -> int:
        return self.cells

    def axis(self, dimension: int, label: str) -> Features:
        return self.axis_on(np.arange(1, self.cells) / self.cells, dimension, label)

    def axis_on(self, edges: np.ndarray, dimension: int, label: str) -> Features:
        return Features(Intervals(dimension, edges), len(edges) + 1, 1, 1.0, lambda i: f"{label} cell {i}", binary=True)
