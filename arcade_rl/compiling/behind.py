"""Compiling behind a window. The compiler holds the GIL for seconds, so child processes run it and fill the cache."""

import atexit
import contextlib
import functools
import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from arcade_rl.compiling.kernels import Kernel, Policy, Variant

WORTH_COMPILING, WORTH_WAITING = 0.02, 1.0
"""In seconds of plain Python."""
PARENT_POLL_SECONDS = 0.1
log = logging.getLogger("arcade_rl")


class Child:
    """A process that makes one call at a time. It starts when first needed, and ends with its parent."""

    def __init__(self, niceness: int) -> None:
        self._niceness, self._stopped, self._starting = niceness, False, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., object], *arguments: Any) -> bool:
        """Returns whether the call was made."""
        with self._starting:
            if self._stopped:
                return False
            command = [sys.executable, "-P", "-m", __name__, str(self._niceness), str(os.getpid())]
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with contextlib.suppress(OSError):
                self._process = self._process or subprocess.Popen(command, bufsize=0, **pipes)
        with contextlib.suppress(OSError, ValueError):
            if (process := self._process) and process.stdin and process.stdout:
                process.stdin.write(pickle.dumps((function, arguments)))
                return bool(process.stdout.read(1))
        return False

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
        if self._process:
            with self._process:
                self._process.kill()


class Behind(Policy):
    """Kernels go on in plain Python until their machine code arrives. Only long work waits for it."""

    def __init__(self) -> None:
        super().__init__()
        self._wanted: dict[Variant, bool] = {}
        """Whether a thread is waiting for each."""
        self._failed: set[Variant] = set()
        self._change, self._closed, self._child = threading.Condition(), False, Child(niceness=5)
        threading.Thread(target=self._serve, name="compiling", daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def consider(self, variant: Variant, seconds_to_come: float) -> None:
        if self._closed:
            super().consider(variant, seconds_to_come)
        elif seconds_to_come > WORTH_WAITING:
            self.wait_for(variant)
        elif variant.spent + seconds_to_come > WORTH_COMPILING:
            self.has_ready([variant])

    def has_ready(self, variants: Iterable[Variant]) -> bool:
        with self._change:
            missing = [variant for variant in variants if not variant.code and variant not in self._failed]
            if fresh := {variant: False for variant in missing if variant not in self._wanted}:
                self._wanted |= fresh
                self._change.notify_all()
        return not missing

    def send_for(self, variant: Variant) -> None:
        self.has_ready([variant])

    def wait_for(self, variant: Variant) -> None:
        with self._change:
            if not self.has_ready([variant]):
                self._wanted[variant] = True
                self._change.wait_for(lambda: self._closed or variant not in self._wanted)
        if self._closed:
            variant.load()

    def close(self) -> None:
        """Stop the child. From now on, a thread that needs machine code compiles it itself."""
        with self._change:
            self._closed = True
            self._change.notify_all()
        self._child.stop()

    def end(self) -> None:
        """Python must not exit while a thread is inside the compiler."""
        self.close()
        for variant in list(self._wanted):
            variant.finish_loading()

    def _serve(self) -> None:
        while True:
            with self._change:
                self._change.wait_for(lambda: self._closed or self._wanted)
                if self._closed:
                    return
                requests = dict(self._wanted)
            # `is_cached` reads files, so it is called without the lock, which the window's thread takes too.
            variant = max(requests, key=lambda each: (each.is_cached, requests[each], each.spent))
            if variant.ours and not variant.is_cached:
                self._child.call(compile_into_cache, variant.kernel, variant.kinds)
            try:
                if not self._closed:
                    variant.load()
            except Exception as error:
                log.warning("%s", f"{variant.kernel} stays in plain Python, which is slow: {error}")
                self._failed.add(variant)
            with self._change:
                del self._wanted[variant]
                self._change.notify_all()


@functools.cache
def errands() -> Behind:
    """For a script or a command, which otherwise compiles in its own thread."""
    atexit.register((behind := Behind()).end)
    return behind


def compile_into_cache(kernel: Kernel, kinds: tuple[Any, ...]) -> None:
    Variant(kernel, kinds).load()


def _exit_with_parent(parent_pid: int) -> None:
    """A parent that is killed cannot stop its child, and a child that is compiling does not see its stdin close."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_POLL_SECONDS)
    os._exit(0)


def _answer_calls(niceness: int) -> None:
    import psutil

    on_windows = "IDLE_PRIORITY_CLASS" if niceness > 10 else "BELOW_NORMAL_PRIORITY_CLASS"
    with contextlib.suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(getattr(psutil, on_windows, niceness))
    gc.set_threshold(50_000)  # Compiling makes millions of objects, and hardly any garbage.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:  # Until the parent goes, which raises EOFError.
        function, arguments = pickle.load(sys.stdin.buffer)
        with contextlib.suppress(Exception):  # The parent meets the same error when it loads, and reports it.
            function(*arguments)
        answers.write(b".")
        answers.flush()


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, args=(int(sys.argv[2]),), daemon=True).start()
    _answer_calls(int(sys.argv[1]))
