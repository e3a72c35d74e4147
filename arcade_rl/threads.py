"""Keeping linear algebra on one thread. Its sums would otherwise be rounded differently for each number of cores."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any

_turn, _limits = threading.Lock(), contextlib.ExitStack()
_users = 0


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Import the libraries first. The limit is the whole process's, so it lasts until its last user has left."""
    global _users
    with _turn:
        controller = _controller(len(sys.modules)).select(user_api="blas")
        if any(library["num_threads"] > 1 for library in controller.info()):
            _limits.enter_context(controller.limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _turn:
            _users -= 1
            if not _users:
                _limits.close()


@functools.lru_cache(1)
def _controller(modules: int) -> Any:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
