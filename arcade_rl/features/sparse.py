"""The feature vector φ that coders write and learners read. It lists only the active features."""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.compiling.lanes import new_entries, summed


@compiled
class Phi(NamedTuple):
    """The first `length[0]` entries are active. No index appears twice.

    An entry is one feature or, for smooth families, eight neighbours in lanes. The weights then come in eights too.
    """

    indices: Array
    values: Entries
    length: Array

    def clear(self) -> None:
        self.length[0] = 0

    def push(self, index: int, value: float) -> None:
        k = self.length[0]
        self.indices[k], self.values[k] = index, value
        self.length[0] = k + 1

    def dot(self, weights: np.ndarray) -> float:
        total = 0.0
        for k in range(self.length[0]):
            total += weights[self.indices[k]] * self.values[k]
        return summed(total)

    def add_to(self, weights: np.ndarray, scale: float) -> None:
        """weights += scale·φ"""
        for k in range(self.length[0]):
            weights[self.indices[k]] += scale * self.values[k]

    def active(self) -> tuple[np.ndarray, np.ndarray]:
        return self.indices[: self.length[0]].astype(np.int64), self.values[: self.length[0]].copy()


def new_phi(width: int, index: type = np.uint32, lanes: bool = False) -> Phi:
    # Unsigned indices spare each look-up the test for a negative one.
    return Phi(np.zeros(width, index), new_entries(width, lanes), np.zeros(1, np.uint32))
