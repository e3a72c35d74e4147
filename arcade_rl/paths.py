"""Paths as people type them."""

import os
from pathlib import Path

from arcade_rl.errors import UsageError

Typed = str | os.PathLike[str]
QUOTES = "\"'"


def expanded(path: Typed) -> Path:
    """With `~` as the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on a name such as "~x"


def typed_path(text: str) -> Path:
    """File managers put quotes round a path that is copied."""
    if not (text := text.strip(QUOTES)):
        raise UsageError("Give the path of a file.")
    return expanded(text)


def names_folder(path: Typed) -> bool:
    """A final slash means a folder, even one that is not there yet."""
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(expanded(path))  # noqa: PTH112 - never raises


def file_to_write(path: Typed) -> Path:
    if names_folder(path) and not expanded(path).is_dir():
        raise UsageError(f"{path} names a folder. Add a file name.")
    return expanded(path)


def home() -> Path:
    """The user's data folder."""
    import platformdirs

    chosen = os.environ.get("ARCADE_RL_HOME")
    return expanded(chosen) if chosen else platformdirs.user_data_path("arcade-rl", appauthor=False)
