"""A private state of the `random` and `numpy.random` modules for each Gymnasium environment.

Many environments draw from these global generators and ignore the seed that `reset` receives. Swapping the state in
and out makes such a run reproducible, on any number of threads, and leaves the caller's own sequence as it was.
"""

import random
import threading
from typing import Any, ClassVar

import numpy as np


class GlobalGenerators:
    """One owner's state. Inside `with`, it is the state of the global generators, and other owners wait.

    The state stays installed afterwards, so that consecutive steps swap nothing. `restore_caller_state` ends that.
    """

    _lock: ClassVar = threading.RLock()
    _installed: ClassVar[GlobalGenerators]

    def __init__(self) -> None:
        self._state: tuple[Any, Any] | None = None

    def __enter__(self) -> None:
        self._lock.acquire()
        if (previous := self._installed) is not self:
            previous._state = random.getstate(), np.random.get_state(legacy=False)
            if self._state:
                random.setstate(self._state[0])
                np.random.set_state(self._state[1])
            GlobalGenerators._installed = self

    def __exit__(self, *error: object) -> None:
        self._lock.release()


_CALLER = GlobalGenerators._installed = GlobalGenerators()


def seed_global_generators(seed: int) -> None:
    """Seed the state that is installed."""
    random.seed(seed)
    np.random.seed(seed)


def restore_caller_state() -> None:
    """Install the state that the global generators had before any environment used them."""
    with _CALLER:
        pass
