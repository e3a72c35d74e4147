"""The formulas of a sheet as a list of steps, and the part that carries them out.

Every value is a *block*: a few numbers, each with its index among the block's features. A plain number is a block
of one. A step that has no answer, such as a division by zero, gives NaN. That spreads, unless `and` or `or`
has no need of it.
"""

import math
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, inlined
from arcade_rl.compiling.callbacks import call_python
from arcade_rl.features.sparse import Phi

(AND, OR, ADD, SUBTRACT, MULTIPLY, LESS, AT_MOST, EQUAL, MIN, MAX, ABS, SIGN, DIVIDE, BELL, EXP, SIN, COS, TANH, SQRT,
 POWER, BINS, BUMPS, TENSOR) = range(23)  # fmt: skip
LARGEST_EXPONENT, LARGEST_FEATURE = 709.0, 1e18
BUMP_WIDTH, BUMP_REACH = 0.8, 3
"""The σ of `bumps` as a share of their spacing, and how many on each side of the nearest are active."""


@inlined
def calculate(operation: int, a: float, b: float) -> float:
    """An operation that takes one number gets it as both `a` and `b`."""
    if operation <= OR and not math.isnan(a) and (a != 0) == (operation == OR):
        return 1.0 * (operation == OR)
    if math.isnan(a) or math.isnan(b):
        return math.nan
    result = math.nan
    if operation <= OR:
        result = 1.0 * (b != 0)
    elif operation == ADD:
        result = a + b
    elif operation == SUBTRACT:
        result = a - b
    elif operation == MULTIPLY:
        result = a * b
    elif operation == LESS:
        result = 1.0 * (a < b)
    elif operation == AT_MOST:
        result = 1.0 * (a <= b)
    elif operation == EQUAL:
        result = 1.0 * (a == b)
    elif operation == MIN:
        result = min(a, b)
    elif operation == MAX:
        result = max(a, b)
    elif operation == ABS:
        result = abs(a)
    elif operation == SIGN:
        result = 1.0 * (a > 0) - 1.0 * (a < 0)
    elif operation == DIVIDE and b != 0:
        result = a / b
    elif operation == BELL:
        result = math.exp(-0.5 * a * a)
    elif operation == EXP and a < LARGEST_EXPONENT:
        result = math.exp(a)
    elif operation == SIN:
        result = math.sin(a)
    elif operation == COS:
        result = math.cos(a)
    elif operation == TANH:
        result = math.tanh(a)
    elif operation == SQRT and a >= 0:
        result = math.sqrt(a)
    elif operation == POWER and _has_power(a, b):
        result = math.pow(a, b)
    return math.nan if math.isinf(result) else result


@inlined
def _has_power(base: float, exponent: float) -> bool:
    if base == 0:
        return exponent >= 0
    return (base > 0 or exponent % 1 == 0) and exponent * math.log(abs(base)) < LARGEST_EXPONENT


@compiled
class Program(NamedTuple):
    steps: Array
    """[step]: the operation, where its result starts, and where its two operands do; then a block's size."""
    values: Array
    """The state or a board's counts come first."""
    indices: Array
    lengths: Array
    """For the block that starts here, how many of its features are active."""
    outputs: Array
    """[formula]: where its block starts, and the index of its first feature."""
    gains: Array
    """[formula]: the power of 2 that brings it to an ordinary size."""
    peaks: Array
    """[formula]: its largest absolute value so far."""
    inputs: int
    complain: int
    """The handle of a function that raises the error for a formula with no answer."""

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        for d in range(self.inputs):
            self.values[d] = x[d]
        self.run(x, phi)

    def run(self, state: np.ndarray, phi: Phi) -> None:
        steps, values = self.steps, self.values
        for k in range(len(steps)):
            operation, out, a, b = steps[k, 0], steps[k, 1], steps[k, 2], steps[k, 3]
            if operation < BINS:
                values[out] = calculate(operation, values[a], values[b])
            elif operation == TENSOR:
                self.multiply(out, a, b, steps[k, 4])
            else:
                self.spread(out, values[a], steps[k, 4], operation == BUMPS)
        phi.clear()
        for formula in range(len(self.outputs)):
            start, first = self.outputs[formula, 0], self.outputs[formula, 1]
            for k in range(start, start + self.lengths[start]):
                if not abs(values[k]) <= self.peaks[formula]:
                    if not abs(values[k]) < LARGEST_FEATURE:
                        call_python(self.complain, formula, state, values)
                    self.peaks[formula] = abs(values[k])
                if values[k] != 0:
                    phi.push(first + self.indices[k], values[k] * self.gains[formula])

    def multiply(self, out: int, a: int, b: int, size_of_b: int) -> None:
        count = 0
        for i in range(a, a + self.lengths[a]):
            for j in range(b, b + self.lengths[b]):
                self.indices[out + count] = self.indices[i] * size_of_b + self.indices[j]
                self.values[out + count] = self.values[i] * self.values[j]
                count += 1
        self.lengths[out] = count

    def spread(self, out: int, share: float, size: int, smooth: bool) -> None:
        """`share` runs from 0 to 1 across the block. A value beyond either end counts as lying on it."""
        self.indices[out], self.values[out], self.lengths[out] = 0, math.nan, 1
        if math.isnan(share):
            return
        place = min(max(share, 0.0), 1.0) * (size - smooth)
        if not smooth:
            self.indices[out], self.values[out] = min(int(place), size - 1), 1.0
            return
        first, last = max(int(place + 0.5) - BUMP_REACH, 0), min(int(place + 0.5) + BUMP_REACH + 1, size)
        for k in range(last - first):
            gap = (place - first - k) / BUMP_WIDTH
            self.indices[out + k], self.values[out + k] = first + k, math.exp(-0.5 * gap * gap)
        self.lengths[out] = last - first
