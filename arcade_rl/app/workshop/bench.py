"""One game's sheet in the Workshop: its file, the work on its latest text, and its history."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from arcade_rl.app.work.jobs import InTurn, Jobs, give_way
from arcade_rl.app.workshop import editing, history
from arcade_rl.app.workshop.history import Attempt, History
from arcade_rl.app.workshop.study import Study, studies
from arcade_rl.errors import SaveError, UsageError
from arcade_rl.features.sheets.sheet import Sheet, read_sheet
from arcade_rl.storage.slot import set_aside
from arcade_rl.storage.writing import check_not_read_only, write_atomically, writing_in
from arcade_rl.toml_files import decode_text, encode_text, read_bytes, read_text

LOOK_SECONDS = 0.2


class Revision(NamedTuple):
    path: Path
    text: str


class Bench:
    """Every text that the file has held goes into the history, so no change loses anything."""

    def __init__(self, game: str, jobs: Jobs, notify: Callable[[str], object]) -> None:
        self.game = game
        self.default_path = history.folder() / f"{game}.toml"
        """The Workshop's own sheet. Any other `path` is a file of the user's."""
        self.path = self.default_path
        self.text, self.history = "", History()
        self.study: Study | None = None
        """Of `text`."""
        self.earlier: Study | None = None
        """The last one that had a result, which stays on show until the new one has."""
        self.turns, self._stop, self._due = InTurn(jobs), threading.Event(), 0.0
        self._notify = notify
        self._undo_stack = deque[Revision](maxlen=history.MOST_ATTEMPTS)
        self._last_written: dict[Path, bytes] = {}
        self._readable = True
        self._history_is_writable = True
        self._closed = False

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def sheet(self) -> Sheet | None:
        with contextlib.suppress(UsageError):
            return read_sheet(self.text, self.path.name)
        return None

    @property
    def shown(self) -> Study | None:
        return self.study if self.study and (self.study.result or self.study.done) else self.earlier

    def look(self) -> None:
        """Take up a change that was made to the file elsewhere."""
        if time.monotonic() > self._due and not self.turns.busy:
            self._due = time.monotonic() + LOOK_SECONDS
            self._enqueue(lambda: Revision(self.path, self._current()))

    def open(self, path: Path) -> None:
        def work() -> Revision:
            self.history = history.read(self.game, self._notify)
            return Revision(path, read_text(path))

        self._enqueue(work)

    def change(self, edit: Callable[[str], str]) -> None:
        """Apply `edit` to the file's latest text, unless the result would not be a sheet."""

        def work() -> Revision:
            with writing_in(self.path.parent):
                text = self._current()
                read_sheet(text, self.path.name)
                text = edit(text)
                read_sheet(text, self.path.name)
                return self._write(Revision(self.path, text))

        self._enqueue(work)

    def replace_text(self, text: str) -> None:
        """Go to a template or an earlier attempt. A user's file is only ever set back to one of its own revisions."""

        def work() -> Revision:
            revision = Revision(self.path, text)
            if self.path == self.default_path or text == self.text or revision in self._undo_stack:
                return self._write(revision)
            revision = self._write(Revision(self.default_path, text))
            self._notify(f"{self.path.name} is unchanged. This is the Workshop's own sheet; Ctrl+Z goes back.")
            return revision

        self._enqueue(work)

    def undo(self) -> None:
        """Go back to the previous revision. If that is in another file, the file is opened as it is now."""

        def work() -> Revision | None:
            if not self._undo_stack:
                return None
            revision = self._undo_stack.pop()
            if revision.path == self.path:
                return self._write(revision)
            return Revision(revision.path, read_text(revision.path))

        def finish(revision: Revision | None) -> None:
            if revision:
                self._take(revision)

        self.turns.add(lambda: work, finish, writes=True)

    def close(self) -> None:
        self._closed = True
        self._stop.set()

    def _enqueue(self, work: Callable[[], Revision]) -> None:
        def finish(revision: Revision) -> None:
            if self.text and revision != (self.path, self.text):
                self._undo_stack.append(Revision(self.path, self.text))
            self._take(revision)

        # Closing the window waits for every turn, because an edit may be queued behind it.
        self.turns.add(lambda: work, finish, writes=True)

    def _write(self, revision: Revision) -> Revision:
        """Keep the file's encoding, line endings and permissions, and a copy of whatever was written elsewhere."""
        path = revision.path
        with writing_in(path.parent):
            check_not_read_only(path)
            try:
                original = read_bytes(path)
                is_in_history = self._note(Attempt(decode_text(original, path)))
            except UsageError:
                original = b""
                is_in_history = False
            content = encode_text(revision.text, original)
            needs_copy = original != self._last_written.get(path) and not (is_in_history and path == self.default_path)
            if content != original:
                if needs_copy and path.exists():
                    set_aside(path)
                write_atomically(path, content)
                self._last_written[path] = content
        return revision

    def _current(self) -> str:
        """An editor may leave the file missing or empty for a moment while it saves."""
        if not self.text:
            self.history = history.read(self.game, self._notify)
            if not self.path.exists():
                first = editing.template(self.game, next(iter(editing.TEMPLATES[self.game])))
                with contextlib.suppress(SaveError):
                    self._write(Revision(self.path, first))
                return first
        try:
            text = read_text(self.path)
        except UsageError:
            was_readable, self._readable = self._readable, not self.path.exists()
            if was_readable and not self._readable:
                raise  # It is said once.
            return self.text
        self._readable = True
        return text or self.text

    def _take(self, revision: Revision) -> None:
        if self.study and revision == (self.path, self.text):
            return
        self._stop.set()
        self.earlier, self._stop = self.shown, threading.Event()
        self.path, self.text = revision
        self.study = Study(self.text, self.path.name)
        if not self._closed:
            threading.Thread(target=self._work, args=(self.text, self._stop), name="workshop", daemon=True).start()

    def _work(self, text: str, stop: threading.Event) -> None:
        give_way()
        noted = False
        self._note(Attempt(text))
        for study in studies(self.game, text, self.path.name):
            if stop.is_set():
                return
            self.study = study if text == self.text else self.study
            if not noted and (study.agent or study.done):
                noted = True
                self._note(self._attempt(study))

    def _attempt(self, study: Study) -> Attempt:
        if not (study.agent and study.result and study.formulas):
            return Attempt(study.text, study.problem[:200])
        ours = [editing.template(self.game, name) for name in editing.TEMPLATES[self.game]]
        met = not study.result.fault() and study.text not in ours
        return Attempt(study.text, study.result.headline(), study.formulas.firsts[-1], met)

    def _note(self, attempt: Attempt) -> bool:
        """Return whether the history could be written."""
        try:
            self.history = history.note(self.game, attempt, self._notify)
            self._history_is_writable = True
        except SaveError as error:
            if self._history_is_writable:
                self._notify(f"The history is not being saved. {error}")
            self._history_is_writable = False
        return self._history_is_writable
