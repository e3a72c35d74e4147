"""Progress bars. A command always shows them, a notebook or a prompt once the work proves long, and a script never."""

import contextlib
import pkgutil
import sys
import threading
import time
from collections.abc import Callable, Iterator

PATIENCE, REDRAW = 1.0, 0.1
_in_command, _open = threading.Event(), threading.Lock()


@contextlib.contextmanager
def in_command() -> Iterator[None]:
    _in_command.set()
    try:
        yield
    finally:
        _in_command.clear()


@contextlib.contextmanager
def shown(unit: str, total: int, only_if_long: bool = False) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount done so far. Work within work that has a bar gets none of its own."""
    watched = (
        (_in_command.is_set() and (sys.stderr.isatty() or not only_if_long))
        or hasattr(sys, "ps1")
        or "ipykernel" in sys.modules
    )
    if not (watched and threading.current_thread() is threading.main_thread() and _open.acquire(blocking=False)):
        yield lambda done: None
        return
    bar: _Bar | None = None
    due = time.monotonic() + PATIENCE * (only_if_long or not _in_command.is_set())

    def show(done: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            bar = _Bar(unit, total)
        if bar:
            bar.show(done)

    try:
        show(0)
        yield show
    finally:
        _open.release()
        if bar:
            bar.close()


class _Bar:
    def __init__(self, unit: str, total: int) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        console.on_broken_pipe = lambda: None  # type: ignore[method-assign]
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), unit, progress.TimeRemainingColumn(True, True))
        self._bar = progress.Progress(*columns, console=console, redirect_stdout=False)
        self._task, self._output, self._due = self._bar.add_task(unit, total=total), None, 0.0
        if console.is_jupyter:  # There, rich's own redrawing would need ipywidgets.
            self._output = pkgutil.resolve_name("IPython.display:display")(self._table(), display_id=True)
        else:
            self._bar.start()

    def _table(self) -> object:
        return self._bar.make_tasks_table(self._bar.tasks)

    def show(self, done: int) -> None:
        self._bar.update(self._task, completed=done)
        if self._output and time.monotonic() >= self._due:
            self._output.update(self._table())
            self._due = time.monotonic() + REDRAW

    def close(self) -> None:
        if self._output:
            self._output.update(self._table())
        else:
            with contextlib.suppress(OSError):  # A closed pipe or terminal does not stop the work.
                self._bar.stop()
