"""Keeping a comparison's finished runs on disk, whatever stops it."""

import contextlib
import logging
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any, Protocol, Self

from arcade_rl.errors import SaveError
from arcade_rl.lab import files
from arcade_rl.paths import home
from arcade_rl.storage.writing import fresh_path, write_atomically, writing_in

log = logging.getLogger("arcade_rl")


class Unfinished(Protocol):
    total: int

    @property
    def done(self) -> int: ...
    def tables(self) -> dict[str, bytes]: ...
    def figure(self) -> Any: ...


def comparisons_folder() -> Path:
    return home() / "comparisons"


def fresh_folder(like: Path) -> Path:
    """Making it at once keeps another process from picking the same name."""
    with writing_in(like.parent):
        (folder := fresh_path(like)).mkdir(parents=True)
    return folder


class Keeper:
    """Writes the tables to a fresh folder as runs finish. It is deleted if the block ends well with every run done."""

    def __init__(self, comparison: Unfinished, like: Path | None = None, format: str = "png") -> None:
        self._comparison, self._format = comparison, format
        fallbacks = comparisons_folder() / "stopped", Path(tempfile.gettempdir()) / "arcade-rl-stopped"
        self._places = [like, *fallbacks] if like else list(fallbacks)
        self.folder: Path | None = None
        self._written, self._due, self._stays = 0, 0.0, False

    def __enter__(self) -> Self:
        return self

    def note(self) -> None:
        """Write what is new, unless that has been taking more than a twentieth of the time."""
        if self._comparison.done > self._written and (started := time.monotonic()) >= self._due:
            self._write()
            self._due = time.monotonic() + 20 * (time.monotonic() - started)

    def _write(self) -> bool:
        """If one place fails, as on a full disk, the next is tried."""
        done, tables = self._comparison.done, self._comparison.tables()
        while self._places:
            try:
                self.folder = self.folder or fresh_folder(self._places[0])
                for name, content in tables.items():
                    write_atomically(self.folder / name, content)
            except SaveError:
                if self.folder:
                    with contextlib.suppress(OSError):
                        self.folder.rmdir()
                self._places, self.folder = self._places[1:], None
            else:
                self._written = done
                return True
        return False

    def finish(self) -> list[Path]:
        """Let this folder be the comparison's own, with its plot. Returns the files."""
        if not self._write() or self.folder is None:
            raise SaveError("Cannot write the comparison here, in your data folder or in the temporary one.")
        image, self._stays = self.folder / files.image_name("curves", self._format), True
        write_atomically(image, files.as_image(self._comparison.figure(), self._format))
        return [image, *(self.folder / name for name in self._comparison.tables())]

    def __exit__(self, kind: object, *_: object) -> None:
        done, total = self._comparison.done, self._comparison.total
        if kind is None and done == total:
            if self.folder and not self._stays:
                shutil.rmtree(self.folder, ignore_errors=True)
                self.folder = None
        elif done:
            with contextlib.suppress(SaveError):
                self.finish()
            if self.folder:
                log.warning("%s", f"{done:,} of {total:,} runs had finished. They are kept in {self.folder}")
