"""Adding the view on show to a lesson of the user's own."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from arcade_rl.app.lessons import lesson
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.screens import screens
from arcade_rl.app.ui.layout import centred
from arcade_rl.app.ui.widgets import Menu
from arcade_rl.errors import UsageError
from arcade_rl.settings.config import heading
from arcade_rl.storage.writing import check_not_read_only, fresh_path, write_atomically, writing_in
from arcade_rl.toml_files import MAX_BYTES, decode_text, get_line_ending, read_bytes

NEW = "A new lesson"
STEP_HEADER = re.compile(r"""^[ \t]*(\[\[[ \t"']*steps?[ \t"']*\]\])""", re.IGNORECASE | re.MULTILINE)


def add_view(app: Shell, screen: Screen) -> None:
    ui = app.ui
    seen = [name for name, rect in ui.panels.items() if rect]
    step = {"screen": screen.name, "title": screens()[screen.name].title, "text": "", "question": ""}
    step |= {"panel": seen[0]} if len(seen) == 1 else {}
    step |= {heading(key): value for key, value in screen.view().items()}
    own = {path.stem: path for path in sorted(lesson.own_folder().glob("[!.]*.toml"), key=_age)}

    def add(name: str) -> None:
        app.jobs.start(partial(append, own.get(name), step), app.say, writes=True)

    choices = dict.fromkeys(own, "Add this view as its last step") | {NEW: "Start one with this view"}
    ui.show(Menu(ui, centred(ui.bounds, 400, 0).move(0, -120), choices, "", add))


def _age(path: Path) -> float:
    return -path.lstat().st_mtime


def append(path: Path | None, step: dict[str, Any]) -> str:
    """What is already in the file stays as it is, byte for byte. Returns what to tell the user."""
    with writing_in(folder := lesson.own_folder()):
        lesson.read_step(step, folder)
        if path:
            check_not_read_only(path)
            content = read_bytes(path)
            if not (match := STEP_HEADER.search(decode_text(content, path))):
                raise UsageError(f"Begin each step of {path.name} with the line [[step]], and more can be added.")
            header = match[1]
        else:
            path = fresh_path(folder / "my-lesson.toml")
            content = tomlkit.dumps({"title": path.stem.replace("-", " ").capitalize()}).encode()
            header = "[[step]]"
        separator = "\n" if content.endswith((b"\n", b"\r")) else "\n\n"
        content += f"{separator}{header}\n{tomlkit.dumps(step)}".replace("\n", get_line_ending(content)).encode()
        if len(content) > MAX_BYTES:
            raise UsageError(f"With this step, {path.name} would pass the limit of 1 MB. Start a new lesson.")
        try:
            step_count = len(lesson.parse_lesson(decode_text(content, path), path).steps)
        except UsageError as error:
            raise UsageError(f"The step was not added, because the lesson would not open. {error}") from None
        write_atomically(path, content)
    return f"Added as step {step_count}. Its words can be written in {path}"
