"""Stopping on a signal without losing work."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import NoReturn


@contextlib.contextmanager
def caught_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and its kin instead of dying, so that no number of them can interrupt the save."""
    caught: list[int] = []
    wanted = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
    # A hang-up that is being ignored, as under nohup, stays ignored.
    wanted = [number for number in wanted if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN]
    usual = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in wanted}
    try:
        yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_IGN if caught else handler)


@contextlib.contextmanager
def ctrl_c_held() -> Iterator[None]:
    """Ctrl-C takes effect when the block ends. A second one gets through, in case the block never does."""
    usual, held = signal.getsignal(signal.SIGINT), []
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: held.append(signal.signal(signal.SIGINT, usual)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        signal.raise_signal(signal.SIGINT)


class Terminated(KeyboardInterrupt):
    """SIGTERM came."""


@contextlib.contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    def stop(*_: object) -> NoReturn:
        raise Terminated

    usual = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
