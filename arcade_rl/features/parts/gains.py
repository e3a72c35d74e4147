"""Gains that give a very large or very small user-defined feature a step size of its own."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from arcade_rl.games.task import BoxTask, Task

MAX_UNSCALED_RATIO = 8
OUTLIER_SIZE = 32
"""A feature that is larger than this after its gain makes updates overshoot."""
STATES_PER_FACE = 4


def measure_boundary(task: Task, measure_state: Callable[[np.ndarray], np.ndarray]) -> np.ndarray | float:
    """Return each feature's largest size on the faces of `task`'s state box, which a uniform sample never meets.

    `measure_state` returns the features' sizes in one state.
    """
    largest: np.ndarray | float = 0.0
    if not isinstance(task, BoxTask) or task.external:
        return largest
    rng = np.random.default_rng(0)
    for dimension, bounds in enumerate(zip(task.low, task.high, strict=True)):
        for bound in bounds * STATES_PER_FACE:
            state = rng.uniform(task.low, task.high)
            state[dimension] = bound
            with contextlib.suppress(Exception), np.errstate(all="ignore"):  # Play may never reach this face.
                largest = np.maximum(largest, measure_state(state))
    return largest


def describe_outlier(names: Sequence[str], peaks: np.ndarray, gains: np.ndarray) -> str:
    """Return advice that names the feature whose largest size, in `peaks`, is too large for its gain; or ""."""
    index = int(np.argmax(peaks * gains))
    if peaks[index] * gains[index] <= OUTLIER_SIZE:
        return ""
    return (
        f"The feature {names[index]!r} reached {peaks[index]:.3g}, far above its usual size. "
        "Bound it, for example with tanh or min."
    )


def compute_gains(squared_sizes: np.ndarray, boundary_sizes: np.ndarray | float) -> np.ndarray:
    """Return a power of 2 for each feature, from squared_sizes[state, feature] over a sample of states.

    It is 1 unless the feature's largest value is more than MAX_UNSCALED_RATIO times larger or smaller than 1.
    A size in `boundary_sizes`, from `measure_boundary`, replaces that value if it would be an outlier.
    """
    largest = np.sqrt(squared_sizes.max(axis=0))
    # A feature that is seldom active may be much larger somewhere than the sample shows.
    is_often_active = np.sqrt(squared_sizes.mean(axis=0)) > largest / 4
    needs_gain = (largest > MAX_UNSCALED_RATIO) | (is_often_active & (largest < 1 / MAX_UNSCALED_RATIO))
    gains = np.where(needs_gain, _invert_sizes(largest), 1)
    return np.where(boundary_sizes * gains > OUTLIER_SIZE, _invert_sizes(boundary_sizes), gains)


def _invert_sizes(sizes: np.ndarray | float) -> np.ndarray:
    return 2.0 ** -np.clip(np.frexp(sizes)[1], -60, 60)
