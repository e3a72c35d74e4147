"""The agent file: a NumPy `.npz` of plain arrays, with JSON metadata inside. See docs/saves.md."""

import contextlib
import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from arcade_rl.errors import ChangedError, SaveError
from arcade_rl.judging.judge import Result, recorded_result
from arcade_rl.settings.model import Settings

FORMAT = 1
MAX_BYTES = 10**9
MAX_METADATA_BYTES = 10**6


class Metadata(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    settings: Settings
    episodes: int
    steps: int
    evaluation: dict[str, Any]
    progress: dict[str, Any]
    sources: dict[str, str] = {}

    @property
    def is_draft(self) -> bool:
        """Whether its training stopped short of its plan, or never began."""
        return self.episodes < max(self.settings.episodes, 1)

    @property
    def result(self) -> Result | None:
        return recorded_result(self.settings, self.evaluation)

    @property
    def headline(self) -> str:
        return result.headline() if (result := self.result) else "-"


def encode(metadata: Metadata, arrays: Mapping[str, np.ndarray]) -> bytes:
    # The standard encoder, because the generator's state holds 128-bit integers.
    text = json.dumps(msgspec.to_builtins(metadata), allow_nan=False)
    buffer = io.BytesIO()
    contents: dict[str, Any] = {"metadata": np.array(text.encode()), **arrays}
    np.savez_compressed(buffer, **contents)
    return buffer.getvalue()


def read_metadata(path: Path) -> Metadata:
    with reading(path), zipfile.ZipFile(path) as archive:
        return _metadata(archive, path)


def read(path: Path) -> tuple[Metadata, dict[str, np.ndarray]]:
    with reading(path), zipfile.ZipFile(path) as archive:
        metadata = _metadata(archive, path)
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError("it claims to hold more than 1 GB")
        return metadata, {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Damage surfaces as almost any exception; make each one a `SaveError` that names the file."""
    try:
        yield
    except SaveError, ChangedError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise SaveError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        if isinstance(error, KeyError):
            cause = f"a part is missing ({cause})"
        elif isinstance(error, zipfile.BadZipFile) and "not a zip" in cause:
            cause = "it is cut short, or another kind of file" if path.stat().st_size else "it is empty"
        raise SaveError(f"{path} is damaged or is not an agent file: {cause}.") from None


def _metadata(archive: zipfile.ZipFile, path: Path) -> Metadata:
    if "metadata.npy" not in archive.namelist() or archive.getinfo("metadata.npy").file_size > MAX_METADATA_BYTES:
        raise ValueError("it has no agent metadata")
    fields = json.loads(_array(archive, "metadata.npy").item())
    if fields["format"] > FORMAT:
        raise SaveError(f"{path} is in a newer format ({fields['format']}) than this release reads. Upgrade arcade-rl.")
    return msgspec.convert(fields, Metadata)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) != (1, 0):
            raise ValueError(f"{name} is not a plain array")
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.hasobject:
            raise ValueError("it holds pickled objects, which are never loaded")
        size = math.prod(shape) * dtype.itemsize
        if size != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not the size that it claims")
        # Reading to the end is what checks the CRC.
        return np.frombuffer(member.read(size + 1), dtype).reshape(shape, order="F" if fortran_order else "C")
