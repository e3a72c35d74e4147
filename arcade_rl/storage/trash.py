"""Whatever was removed or replaced, kept so that it can be had back.

Each item is a file in `trash/` in the data folder, beside a note of where it came from.
"""

import functools
import hashlib
import os
import re
import time
import unicodedata
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from arcade_rl.errors import SaveError
from arcade_rl.paths import home
from arcade_rl.storage.writing import copy_atomically, fresh_path, move_atomically, write_atomically, writing_in

MAX_BYTES, MAX_ITEMS = 2 * 10**9, 10_000
"""Beyond either, the oldest go. The newest always stays."""
ITEM_NAME = re.compile(r"[0-9]+-.*\.kept")
"""The time in nanoseconds, then a digest of the origin."""
Reason = Literal["removed", "replaced"]


class _Note(msgspec.Struct):
    origin: bytes
    reason: Reason


class Item(NamedTuple):
    file: Path
    origin: Path
    reason: Reason

    @property
    def time(self) -> float:
        return _parse_timestamp(self.file.name) / 1e9

    def discard(self) -> None:
        _discard(self.file)


class Restored(NamedTuple):
    path: Path
    displaced: Path | None
    """Where the file that had taken its place now is."""


def folder() -> Path:
    return home() / "trash"


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(unicodedata.normalize("NFC", str(path.absolute())).lower())).hexdigest()[:16]


def _list_item_names() -> list[str]:
    """Return the file names, newest first. For a full trash, `Path` objects would take ten times as long."""
    try:
        return sorted(filter(ITEM_NAME.fullmatch, os.listdir(folder())), reverse=True)  # noqa: PTH208
    except OSError:
        return []


def _parse_timestamp(item_name: str) -> int:
    return int(item_name.partition("-")[0])


def _discard(file: Path) -> None:
    for each in (file, file.with_suffix(".json")):
        each.unlink(missing_ok=True)


def items() -> list[Item]:
    directory = folder()
    return [_read_item(directory / name) for name in _list_item_names()]


def _read_item(file: Path) -> Item:
    """An item whose note is missing or damaged is restored to `recovered/` in the data directory."""
    try:
        note = msgspec.json.decode(file.with_suffix(".json").read_bytes(), type=_Note)
        return Item(file, Path(os.fsdecode(note.origin)), note.reason)
    except OSError, ValueError, msgspec.DecodeError:
        suffix = ".npz" if zipfile.is_zipfile(file) else ""
        return Item(file, home().absolute() / "recovered" / f"{_parse_timestamp(file.name)}{suffix}", "removed")


def claims() -> Callable[[Path], bool]:
    """Tells whether something here came from a path, and so may want it back."""
    keys = {name.removesuffix(".kept").partition("-")[2] for name in _list_item_names()}
    return lambda path: _key(path) in keys


def keep(path: Path, reason: Reason) -> Item:
    """Take a file that is removed, or a copy of one that is about to be replaced."""
    return keep_all([path], reason)[0]


def keep_all(paths: Iterable[Path], reason: Reason) -> list[Item]:
    """Like `keep` for each of `paths`, but the trash is listed and pruned only once."""
    with writing_in(folder()):
        names = _list_item_names()
        # Later than all the others, even if this machine's clock is behind that of one which shares the home.
        timestamp = max(time.time_ns(), _parse_timestamp(names[0]) + 1 if names else 0)
        added = [_add_item(path, reason, timestamp + index) for index, path in enumerate(paths)]
        _prune([item.file.name for item in reversed(added)] + names)
    return added


def _add_item(path: Path, reason: Reason, timestamp: int) -> Item:
    item = Item(folder() / f"{timestamp}-{_key(path)}.kept", path.absolute(), reason)
    write_atomically(item.file.with_suffix(".json"), msgspec.json.encode(_Note(os.fsencode(item.origin), reason)))
    try:
        if reason == "removed":
            move_atomically(path, item.file)
        else:
            copy_atomically(path, item.file)
    except BaseException:
        if os.path.lexists(path):
            item.discard()
        raise
    return item


@functools.lru_cache(2 * MAX_ITEMS)
def _get_item_size(directory: str, name: str) -> int:
    """An item never changes, so its size is read once."""
    return os.lstat(os.path.join(directory, name)).st_size  # noqa: PTH118


def _prune(names_newest_first: list[str]) -> None:
    directory = str(folder())
    total_bytes = 0
    for index, name in enumerate(names_newest_first):
        total_bytes += _get_item_size(directory, name)
        if index and (total_bytes > MAX_BYTES or index >= MAX_ITEMS):
            _discard(Path(directory, name))


def restore(item: Item) -> Restored:
    """Put it back. Nothing is replaced: if its place is taken, one of the two gets a fresh name."""
    path, displaced = item.origin, None
    with writing_in(path.parent):
        if not os.path.lexists(item.file):
            raise SaveError(f"{path.stem} has been restored already.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if item.reason == "replaced" and path.is_file():
            # Undoing a replacement gives the name back.
            copy_atomically(path, displaced := fresh_path(path, claims()))
            try:
                write_atomically(path, item.file.read_bytes())
            except OSError, SaveError:
                displaced.unlink()
                raise
        else:
            path = fresh_path(path, claims()) if os.path.lexists(path) else path
            move_atomically(item.file, path)
        item.discard()
    return Restored(path, displaced)
