"""Recognising Gymnasium observations that are categories: discrete spaces, one-hot vectors and integer grids."""

import contextlib
import itertools
import math
from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from arcade_rl.errors import UsageError
from arcade_rl.games.observations import Observations
from arcade_rl.games.task import Categories

MAX_TABLE_STATES = 20_000
MAX_INDICATOR_SIDE = 16
MAX_TABLE_SIDE = 256
"""The most values in one dimension of an integer `Box`: in any case, and if its combinations fit a table."""
MAX_ONE_COUNT = 3


def find_categories(
    observations: Observations, inner_space: spaces.Space, get_sample: Callable[[], np.ndarray]
) -> Categories | None:
    """Return how `observations` are read as categories, or None if they are real numbers.

    `inner_space` is the unwrapped environment's. `get_sample` returns some observations, and is called only if needed.
    """
    leaves = observations.leaves
    low = np.concatenate([leaf.low for leaf in leaves])
    high = np.concatenate([leaf.high for leaf in leaves])
    is_countable = all(leaf.countable for leaf in leaves)
    may_be_one_hot = isinstance(observations.space, spaces.MultiBinary) or not is_countable
    if (
        may_be_one_hot
        and len(low) > 2
        and (low == 0).all()
        and (high == 1).all()
        and np.isin(get_sample(), (0, 1)).all()
    ):
        one_counts = set(get_sample().sum(axis=1).tolist())
        if len(one_counts) == 1 and (groups := _find_one_hot_groups(observations, inner_space, int(one_counts.pop()))):
            return groups
    elif not is_countable:
        counts = high - low + 1
        longest_side = max((leaf.high - leaf.low + 1).max() for leaf in leaves if not leaf.countable)
        if longest_side > (MAX_TABLE_SIDE if math.prod(counts.tolist()) <= MAX_TABLE_STATES else MAX_INDICATOR_SIDE):
            return None
        if not all(leaf.has_integer_dtype for leaf in leaves) and (np.vstack([low, high, get_sample()]) % 1).any():
            return None
    return Categories(tuple((high - low + 1).astype(int).tolist()), tuple(low.tolist()))


def _find_one_hot_groups(observations: Observations, inner_space: spaces.Space, one_count: int) -> Categories | None:
    """Return the groups of a vector that always has `one_count` ones. `inner_space` locates them, if it fits."""
    size = observations.size
    with contextlib.suppress(UsageError):
        leaves = Observations(inner_space).leaves
        counts = [int(count) for leaf in leaves if leaf.countable for count in leaf.high - leaf.low + 1]
        if (len(counts), sum(counts)) == (one_count, size):
            return Categories(tuple(counts), tuple(itertools.accumulate(counts[:-1], initial=0.0)), one_hot=True)
    # Otherwise any of the ones may lie anywhere. A vector that merely has a steady count is not taken for one-hot.
    is_plain = isinstance(observations.space, spaces.MultiBinary) and one_count != 1
    if 0 < one_count <= MAX_ONE_COUNT and not is_plain and size**one_count <= 10**6:
        return Categories((size,) * one_count, (0.0,) * one_count, one_hot=True)
    return None
