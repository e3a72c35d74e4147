"""Indicators, for a state that is several categories: one for each value of each, and perhaps for each pair of values.

A table grows as the product of the counts. These grow as their sum, or its square, and so carry over to unseen states.
"""

import itertools
import math
from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.family import Family, Features, check_size, per_action
from arcade_rl.features.parts.categories import numbering
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import BoxTask, Task
from arcade_rl.options import about

MOST_PAIRED = 100_000
"""Pairs are left out if they would make more features than this."""


@compiled
class Groups(NamedTuple):
    """Each group of categories has a table of its own, in which one feature is active."""

    members: Array
    strides: Array
    """[group, member]"""
    firsts: Array

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        phi.clear()
        for group in range(len(self.members)):
            index = self.firsts[group]
            for member in range(self.members.shape[1]):
                index += int(x[self.members[group, member]]) * self.strides[group, member]
            phi.push(index, 1.0)


def tables(task: BoxTask, groups: list[tuple[int, ...]], actions: int | None) -> Features:
    scaling, labels = numbering(task)
    shapes, longest = [[int(scaling.counts[d]) for d in group] for group in groups], max(map(len, groups))
    firsts = list(itertools.accumulate(map(math.prod, shapes), initial=0))
    check_size(firsts[-1])
    members, strides = np.zeros((2, len(groups), longest), np.int64)
    for row, (group, shape) in enumerate(zip(groups, shapes, strict=True)):
        members[row, : len(group)], strides[row, : len(group)] = (
            group,
            [math.prod(shape[d + 1 :]) for d in range(len(shape))],
        )

    def name(index: int) -> str:
        row = int(np.searchsorted(firsts, index, "right")) - 1
        values = (
            (d, (index - firsts[row]) // strides[row, at] % scaling.counts[d]) for at, d in enumerate(groups[row])
        )
        return " and ".join(
            f"{labels[d]} is {'at ' * scaling.one_hot}{value + scaling.firsts[d]:.0f}" for d, value in values
        )

    basis = Features(
        Groups(members, strides, np.array(firsts)), firsts[-1], len(groups), len(groups), name, binary=True
    )
    return per_action(basis, scaling, task, actions)


class Indicators(Family, frozen=True):
    pairs: Annotated[int, about("Pairs get indicators too if there are at most this many", ge=0, le=10**5)] = 500

    def suits(self, task: Task) -> bool:
        return isinstance(task, BoxTask) and task.categories is not None and not task.projection

    def features(self, task: BoxTask, actions: int | None = None) -> Features:
        assert task.categories is not None
        counts = task.categories.counts
        paired = math.comb(len(counts), 2) <= self.pairs and sum(counts) ** 2 <= 2 * MOST_PAIRED
        groups = [group for size in (1, 2)[: 1 + paired] for group in itertools.combinations(range(len(counts)), size)]
        return tables(task, groups, actions)
