"""Gaussian radial basis functions, exp(−‖x − c‖²/2σ²), plain or normalised to sum to 1.

A product of one-dimensional Gaussians is the joint Gaussian, and the same holds once each axis is normalised.
"""

import math
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.aggregation import points_up_to
from arcade_rl.features.family import Features
from arcade_rl.features.product import ProductFamily
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@compiled
class Gaussians(NamedTuple):
    dimension: int
    centres: Array
    sharpness: Array
    """1/2σ² for each centre."""
    borders: Array
    """Half-way between the centres."""
    neighbours: int
    """How many centres on each side of the nearest are active. The rest count as 0."""
    normalised: bool

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        point = x[self.dimension]
        nearest = points_up_to(self.borders, point)
        first, last = max(nearest - self.neighbours, 0), min(nearest + self.neighbours + 1, len(self.centres))
        # Measuring from the nearest kernel keeps the sum from vanishing far from every centre.
        gap = point - self.centres[nearest]
        floor = gap * gap * self.sharpness[nearest] if self.normalised else 0.0
        total = 0.0
        for k in range(last - first):
            gap = point - self.centres[first + k]
            exponent = floor - gap * gap * self.sharpness[first + k]
            phi.indices[k], phi.values[k] = first + k, math.exp(min(exponent, 500.0))
            total += phi.values[k]
        phi.length[0] = last - first
        if self.normalised:
            for k in range(last - first):
                phi.values[k] /= total


class Rbf(ProductFamily, frozen=True):
    normalised: ClassVar[bool] = False

    centres: Annotated[int, about("Kernels across each dimension", ge=2, le=10**9)] = 12
    width: Annotated[float, about("σ, as a multiple of the spacing", ge=0.05, le=100)] = 0.8
    reach: Annotated[float, about("A kernel further than this many σ counts as 0", ge=1, le=1000)] = 4.0

    def axis_size(self) -> int:
        return self.centres

    def axis(self, dimension: int, label: str) -> Features:
        return self.axis_on(np.linspace(0, 1, self.centres), dimension, label)

    def axis_on(self, centres: np.ndarray, dimension: int, label: str) -> Features:
        sigma = self.width * np.gradient(centres)
        neighbours = max(math.ceil(self.reach * self.width - 0.5), 1)
        borders = (centres[1:] + centres[:-1]) / 2
        coder = Gaussians(dimension, centres, 0.5 / sigma**2, borders, neighbours, self.normalised)
        size, width = len(centres), min(2 * neighbours + 1, len(centres))
        # The kernels at a typical point, a quarter of a spacing from a centre.
        typical = np.exp(-0.5 * ((np.arange(width) - width // 2 + 0.25) / self.width) ** 2)
        total = float(typical.sum())
        norm = float(typical @ typical) / (total**2 if self.normalised else 1)
        level = 1.0 if self.normalised else 1 / total
        name, constant = (lambda i: f"{label} kernel {i}"), lambda: np.full(size, level)
        return Features(coder, size, width, norm, name, constant=constant, smooth=True)


class NormalisedRbf(Rbf, frozen=True):
    normalised = True
