"""What both training screens share: settings, the step inspector, the pace, the timeline and the curve."""

import itertools
import math
import threading
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.train import choices
from arcade_rl.app.train.diagnosis import Diagnosis, diagnose
from arcade_rl.app.train.staging import Staging, read_staging
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, centred, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars, chart, inspector
from arcade_rl.app.work.jobs import Latest
from arcade_rl.app.work.open_run import PACES, OpenRun
from arcade_rl.app.work.scoring import Scoring
from arcade_rl.app.work.session import Session
from arcade_rl.errors import UsageError
from arcade_rl.training.background import Snapshot

TABS = SETTINGS, INSPECTOR = ("Settings", "Step inspector")
MOST_PINS = 3


class Training(Screen):
    unit: ClassVar[str]
    """What an episode is called, in the plural."""
    real_time: ClassVar[int]
    opening_pace: ClassVar[int]

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        warn = partial(app.say, tone="warning")
        self.run = app.runs[name] = OpenRun(name, self.opening_pace, self.jobs, self.preferences, warn, app.remembers)
        self._staging: Staging | None = None
        self.tab = SETTINGS
        self.scrubbed: Snapshot | None = None
        self.pins: dict[str, list[tuple[int, chart.Series]]] = {}
        """By what the curve measures, since each measure has an axis of its own."""
        self._pin_numbers = itertools.count(1)
        self.turn = threading.Lock()
        self._scoring = Scoring(self.jobs, self.turn)
        self._menus: Latest[dict[str, dict[str, str]]] = Latest(self.jobs)
        self._on_show: Session | None = None

    def charts(self, rect: FRect) -> list[Panel]:
        raise NotImplementedError

    def stage(self, staging: Staging) -> None:
        """Take up the rest of what a lesson's step says."""

    def attached(self) -> None:
        """A new run has replaced the last."""

    @property
    def session(self) -> Session:
        assert self.run.session is not None
        return self.run.session

    @property
    def shown(self) -> Snapshot:
        return self.scrubbed or self.session.worker.snapshot

    @property
    def score(self) -> float | None:
        """Of the snapshot on show or, until that is judged, of the latest that was."""
        judged = self.scrubbed or self._scoring.latest
        return judged.score if judged else None

    @property
    def busy(self) -> bool:
        return bool(self.run.session and self.session.worker.running)

    @property
    def settled(self) -> bool:
        if (
            self.run.turns.busy
            or self._on_show is not self.run.session
            or (self._on_show and self.session.worker.running)
        ):
            return False
        snapshots = [*self.session.worker.timeline.snapshots, self.shown] if self.run.session else []
        return all(snapshot.score is not None for snapshot in snapshots)

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        return read_staging(name, keys)

    def view(self) -> dict[str, Any]:
        if self.run.session is None:
            raise UsageError("There is no run to show yet.")
        worker, chosen = self.session.worker, dict(self.session.chosen)
        del chosen["game"]
        by_steps = not (self.scrubbed or worker.finished) and worker.progress.age
        moment = {"pause_at_step": worker.progress.steps} if by_steps else {}
        moment["pause_at_episode"] = (self.scrubbed or worker.progress).episodes
        return {**chosen, "seed": self.session.settings.seed, **moment, "inspector": self.tab == INSPECTOR}

    def enter(self, start: bool = False, agent: Path | None = None, chosen: dict[str, str] | None = None,
              staging: Staging | None = None) -> None:  # fmt: skip
        if agent:
            self.run.resume(agent)
        elif chosen and staging:
            self._staging = staging
            self.stage(staging)
            self.run.stage(chosen, (staging.pause_at_episode, staging.pause_at_step), staging.pace)
        elif chosen:
            self.run.watch(chosen)
        else:
            self.scrubbed = None if start else self.scrubbed
            self.run.open(start)

    def _start(self) -> None:
        self.scrubbed = None
        self.session.worker.start()

    def _pause(self) -> None:
        self.tab = INSPECTOR
        self.run.pause()

    def _step(self) -> None:
        self.tab, self.scrubbed = INSPECTOR, None
        self.session.worker.step()

    def _save(self) -> None:
        session = self.session

        def report(path: Path | None) -> None:
            self.app.say(f"Saved as {path.stem}." if path else "There is nothing new to save.")

        self.jobs.start(partial(session.save, asked=True), report, writes=True)

    def _scrub(self, place: int) -> None:
        snapshots = self.session.worker.timeline.snapshots
        self.scrubbed = snapshots[max(place, 0)] if place < len(snapshots) else None

    def _pin(self, pins: list[tuple[int, chart.Series]]) -> None:
        """A pin keeps the number of its colour, since the theme may change."""
        settings, kept = self.session.settings, pins[1 - MOST_PINS :]
        colour = min({*range(1, MOST_PINS + 1)} - {colour for colour, _ in kept})
        names = filter(
            None, (options.brief(spec).partition(":")[0] for spec in (settings.algorithm, settings.features))
        )
        label = f"{next(self._pin_numbers)}. {' '.join(names)} ({self.session.name})"
        pins[:] = [*kept, (colour, chart.Series(label, theme.TEXT, *self.scores(), width=1.5))]

    def update(self, seconds: float) -> None:
        if self.run.session is not self._on_show:
            staged, self._staging = self._staging, None
            self._on_show, self.tab = self.run.session, INSPECTOR if staged and staged.inspector else SETTINGS
            self.scrubbed = self._scoring.latest = None
            self.attached()
        if self.run.session:
            self._scoring.update(self.session)

    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        return self._scoring.curve(self.session)

    def draw_curve(self, ui: Ui, rect: FRect, series: list[chart.Series], label: str, note: str) -> None:
        """The greedy scores go over the other `series`. `note` formats the present one."""
        score = "" if self.score is None else note.format(self.score)
        series = [*series, chart.Series(label, theme.BLUE, *self.scores(), note=score)]
        y, guides = chart.measured(self.session.judge.measure, series)
        room, pins = ui.card(rect, "Learning curve"), self.pins.setdefault(y.label, [])
        _, pin, unpin = across(FRect(room.x, rect.y + 10, room.w, 26), ..., 70, 56, gap=6)
        ui.button(pin, "Pin run", partial(self._pin, pins), "p", "Keep this run's curve, to compare with the next")
        ui.button(unpin, "Unpin", pins.clear if pins else None, "u", "Remove the pinned curves")
        pinned = [pin._replace(colour=theme.SERIES[colour]) for colour, pin in pins]
        longest = max([self.session.worker.progress.episodes, *(pin.xs.max(initial=0) for pin in pinned), 10])
        x = chart.Scale(f"{self.unit} (log scale)", 0, longest, log=True)
        chart.lines(ui, room, x, y, [*series, *pinned], guides, self.scrubbed.episodes if self.scrubbed else None)

    def draw(self, ui: Ui, rect: FRect) -> None:
        if self._on_show is None:
            if self.run.turns.busy or self.run.session:
                return ui.waiting(rect)
            return ui.button(FRect(rect.centerx - 70, rect.centery, 140, 36), "Try again", self.enter)
        super().draw(ui, rect)

    def panels(self, rect: FRect) -> list[Panel]:
        side, main = across(rect, 272, ...)
        diagnosis = diagnose(self.session)
        heights: list[Any] = [..., 50, 54] if diagnosis else [..., 54]
        charts, *middle, transport = down(main, *heights)
        panels = [
            Panel("Transport", transport, self._draw_transport, dock="bottom"),
            *self.charts(charts),
            Panel("Sidebar", side, self._draw_side, 330 * (self.tab == SETTINGS), keys=True),
        ]
        if diagnosis:
            panels.append(Panel("Diagnosis", middle[0], partial(self._draw_diagnosis, diagnosis), dock="bottom"))
        return panels

    def _draw_diagnosis(self, diagnosis: Diagnosis, ui: Ui, rect: FRect) -> None:
        ui.box(rect, theme.mix(theme.CARD, diagnosis.colour, 0.22), 12)
        words, button = across(rect.inflate(-28, -8), ..., 74 * diagnosis.can_undo)
        ui.paragraph(diagnosis.text, words, 13.5, theme.TEXT, centre=True)
        if diagnosis.can_undo and (item := self.session.replaced):
            undo = partial(self.run.undo, self.session, item)
            ui.button(button.inflate(0, -10), "Undo", undo, "ctrl+z", "Bring back the agent as it was before")

    def _choices(self) -> choices.Choices:
        return choices.Choices(self.session, self.run, self.app.copy, self.app.ui.edit)

    def _draw_side(self, ui: Ui, rect: FRect) -> None:
        session, worker, room = self.session, self.session.worker, ui.card(rect)
        tabs, counts = (
            take(room, 30, 10),
            [(self.unit, f"{worker.progress.episodes:,}"), ("steps", _count(worker.progress.steps))],
        )
        if room.w > inspector.WIDE:
            ui.text(
                ", ".join(f"{count} {unit}" for unit, count in counts), tabs.midright, 14, anchor="midright", bold=True
            )
            tabs.w = 244
        else:
            bars.tiles(ui, take(room, 50, 8), counts)
        ui.tabs(tabs, "Settings or inspector", TABS, self.tab, partial(setattr, self, "tab"), "i")
        more = partial(ui.show, lambda ui: self._choices().draw_all(ui))
        if self.tab == SETTINGS:
            self._choices().draw_summary(ui, room, self._menus.get(choices.menus, session.task) or {}, more)
        else:
            self._choices().bind_keys(ui, more)
            update = worker.update if worker.inspectable else worker.progress.status
            inspector.draw(ui, room, update, session.method, worker.snapshot.player)

    def _draw_transport(self, ui: Ui, rect: FRect) -> None:
        session, worker = self.session, self.session.worker
        ui.box(rect, theme.CARD, 12)
        go, step, again, speed, timeline, save = across(
            centred(rect, rect.w - 20, 34), 104, 60, 74, 170, ..., 74, gap=8
        )
        sound = worker.error is None
        word = "Pause" if worker.running else "Train more" if worker.finished else "Start"
        toggle = self._pause if worker.running else self._start
        ui.button(go, word, toggle if sound else None, "space", primary=True, name="Start or pause")
        ui.button(step, "Step", self._step if sound else None, "n", "Take one step, and inspect its update")
        ui.button(again, "Restart", self.run.restart, "r", "A new run with the same settings")

        pace, stop = worker.pace, PACES.index(worker.pace)
        words = "flat out" if pace == math.inf else "real time" if pace == self.real_time else f"{pace:,} steps/s"
        ui.text(f"Speed: {words}", (speed.x + 8, speed.y + 5), 12.5, theme.MUTED)
        ui.slider(FRect(speed.x, speed.y + 14, speed.w, 22), "Speed", stop, len(PACES), self.run.set_speed)
        ui.shortcut("-", "Slower", partial(self.run.set_speed, stop - 1))
        ui.shortcut("=", "Faster", partial(self.run.set_speed, stop + 1))

        snapshots = worker.timeline.snapshots
        place = sum(each.episodes < self.scrubbed.episodes for each in snapshots) if self.scrubbed else len(snapshots)
        words = (
            f"after {self.scrubbed.episodes:,} {self.unit}"
            if self.scrubbed
            else f"now, {worker.progress.episodes:,} {self.unit}"
        )
        ink = theme.YELLOW if self.scrubbed else theme.MUTED
        room = timeline.w - 30 - ui.text(f"Timeline: {words}", (timeline.x + 8, timeline.y + 5), 12.5, ink).w
        state = (session.name + ", saved" * session.is_saved) * (self.app.remembers and room > 60)
        ui.text(state, (timeline.right - 8, timeline.y + 5), 12.5, theme.FAINT, "midright", width=room)
        ui.slider(
            FRect(timeline.x, timeline.y + 14, timeline.w, 22), "Timeline", place, len(snapshots) + 1, self._scrub
        )
        ui.shortcut(",", "Back along the timeline", partial(self._scrub, place - 1))
        ui.shortcut(".", "On along the timeline", partial(self._scrub, place + 1))
        ui.button(save, "Save", self._save, "ctrl+s", "Runs are also saved as they go, and on closing")


def _count(steps: int) -> str:
    return f"{steps:,}" if steps < 10**7 else chart.number(steps)
