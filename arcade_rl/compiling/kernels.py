"""A kernel runs as plain Python while the work is short, and as machine code once that is worth having."""

import contextlib
import functools
import hashlib
import logging
import os
import pkgutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from arcade_rl.compiling.cache import cache_folder
from arcade_rl.compiling.manifests import Manifest
from arcade_rl.compiling.parts import CLASSES, Packed, is_ours, kind_of

PATIENCE = 2.0
"""Seconds of plain Python that are not worth compiling away."""
PATIENCE_ONCE_STARTED = 0.2
"""The same in a process that has had long work already, and so will probably be run again."""
PIECE_SECONDS = 0.005
log = logging.getLogger("arcade_rl")


class Variant:
    """A kernel for certain kinds of argument, such as the loop for SARSA on the car's tiles."""

    def __init__(self, kernel: Kernel, kinds: tuple[Any, ...]) -> None:
        self.kernel, self.kinds, self.ours = kernel, kinds, all(map(is_ours, kinds))
        self.code: Callable[..., Any] | None = None
        self.spent, self.items = 0.0, 0
        """The seconds that it has run as plain Python, and what it did in them."""
        self.name = f"{kernel.function.__name__}-{hashlib.sha256(repr((kernel, kinds)).encode()).hexdigest()[:16]}"
        self._manifest = Manifest(self.name) if self.ours else None
        self._loading = threading.Lock()

    @property
    def cost(self) -> float:
        """The seconds that an item takes in plain Python, once enough have been timed to tell."""
        return self.spent / self.items if self.items and self.spent > 4 * PIECE_SECONDS else 0.0

    @property
    def is_cached(self) -> bool:
        return self._manifest is not None and self._manifest.is_valid()

    def finish_loading(self) -> None:
        with self._loading:
            pass

    def load(self, announce: Callable[[], object] = lambda: None) -> None:
        """Get the machine code from the cache, or compile it. Other processes that need it wait, and then load it."""
        from filelock import FileLock

        with self._loading, FileLock(cache_folder() / f"{self.name}.lock"):
            if not self.code:
                if not self.is_cached:
                    announce()
                from arcade_rl.compiling.machine_code import machine_code

                self.code = machine_code(self.kernel.function, self.kinds, self._manifest)


class Policy:
    """When to change over to machine code. This one is for commands and scripts, which compile in their own thread."""

    compiles = True

    def __init__(self) -> None:
        self.patience, self._announced = PATIENCE, False

    def consider(self, variant: Variant, seconds_to_come: float) -> None:
        """The variant has no machine code, and would need about this much longer in plain Python."""
        if variant.spent + seconds_to_come > self.patience or variant.is_cached:
            self.wait_for(variant)

    def wait_for(self, variant: Variant) -> None:
        self.patience = PATIENCE_ONCE_STARTED
        variant.load(self._announce)

    def send_for(self, variant: Variant) -> None:
        """Have its machine code come, for work that has a deadline and so cannot wait."""
        pkgutil.resolve_name("arcade_rl.compiling.behind:errands")().has_ready([variant])

    def has_ready(self, variants: Iterable[Variant]) -> bool:
        """These will soon be needed. Returns False while their machine code is on its way."""
        return True

    def _announce(self) -> None:
        if not self._announced:
            log.warning("Compiling, which takes a few seconds. The result is kept for next time.")
        self._announced = True


class Always(Policy):
    """Whatever is called is compiled first."""

    def consider(self, variant: Variant, seconds_to_come: float) -> None:
        variant.load()

    def send_for(self, variant: Variant) -> None:
        variant.load()


class Never(Policy):
    """Everything stays plain Python, where a debugger can step through it."""

    compiles = False

    def consider(self, variant: Variant, seconds_to_come: float) -> None:
        pass

    def wait_for(self, variant: Variant) -> None:
        pass

    def send_for(self, variant: Variant) -> None:
        pass


_policy = [Never() if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0") else Policy()]


def current_policy() -> Policy:
    return _policy[-1]


@contextlib.contextmanager
def following(policy: Policy) -> Iterator[None]:
    """Meanwhile, every thread's kernels follow this policy."""
    _policy.append(policy)
    try:
        yield
    finally:
        _policy.remove(policy)


class Kernel:
    """The function's last two arguments are `first` and `last`: it does the items of work from one up to the other.

    If it returns True, there is no more to do.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.variants: dict[tuple[Any, ...], Variant] = {}

    def __repr__(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (repr(self),)

    def variant(self, *arguments: Any) -> Variant:
        return self._variant(_packed(arguments))

    def _variant(self, arguments: list[Any]) -> Variant:
        key = tuple([each.number if type(each) is Packed else kind_of(each) for each in arguments])
        if key not in self.variants:
            kinds = (each.kind if type(each) is Packed else kind_of(each) for each in arguments)
            self.variants.setdefault(key, Variant(self, (*kinds, int, int)))
        return self.variants[key]

    def __call__(
        self,
        count: int,
        *arguments: Any,
        to_come: float = 0,
        may_stop: bool = False,
        cost: float = 0,
        waits: bool = True,
    ) -> None:
        """Do `count` items, changing over to machine code between any two.

        `to_come` is about how many items later calls will bring, and `may_stop` says that this one may do far fewer
        than `count`. For an item too large to try out, `cost` is about how many seconds it takes in plain Python.
        Unless it `waits`, it goes on in plain Python however long the compiler takes.
        """
        packed, policy = _packed(arguments), current_policy()
        variant, first, piece = self._variant(packed), 0, 1
        while first < count:
            if not (variant.code or waits):
                policy.send_for(variant)
            elif not variant.code:
                items = to_come + (0 if may_stop else count - first)
                policy.consider(variant, items * (cost or variant.cost))
            if variant.code and policy.compiles:
                variant.code(*[each.address if type(each) is Packed else each for each in packed], first, count)
                return
            # Code from elsewhere may do more with an array than index it.
            plain = [(each.view if variant.ours else each.part) if type(each) is Packed else each for each in packed]
            last, started = min(first + piece, count), time.perf_counter()
            with np.errstate(all="ignore"):
                finished = self.function(*plain, first, last)
            seconds = time.perf_counter() - started + 1e-9
            variant.spent += seconds
            if finished:
                return
            variant.items += last - first
            piece, first = max(int(min(PIECE_SECONDS / seconds, 8) * (last - first)), 1), last


def _packed(arguments: tuple[Any, ...]) -> list[Any]:
    return [Packed(each) if type(each) in CLASSES else each for each in arguments]


def kernel(function: Callable[..., Any]) -> Kernel:
    """Mark a loop that is compiled for each combination of parts that it meets, and then runs without the GIL."""
    return functools.update_wrapper(Kernel(function), function, updated=())  # type: ignore[return-value]
