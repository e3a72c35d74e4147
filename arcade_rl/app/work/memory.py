"""Keeping the window's memory bounded, without pausing a frame for it."""

import ctypes
import gc
import platform
import sys
import time

MAX_COLLECTION_DELAY_SECONDS = 15.0
M_ARENA_MAX = -8
"""The `mallopt` parameter, from glibc's malloc.h."""


def limit_malloc_arenas() -> None:
    """Have all threads share one heap. glibc gives each job's thread its own, which keeps its peak size."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


class GarbageCollector:
    """Collects after input, which is what discards runs and screens.

    Python collects by object count, and a few dead objects can hold large arrays. A collection can take a whole frame,
    so it waits until the window is idle, for up to MAX_COLLECTION_DELAY_SECONDS.
    """

    def __init__(self) -> None:
        self._module_count = 0
        self._deadline: float | None = None

    def schedule_collection(self) -> None:
        self._deadline = self._deadline or time.monotonic() + MAX_COLLECTION_DELAY_SECONDS

    def collect_if_due(self, is_idle: bool) -> None:
        if len(sys.modules) != self._module_count:
            self._module_count = len(sys.modules)
            gc.freeze()  # Libraries stay for good, and searching them for garbage takes several frames.
        elif self._deadline and (is_idle or time.monotonic() > self._deadline):
            self._deadline = None
            gc.collect()
