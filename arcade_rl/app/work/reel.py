"""A series of results that is worked out in the background, and can be looked at while it grows."""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from arcade_rl.app.work.jobs import Jobs, give_way

PATIENCE = 0.4


class Reel[T]:
    def __init__(self, jobs: Jobs, make: Callable[[Any], Iterator[T]]) -> None:
        self._jobs, self._make, self._stop = jobs, make, threading.Event()
        self.items: list[T] = []
        self.made_for: Any = None
        self.working, self._began = False, 0.0
        self._asked: Any = None
        self._coming: list[T] = []

    def follow(self, setup: Any, wanted: int) -> None:
        """Start again if the setup has changed. The old items stay a moment, for the new to reach the `wanted` one."""
        if setup != self._asked:
            self._stop.set()
            if not self.working:
                self._asked, self._stop, self._coming, self.working = setup, threading.Event(), [], True
                self._jobs.start(self._fill, self._finish, self._finish)
        elif self._coming and (len(self._coming) > min(wanted, len(self.items) - 1) or self._is_slow):
            self.items, self.made_for = self._coming, self._asked

    def has(self, setup: Any, wanted: int) -> bool:
        """Whether that item is there, or never will be."""
        failed = self._asked == setup and not (self.working or self._coming)
        return failed or (self.made_for == setup and (wanted < len(self.items) or not self.working))

    @property
    def _is_slow(self) -> bool:
        return not self.working or time.monotonic() > self._began + PATIENCE

    def close(self) -> None:
        self._stop.set()

    def _fill(self) -> None:
        give_way()
        self._began = time.monotonic()
        for item in self._make(self._asked):
            if self._stop.is_set():
                return
            self._coming.append(item)

    def _finish(self, error: Exception | None) -> None:
        self.working = False
        if error:
            self._jobs.complain(error)
        elif self._stop.is_set():
            self._asked = None
