"""A place to save to that never loses a file: not to a crash, a full disk, another process or `--force`."""

import os
from pathlib import Path

from arcade_rl.errors import SaveError
from arcade_rl.storage import trash
from arcade_rl.storage.writing import (
    BusyError,
    check_not_read_only,
    check_writable,
    copy_atomically,
    fresh_path,
    write_atomically,
    writing_in,
)


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file is saved; None if there is no file."""
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def set_aside(path: Path) -> trash.Item | None:
    """Keep a copy of a file that is about to be replaced: in the trash or, if that cannot be written, beside it."""
    try:
        return trash.keep(path, "replaced")
    except SaveError:
        copy_atomically(path, fresh_path(path))
        return None


class Slot:
    """Claiming a slot checks that it can be written, so that this is known before the work.

    What it held goes to the trash at the first write. If another process writes to the same file meanwhile, or another
    program holds it open, that file stays and `path` moves to a fresh name.
    """

    def __init__(self, path: Path, force: bool = False) -> None:
        self.path = path
        with writing_in(path.parent):
            if path.exists() and not path.is_file():
                raise SaveError(f"Cannot save to {path}: it is a folder or a device, not a file.")
            self._seen = stamp(self.path)
            if self._seen and not force:
                raise SaveError(f"{path} already exists. Use --force to replace it, or choose another name.")
            check_not_read_only(path)
            check_writable(path.parent)
        self.replaced: trash.Item | None = None
        self._precious = True
        """Whether the file, if there is one, must be kept when it is overwritten."""
        self._before_checkpoints: tuple[bytes, bool] | None = None

    @property
    def owns_file(self) -> bool:
        """Whether `path` holds the file that this slot claimed or last wrote, and not another process's."""
        return self._seen is not None and stamp(self.path) == self._seen

    def write(self, content: bytes, provisional: bool = False) -> Path:
        """`roll_back` undoes the provisional writes since the last firm one."""
        with writing_in(self.path.parent):
            if stamp(self.path) not in (None, self._seen):
                self._step_aside()
            old = self.path.read_bytes() if stamp(self.path) and (provisional or self._precious) else b""
            if provisional and self._before_checkpoints is None:
                self._before_checkpoints = old, self._precious
            kept = set_aside(self.path) if self._precious and old not in (b"", content) else None
            try:
                write_atomically(self.path, content)
            except SaveError as error:
                if kept:
                    kept.discard()
                if not isinstance(error, BusyError) or not self.path.exists():
                    raise
                if provisional:
                    raise  # The next checkpoint tries again.
                self._step_aside()
                return self.write(content)
            self.replaced = kept or self.replaced
            self._seen, self._precious = stamp(self.path), self._precious and old == content
            self._before_checkpoints = self._before_checkpoints if provisional else None
        return self.path

    def _step_aside(self) -> None:
        self.path, self._before_checkpoints, self.replaced = fresh_path(self.path, trash.claims()), None, None

    def cherish(self) -> None:
        """What the file holds now is a result, so a later write keeps it in the trash."""
        self._precious, self.replaced = True, None

    def roll_back(self) -> Path | None:
        """Bring back the agent that checkpoints replaced. If there was none, the last one stays, and is returned."""
        if self._before_checkpoints is None:
            return None
        original, was_precious = self._before_checkpoints
        if not original:
            return self.path
        self.write(original)
        if was_precious:
            if self.replaced:
                self.replaced.discard()
            self.cherish()
        return None
