"""Polynomials: on each axis the Legendre polynomials over [0, 1], or the plain powers 1, x, x², ..."""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from arcade_rl.compiling import compiled
from arcade_rl.features.family import Features, leading_ones
from arcade_rl.features.product import ProductFamily
from arcade_rl.features.sparse import Phi
from arcade_rl.options import about


@compiled
class Polynomials(NamedTuple):
    dimension: int
    degree: int
    legendre: bool

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        point, previous, current = x[self.dimension], 0.0, 1.0
        phi.clear()
        for n in range(self.degree + 1):
            phi.push(n, current)
            if self.legendre:
                previous, current = (current, ((2 * n + 1) * (2 * point - 1) * current - n * previous) / (n + 1))
            else:
                current *= point


class Polynomial(ProductFamily, frozen=True):
    degree: Annotated[int, about("The highest power of each dimension", ge=0, le=10**9)] = 7
    kind: Annotated[Literal["legendre", "powers"], about("Legendre polynomials are orthogonal")] = "legendre"

    def axis_size(self) -> int:
        return self.degree + 1

    def axis(self, dimension: int, label: str) -> Features:
        size, legendre = self.axis_size(), self.kind == "legendre"
        norm = float((1 / (2 * np.arange(size) + 1)).sum())  # The same for both kinds.

        def name(n: int) -> str:
            return f"P{n}({label})" if legendre else f"{label}^{n}"

        coder = Polynomials(dimension, self.degree, legendre)
        return Features(coder, size, size, norm, name, constant=leading_ones(size), smooth=True)
