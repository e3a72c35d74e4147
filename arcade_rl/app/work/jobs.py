"""Work that must not hold up a frame. It runs in threads, and its results arrive between frames."""

import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from arcade_rl.app.ui import theme

LONGEST_REST = 3.0
NICENESS = 10
"""With two cores, a picture in the making must give way to the frame."""


def give_way() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the whole process, not the thread.
        os.nice(NICENESS)


class Jobs:
    def __init__(self, complain: Callable[[Exception], object]) -> None:
        self.complain = complain
        self.pending = 0
        self._results: queue.SimpleQueue[tuple[Callable[[], object], bool]] = queue.SimpleQueue()
        self._writers: list[threading.Thread] = []

    def start[T](self, work: Callable[[], T], then: Callable[[T], object] = lambda result: None,
              failed: Callable[[Exception], object] | None = None, writes: bool = False) -> None:  # fmt: skip
        """Closing the window abandons a job, unless it `writes` the user's files."""

        def run() -> None:
            try:
                self._results.put((partial(then, work()), writes))
            except Exception as error:
                self._results.put((partial(failed or self.complain, error), writes))

        thread = threading.Thread(target=run, daemon=True)
        self._writers = [writer for writer in self._writers if writer.is_alive()] + [thread] * writes
        self.pending += 1
        thread.start()

    def deliver(self, closing: bool = False) -> None:
        while not self._results.empty():
            self.pending -= 1
            callback, writes = self._results.get()
            if writes or not closing:
                callback()

    def wait(self) -> None:
        """Until what is being written is whole."""
        for writer in list(self._writers):
            writer.join()

    def close(self) -> None:
        while self._writers:  # Delivering one may start another.
            self._writers.pop().join()
            self.deliver(closing=True)
        self.deliver(closing=True)


class InTurn:
    """Jobs that run one after another, each planned only once the one before has been delivered."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._waiting = jobs, deque[tuple[Callable[[], Callable[[], Any]], Callable[[Any], object], bool]]()

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def add[T](self, plan: Callable[[], Callable[[], T]], then: Callable[[T], object], writes: bool = False) -> None:
        """`plan` is called between frames, and gives the work."""
        self._waiting.append((plan, then, writes))
        if len(self._waiting) == 1:
            self._start()

    def _start(self) -> None:
        plan, then, writes = self._waiting[0]
        try:
            work = plan()
        except Exception as error:
            return self._finish(self._jobs.complain, error)
        self._jobs.start(work, partial(self._finish, then), partial(self._finish, self._jobs.complain), writes)

    def _finish(self, then: Callable[[Any], object], outcome: object) -> None:
        try:
            then(outcome)
        finally:
            self._waiting.popleft()
            if self._waiting:
                self._start()


class Latest[T]:
    """A result that follows its inputs: asking gives the last one made, and starts on a new one if they changed."""

    def __init__(self, jobs: Jobs, rest: float = 0.0, turn: threading.Lock | None = None) -> None:
        """After each job it rests for `rest` times as long, which leaves the processor to training.

        Those that share a `turn` work one at a time. If one set another aside, that might hold the GIL from the frame.
        """
        self._jobs, self._rest, self._turn = jobs, rest, turn or threading.Lock()
        self.value: T | None = None
        self._asked: tuple = ()
        self._theme = ""
        """A result may be a picture in the theme's colours."""
        self.made_for: tuple = ()
        """The inputs of `value`."""
        self.working, self._free_at = False, 0.0

    def get(self, make: Callable[..., T], *inputs: Any) -> T | None:
        """The inputs are compared with `==`, so they cannot be arrays."""
        if (inputs, theme.NAME) != (self._asked, self._theme) and not self.working:
            self._asked, self._theme, self.working = inputs, theme.NAME, True
            self._jobs.start(partial(self._make, make, inputs), self._keep, self._fail)
        return self.value

    def exactly(self, make: Callable[..., T], *inputs: Any) -> T | None:
        """Like `get`, but never a result for other inputs."""
        value = self.get(make, *inputs)
        return value if inputs == self.made_for else None

    def _make(self, make: Callable[..., T], inputs: tuple) -> T:
        give_way()
        time.sleep(max(self._free_at - time.monotonic(), 0))
        started = time.thread_time()
        with self._turn:
            value = make(*inputs)
        self._free_at = time.monotonic() + min(self._rest * (time.thread_time() - started), LONGEST_REST)
        return value

    def _keep(self, value: T) -> None:
        self.value, self.made_for, self.working = value, self._asked, False

    def _fail(self, error: Exception) -> None:
        self.value, self.working = None, False
        self._jobs.complain(error)
