"""The optional libraries. Under `run.py` one is installed when it is first needed; otherwise the error says how."""

import importlib
import importlib.util
import os
import re
import shlex
import subprocess
import sys
import threading
from importlib import metadata

from arcade_rl.errors import MissingExtraError

MODULES = {"deep": ("jax", "optax"), "gym": ("gymnasium",), "cluster": ("distributed",)}
INSTALLER = "ARCADE_RL_INSTALLER"
"""`run.py` puts its own path in this variable."""
_turn, _tried = threading.Lock(), set[str]()


def is_installed(extra: str) -> bool:
    return all(map(importlib.util.find_spec, MODULES[extra]))


def require(extra: str, what: str) -> None:
    with _turn:
        if not is_installed(extra) and extra not in _tried and (installer := os.environ.get(INSTALLER)):
            _tried.add(extra)
            subprocess.call([sys.executable, installer, "install", extra], stdin=subprocess.DEVNULL)
            importlib.invalidate_caches()
    if not is_installed(extra):
        raise MissingExtraError(f"{what} needs the {extra!r} extra. To install it, run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """For this very Python, from any folder."""
    wanted = [line for line in metadata.requires("arcade-rl") or () if re.search(f"extra == .{extra}.", line)]
    libraries = " ".join(f'"{line.partition(";")[0].strip()}"' for line in wanted)
    python = subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
    return (
        f"{python} -m pip install {libraries}"
        if importlib.util.find_spec("pip")
        else f"uv pip install --python {python} {libraries}"
    )
