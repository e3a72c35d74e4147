"""Families that are a tensor product, and `product`, which has a family and a grid of the user's choice on each axis.

`product:axes=rbf(12)*fourier(5)` gives each family its main size. Several numbers from 0 to 1 make an irregular
grid instead: `rbf(0 0.3 0.4 0.5 1)` places the centres, and `aggregation(0.25 0.4 0.5)` the edges.
"""

import re
from typing import Annotated

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.features.family import BoxFamily, Features, check_size
from arcade_rl.features.parts.tensor_product import tensor_product
from arcade_rl.options import about, build, options_of, plain
from arcade_rl.registry import FEATURES


class ProductFamily(BoxFamily, frozen=True):
    """A family that puts the same basis on every axis."""

    def axis_size(self) -> int:
        raise NotImplementedError

    def axis(self, dimension: int, label: str) -> Features:
        raise NotImplementedError

    def axis_on(self, points: np.ndarray, dimension: int, label: str) -> Features | None:
        """The axis on an irregular grid, if the family has a grid."""
        return None

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        check_size(self.axis_size() ** len(dimensions))
        return tensor_product([self.axis(dimension, label) for dimension, label in enumerate(dimensions)])


class Product(BoxFamily, frozen=True):
    axes: Annotated[str, about("One family(size or points) for each dimension, joined by *")] = "rbf(12)*fourier(7)"

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        terms = self.axes.split("*")
        if len(terms) != len(dimensions):
            raise UsageError(f"axes needs {len(dimensions)} families joined by *, one for each dimension.")
        return tensor_product([read_axis(terms[d], d, label) for d, label in enumerate(dimensions)])


def read_axis(term: str, dimension: int, label: str) -> Features:
    found = re.fullmatch(r"([^()]+)\(([^()]+)\)", term.strip())
    if not found or not found[2].split():
        raise UsageError(f"Cannot read the axis {term[:60]!r}: write it like rbf(12) or rbf(0 0.4 0.5 1).")
    name, numbers = plain(found[1]), found[2].split()
    cls = FEATURES.load(name)
    if not issubclass(cls, ProductFamily):
        raise UsageError(f"{name} is not built axis by axis, so it cannot be part of a product.")
    if len(numbers) == 1:
        family = build(cls, {next(iter(options_of(cls))): numbers[0]}, "option")
        check_size(family.axis_size())
        return family.axis(dimension, label)
    try:
        points = np.array(numbers, float)
    except ValueError:
        points = np.full(2, np.nan)
    if not (points[0] >= 0 and points[-1] <= 1 and (np.diff(points) >= 1e-6).all()):
        raise UsageError(f"The points of {term[:60]!r} must be rising numbers from 0 to 1.")
    if (axis := cls().axis_on(points, dimension, label)) is None:
        raise UsageError(f"{name} has no grid: give it one size, such as {name}(5).")
    return axis
