"""A state as a few categories, for the families that give a weight to each."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.task import BoxTask
from arcade_rl.kept import Kept, KeptArrays


@compiled
class Numbering(NamedTuple):
    """A scaling whose `unit` holds whole numbers, each from 0 up to its count."""

    counts: Array
    firsts: Array
    one_hot: bool
    seen: int
    unit: Array

    def place(self, state: np.ndarray) -> None:
        at = 0
        for d in range(len(self.unit)):
            while self.one_hot and at < self.seen and state[at] == 0:
                at += 1
            number = (1.0 * at if self.one_hot else state[at]) - self.firsts[d]
            self.unit[d], at = min(max(number, 0.0), self.counts[d] - 1.0), at + 1

    def calibrate(self, task: BoxTask, rng: Generator) -> None:
        if len(indices := np.flatnonzero(task.find_out_of_bounds())):
            index = indices[0]
            raise UsageError(
                f"The observation {task.dimensions[index]} of {task.name} exceeds its declared bounds, "
                f"{task.low[index]:g} to {task.high[index]:g}, so it cannot index a table. Correct observation_space."
            )

    def kept(self) -> Kept:
        return KeptArrays({})


def numbering(task: BoxTask) -> tuple[Numbering, list[str]]:
    """And the name of each category."""
    assert task.categories is not None
    counts, firsts, one_hot = task.categories
    names = [f"one number {d + 1}" for d in range(len(counts))] if one_hot else list(task.dimensions)
    return Numbering(np.array(counts), np.array(firsts), one_hot, len(task.dimensions), np.zeros(len(counts))), names
