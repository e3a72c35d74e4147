"""Bringing a state into the unit cube, which is what the features cover."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.games.episodes import wander
from arcade_rl.games.task import BoxTask
from arcade_rl.kept import Kept, KeptArrays

SAMPLE = 10_000
"""Steps of random play from which a scaling learns what is typical."""
SLIVER = 0.1
UNBOUNDED = 1e6
"""A range this wide stands for no bound at all, as float32's largest number often does."""


class Scaling(Protocol):
    @property
    def unit(self) -> np.ndarray: ...

    def place(self, state: np.ndarray) -> None:
        """Write the scaled state into `unit`."""

    def calibrate(self, task: BoxTask, rng: Generator) -> None:
        """Measure what is not known beforehand."""

    def kept(self) -> Kept:
        """What was measured."""


@compiled
class UnitBox(NamedTuple):
    """For a state whose bounds are known. What lies beyond them counts as lying on them."""

    low: tuple[float, ...]
    scale: tuple[float, ...]
    unit: Array
    floor: float = 0.0
    ceiling: float = 1.0

    def place(self, state: np.ndarray) -> None:
        for d in range(len(self.low)):
            self.unit[d] = min(max((state[d] - self.low[d]) * self.scale[d], self.floor), self.ceiling)

    def calibrate(self, task: BoxTask, rng: Generator) -> None:
        pass

    def kept(self) -> Kept:
        return KeptArrays({})


def unit_box(low: tuple[float, ...], high: tuple[float, ...]) -> UnitBox:
    scale = tuple(1 / float(top - bottom) for bottom, top in zip(low, high, strict=True))
    return UnitBox(tuple(map(float, low)), scale, np.zeros(len(low)))


def unscaled(dimensions: int) -> UnitBox:
    """It leaves the state in its own units."""
    return UnitBox((0.0,) * dimensions, (1.0,) * dimensions, np.zeros(dimensions), -math.inf, math.inf)


@compiled
class Squash(NamedTuple):
    """A bounded dimension is scaled to [0, 1]. An unbounded one becomes ½ + ½·tanh((x − μ)/2σ).

    That keeps every value apart and in order, and spends most of the range on the usual ones.
    """

    centre: Array
    scale: Array
    unbounded: Array
    real: Array
    """Which dimensions are real numbers, and not categories."""
    order: Array
    """The dimension that each entry of `unit` holds."""
    unit: Array

    def place(self, state: np.ndarray) -> None:
        for place in range(len(self.unit)):
            d = self.order[place]
            offset = (state[d] - self.centre[d]) * self.scale[d]
            unit = 0.5 + 0.5 * (math.tanh(offset) if self.unbounded[d] else offset)
            self.unit[place] = min(unit, 1.0) if unit > 0 else 0.0

    def measure(self, states: np.ndarray) -> None:
        self.centre[self.unbounded] = states.mean(axis=0)[self.unbounded]
        self.scale[self.unbounded] = 0.5 / spread(states)[self.unbounded]

    def calibrate(self, task: BoxTask, rng: Generator) -> None:
        """Bounds that the states exceed, or of which they fill only a sliver, are not trusted."""
        if self.real.any():
            states = wander(task, rng, SAMPLE)
            filled = np.ptp(states, axis=0) * self.scale / 2
            self.unbounded[:] |= self.real & (task.find_out_of_bounds() | (filled > 0) & (filled < SLIVER))
            self.measure(states)

    def kept(self) -> Kept:
        arrays = {"frame_centre": self.centre, "frame_scale": self.scale, "frame_unbounded": self.unbounded}
        return KeptArrays(arrays, optional=("frame_unbounded",))


def spread(states: np.ndarray) -> np.ndarray:
    """Each column's σ, or 1 if it never moves."""
    sigma = states.std(axis=0)
    return np.where(sigma > 1e-9, sigma, 1.0)


def new_squash(
    low: tuple[float, ...], high: tuple[float, ...], values: Sequence[int] = (), first: Sequence[int] = ()
) -> Squash:
    """`values` marks the categories, and the dimensions in `first` are moved to the front."""
    bounded = np.array([0 < top - bottom < UNBOUNDED for bottom, top in zip(low, high, strict=True)])
    bottom, top = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
    real, order = np.equal(values or [0] * len(low), 0), np.argsort(~np.isin(range(len(low)), first), kind="stable")
    return Squash((bottom + top) / 2, 2 / (top - bottom), ~bounded, real, order, np.zeros(len(low)))


def scaling_for(task: BoxTask) -> tuple[Scaling, tuple[str, ...]]:
    """What brings this task's states into the unit cube, and the names of the cube's dimensions."""
    if task.projection:
        return task.projection.scaling(task), tuple(f"component {d + 1}" for d in range(task.projection.dims))
    if not task.external:
        return unit_box(task.low, task.high), task.dimensions
    squash = new_squash(task.low, task.high, task.values, task.continuous())
    return squash, tuple(task.dimensions[d] for d in squash.order)
