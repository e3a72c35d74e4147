"""How compiled code calls ordinary Python: a Gymnasium task, or a user's own features."""

import itertools
import weakref
from collections.abc import Callable

import numpy as np

Callback = Callable[[int, np.ndarray, np.ndarray], None]

_callbacks: dict[int, Callback] = {}
_handles = itertools.count()


def new_handle(callback: Callback, owner: object) -> int:
    """A number by which compiled code can reach `callback`, for as long as `owner` lives."""
    handle = next(_handles)
    _callbacks[handle] = callback
    weakref.finalize(owner, _callbacks.pop, handle)
    return handle


def callback_of(handle: int) -> Callback:
    return _callbacks[handle]


def call_python(handle: int, number: int, first: np.ndarray, second: np.ndarray) -> None:
    """The callback answers by writing into the arrays. What it raises passes through compiled code."""
    _callbacks[handle](number, np.asarray(first), np.asarray(second))
