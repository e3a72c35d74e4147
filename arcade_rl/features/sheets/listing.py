"""Writing down a program step by step. What is asked for twice is worked out once, and constants at once."""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from arcade_rl.features.sheets import program
from arcade_rl.features.sheets.program import BINS, BUMP_REACH, BUMPS, DIVIDE, POWER, SQRT, TENSOR, calculate


class Value(NamedTuple):
    """A number or a block."""

    start: int
    size: int = 1
    width: int = 1
    """The most of its features that are active at once."""
    constant: float | None = None
    member: Callable[[int], str] | None = None
    """For a block, describes each of its features."""
    measures: frozenset[int] = frozenset()
    """Where the counts of a board are on which it depends."""


class Listing:
    def __init__(self, inputs: int) -> None:
        self.values: list[float] = [0.0] * inputs
        self.steps: list[tuple[int, int, int, int, int]] = []
        self.measured: dict[int, Hashable] = {}
        """What each count of a board is a count of, by where it goes."""
        self._known: dict[Hashable, Value] = {}

    def _room(self, key: Hashable, like: Value) -> tuple[Value, bool]:
        """The value that this key stands for, and whether it is new."""
        if key in self._known:
            return self._known[key], False
        self._known[key] = like._replace(start=len(self.values))
        self.values += [like.constant or 0.0] * like.width
        return self._known[key], True

    def number(self, number: float) -> Value:
        return self._room(repr(number), Value(0, constant=number))[0]

    def measure(self, what: Hashable) -> Value:
        value, _ = self._room(what, Value(0, measures=frozenset([len(self.values)])))
        self.measured[value.start] = what
        return value

    def _step(self, operation: int, a: Value, b: Value, size: int, like: Value) -> Value:
        value, new = self._room((operation, a.start, b.start, size), like._replace(measures=a.measures | b.measures))
        if new:
            self.steps.append((operation, value.start, a.start, b.start, size))
        return value._replace(member=like.member)

    def calculate(self, operation: int, a: Value, b: Value | None = None) -> Value:
        b = b or a
        both = a.constant is not None and b.constant is not None
        if both and not math.isnan(result := calculate(operation, a.constant or 0.0, b.constant or 0.0)):
            return self.number(result)
        return self._step(operation, a, b, 0, Value(0))

    def spread(self, share: Value, size: int, smooth: bool, member: Callable[[int], str]) -> Value:
        width = min(2 * BUMP_REACH + 1, size) if smooth else 1
        return self._step(BUMPS if smooth else BINS, share, share, size, Value(0, size, width, member=member))

    def tensor(self, a: Value, b: Value) -> Value:
        def member(index: int) -> str:
            factors = zip((a, b), divmod(index, b.size), strict=True)
            return ", ".join(factor.member(place) for factor, place in factors if factor.member)

        return self._step(TENSOR, a, b, b.size, Value(0, a.size * b.size, a.width * b.width, member=member))

    def cause(self, start: int, values: np.ndarray) -> str:
        """Why the value here has no answer, found by following NaN back to where it arose."""
        steps = {step[1]: step for step in self.steps}
        operation, a, b = program.ADD, 1.0, 1.0
        while start in steps and math.isnan(values[start]):
            operation, _, left, right, _ = steps[start]
            a, b = float(values[left]), float(values[right])
            start = left if math.isnan(a) else right
        if (operation == DIVIDE and b == 0) or (operation == POWER and a == 0):
            return "divides by zero"
        negative = operation == SQRT or (operation == POWER and a < 0 and b % 1)
        return "takes a root of a negative number" if negative else "overflows"
