"""The Fourier basis cos(π cᵀx), for every c in {0, ..., order}ᵈ. Sutton & Barto, 9.5.2.

The rules for cos(a + b) and sin(a + b) build every wave from one cosine and one sine for each dimension.
Each feature is divided by √‖c‖, which changes the values exactly as a step size of α/‖c‖ would.
"""

import itertools
import math
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.compiling.lanes import new_entries
from arcade_rl.features.family import Features, check_size, leading_ones
from arcade_rl.features.parts.layout import LaneLayout, entries_for
from arcade_rl.features.parts.tensor_product import SHORTEST_ROW
from arcade_rl.features.product import ProductFamily
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@compiled
class Waves(NamedTuple):
    """cos(π cᵀx) and sin(π cᵀx) over some of the dimensions, for every c. The last dimension varies fastest."""

    dimensions: Array
    side: int
    cos: Array
    sin: Array

    def compute(self, x: np.ndarray) -> None:
        self.cos[0], self.sin[0], count = 1.0, 0.0, 1
        for d in range(len(self.dimensions) - 1, -1, -1):
            angle = math.pi * x[self.dimensions[d]]
            turn_cos, turn_sin = math.cos(angle), math.sin(angle)
            for first in range(count):
                cos, sin = self.cos[first], self.sin[first]
                for c in range(1, self.side):
                    cos, sin = cos * turn_cos - sin * turn_sin, cos * turn_sin + sin * turn_cos
                    self.cos[first + c * count], self.sin[first + c * count] = cos, sin
            count *= self.side


@compiled
class Cosines(NamedTuple):
    left: Waves
    right: Waves
    right_cos: Entries
    right_sin: Entries
    """The same memory as the arrays of `right`, perhaps in lanes."""
    scales: Entries

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        self.left.compute(x)
        self.right.compute(x)
        k = 0
        for i in range(len(self.left.cos)):
            cos, sin = self.left.cos[i], self.left.sin[i]
            for j in range(len(self.right_cos)):
                phi.indices[k], phi.values[k] = k, (cos * self.right_cos[j] - sin * self.right_sin[j]) * self.scales[k]
                k += 1
        phi.length[0] = k


@compiled
class PairedCosines(NamedTuple):
    """The waves along one dimension or across two: their number grows as d², where that of all waves grows as 2ᵈ."""

    waves: Array
    """[feature, first or second]: a dimension × the side + its frequency."""
    scales: Array
    side: int
    cos: Array
    sin: Array

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        for at in range(len(self.cos)):
            angle = math.pi * (at % self.side) * x[at // self.side]
            self.cos[at], self.sin[at] = math.cos(angle), math.sin(angle)
        phi.clear()
        for k in range(len(self.scales)):
            a, b = self.waves[k, 0], self.waves[k, 1]
            phi.push(k, (self.cos[a] * self.cos[b] - self.sin[a] * self.sin[b]) * self.scales[k])


class Fourier(ProductFamily, frozen=True):
    order: Annotated[int, about("The highest frequency in each dimension", ge=0, le=10**9)] = 7
    scaled: Annotated[bool, about("Let fast waves learn more slowly, by 1/‖c‖")] = True
    coupling: Annotated[int, about("The most dimensions that one wave crosses; 0 for all", ge=0, le=2)] = 0

    def axis_size(self) -> int:
        return self.order + 1

    def axis(self, dimension: int, label: str) -> Features:
        return self.cosines({dimension: label})

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        return (
            self.paired(dimensions)
            if 0 < self.coupling < len(dimensions)
            else self.cosines(dict(enumerate(dimensions)))
        )

    def paired(self, labels: tuple[str, ...]) -> Features:
        side, pairs = self.axis_size(), math.comb(len(labels), 2) * (self.coupling - 1)
        size = check_size(1 + len(labels) * self.order + pairs * self.order**2)
        single = [d * side + c for d in range(len(labels)) for c in range(1, side)]
        crossed = [(a, b) for a, b in itertools.combinations(single * bool(pairs), 2) if a // side != b // side]
        waves = np.array([(0, 0), *((a, 0) for a in single), *crossed], np.int64)
        scales = np.maximum(((waves % side) ** 2).sum(axis=1), 1.0) ** (-0.25 if self.scaled else 0)

        def name(index: int) -> str:
            terms = [f"{at % side} {labels[at // side]}" for at in waves[index].tolist() if at % side]
            return f"cos π({' + '.join(terms) or 0})"

        coder = PairedCosines(waves, scales, side, *np.zeros((2, len(labels) * side)))
        return Features(coder, size, size, (1 + float(scales @ scales)) / 2, name, constant=leading_ones(size))

    def cosines(self, labels: dict[int, str]) -> Features:
        side = self.axis_size()
        size = check_size(side ** len(labels))
        left, right = np.split(np.array(list(labels), np.int64), [len(labels) // 2])
        row = side ** len(right)
        squares = np.zeros(1)
        for _ in labels:
            squares = np.add.outer(squares, np.arange(side) ** 2.0).ravel()
        scales = np.maximum(squares, 1) ** (-0.25 if self.scaled else 0)

        def name(index: int) -> str:
            c = [index // side**place % side for place in reversed(range(len(labels)))]
            terms = [f"{times} {label}" for times, label in zip(c, labels.values(), strict=True) if times]
            return f"cos π({' + '.join(terms) or 0})"

        def coder(scales: np.ndarray, entries: int) -> Cosines:
            cos, sin = (new_entries(entries, lanes=scales.ndim == 2) for _ in range(2))
            left_waves = Waves(left, side, np.zeros(size // row), np.zeros(size // row))
            return Cosines(left_waves, Waves(right, side, cos.reshape(-1), sin.reshape(-1)), cos, sin, scales)

        def in_lanes() -> Features:
            layout = LaneLayout(size, size // row * entries_for(row), row)
            return replace(plain, coder=coder(layout.stored(scales), entries_for(row)), lanes=layout)

        norm = (1 + float(np.square(scales).sum())) / 2
        plain = Features(coder(scales, row), size, size, norm, name, constant=leading_ones(size), smooth=True)
        return replace(plain, in_lanes=in_lanes) if len(left) and row >= SHORTEST_ROW else plain
