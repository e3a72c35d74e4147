"""Checksums of cached machine code. Numba executes whatever its cache files hold, so they are verified first."""

import contextlib
import functools
import hashlib
import os
from pathlib import Path

from arcade_rl.compiling.cache import ANCHOR, cache_folder

NUMBA_TARGET_VARIABLES = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX")


@functools.cache
def get_processor_id() -> str:
    """Return a digest of the compilation target. Machines that share a cache each need their own machine code."""
    import llvmlite.binding

    host = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
    overrides = [os.environ.get(variable) for variable in NUMBA_TARGET_VARIABLES]
    return hashlib.sha256(repr((host, overrides)).encode()).hexdigest()[:8]


class Manifest:
    """The file that marks one kernel variant as compiled for this processor.

    It holds the checksum of the variant's `.nbi` and `.nbc` files on its first line, and then their directory.
    """

    def __init__(self, variant_name: str) -> None:
        self._variant_name = variant_name

    @property
    def file_stem(self) -> str:
        return f"{self._variant_name}-{get_processor_id()}"

    @property
    def _path(self) -> Path:
        return cache_folder() / self._variant_name / f"{get_processor_id()}.ready"

    def is_valid(self) -> bool:
        # Identifying the processor loads LLVM, which a variant that was never compiled does not need.
        if not (cache_folder() / self._variant_name).exists():
            return False
        try:
            directory = os.fsdecode(self._path.read_bytes().partition(b"\n")[2])
        except OSError, ValueError:
            return False
        return self.matches_files(cache_folder() / directory)

    def matches_files(self, code_directory: Path) -> bool:
        try:
            return self._path.read_bytes() == self._compute_content(code_directory)
        except OSError, ValueError:
            return False

    def write_checksum(self, code_directory: Path) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            self._path.write_bytes(self._compute_content(code_directory))

    def delete_code_files(self, code_directory: Path) -> None:
        for file in self._list_code_files(code_directory):
            file.unlink()

    def _list_code_files(self, code_directory: Path) -> list[Path]:
        return sorted(code_directory.glob(f"*{self.file_stem}*.nb[ci]"))

    def _compute_content(self, code_directory: Path) -> bytes:
        digest = hashlib.sha256()
        for file in (cache_folder() / ANCHOR, *self._list_code_files(code_directory)):
            digest.update(os.fsencode(file.name) + file.read_bytes())
        # The directory is outside the cache only if NUMBA_CACHE_DIR is set.
        if code_directory.is_relative_to(cache_folder()):
            code_directory = code_directory.relative_to(cache_folder())
        return digest.hexdigest().encode() + b"\n" + os.fsencode(code_directory)
