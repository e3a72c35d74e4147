"""The non-parametric averagers: the mean target of the nearest stored inputs, plain or weighted by a Gaussian kernel.

scikit-learn builds a k-d tree for each output, which is kept and searched as plain arrays.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.task import Task
from arcade_rl.kept import Arrays
from arcade_rl.learners.fitted_q.regressor import AveragingRegressor, distinct
from arcade_rl.learners.parts.transitions import Transitions, check_bytes

LEAF_SIZE = 8
MAX_DEPTH = 64
SAVED = "roots", "spans", "boxes", "points", "weights"


@compiled
class Nearest(NamedTuple):
    """Within a tree, node n has the children 2n + 1 and 2n + 2."""

    roots: Array
    """Where each output's nodes begin, and where the last end."""
    spans: Array
    """The range of points under each node."""
    boxes: Array
    """[node, low or high, dimension]: the box around them."""
    points: Array
    targets: Array
    sharpness: float
    """1/2σ², or 0 for a plain mean."""
    found: Array
    distances: Array
    """The nearest points so far and their squared distances, nearest first."""
    pending: Array
    gaps: Array
    """The nodes still to search and their squared distances."""

    def average(self, x: np.ndarray, values: np.ndarray) -> None:
        for output in range(len(values)):
            values[output] = self.local_mean(output, x)

    def local_mean(self, output: int, x: np.ndarray) -> float:
        self.find_nearest(output, x)
        total = mass = 0.0
        for k in range(len(self.found)):
            if self.distances[k] < np.inf:
                # Measuring from the nearest keeps the mass from vanishing far from every point.
                share = math.exp(self.sharpness * (self.distances[0] - self.distances[k])) if self.sharpness else 1.0
                total, mass = total + share * self.targets[self.found[k]], mass + share
        return total / mass

    def find_nearest(self, output: int, x: np.ndarray) -> None:
        root, nodes = self.roots[output], self.roots[output + 1] - self.roots[output]
        for k in range(len(self.found)):
            self.distances[k] = np.inf
        self.pending[0], self.gaps[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node = self.pending[depth]
            if self.gaps[depth] >= self.distances[len(self.distances) - 1]:
                continue
            if 2 * node + 2 >= nodes:
                for point in range(self.spans[root + node, 0], self.spans[root + node, 1]):
                    self.consider_point(point, x)
                continue
            left, right = self.box_gap(root + 2 * node + 1, x), self.box_gap(root + 2 * node + 2, x)
            self.pending[depth], self.gaps[depth] = 2 * node + 1 + (left <= right), max(left, right)
            self.pending[depth + 1], self.gaps[depth + 1] = 2 * node + 2 - (left <= right), min(left, right)
            depth += 2

    def box_gap(self, node: int, x: np.ndarray) -> float:
        total = 0.0
        for d in range(len(x)):
            at = np.float64(x[d])
            outside = max(self.boxes[node, 0, d] - at, at - self.boxes[node, 1, d], 0.0)
            total += outside * outside
        return total

    def consider_point(self, point: int, x: np.ndarray) -> None:
        distance = 0.0
        for d in range(len(x)):
            gap = self.points[point, d] - np.float64(x[d])
            distance += gap * gap
        k = len(self.found) - 1
        if distance < self.distances[k]:
            while k and distance < self.distances[k - 1]:
                self.found[k], self.distances[k] = self.found[k - 1], self.distances[k - 1]
                k -= 1
            self.found[k], self.distances[k] = point, distance


class Neighbours(AveragingRegressor):
    def __init__(self, task: Task, buffer: int, neighbours: int, width: float | None) -> None:
        if task.players == 2 and len(task.actions) > 9:
            raise UsageError("On boards larger than 3x3 no stored position is near, so use ridge or trees.")
        super().__init__(task)
        self.neighbours, self.width = neighbours, width
        check_bytes(buffer * (12 * len(self.inputs.x) + 24), f"An index of {buffer:,} transitions")

    def averager(self, arrays: Arrays) -> Nearest:
        # The inputs run from −1 to 1, so σ is twice the width.
        sharpness = 0.125 / self.width**2 if self.width else 0.0
        found, pending = np.zeros(self.neighbours, np.int64), np.zeros(MAX_DEPTH, np.int64)
        roots, spans, boxes, points, targets = (arrays[name] for name in SAVED)
        return Nearest(roots, spans, boxes, points, targets, sharpness, found, found * 1.0, pending, pending * 1.0)

    def untrained(self, rng: Generator) -> Arrays:
        return self.fit(np.zeros((0, len(self.inputs.x)), np.float32), np.zeros(0), np.zeros(0))

    def regress(
        self, arrays: Arrays, past: Transitions, targets: np.ndarray, rng: Generator
    ) -> tuple[Arrays, np.ndarray]:
        x, outputs, errors = self.examples(arrays, past, targets)
        return self.fit(x, outputs, targets), errors

    def fit(self, x: np.ndarray, outputs: np.ndarray, y: np.ndarray) -> Arrays:
        trees, stored = [], 0
        for output in range(self.inputs.outputs):
            spans, *rest = _index(x[outputs == output], y[outputs == output])
            trees.append((spans + stored, *rest))
            stored += spans[0, 1]
        spans, *rest = map(np.concatenate, zip(*trees, strict=True))
        roots = np.cumsum([0, *(len(tree[0]) for tree in trees)], dtype=np.int64)
        return dict(zip(SAVED, (roots, spans.astype(np.int64), *rest), strict=True))

    def check(self, arrays: Arrays) -> None:
        roots, spans, size, stored = arrays["roots"], arrays["spans"], len(self.inputs.x), len(arrays["weights"])
        shapes = [arrays[name].shape for name in SAVED[:-1]]
        if shapes != [(self.inputs.outputs + 1,), (len(spans), 2), (len(spans), 2, size), (stored, size)]:
            raise ValueError("its stored points do not match its settings")
        ordered = roots[0] == 0 and roots[-1] == len(spans) and (roots[:-1] < roots[1:]).all()
        if not (ordered and spans.min() >= 0 and spans.max() <= stored and (spans[:, 0] < spans[:, 1]).all()):
            raise ValueError("its index of points is impossible")
        if max(abs(arrays["points"]).max(), abs(arrays["boxes"]).max()) > 1:
            raise ValueError("its stored points are impossible")


def _index(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """One output's spans, boxes, points and weights. With no transitions, it values everything at 0."""
    if not len(x):
        origin = np.zeros((1, x.shape[1]), np.float32)
        return np.array([[0, 1]]), np.stack([origin, origin], axis=1), origin, np.zeros(1)
    from sklearn.neighbors import KDTree

    points, means, _ = distinct(x, y)
    _, order, nodes, bounds = KDTree(points, LEAF_SIZE).get_arrays()
    boxes = np.stack(bounds, axis=1).astype(np.float32, order="C")
    return np.column_stack([nodes["idx_start"], nodes["idx_end"]]), boxes, points[order], means[order]
