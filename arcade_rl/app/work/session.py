"""One run in the window: its thread, and the file that it is kept in."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from arcade_rl import options
from arcade_rl.compiling.kernels import current_policy
from arcade_rl.errors import SaveError, UsageError
from arcade_rl.judging.judge import Result, judge_of
from arcade_rl.settings import presets
from arcade_rl.storage import agent_file, collection, trash
from arcade_rl.storage.saver import Saver, load_run, replaced_agent, setback
from arcade_rl.storage.slot import Slot
from arcade_rl.storage.writing import fresh_path
from arcade_rl.training.background import Background
from arcade_rl.training.run import Run
from arcade_rl.training.start import start_chosen


class Session:
    """Making one, and saving it, are jobs. `source` is the saved agent that the run came from."""

    def __init__(self, run: Run, chosen: Mapping[str, str], spoken_for: Collection[Path] = (),
                 source: Path | None = None) -> None:  # fmt: skip
        self.saves_itself = True
        """A lesson's run is saved only if the user asks."""
        self.settings, self.task, self.method, self.chosen = run.settings, run.task, run.method, dict(chosen)
        self.sources, self.judge, self.warning = run.sources, judge_of(run.task), ""
        try:
            slot = (
                collection.resume_slot(source, spoken_for)
                if source
                else collection.fresh_slot(run.task.name, spoken_for)
            )
        except SaveError as error:
            slot = Slot(fresh_path(Path(tempfile.gettempdir()) / f"{run.settings.game}.npz"))
            self.warning = f"{error} This run will be saved as {slot.path}."
        self._source = agent_file.read_metadata(source) if source else None
        self.result: Result | None = None
        """Of the latest save."""
        self.setback = ""
        """If that save is worse than the agent was before, this says so."""
        self.replaced: trash.Item | None = None
        """The agent as it was before."""
        # A strong reference would be a cycle, which keeps a closed run's snapshots in memory.
        self._saver = Saver(run, slot, partial(Session._between_slices, weakref.proxy(self)))
        self._saved_steps = run.steps
        self._valued = source is not None
        """Whether it is more than a trial: it was resumed, has finished, or was saved by the user."""
        self._closed, self._on_disk, self._turn = False, slot.path == source, threading.Lock()
        current_policy().has_ready([*run.player().variants, run.variant()])
        self.worker = Background(run)

    @classmethod
    def fresh(cls, attempts: list[Mapping[str, Any]], spoken_for: Collection[Path]) -> Session:
        """A new run, from the first of these choices that is valid. It says what had to be left out."""
        try:
            return cls(start_chosen(**attempts[0]), attempts[0], spoken_for)
        except UsageError as error:
            if len(attempts) == 1:
                raise
            session = cls.fresh(attempts[1:], spoken_for)
            lost = [presets.flag(key)[2:] for key in attempts[0] if attempts[0][key] != session.chosen.get(key)]
            session.warning = session.warning or f"{error} This run does without your {', '.join(lost)}."
            return session

    @classmethod
    def resumed(cls, path: Path, spoken_for: Collection[Path]) -> Session:
        run = load_run(path)
        return cls(run, {key: options.spell(value) for key, value in run.settings.in_use().items()}, spoken_for, path)

    @property
    def path(self) -> Path:
        return self._saver.slot.path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_saved(self) -> bool:
        return self._on_disk and self.worker.progress.steps == self._saved_steps

    @property
    def checkpoint_due(self) -> bool:
        return self.saves_itself and self.worker.running and self._saver.checkpoint_due

    def command(self) -> str:
        """The `train` command that gives the same agent."""
        longer = {} if self.worker.until == self.settings.episodes else {"episodes": self.worker.until}
        return presets.command_line({**self.chosen, **longer, "seed": self.settings.seed})

    def checkpoint(self) -> None:
        with self._turn:
            if not self._closed and not self.worker.error:
                self._saver.checkpoint()

    def save(self, asked: bool = False) -> Path | None:
        """Save what is new. Returns the file, if one was written.

        A run with no finished episode, or one whose file the user removed, is saved only if they `asked`.
        """
        if not (asked or self.saves_itself):
            return None
        with self._turn:
            run, slot = self._saver.run, self._saver.slot
            steps, episodes, diverged = self._between_slices(lambda: (run.steps, run.episodes, run.diverged))
            self._valued |= asked or episodes >= self.worker.until
            new = steps != self._saved_steps and (episodes > 0 or self._valued)
            if diverged:
                return self._saver.give_up()
            if not (new or (asked and not slot.path.exists())):
                return None
            saved = agent_file.read_metadata(path := self._saver.save())
            self._saved_steps, self._on_disk, self.result, self.replaced = (
                saved.steps,
                True,
                saved.result,
                slot.replaced,
            )
            before = replaced_agent(slot) or self._source
            self.setback = setback(before, self.settings, self.result) if self.result else ""
            if saved.episodes >= self.worker.until:
                slot.cherish()
            return path

    def follow(self, old: Path, new: Path | None) -> None:
        """A file has been renamed, removed or restored. If it was this run's, later saves go to its new name."""
        if self.path == old:
            self._saver.slot.path, self._on_disk = new or old, new is not None

    def close(self) -> Path | None:
        with self._turn:
            if not self._closed:
                self.worker.close()
            self._closed = True
        return self.save()

    def abandon(self) -> Path | None:
        """Close it. A mere trial goes to the trash, so that starting again and again leaves no litter."""
        saved = self.close()
        if self._valued or not self.saves_itself or not self._saver.slot.owns_file:
            return saved
        trash.keep(self.path, "removed")
        return None

    def _between_slices(self, work: Callable[[], Any]) -> Any:
        return work() if self._closed else self.worker.call(work).result()
