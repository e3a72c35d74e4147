"""The arrays that a part needs a save to hold."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Protocol

import numpy as np

Arrays = dict[str, np.ndarray]
Saved = Mapping[str, np.ndarray]
MAX_MAGNITUDE = 1e100


class Kept(Protocol):
    def arrays(self) -> Arrays:
        """By their names in the agent file. They may be live, so use them before training goes on."""

    def restore(self, saved: Saved) -> None:
        """Take over saved arrays. Raises if anything in them could mislead compiled code."""


class KeptArrays:
    """Arrays that are saved just as they are. `check` is called once they are restored."""

    def __init__(
        self, arrays: Arrays, check: Callable[[], object] = lambda: None, optional: Collection[str] = ()
    ) -> None:
        """An older save may lack those that are `optional`."""
        self._arrays, self._check, self._optional = arrays, check, optional

    def arrays(self) -> Arrays:
        return self._arrays

    def restore(self, saved: Saved) -> None:
        for name, array in self._arrays.items():
            if name in saved or name not in self._optional:
                array[...] = checked(name, saved[name], array)
        self._check()


def arrays_of(kept: Iterable[Kept]) -> Arrays:
    return {name: array for each in kept for name, array in each.arrays().items()}


def checked(name: str, saved: np.ndarray, like: np.ndarray, any_size: bool = False) -> np.ndarray:
    """A copy of a saved array, if it is of the same kind as `like`."""
    fits = saved.ndim == like.ndim if any_size else saved.shape == like.shape
    if not fits or saved.dtype.newbyteorder("=") != like.dtype:
        raise ValueError(f"its array {name!r} does not match its settings")
    if saved.dtype.kind == "f" and not float(abs(saved).max(initial=0)) < MAX_MAGNITUDE:
        raise ValueError(f"its array {name!r} holds numbers that are not finite")
    return saved.astype(like.dtype, order="C")
