"""Writing a file so that it holds the old content or the new, whatever happens meanwhile."""

import contextlib
import errno
import functools
import hashlib
import io
import itertools
import os
import re
import shutil
import socket
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from arcade_rl.errors import SaveError
from arcade_rl.paths import home

BUSY_SECONDS = 2.0
"""How long to wait for another program to let go of a file."""


class BusyError(SaveError):
    """Windows refuses to replace a file that another program holds open."""


@functools.lru_cache(8)
def _lock(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder / ".lock", timeout=60)


def _usable_lock() -> filelock.BaseFileLock:
    """It lies in the home, which every machine that shares the agents shares too."""
    with contextlib.suppress(OSError):
        home().mkdir(parents=True, exist_ok=True)
        if os.access(home(), os.W_OK):
            return _lock(home().absolute())
    folder = Path(tempfile.gettempdir()) / f"arcade-rl-{_digest(os.path.expanduser('~'))}"  # noqa: PTH111 - never raises
    folder.mkdir(exist_ok=True)
    return _lock(folder)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


@contextlib.contextmanager
def writing_in(folder: Path) -> Iterator[Path]:
    """Keeps other processes from writing meanwhile. Any `OSError` inside becomes a `SaveError`.

    Yields a name for an unfinished file that only the holder of this lock on this machine uses. So no writer can
    delete another's, and what a killed process leaves behind is overwritten by the next.
    """
    try:
        with _usable_lock() as lock:
            yield folder / f".arcade-rl-{_digest(socket.gethostname() + lock.lock_file)}.partial"
    except OSError as error:
        raise SaveError(f"Cannot write to {folder}: {error.strerror or error}.") from None


def check_not_read_only(path: Path) -> None:
    """Raise SaveError for a read-only file, which a rename would replace regardless."""
    if path.exists() and not os.access(path, os.W_OK):
        raise SaveError(f"Cannot write to {path}: it is read-only.")


def check_writable(folder: Path) -> None:
    with writing_in(folder) as partial:
        folder.mkdir(parents=True, exist_ok=True)
        partial.touch()
        partial.unlink()


@contextlib.contextmanager
def replacing(path: Path, mode_source: Path | None = None) -> Iterator[io.BufferedWriter]:
    """A stream whose content takes the place of `path` only once it is complete.

    The new file has the permissions of `mode_source`, or by default those of the file that it replaces.
    """
    path = path.resolve()
    with writing_in(path.parent) as partial:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.unlink(missing_ok=True)  # One that a killed process left has another file's permissions.
            with partial.open("wb") as file:
                with contextlib.suppress(OSError):  # The file is new, or the file system has no permissions.
                    # Windows cannot delete a read-only file, so the owner keeps write permission.
                    partial.chmod(stat.S_IMODE((mode_source or path).stat().st_mode) | stat.S_IWUSR)
                yield file
                file.flush()
                os.fsync(file.fileno())
            patiently(functools.partial(partial.replace, path), path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def copy_atomically(source: Path, target: Path) -> None:
    """Copy a file with its permissions and modification time. A failure leaves `target` as it was."""
    with replacing(target, mode_source=source) as target_file, source.open("rb") as source_file:
        status = os.fstat(source_file.fileno())
        shutil.copyfileobj(source_file, target_file)
    with contextlib.suppress(OSError):
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def move_atomically(source: Path, target: Path) -> None:
    """Move a file or a symbolic link. Across file systems too, `target` appears complete or not at all."""
    try:
        patiently(functools.partial(source.rename, target), source)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        if source.is_symlink():
            target.symlink_to(source.readlink())
        else:
            copy_atomically(source, target)
        patiently(source.unlink, source)


def patiently(change: Callable[[], object], path: Path) -> None:
    """On Windows even a virus scanner's glance at a file blocks a change to it, so try for a while."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise BusyError(f"Cannot change {path}: it is open in another program, or protected.") from None
            time.sleep(0.05)


def fresh_path(like: Path, spoken_for: Callable[[Path], bool] = lambda path: False) -> Path:
    stem = re.sub(r"-\d+$", "", like.stem)
    candidates = (like.with_name(f"{stem}-{number}{like.suffix}") for number in itertools.count(1))
    return next(path for path in candidates if not (os.path.lexists(path) or spoken_for(path)))
