"""Running many jobs: on local processes, on threads of this process, or on a Dask cluster."""

import concurrent.futures as futures
import contextlib
import functools
import itertools
import logging
import numbers
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from importlib import metadata
from typing import Any

from arcade_rl import extras
from arcade_rl.errors import ArcadeError, UsageError, convert_exit
from arcade_rl.progress import shown
from arcade_rl.training.run import Run

Pool = tuple[futures.Executor, Callable[[], int]]
"""An executor, and a function that says how many jobs it can run at once."""

IN_PROCESS = 0
MAX_WORKERS = 1024
BATCH_SECONDS = 0.2
MAX_BATCH = 256
POLL_SECONDS = 0.05
MAX_RESTARTS = 3
CONNECT_SECONDS = 10
_thread = threading.local()


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise UsageError("Give workers or a scheduler, not both: a cluster has its own workers.")
    if workers is not None and not (isinstance(workers, numbers.Integral) and 0 <= workers <= MAX_WORKERS):
        raise UsageError(f"workers must be a whole number from 0 to {MAX_WORKERS}, not {workers!r}.")
    if scheduler is not None and not str(scheduler).strip():
        raise UsageError("The scheduler's address is empty. It looks like tcp://127.0.0.1:8786.")


def train_until(run: Run, episodes: int) -> None:
    """Train inside a job. A thread cannot be killed, so it looks up between slices."""
    for _ in run.slices(episodes):
        if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
            raise futures.CancelledError
    if run.episodes >= run.settings.episodes:
        run.close_game()


def each[Job, Result](function: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`map` on threads, for jobs that spend their time in compiled code."""
    jobs, results = list(jobs), list[Result]()
    with _threads() as (executor, _), shown("runs", len(jobs), only_if_long=True) as show:
        for result in executor.map(function, jobs):
            results.append(result)
            show(len(results))
    return results


def spread[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None = None, scheduler: str | None = None
) -> Generator[list[tuple[Job, Result]]]:
    """Yields the jobs that have just finished, with their results, at least 20 times a second; often there are none.

    Jobs are drawn only as needed, and closing the generator stops the workers.
    """
    source = iter(jobs)
    returned = list(itertools.islice(source, 1))
    restarts, size = 0, 1
    while returned:
        pending: dict[futures.Future[tuple[list[Result], float]], list[Job]] = {}
        try:
            with _pool(workers, scheduler) as (executor, width):
                while True:
                    while len(pending) < 2 * width():
                        returned += itertools.islice(source, max(size - len(returned), 0))
                        if not (batch := returned[:size]):
                            break
                        pending[executor.submit(_work, function, batch)] = batch
                        del returned[:size]
                    if not pending:
                        return
                    finished: list[tuple[Job, Result]] = []
                    for future in futures.wait(pending, POLL_SECONDS, futures.FIRST_COMPLETED).done:
                        if future.cancelled() or future.exception():
                            yield finished
                        (results, seconds), batch = future.result(), pending.pop(future)
                        finished += zip(batch, results, strict=False)
                        returned += batch[len(results) :]
                        size, restarts = max(int(min(len(results) * BATCH_SECONDS / seconds / 2, MAX_BATCH)), 1), 0
                    yield finished
        except futures.BrokenExecutor:
            restarts += 1
            if restarts > MAX_RESTARTS:
                raise ArcadeError("The workers keep dying, perhaps for lack of memory. Try fewer workers.") from None
            returned += itertools.chain.from_iterable(pending.values())


def _work[Job, Result](function: Callable[[Job], Result], batch: list[Job]) -> tuple[list[Result], float]:
    """Short jobs travel together, but no result waits long: what is left when time is up goes back undone."""
    started, results = time.perf_counter(), []
    for job in batch:
        try:
            results.append(function(job))
        except SystemExit as error:
            raise convert_exit(error) from error
        if time.perf_counter() - started > BATCH_SECONDS:
            break
    return results, time.perf_counter() - started + 1e-9


@contextlib.contextmanager
def _threads() -> Iterator[Pool]:
    abandoned, count = threading.Event(), os.cpu_count() or 1
    executor = futures.ThreadPoolExecutor(count, initializer=lambda: setattr(_thread, "abandoned", abandoned))
    try:
        yield executor, lambda: count
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _processes(workers: int | None) -> Iterator[Pool]:
    # Unlike the standard pool, loky needs no `__main__` guard in the user's script, and can stop busy workers.
    from joblib.externals import loky

    count = workers or loky.cpu_count()
    alone = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")  # No idle spinning.
    # loky replaces a worker whose memory has grown, as compiling makes it, and loses no job by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    executor = loky.ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=alone)
    try:
        yield executor, lambda: count
    finally:
        executor.shutdown(kill_workers=True)


def _follow(pid: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive it."""
    import psutil

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)  # On Windows, a process keeps its parent's number after the parent has gone.
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    extras.require("cluster", "A scheduler")
    import distributed

    try:
        client = distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, RuntimeError:
        raise ArcadeError(f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`.") from None
    with _unlogged("distributed.client"), client:
        try:
            _check_cluster(client)
            yield client.get_executor(pure=False), functools.partial(_cluster_width, client)
        except distributed.KilledWorker:
            raise ArcadeError("A run killed every worker that tried it, perhaps for lack of memory.") from None
        except futures.CancelledError, OSError:
            raise ArcadeError("The connection to the scheduler was lost.") from None


@contextlib.contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """Dask logs a traceback for what it then raises."""
    logger = logging.getLogger(name)
    usual, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = usual


def _cluster_width(client: Any) -> int:
    """If every worker is gone, new ones get a while to come."""
    try:
        while not (width := sum(client.nthreads().values())):
            client.wait_for_workers(1, timeout=3 * CONNECT_SECONDS)
    except TimeoutError:
        raise ArcadeError("The scheduler has no workers. Start some with `dask worker ADDRESS`.") from None
    return width


def _check_cluster(client: Any) -> None:
    _cluster_width(client)
    ours = metadata.version("arcade-rl")
    for worker, theirs in client.run(metadata.version, "arcade-rl", on_error="return").items():
        if theirs != ours and not isinstance(theirs, OSError):
            raise ArcadeError(f"The worker at {worker} needs arcade-rl {ours} installed, as it is here.")


def _pool(workers: int | None, scheduler: str | None) -> contextlib.AbstractContextManager[Pool]:
    if scheduler is not None:
        return _cluster(scheduler)
    return _threads() if workers == IN_PROCESS else _processes(workers)
