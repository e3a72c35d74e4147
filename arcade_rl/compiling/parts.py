"""Parts, and the two forms in which a kernel gets them."""

import array
import functools
import struct
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

Array = Annotated[np.ndarray, "one entry at a time"]
"""A field that compiled methods only measure, or index by whole numbers that are never negative.

That makes both forms faster: plain Python gets a memoryview of it. Any other array field is written `np.ndarray`.
"""
Entries = Annotated[np.ndarray, "numbers or lanes"]
"""An `Array` whose entries are numbers or, if it has two dimensions, lanes. See `lanes.py`."""

LINE = 64
"""The bytes in a line of the processor's cache."""
CLASSES: set[type] = set()
INLINED: dict[Callable[..., Any], bool] = {}
"""The plain functions that kernels may call, and whether each caller gets a copy of its own."""


def compiled[T](cls: type[T]) -> type[T]:
    """Let kernels call the methods of this NamedTuple."""
    CLASSES.add(cls)
    return cls


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call this plain function."""
    INLINED[function] = True
    return function


def shared[F: Callable[..., Any]](function: F) -> F:
    """Like `inlined`, for a long function or method: its callers share one copy, which compiles sooner."""
    INLINED[function] = False
    return function


class ArrayKind(NamedTuple):
    dtype: np.dtype
    dimensions: int
    forward: bool = False
    lanes: bool = False


class PartKind(NamedTuple):
    cls: Any
    fields: tuple[Any, ...]
    """The kind of each: one of these two, a type of number, or a tuple of such types."""


def kind_of(value: Any) -> Any:
    """All that machine code depends on, for anything but a part."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("Compiled code needs arrays whose rows lie one after another.")
        return ArrayKind(value.dtype, value.ndim)
    if isinstance(value, tuple):
        return tuple(map(kind_of, value))
    return type(value.item() if isinstance(value, np.generic) else value)


def is_ours(kind: Any) -> bool:
    """Whether all of its code is in this package, and so is known to the cache and to other processes."""
    if not isinstance(kind, PartKind):
        return True
    return kind.cls.__module__.startswith("arcade_rl.") and all(map(is_ours, kind.fields))


class Packed[T]:
    """A part, made ready for kernels. Kernels pack what they are given, so this only saves doing that again.

    Machine code gets the address of one block of 8-byte words that holds the part's numbers, and the addresses and
    shapes of its arrays. Passing the nested fields one by one would take the compiler several times as long.
    """

    _numbers: dict[PartKind, int] = {}  # noqa: RUF012

    def __init__(self, part: T) -> None:
        self.part, self._words = part, array.array("q")
        self.kind = self._pack(part)
        self.number = self._numbers.setdefault(self.kind, id(self.kind))
        """Stands for the kind, and is quicker to look up."""
        self.address = self._words.buffer_info()[0]

    def _pack(self, value: Any, annotation: Any = None) -> Any:
        if type(value) in CLASSES:
            return PartKind(type(value), tuple(map(self._pack, value, _annotations(value), strict=True)))
        if isinstance(value, tuple):
            return tuple(map(self._pack, value))
        kind = kind_of(value)
        if isinstance(value, np.ndarray):
            self._words.extend((value.ctypes.data, *value.shape))
            marked = annotation is Array or annotation is Entries
            return kind._replace(forward=marked, lanes=annotation is Entries and value.ndim == 2)
        self._words.frombytes(struct.pack("d", value) if kind is float else struct.pack("q", int(value)))
        return kind

    @functools.cached_property
    def view(self) -> T:
        """The part as plain Python reads it fastest. It shares the part's memory."""
        return _viewed(self.part)


def _annotations(part: Any) -> Iterable[Any]:
    return type(part).__annotations__.values()


def _viewed(value: Any, annotation: Any = None) -> Any:
    if type(value) in CLASSES:
        return value._make(map(_viewed, value, _annotations(value), strict=True))
    if annotation is Array and value.dtype.names:
        return (np.ctypeslib.as_ctypes_type(value.dtype) * len(value)).from_buffer(value)
    return memoryview(value) if annotation is Array or (annotation is Entries and value.ndim == 1) else value


def parts_of(part: Any) -> Iterator[Any]:
    """A part and all those nested inside it."""
    if type(part) in CLASSES:
        yield part
        for field in part:
            yield from parts_of(field)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """It starts on a line of the processor's cache, where lanes load fastest."""
    memory = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % LINE)


def copied[T](part: T, but: Collection[np.ndarray] = ()) -> T:
    """A part with arrays of its own, but for those named. Two fields over the same memory stay so."""
    return _copy_value(part, {(each.ctypes.data, each.nbytes): each for each in but})


def _copy_value(value: Any, copies: dict[tuple[int, int], np.ndarray]) -> Any:
    """Not a closure: a recursive one is a reference cycle, which would keep `copies` until a garbage collection."""
    if type(value) in CLASSES:
        return value._make(_copy_value(field, copies) for field in value)
    if not isinstance(value, np.ndarray) or not value.size:
        return value
    if (key := (value.ctypes.data, value.nbytes)) not in copies:
        copies[key] = value.copy()
    return copies[key].reshape(value.shape)
