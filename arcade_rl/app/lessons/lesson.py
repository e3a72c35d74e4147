"""A lesson's file: a title and its steps. Each step is a screen in a known state, and what is said about it."""

import re
import unicodedata
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from arcade_rl import options
from arcade_rl.app.screens import screens
from arcade_rl.errors import ArcadeError, UsageError, unknown
from arcade_rl.options import Options, about
from arcade_rl.paths import expanded, home
from arcade_rl.settings.config import tidy
from arcade_rl.toml_files import parse_toml, read_text

MOST_STEPS, LONGEST_TEXT = 500, 2000
NUMBERED = re.compile(r"^\d\d-")


class Words(Options, frozen=True):
    """A step's other keys belong to its screen."""

    screen: Annotated[str, about("What is shown")] = ""
    panel: Annotated[str, about("The panel that is enlarged")] = ""
    title: Annotated[str, about("A heading")] = ""
    text: Annotated[str, about("A few sentences")] = ""
    question: Annotated[str, about("What to predict before pressing on")] = ""


class Step(NamedTuple):
    words: Words
    request: dict[str, Any]
    """How to enter its screen."""

    @property
    def is_played(self) -> bool:
        """Whether the way to its state is meant to be watched."""
        return any(getattr(part, "speed", 0) or getattr(part, "play", False) for part in self.request.values())

    def at_its_end(self) -> Step:
        """The same, without the way there."""

        def skipped(part: Any) -> Any:
            changes = {key: type(getattr(part, key))() for key in ("speed", "play") if hasattr(part, key)}
            return msgspec.structs.replace(part, **changes) if changes else part

        return self._replace(request={key: skipped(part) for key, part in self.request.items()})


class Lesson(NamedTuple):
    path: Path
    title: str
    steps: list[Step]


class Listed(NamedTuple):
    name: str
    path: Path
    title: str
    summary: str
    steps: int


def own_folder() -> Path:
    return home() / "lessons"


def files() -> dict[str, Path]:
    """The course in its order, and then the user's own, which replace any with the same name."""
    shipped = sorted(Path(str(resources.files("arcade_rl.assets"))).glob("lessons/*.toml"))
    own = sorted(own_folder().glob("[!.]*.toml"))
    return {NUMBERED.sub("", path.stem): path for path in shipped} | {path.stem: path for path in own}


def listing() -> list[Listed]:
    found = []
    for name, path in files().items():
        try:
            title, summary, steps = _outline(read_text(path), path)
        except UsageError as error:
            title, summary, steps = "It cannot be read", str(error), []
        found.append(Listed(name, path, title, summary, len(steps)))
    return found


def find(lesson: str) -> Path:
    if lesson.lower().endswith(".toml") or Path(lesson).name != lesson:
        return expanded(lesson)
    known = files()
    alike = (name for name in known if _plain(name) == _plain(lesson))
    if (name := lesson if lesson in known else next(alike, None)) is None:
        raise unknown("lesson", lesson, known)
    return known[name]


def _plain(name: str) -> str:
    return options.plain(unicodedata.normalize("NFC", name)).replace(" ", "-")


def _outline(text: str, path: Path) -> tuple[str, str, list[Any]]:
    top = {options.key_name(key): value for key, value in parse_toml(text, path.name).items()}
    if {"step", "steps"} <= top.keys():
        raise UsageError(f"{path.name} has both [[step]] and [[steps]]. Begin every step with [[step]].")
    steps, title, summary = top.pop("step", top.pop("steps", [])), top.pop("title", path.stem), top.pop("summary", "")
    steps = [steps] if isinstance(steps, dict) else steps
    if not (isinstance(steps, list) and 0 < len(steps) <= MOST_STEPS):
        raise UsageError(f"{path.name} must have from 1 to {MOST_STEPS} steps, each beginning with the line [[step]].")
    if top:
        raise UsageError(f"{path.name}: {unknown('key', next(iter(top)), ('title', 'summary', 'step'))}")
    return str(title)[:200], str(summary)[:400], steps


def read(path: Path) -> Lesson:
    return parse_lesson(read_text(path), path)


def parse_lesson(text: str, path: Path) -> Lesson:
    """`path` names the lesson in messages, and is the base of the paths in its steps."""
    try:
        title, _, tables = _outline(text, path)
    except UsageError as error:
        raise UsageError(f"{error}{_step_of_line(text, str(error))}") from None
    steps = []
    for number, table in enumerate(tables, 1):
        try:
            steps.append(read_step(table, path.parent))
        except ArcadeError as error:
            raise UsageError(f"{path.name}, step {number}: {error}") from None
    return Lesson(path, title, steps)


def _step_of_line(text: str, message: str) -> str:
    if not (line := re.search(r"\(at (?:line (\d+)|end of)", message)):
        return ""
    before = text.split("\n")[: int(line[1]) if line[1] else None]
    step = sum(each.lstrip().startswith("[[") for each in before)
    return f" That is in step {step}." * bool(step)


def read_step(table: object, folder: Path) -> Step:
    if not isinstance(table, dict):
        raise UsageError("A step begins with the line [[step]], and its keys follow.")
    keys, entries = tidy(table, folder), screens()
    words = options.build(Words, {key: keys.pop(key) for key in options.options_of(Words) if key in keys}, "key")
    if len(words.text + words.question + words.title) > LONGEST_TEXT:
        raise UsageError(f"Its words are too long: the limit is {LONGEST_TEXT:,} characters.")
    screen = _plain(words.screen)
    if screen not in entries or not (kind := entries[screen].load()).panel_names:
        usable = [name for name, entry in entries.items() if entry.load().panel_names]
        if screen in entries or not screen:
            raise UsageError(f"It needs one of these screens: {', '.join(usable)}.")
        raise unknown("screen", screen, usable)
    panels = {_plain(name): name for name in kind.panel_names}
    if words.panel and _plain(words.panel) not in panels:
        raise unknown("panel", words.panel, panels)
    if isinstance(agent := keys.get("agent"), str) and agent.lower().endswith(".npz"):
        keys["agent"] = str(folder.absolute() / expanded(agent))
    words = msgspec.structs.replace(words, screen=screen, panel=panels.get(_plain(words.panel), ""))
    return Step(words, kind.read_view(screen, keys))
