"""The tensor product of one-dimensional bases: φ₍ᵢ,ⱼ,…₎(x) = φᵢ(x₁)·φⱼ(x₂)·…

An *axis* is a basis that reads one coordinate. Any axes can be multiplied, whatever their family or grid.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.compiling.lanes import LANES
from arcade_rl.features.family import Features, check_size
from arcade_rl.features.parts.coders import PointCoder
from arcade_rl.features.parts.layout import LaneLayout, entries_for
from arcade_rl.features.sparse import Phi, new_phi

SHORTEST_ROW = LANES // 2
"""Shorter rows of features would leave most lanes empty."""


@compiled
class Multiplied(NamedTuple):
    left: PointCoder
    right: PointCoder
    left_phi: Phi
    right_phi: Phi
    right_entries: int

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        left, right, k = self.left_phi, self.right_phi, 0
        self.left.encode(x, left)
        self.right.encode(x, right)
        for i in range(left.length[0]):
            index, value = left.indices[i] * self.right_entries, left.values[i]
            for j in range(right.length[0]):
                phi.indices[k], phi.values[k] = index + right.indices[j], value * right.values[j]
                k += 1
        phi.length[0] = k


@compiled
class InLanes(NamedTuple):
    """Gathers a coder's features, which must come in rising order, into lanes."""

    coder: PointCoder
    single: Phi
    numbers: Array
    lanes: Entries
    """The same memory as `numbers`."""

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        self.coder.encode(x, self.single)
        count, entry = 0, -1
        for k in range(self.single.length[0]):
            index = self.single.indices[k]
            if index // LANES != entry:
                entry = index // LANES
                phi.indices[count], self.lanes[count] = entry, 0.0
                count += 1
            self.numbers[(count - 1) * LANES + index % LANES] = self.single.values[k]
        for k in range(count):
            phi.values[k] = self.lanes[k]
        phi.length[0] = count


def tensor_product(axes: Sequence[Features]) -> Features:
    """The last axis varies fastest."""
    check_size(math.prod(axis.size for axis in axes))
    if len(axes) == 1:
        return axes[0]
    left, right = tensor_product(axes[: len(axes) // 2]), tensor_product(axes[len(axes) // 2 :])
    product = Features(
        Multiplied(left.coder, right.coder, new_phi(left.width), new_phi(right.width), right.size),
        left.size * right.size,
        left.width * right.width,
        left.norm * right.norm,
        lambda index: f"{left.name(index // right.size)} × {right.name(index % right.size)}",
        left.binary and right.binary,
        lambda: np.kron(left.ones(), right.ones()),
        smooth=left.smooth and right.smooth,
    )

    def in_lanes() -> Features:
        entries = entries_for(right.size)
        width = min(entries, right.width)
        lanes = new_phi(width, lanes=True).values
        gathered = InLanes(right.coder, new_phi(right.width), lanes.reshape(-1), lanes)
        coder = Multiplied(left.coder, gathered, new_phi(left.width), new_phi(width, lanes=True), entries)
        return replace(product, coder=coder, lanes=LaneLayout(product.size, left.width * width, right.size))

    return replace(product, in_lanes=in_lanes) if right.smooth and right.size >= SHORTEST_ROW else product
