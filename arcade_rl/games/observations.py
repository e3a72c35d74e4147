"""A Gymnasium observation as a row of numbers, checked against the space that its task declares."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from arcade_rl.errors import UsageError

MASK = "action_mask"
MOST_VALUES = 10**6


class Misfit(ValueError):
    """An observation does not belong to its space. The message is the rest of a sentence that begins with it."""


class Leaf(NamedTuple):
    """A part of an observation that is an array or a number."""

    path: tuple[int | str, ...]
    shape: tuple[int, ...]
    low: np.ndarray
    high: np.ndarray
    countable: bool
    """Whether its numbers name categories, from `low` to `high`."""
    place: slice
    integers: range
    """The values of a `Discrete` part."""
    has_integer_dtype: bool

    @property
    def name(self) -> str:
        return "".join(f"[{key!r}]" for key in self.path)

    def misfit(self, how: str) -> Misfit:
        return Misfit(f"has a part {self.name} that {how}" if self.path else how)


class Observations:
    def __init__(self, space: spaces.Space) -> None:
        self.space, self.leaves, self.size = space, list[Leaf](), 0
        for path, part in _parts(space, ()):
            low, high, countable = _bounds(part)
            integers = range(part.start, part.start + part.n) if isinstance(part, spaces.Discrete) else range(0)
            place = slice(self.size, self.size + len(low))
            has_integer_dtype = np.dtype(part.dtype).kind in "biu"
            self.leaves.append(Leaf(path, part.shape or (), low, high, countable, place, integers, has_integer_dtype))
            self.size = place.stop

    def names(self) -> list[str]:
        if not self.leaves[0].path:
            return ["state"] if self.leaves[0].integers else [f"x{d}" for d in range(self.size)]
        return [
            ".".join(
                map(
                    str,
                    ("x" * isinstance(leaf.path[0], int) + str(leaf.path[0]), *leaf.path[1:], *[d] * bool(leaf.shape)),
                )
            )
            for leaf in self.leaves
            for d in range(len(leaf.low))
        ]

    def describe(self) -> str:
        """What an agent's weights depend on."""
        return ", ".join(
            f"{leaf.name} {' by '.join(map(str, (leaf.high - leaf.low + 1).astype(int).tolist()))} values".strip()
            if leaf.countable
            else f"{leaf.name} {len(leaf.low)} numbers".strip()
            for leaf in self.leaves
        )

    def write(self, observation: Any, row: np.ndarray, flat: bool = False) -> None:
        """An array may come flattened. Unless `flat`, it may also differ by axes of length 1."""
        for leaf in self.leaves:
            part = _part(self.space, observation, leaf.path)
            if isinstance(part, (int, np.integer)) and int(part) in leaf.integers:
                row[leaf.place.start] = part
                continue
            try:
                array = np.asarray(part if not isinstance(part, str | None) else (), float)
            except TypeError, ValueError:
                array = np.zeros(0)
            if not array.size:
                raise leaf.misfit(f"is {repr(part)[:60]}, which is not numbers")
            if array.shape != leaf.shape and not _fits(array.shape, leaf.shape, flat):
                raise leaf.misfit(f"has the shape {array.shape}, where its space has {leaf.shape}")
            row[leaf.place] = numbers = array.ravel()
            if not math.isfinite(sum(values := numbers.tolist())):
                raise leaf.misfit("holds a NaN or an infinity, not a finite number")
            if leaf.countable and not all(
                map(_is_category, values, leaf.low.tolist(), leaf.high.tolist(), strict=True)
            ):
                raise leaf.misfit(f"is {repr(part)[:60]}, which is not in its space")


def get_space_generators(space: spaces.Space) -> list[np.random.PCG64]:
    """Return the generators from which `space.sample()` draws, unless the user has supplied another type."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        subspaces = space.values() if isinstance(space, spaces.Dict) else space
        return [generator for subspace in subspaces for generator in get_space_generators(subspace)]
    generator = space.np_random.bit_generator
    return [generator] if isinstance(generator, np.random.PCG64) else []


def _is_category(value: float, low: float, high: float) -> bool:
    return low <= value <= high and value.is_integer()


def _fits(shape: tuple[int, ...], wanted: tuple[int, ...], flat: bool) -> bool:
    given, declared = ([side for side in each if side != 1] for each in (shape, wanted))
    return math.prod(shape) == math.prod(wanted) and (len(shape) <= 1 or (given == declared and not flat))


def _parts(space: spaces.Space, path: tuple[int | str, ...]) -> Iterator[tuple[tuple[int | str, ...], spaces.Space]]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            if (*path, key) != (MASK,):
                yield from _parts(part, (*path, key))
    else:
        yield path, space


def _part(space: Any, observation: Any, path: tuple[int | str, ...]) -> Any:
    for key in path:
        if isinstance(space.spaces, dict):
            if not (isinstance(observation, Mapping) and key in observation):
                raise Misfit(f"has no key {key!r}, which its space has")
        elif not (
            (isinstance(observation, (tuple, list)) or np.ndim(observation) > 0) and len(observation) == len(space)
        ):
            raise Misfit(f"is {repr(observation)[:60]}, where its space has a tuple of {len(space)}")
        space, observation = space.spaces[key], observation[key]
    return observation


def _bounds(space: spaces.Space) -> tuple[np.ndarray, np.ndarray, bool]:
    if isinstance(space, spaces.Box):
        return space.low.astype(float).ravel(), space.high.astype(float).ravel(), False
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(size := math.prod(space.shape)), np.ones(size), True
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        raise UsageError(
            f"has {type(space).__name__} observations; only Box, Discrete, MultiDiscrete and MultiBinary, "
            "and tuples and dictionaries of them, will do."
        )
    low, counts = (
        np.ravel(space.start).astype(float),
        np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec),
    )
    if counts.max() > MOST_VALUES:
        raise UsageError(f"has an observation with {counts.max():,} values; the limit is {MOST_VALUES:,}.")
    return low, low + counts - 1, True
