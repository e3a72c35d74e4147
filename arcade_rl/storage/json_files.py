"""JSON files that accumulate the user's data. Each holds one Struct, whose fields all have defaults."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

import msgspec

from arcade_rl.errors import SaveError
from arcade_rl.storage.json_recovery import recover_struct
from arcade_rl.storage.slot import set_aside
from arcade_rl.storage.writing import write_atomically, writing_in

MAX_BYTES = 10**8
"""Whatever lies beyond this offset counts as damaged."""


class JsonFile[T: msgspec.Struct]:
    """`warn` receives a message when a damaged file is repaired."""

    def __init__(self, path: Path, struct_type: type[T], warn: Callable[[str], object]) -> None:
        self._path = path
        self._struct_type = struct_type
        self._warn = warn

    def load_value(self) -> T:
        """Return the valid entries, and repair a damaged file if it can be written. An unreadable file has none."""
        try:
            value, is_damaged = self._read_value()
        except OSError:
            return self._struct_type()
        if is_damaged:
            with contextlib.suppress(SaveError):
                return self.update_value(lambda stored: stored)
        return value

    def update_value(self, change: Callable[[T], T]) -> T:
        """Apply `change` to the stored value under the lock, so that concurrent writers lose nothing."""
        with writing_in(self._path.parent):
            stored, is_damaged = self._read_value()
            updated = change(stored)
            if not is_damaged and updated is stored:
                return stored
            copy = set_aside(self._path) if is_damaged else None
            try:
                # The standard encoder, because it accepts the lone surrogates that a file name may contain.
                write_atomically(self._path, json.dumps(msgspec.to_builtins(updated), indent=2).encode())
            except SaveError:
                if copy:
                    copy.discard()
                raise
        if is_damaged:
            location = "in the trash" if copy else "in the same directory"
            self._warn(f"{self._path.name} was damaged. Its valid entries are kept, and the original is {location}.")
        return updated

    def _read_value(self) -> tuple[T, bool]:
        """Return the valid entries, and whether the file is damaged."""
        try:
            with self._path.open("rb") as file:
                content = file.read(MAX_BYTES)
        except FileNotFoundError:
            return self._struct_type(), False
        try:
            return msgspec.convert(json.loads(content), self._struct_type), False
        except ValueError, RecursionError, msgspec.ValidationError:
            # NUL is invalid everywhere in JSON, so an entry that has an undecodable byte is rejected.
            text = content.decode(errors="replace").replace("\ufffd", "\0")
            return recover_struct(text, self._struct_type), True
