"""The user's agents, by name, and the starters that ship."""

import functools
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from arcade_rl.errors import SaveError, UsageError, unknown
from arcade_rl.paths import expanded, home
from arcade_rl.storage import agent_file, trash
from arcade_rl.storage.slot import Slot
from arcade_rl.storage.writing import fresh_path, patiently, writing_in

STARTER = "starter-"
MAX_NAME_BYTES = 200
RESERVED_BY_WINDOWS = r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?"


class Listed(NamedTuple):
    name: str
    path: Path
    modified: float
    metadata: agent_file.Metadata | None
    problem: str = ""
    """Why the file cannot be read, if it has no metadata."""

    @property
    def is_starter(self) -> bool:
        return is_starter(self.path)

    @property
    def is_draft(self) -> bool:
        return self.metadata is not None and self.metadata.is_draft


def folder() -> Path:
    return home() / "agents"


def starters() -> Path:
    return Path(str(resources.files("arcade_rl.saves")))


def is_starter(path: Path) -> bool:
    """By where it lies and not by its name, which some disks take in any case."""
    return os.path.isdir(path.parent) and path.parent.samefile(starters())  # noqa: PTH112 - never raises


def path_for(name: str) -> Path:
    """Where the user's agent of this name is, or would be."""
    name = _tidy(name)
    if stray := re.search(r'[\\/:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]', name):
        cause = f"it contains {stray[0]!r}"
    elif not name or len(name.encode()) > MAX_NAME_BYTES:
        cause = f"it must be from 1 to {MAX_NAME_BYTES} bytes long"
    elif name[0] in ".-" or name.endswith("."):
        cause = "it starts with a dot or a dash, or ends with a dot"
    elif name != _tidy(name):
        cause = "it ends with .npz"
    elif re.fullmatch(RESERVED_BY_WINDOWS, name.lower()):
        cause = "Windows reserves that word"
    elif name.lower().startswith(STARTER):
        cause = f"names that start with {STARTER!r} belong to the starter agents"
    else:
        return folder() / f"{name}.npz"
    raise UsageError(f"{name[:60]!r} cannot be an agent's name: {cause}.")


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).removesuffix(".npz").rstrip()


def is_path(agent: str | os.PathLike[str]) -> bool:
    return not isinstance(agent, str) or agent.lower().endswith(".npz") or "/" in agent or os.sep in agent


def find(agent: str | os.PathLike[str]) -> Path:
    """The file of a saved name, a starter or a path."""
    text = os.fspath(agent)
    path = expanded(text)
    named = [place / f"{_tidy(text)}.npz" for place in (folder(), starters()) if Path(text).name == text]
    for candidate in [path, *named] if is_path(agent) else [*named, path]:
        if os.path.isfile(candidate):  # noqa: PTH113 - Path.is_file raises on an overlong name
            return candidate
    if is_path(agent):
        raise SaveError(f"There is no agent file {text}.")
    for file in _files():
        if _tidy(file.stem) == _tidy(text) and file.is_file():  # A Mac may have spelt its accents another way.
            return file
    if any(_is_named(item, text) for item in trash.items()):
        raise UsageError(f"The agent {text[:60]!r} was removed. `arcade-rl agents restore` brings it back.")
    raise unknown("agent", text, [file.stem for file in _files()])


def reference(path: Path) -> str:
    """What to type to mean this file: its name if it has one, else its path."""
    return (
        path.stem if path.parent in (folder(), folder().absolute(), starters()) and path.suffix == ".npz" else str(path)
    )


def _files() -> list[Path]:
    return [*folder().glob("[!.]*.npz"), *sorted(starters().glob("*.npz"))]


def listing() -> list[Listed]:
    """The user's agents, newest first, then their drafts, then the starters. Only their metadata is read."""
    found = []
    if os.path.isdir(folder()) and not os.access(folder(), os.R_OK):  # noqa: PTH112 - never raises
        found.append(Listed("(your agents)", folder(), 0.0, None, f"Cannot read {folder()}: permission denied."))
    found += (_listed(path.stem, path) for path in _files())
    return sorted(found, key=lambda listed: (2, 0) if listed.is_starter else (listed.is_draft, -listed.modified))


def _listed(name: str, path: Path) -> Listed:
    try:
        return Listed(name, path, path.stat().st_mtime, agent_file.read_metadata(path))
    except (SaveError, OSError) as error:
        return Listed(name, path, 0.0, None, str(error))


def candidates(suits: Callable[[agent_file.Metadata], bool]) -> Iterator[Path]:
    """The user's finished agents, newest first, and then the starters, the simplest game first."""
    fitting = [listed for listed in listing() if listed.metadata and not listed.is_draft and suits(listed.metadata)]
    yield from (listed.path for listed in fitting if not listed.is_starter)
    starting = (listed for listed in fitting if listed.is_starter and listed.metadata)
    yield from (each.path for each in sorted(starting, key=lambda each: len(each.metadata.settings.board)))  # type: ignore[union-attr]


def fresh_slot(stem: str, spoken_for: Collection[Path] = ()) -> Slot:
    """A place under a name that no agent has, or had before it went to the trash: `stem-1`, `stem-2`, ..."""
    like, claimed = folder() / f"{re.sub(r'[/:]', '-', stem)}.npz", trash.claims()
    return Slot(fresh_path(like, lambda path: path in spoken_for or claimed(path)))


def resume_slot(path: Path, spoken_for: Collection[Path] = ()) -> Slot:
    """Where an agent goes after more training: back to its file or, for a starter, to a copy."""
    real = path.resolve()
    return (
        fresh_slot(real.stem.lower().removeprefix(STARTER), spoken_for) if is_starter(real) else Slot(path, force=True)
    )


def _own(name: str) -> Path:
    path = folder() / f"{_tidy(name)}.npz"
    # A link is the user's own, wherever it leads.
    if Path(name).name != name or not os.path.islink(path):  # noqa: PTH114 - never raises
        path = find(name)
    if is_starter(path):
        raise UsageError(f"{path.stem} ships with arcade-rl and cannot be changed. Export a copy instead.")
    if path.parent.resolve() != folder().resolve():
        raise UsageError(f"{name} is a file outside your collection, not one of your agents' names.")
    return path


def rename(old: str, new: str, force: bool = False) -> Path:
    source, target = _own(old), path_for(new)
    with writing_in(folder()):
        # On some disks, two spellings of a name are one file.
        respelt = _tidy(source.name).lower() == target.name.lower()
        if os.path.lexists(target) and not (respelt and os.path.samestat(source.lstat(), target.lstat())):
            if target.exists() and source.exists() and target.samefile(source):
                raise SaveError(f"{source.stem} and {target.stem} are links to one agent. Remove the one not wanted.")
            if not force:
                raise SaveError(f"An agent named {target.stem!r} already exists. Use --force to replace it.")
            if target.is_file():
                trash.keep(target, "replaced")
        patiently(functools.partial(source.replace, target), source)
    return target


def remove(*names: str) -> None:
    """Move these agents to the trash; none of them, if any name is wrong."""
    trash.keep_all(dict.fromkeys([_own(name) for name in names]), "removed")


def restorable() -> list[tuple[trash.Item, Listed]]:
    """What is in the trash, newest first, under the names that bring it back."""
    return [(item, _listed(reference(item.origin), item.file)) for item in trash.items()]


def restore(name: str) -> trash.Restored:
    """Bring back what last had this name, or lay at this path."""
    items = trash.items()
    exact = [item for item in items if item.origin in (folder().absolute() / f"{_tidy(name)}.npz", _absolute(name))]
    if not (found := exact or [item for item in items if _is_named(item, name)]):
        if not items:
            raise UsageError("Nothing has been removed or replaced, so there is nothing to restore.")
        raise unknown("name in the trash", name, dict.fromkeys(reference(item.origin) for item in items))
    return trash.restore(found[0])


def _absolute(name: str) -> Path:
    return expanded(name).absolute()


def _is_named(item: trash.Item, name: str) -> bool:
    return _tidy(item.origin.name).lower() == _tidy(name).lower()
