"""Extremely randomised trees: scikit-learn grows them, and they are kept and walked as plain arrays.

All outputs share the cuts, and each has its own mean in every leaf. With cuts of their own, the actions would
differ more by where the cuts fell than by their worth.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.games.task import Task
from arcade_rl.kept import Arrays
from arcade_rl.learners.fitted_q.regressor import AveragingRegressor, distinct
from arcade_rl.learners.parts.transitions import Transitions, check_bytes

LEAF = -1, 0, 0
SECONDS_A_MEAN = 2e-6
"""In plain Python."""
SAVED = "roots", "links", "thresholds", "weights"


@compiled
class Forest(NamedTuple):
    roots: Array
    links: Array
    """For each node: the input that it tests, or −1 at a leaf, and how far on its two children lie."""
    thresholds: Array
    means: Array
    """[node, output]: the mean target."""

    def average(self, x: np.ndarray, values: np.ndarray) -> None:
        for output in range(len(values)):
            values[output] = 0.0
        for tree in range(len(self.roots)):
            node = self.roots[tree]
            while self.links[node, 0] >= 0:
                node += self.links[node, 1 + (x[self.links[node, 0]] > self.thresholds[node])]
            for output in range(len(values)):
                values[output] += self.means[node, output] / len(self.roots)


@kernel
def _take_means(forest: Forest, leaves: np.ndarray, outputs: np.ndarray, y: np.ndarray, counts: np.ndarray,
                first: int, last: int) -> None:  # fmt: skip
    """Fill in every node's means, from zeros. Where an action was never tried, it has the parent's."""
    links, totals = forest.links, forest.means
    for tree in range(len(leaves)):
        for row in range(len(y)):
            totals[leaves[tree, row], outputs[row]] += y[row]
            counts[leaves[tree, row], outputs[row]] += 1
    for node in range(len(links) - 1, -1, -1):
        for output in range(totals.shape[1] if links[node, 0] >= 0 else 0):
            for child in (node + links[node, 1], node + links[node, 2]):
                totals[node, output] += totals[child, output]
                counts[node, output] += counts[child, output]
    for root in forest.roots:
        for output in range(totals.shape[1]):
            totals[root, output] /= max(counts[root, output], 1)
    for node in range(len(links)):
        for output in range(totals.shape[1] if links[node, 0] >= 0 else 0):
            for child in (node + links[node, 1], node + links[node, 2]):
                count = counts[child, output]
                totals[child, output] = totals[child, output] / count if count else totals[node, output]


class ExtraTrees(AveragingRegressor):
    def __init__(self, task: Task, buffer: int, trees: int, leaf: int, sweeps: int) -> None:
        super().__init__(task)
        self.trees, self.leaf, self.sweeps = trees, leaf, sweeps
        # Up to two nodes a transition, in the latest forest and in the best.
        nodes = 4 * trees * buffer
        check_bytes(nodes * (20 + 8 * self.inputs.outputs), f"{trees} trees on {buffer:,} transitions")

    def averager(self, arrays: Arrays) -> Forest:
        return Forest(*(arrays[name] for name in SAVED))

    def untrained(self, rng: Generator) -> Arrays:
        stump = np.zeros(1, np.int64), np.array([LEAF], np.int32), np.zeros(1), np.zeros((1, self.inputs.outputs))
        return dict(zip(SAVED, stump, strict=True))

    def regress(
        self, arrays: Arrays, past: Transitions, targets: np.ndarray, rng: Generator
    ) -> tuple[Arrays, np.ndarray]:
        x, outputs, errors = self.examples(arrays, past, targets)
        cuts, leaves = self.grow(x, targets, rng)
        arrays = self.fill(cuts, leaves, outputs, targets)
        order = self.order(past)
        # Growing is the slow part, so the same cuts serve several iterations.
        for _ in range(self.sweeps - 1):
            targets[:] = self.targets(arrays, past, order)
            arrays = self.fill(cuts, leaves, outputs, targets)
        return arrays, errors

    def grow(self, x: np.ndarray, y: np.ndarray, rng: Generator) -> tuple[Arrays, np.ndarray]:
        """The trees, end to end, and the leaf that each row of `x` reaches in each."""
        from sklearn.tree import ExtraTreeRegressor

        points, means, group = distinct(x, y)
        roots, links, thresholds, leaves = [0], [], [], []
        for seed in rng.integers(2**32, size=self.trees).tolist():
            regressor = ExtraTreeRegressor(min_samples_split=self.leaf + 1, random_state=seed)
            tree = regressor.fit(points, means).tree_
            here = np.arange(tree.node_count)
            tests = np.column_stack([tree.feature, tree.children_left - here, tree.children_right - here])
            links.append(np.where(tree.children_left[:, None] < 0, LEAF, tests).astype(np.int32))
            thresholds.append(tree.threshold)
            leaves.append(roots[-1] + tree.apply(points)[group])
            roots.append(roots[-1] + tree.node_count)
        cuts = np.array(roots[:-1], np.int64), np.concatenate(links), np.concatenate(thresholds)
        return dict(zip(SAVED, cuts, strict=False)), np.array(leaves)

    def fill(self, cuts: Arrays, leaves: np.ndarray, outputs: np.ndarray, y: np.ndarray) -> Arrays:
        shape = len(cuts["links"]), self.inputs.outputs
        arrays = cuts | {"weights": np.zeros(shape)}
        cost = SECONDS_A_MEAN * arrays["weights"].size
        _take_means(1, self.averager(arrays), leaves, outputs, y, np.zeros(shape, np.int32), cost=cost)
        return arrays

    def check(self, arrays: Arrays) -> None:
        roots, links, thresholds, means = self.averager(arrays)
        nodes = len(thresholds)
        if not len(roots) or links.shape != (nodes, 3) or means.shape != (nodes, self.inputs.outputs):
            raise ValueError("its trees do not match its settings")
        # Children lie further on, so every walk ends.
        forward = (links[:, 1:] > 0) & (links[:, 1:] < nodes - np.arange(nodes)[:, None])
        sound = (links[:, 0] < 0) | (forward.all(axis=1) & (links[:, 0] < len(self.inputs.x)))
        if not (sound.all() and roots.min() >= 0 and roots.max() < nodes):
            raise ValueError("its trees have impossible links")
