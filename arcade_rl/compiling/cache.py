"""The folder in which machine code is kept."""

import atexit
import contextlib
import functools
import hashlib
import importlib.util
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

KEPT_FOLDERS = 3
COMPILED_PACKAGES = "compiling", "games", "features", "learners", "training", "playing", "judging", "lab"
ANCHOR = "kernels.py"
"""Numba keeps a function's machine code beside its source file. Kernels claim to come from this empty one."""


@functools.cache
def cache_folder() -> Path:
    """A folder named after the sources, because Numba does not notice an edit to a function in another file."""
    numba = importlib.util.find_spec("numba")
    installed = numba and numba.origin and Path(numba.origin).stat().st_mtime
    digest = hashlib.sha256(f"{sys.version} {installed} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode())
    for package in COMPILED_PACKAGES:
        for source in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(source.read_bytes())
    name = f"compiled-{digest.hexdigest()[:16]}"
    root = os.environ.get("ARCADE_RL_CACHE") or platformdirs.user_cache_path("arcade-rl", appauthor=False)
    try:
        return _opened(Path(os.path.expanduser(root)) / name)  # noqa: PTH111 - never raises
    except OSError:
        # With nowhere to keep it, the code lasts as long as this process, and its children share it.
        root = os.environ["ARCADE_RL_CACHE"] = tempfile.mkdtemp(prefix="arcade-rl-")
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        return _opened(Path(root) / name)


def _opened(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "used").write_bytes(b"")
    os.utime(folder)
    with contextlib.suppress(FileExistsError):
        (folder / ANCHOR).touch(exist_ok=False)
    with contextlib.suppress(OSError):
        ours = [each for each in folder.parent.iterdir() if re.fullmatch("compiled-[0-9a-f]{16}", each.name)]
        for stale in sorted(ours, key=os.path.getmtime)[:-KEPT_FOLDERS]:
            shutil.rmtree(stale)
    return folder.absolute()
