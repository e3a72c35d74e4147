"""The life cycle of a game's run in the window: how it is begun, paced, kept saved and replaced by the next."""

import contextlib
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from arcade_rl.app.preferences import Preferences
from arcade_rl.app.work.jobs import InTurn, Jobs
from arcade_rl.app.work.session import Session
from arcade_rl.errors import DivergedError, SaveError
from arcade_rl.settings import presets
from arcade_rl.storage import trash

PACES = (2, 8, 30, 100, 300, 1000, 10_000, 100_000, math.inf)
OPENING_PRESET = "classroom"

Attempts = list[Mapping[str, str]]
"""Sets of choices, of which the first valid one is taken."""
Change = Callable[[Session], Attempts]


def opening_choices(game: str) -> dict[str, str]:
    return {"game": game, **({"preset": OPENING_PRESET} if OPENING_PRESET in presets.presets(game) else {})}


class OpenRun:
    def __init__(self, game: str, opening_pace: int, jobs: Jobs, preferences: Preferences,
                 warn: Callable[[str], object], saves_itself: bool = True) -> None:  # fmt: skip
        self.game, self.opening_pace, self.jobs, self.preferences = game, opening_pace, jobs, preferences
        self.warn, self.saves_itself = warn, saves_itself
        self.session: Session | None = None
        self.turns = InTurn(jobs)
        """Each change builds on the run that the one before it made, so none is lost."""
        self._closing: set[Session] = set()
        self._ending: object = None
        self._checkpointing = self._rushing = False

    def open(self, start: bool) -> None:
        """Have a run. `start` is for someone who wants to watch it learn."""
        if start:
            self.slow_down()
        if self.session is None and not self.turns.busy:
            usual = opening_choices(self.game)
            remembered = {**self.preferences.choices.get(self.game, usual), "game": self.game}
            self._replace(lambda: partial(Session.fresh, [remembered, usual]), start)
        elif start and self.session and self.session.worker.finished:
            self.change(lambda session: [session.chosen])
        elif start and self.session:
            self.session.worker.start()

    def watch(self, chosen: Mapping[str, str]) -> None:
        self.slow_down()
        self._replace(lambda: partial(Session.fresh, [chosen]), start=True)

    def stage(self, chosen: Mapping[str, str], pause_at: tuple[int, int], pace: float) -> None:
        """A run that trains at this pace until it has so many episodes and steps, and then pauses."""

        def set_off(_: None) -> None:
            if self.session and any(pause_at):
                worker = self.session.worker
                worker.pause_at, worker.pace, self._rushing = pause_at, pace, True
                worker.until = max(worker.until, pause_at[0] + 1)
                worker.start().result()

        self._replace(lambda: partial(Session.fresh, [chosen]), start=False)
        self.turns.add(lambda: lambda: None, set_off)

    def change(self, attempts: Change, abandon: bool = False) -> None:
        """Start a new run. It sets off at once if the last one had been started."""

        def plan() -> Callable[[set[Path]], Session]:
            assert self.session is not None
            return partial(Session.fresh, attempts(self.session))

        self._replace(plan, start=None, abandon=abandon)

    def restart(self) -> None:
        self.change(lambda session: [session.chosen], abandon=True)

    def restore_defaults(self) -> None:
        self.slow_down()
        self.change(lambda _: [opening_choices(self.game)])

    def resume(self, path: Path) -> None:
        """It opens paused."""

        def load(spoken_for: set[Path]) -> Session:
            if self.session and self.session.path == path:
                self.session.worker.pause()
                with contextlib.suppress(SaveError):  # Closing it tries again, and reports.
                    self.session.save()
            return Session.resumed(path, spoken_for)

        self._replace(lambda: load, start=False)

    def undo(self, session: Session, item: trash.Item) -> None:
        """Go back to the agent that this session has replaced. The newer one is kept under another name."""

        def load(spoken_for: set[Path]) -> Session:
            session.worker.pause()
            session.save()
            restored = trash.restore(item)
            earlier = Session.resumed(restored.path, spoken_for)
            newer = f" The newer agent is now {restored.displaced.stem}." if restored.displaced else ""
            earlier.warning = f"{earlier.name} is back as it was.{newer}"
            return earlier

        self._replace(lambda: load, start=False, writes=True)

    def _replace(self, plan: Callable[[], Callable[[set[Path]], Session]], start: bool | None, abandon: bool = False,
                 writes: bool = False) -> None:  # fmt: skip
        def attach(session: Session) -> None:
            old, self.session, session.saves_itself = self.session, session, self.saves_itself
            if old:
                self._closing.add(old)
                self.jobs.start(old.abandon if abandon else old.close, partial(self._closed, old), writes=True)
            if start is None:
                self.preferences.choices[self.game] = session.chosen
            if session.warning:
                self.warn(session.warning)
            session.worker.pace = PACES[self.speed] if session.worker.inspectable else math.inf
            if start or (start is None and old and (old.worker.running or old.worker.progress.steps)):
                session.worker.start().result()

        self.turns.add(lambda: partial(plan(), self._spoken_for()), attach, writes)

    def _spoken_for(self) -> set[Path]:
        """The files that earlier runs have yet to write."""
        sessions = filter(None, (self.session, *self._closing))
        return {session.path for session in sessions if session.worker.running or session.worker.progress.steps}

    def _closed(self, old: Session, saved: Path | None) -> None:
        self._closing.discard(old)
        if saved and old.setback:
            way_back = " Undo, on the Agents screen, brings back the earlier agent." * bool(old.replaced)
            self.warn(f"{old.name}: {old.setback}{way_back}")

    @property
    def speed(self) -> int:
        """The stop of the slider."""
        return min(self.preferences.speeds.get(self.game, PACES.index(self.opening_pace)), len(PACES) - 1)

    def set_speed(self, stop: int) -> None:
        self.preferences.speeds[self.game] = min(max(stop, 0), len(PACES) - 1)
        if self.session:
            self.session.worker.pace = PACES[self.speed]

    def slow_down(self) -> None:
        """Back to the opening pace. A batch learner shows nothing until a round is over, so it stays as it is."""
        self.preferences.speeds.pop(self.game, None)
        if self.session and self.session.worker.inspectable:
            self.session.worker.pace = self.opening_pace

    def pause(self) -> None:
        if self.session:
            self.session.worker.pause()
            self.jobs.start(self.session.save, writes=True)

    def discard(self) -> None:
        """For a run that is not saved. One that is still being made has not started, and is left to the collector."""
        if self.session:
            self.jobs.start(self.session.close, writes=True)

    def tend(self) -> None:
        """Called every frame, whichever screen is showing."""
        if (session := self.session) is None:
            return
        worker = session.worker
        if self._rushing and not worker.running:
            self._rushing, worker.pause_at = False, None
            worker.pace = PACES[self.speed] if worker.inspectable else math.inf
        ending = session, worker.progress.steps, worker.error
        if not worker.running and (worker.finished or worker.error) and ending != self._ending:
            self._ending = ending
            self.jobs.start(session.save, writes=True)
        elif session.checkpoint_due and not self._checkpointing:
            self._checkpointing = True
            self.jobs.start(session.checkpoint, self._checkpointed, self._checkpointed, writes=True)

    def _checkpointed(self, error: Exception | None) -> None:
        self._checkpointing = False
        if error and not isinstance(error, DivergedError):
            self.jobs.complain(error)
