"""Lanes: eight numbers that the processor adds or multiplies at once.

In plain Python they are a row of a NumPy matrix, and in machine code one vector. Code that says `total += a[i] * b[i]`
therefore serves both numbers and lanes. Each lane keeps its own running sum, and `summed` adds them in a fixed order,
so the result depends neither on the processor nor on being compiled.
"""

from typing import Any

import numpy as np

from arcade_rl.compiling.parts import aligned_zeros

LANES = 8


def new_entries(count: int, lanes: bool = False) -> np.ndarray:
    return aligned_zeros((count, LANES)) if lanes else np.zeros(count)


def sum_of_lanes(x: Any) -> float:
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]))


def summed(x: Any) -> float:
    """A number as it is, or the sum of the lanes."""
    return sum_of_lanes(x.tolist()) if type(x) is np.ndarray else x
