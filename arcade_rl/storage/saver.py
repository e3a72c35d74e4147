"""From a run to an agent file and back."""

import contextlib
import logging
import operator
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from arcade_rl import options
from arcade_rl.errors import ArcadeError, ChangedError, SaveError, UsageError, describe
from arcade_rl.judging.judge import Result, evaluate, judge_of
from arcade_rl.registry import FEATURES
from arcade_rl.settings.model import Settings
from arcade_rl.storage import agent_file, collection, trash
from arcade_rl.storage.slot import Slot
from arcade_rl.storage.writing import fresh_path
from arcade_rl.training.run import Run
from arcade_rl.training.start import start

CHECKPOINT_SECONDS = 5.0
log = logging.getLogger("arcade_rl")


def packer(run: Run, result: Result | None = None, hurried: bool = False) -> Callable[[], bytes]:
    """Copies the run as it stands. What it returns judges the copy and makes the agent file, on any thread."""
    run.advance(0)  # Raises if it has diverged.
    player, arrays = run.player(frozen=True), {name: array.copy() for name, array in run.arrays().items()}
    facts: dict[str, Any] = {
        "settings": run.settings,
        "episodes": run.episodes,
        "steps": run.steps,
        "progress": run.progress(),
    }

    def content() -> bytes:
        # The file records the evaluation, so that listings need not repeat it.
        try:
            evaluation = (result or (judge_of(run.task).glance if hurried else evaluate)(player)).figures()
        except Exception as error:  # The user's features or environment failed, which must not lose the weights.
            evaluation = {}
            if not hurried:
                log.warning("The agent is saved without a result, because evaluation failed. %s", describe(error))
        return agent_file.encode(agent_file.Metadata(**facts, evaluation=evaluation, sources=run.sources), arrays)

    return content


def load_run(path: Path) -> Run:
    metadata, arrays = agent_file.read(path)
    try:
        if metadata.settings.game.startswith(options.GYM):
            arrays = _for_the_task_as_it_is(metadata, arrays)
        run = start(_as_meant(metadata.settings))
        with agent_file.reading(path):
            _restore(run, metadata, arrays)
            if (run.episodes, run.steps) != (metadata.episodes, metadata.steps):
                raise ValueError("its counts disagree")
    except UsageError as error:
        raise SaveError(f"Cannot open {path}. {error}") from None
    run.sources = metadata.sources
    return run


def _changed(task: Any, then: str = "") -> ChangedError:
    return ChangedError(
        f"{task.name} has changed since this agent was trained. {f'It had {then}. ' * bool(then)}"
        f"Now it has {task.signature()}. Register the task as it was, or train a new agent."
    )


def _for_the_task_as_it_is(metadata: agent_file.Metadata, arrays: dict[str, Any]) -> dict[str, Any]:
    task: Any = metadata.settings.task()
    if (then := metadata.progress.get("task")) is None:
        return task.with_masks(arrays)
    if then != task.signature():
        raise _changed(task, str(then)[:300])
    return arrays


def _restore(run: Run, metadata: agent_file.Metadata, arrays: dict[str, Any]) -> None:
    try:
        run.restore(metadata.progress, arrays)
    except ValueError as error:
        # An older save does not record its task, but a file whose checksums hold has not changed by itself.
        if run.task.external and "task" not in metadata.progress and "not match" in str(error):
            raise _changed(run.task) from None
        raise


def _as_meant(settings: Settings) -> Settings:
    """An option that was added after the save gets the value that does what was done before."""
    name, values = options.split(settings.features)
    formerly = FEATURES.load(name).formerly if name in FEATURES else {}
    return msgspec.structs.replace(settings, features=options.join(name, formerly | values)) if formerly else settings


def first_that_opens(suits: Callable[[agent_file.Metadata], bool], preferred: str = "") -> tuple[Path, Run]:
    """The preferred agent, else the newest finished one that opens, else a starter."""
    with contextlib.suppress(ArcadeError):
        if preferred and suits(agent_file.read_metadata(path := collection.find(preferred))):
            return path, load_run(path)
    for path in collection.candidates(suits):
        with contextlib.suppress(ArcadeError):
            return path, load_run(path)
    raise UsageError("There is no finished agent for this game. Train one first.")


def setback(before: agent_file.Metadata | None, settings: Settings, result: Result) -> str:
    """If an agent for the same game was better before, says so with both results."""
    then = before and before.result
    same = before and all(
        getattr(before.settings, key) == getattr(settings, key) for key in ("game", "board", "in_a_row")
    )
    if not (same and then and result.merit < then.merit):
        return ""
    return f"That is worse than before: {then.summary()} has become {result.summary()}."


def replaced_agent(slot: Slot) -> agent_file.Metadata | None:
    """What this slot has put in the trash, if that was an agent."""
    with contextlib.suppress(SaveError):
        return slot.replaced and agent_file.read_metadata(slot.replaced.file)
    return None


def copy(source: Path, target: Path, force: bool = False) -> Path:
    """Copy an agent file, after checking that it opens or, if that takes someone else's code, that it is whole."""
    settings = agent_file.read_metadata(source).settings
    needs_code = "signature=" in settings.features or settings.game.startswith(options.GYM)
    (agent_file.read if needs_code else load_run)(source)
    return Slot(target, force).write(source.read_bytes())


def import_file(source: Path, name: str | None = None, force: bool = False) -> Path:
    """Add a copy to the user's collection. Unless a name is given, a taken one gets a number."""
    target = collection.path_for(source.stem.removeprefix(collection.STARTER) if name is None else name)
    return copy(
        source, fresh_path(target, trash.claims()) if name is None and target.exists() and not force else target, force
    )


class Saver:
    """Keeps one run saved in one slot."""

    def __init__(
        self, run: Run, slot: Slot, between_slices: Callable[[Callable[[], Any]], Any] = operator.call
    ) -> None:
        """If another thread drives the run, `between_slices` has that thread make a call."""
        self.run, self.slot, self._kept_steps, self._between_slices = run, slot, run.steps, between_slices
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    @property
    def checkpoint_due(self) -> bool:
        return time.monotonic() >= self._due and self.run.episodes > 0

    def _content(self, result: Result | None = None, hurried: bool = False) -> bytes:
        return self._between_slices(lambda: packer(self.run, result, hurried))()

    def checkpoint(self) -> None:
        """Save if it is time. A failure is left for `save` to report, so that training goes on."""
        if self.checkpoint_due:
            started = time.monotonic()
            with contextlib.suppress(SaveError):
                self.slot.write(self._content(hurried=True), provisional=True)
            self._due = time.monotonic() + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - started))

    def give_up(self) -> Path | None:
        """After divergence: bring back any agent that was replaced. Returns where this run's last good state is."""
        checkpoint, whole = self.slot.roll_back(), self.run.salvage()
        if whole is None or whole.steps == self._kept_steps:
            return checkpoint
        self._kept_steps, taken = whole.steps, self.slot.path.exists() and not checkpoint
        return Saver(whole, Slot(fresh_path(self.slot.path)) if taken else self.slot).save()

    def save(self, result: Result | None = None) -> Path:
        """If the slot fails, the agent is put somewhere else and the error says where."""
        content = self._content(result)
        try:
            return self.slot.write(content)
        except SaveError as error:
            for folder in (collection.folder(), Path(tempfile.gettempdir()), Path()):
                try:
                    rescued = Slot(fresh_path(folder / "rescued.npz")).write(content)
                except SaveError:
                    continue
                raise SaveError(f"{error} The agent was saved as {rescued.absolute()} instead.") from None
            raise
