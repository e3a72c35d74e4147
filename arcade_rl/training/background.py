"""The thread that drives a run at a chosen pace, and publishes copies for others to look at.

Only this thread touches the run, and only through `advance`, so the weights are the same at any pace.
"""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from arcade_rl.compiling.parts import parts_of
from arcade_rl.errors import convert_exit
from arcade_rl.kept import Arrays
from arcade_rl.training.batch_run import BatchRun
from arcade_rl.training.online_run import OnlineRun, Update
from arcade_rl.training.pacing import Slicer
from arcade_rl.training.player import Player
from arcade_rl.training.run import Run
from arcade_rl.training.workings import Workings

FOLLOWED_PACE = 1000
"""Up to this many steps a second, every state is recorded in the trail."""
INSPECTED_PACE = 10
TRAIL = 400
TICK = 1 / 120
SNAPSHOT_SECONDS = 0.1
SNAPSHOT_SHARE = 0.03
"""The most of the thread's time that goes on copying."""
TIMELINE_BYTES, TIMELINE_LENGTH = 64e6, 160
CURVE_POINTS = 240
MOST_TRACED = 200_000


@dataclass(eq=False)
class Snapshot:
    player: Player
    """The latest weights, for every kind of run."""
    episodes: int
    best_player: Player | None = None
    """The best snapshot so far, if that is what a save plays with."""
    score: float | None = None
    best_score: float | None = None
    """These two are left for whoever judges it."""


class Progress(NamedTuple):
    episodes: int
    steps: int
    age: int
    action: int
    epsilon: float
    trail: np.ndarray
    """The latest states of this episode, ending with the present one."""
    status: dict[str, str]
    waiting_for: str
    traces: np.ndarray | None
    """z, while the steps are slow enough to follow."""


class Timeline:
    """Snapshots at geometrically spaced episodes. When it is full, every other one goes and the spacing widens."""

    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self.due, self._growth = 0, 1.1

    def add(self, snapshot: Snapshot) -> None:
        parts = (part for player in (snapshot.player, snapshot.best_player) if player for part in parts_of(player.q))
        size = sum(array.nbytes for part in parts for array in part if isinstance(array, np.ndarray))
        kept = self.snapshots
        if len(kept) >= min(max(TIMELINE_BYTES / (size + 1), 2), TIMELINE_LENGTH):
            kept, self._growth = kept[::2], min(self._growth**2, 10)
        self.snapshots = [*kept, snapshot]
        self.due = max(snapshot.episodes + 1, int(snapshot.episodes * self._growth))


def return_curve(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Episode numbers and returns from the game's usual start, averaged over geometrically growing blocks.

    On a board every game counts: a random opening is only a few moves, and large boards have no other kind.
    """
    entries = np.flatnonzero(run.usual_starts() | bool(run.settings.board))
    if not len(entries):
        return np.zeros(0), np.zeros(0)
    edges = np.unique(np.geomspace(1, len(entries) + 1, CURVE_POINTS).round().astype(int)) - 1
    means = np.add.reduceat(run.history.means()[entries], edges[:-1]) / np.diff(edges)
    return np.minimum((entries[edges[1:] - 1] + 1) * run.history.block, run.episodes), means


class Background:
    """Starts paused. Any thread may call its methods, set `pace` and read its public attributes."""

    progress: Progress
    snapshot: Snapshot
    returns: tuple[np.ndarray, np.ndarray]

    def __init__(self, run: Run) -> None:
        self._run, self.inspectable = run, run.inspectable
        self.until = run.episodes + run.episodes_due()
        self.pace = math.inf
        """Steps a second."""
        self.pause_at: tuple[int, int] | None = None
        """It pauses once it has finished this many episodes and taken this many steps."""
        self.running = False
        self.workings: Workings | None = None
        self.update: Update | None = None
        """The latest step, if it was taken alone."""
        self.error: Exception | None = None
        self.timeline = Timeline()
        self._trail = deque([run.game.state.copy()], TRAIL)
        self._slicer, self._paid_until, self._snapshot_due = Slicer(), 0.0, 0.0
        self._latest: tuple[Arrays, Player] | None = None
        self._best: tuple[Arrays, Player] | None = None
        self._publish()
        self._orders: queue.SimpleQueue[tuple[Callable[[], Any], Future] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="training", daemon=True)
        self._starting = threading.Lock()

    @property
    def finished(self) -> bool:
        return self.progress.episodes >= self.until

    def call(self, work: Callable[[], Any]) -> Future:
        """Have the thread do this between two slices."""
        future: Future = Future()
        self._orders.put((work, future))
        with self._starting:  # A run that is never used needs no thread, and so nobody to close it.
            if self._thread.ident is None:
                self._thread.start()
        return future

    def start(self) -> Future:
        """Train to the planned end or, once there, for as long again."""
        return self.call(self._start)

    def pause(self) -> Future:
        """Stop after one more step, which is kept in `update`."""
        return self.call(lambda: self._attempt(self._step) if self.running else None)

    def step(self) -> Future:
        return self.call(lambda: self._attempt(self._step))

    def close(self) -> None:
        """End the thread once its orders are done. The run is then the caller's again."""
        self._orders.put(None)
        if self._thread.ident is not None:
            self._thread.join()
        self.running = False

    def _serve(self) -> None:
        while True:
            try:
                order = self._orders.get(timeout=(0 if self.pace == math.inf else TICK) if self.running else None)
            except queue.Empty:
                self._attempt(self._train)
                continue
            if order is None:
                return
            work, future = order
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            if self.error is None:
                work()
        except SystemExit as error:
            self.error = convert_exit(error)
            self.running = False
        except Exception as error:
            if self._run.diverged and self.inspectable:
                self._publish()  # The weights that blew up, in place of an earlier snapshot's.
            self.error, self.running = error, False

    def _start(self) -> None:
        self._extend(max(self._run.episodes_due(), 1))
        self._paid_until, self.running = time.perf_counter(), self.error is None

    def _extend(self, episodes: int) -> None:
        if self._run.episodes >= self.until:
            self.until = self._run.episodes + episodes

    def _step(self) -> None:
        self._extend(1)
        self._follow(inspect=True)
        self.running = False
        self._publish()

    def _train(self) -> None:
        run, pace, started = self._run, self.pace, time.perf_counter()
        owed = min((started - self._paid_until) * pace if pace < math.inf else pace, self._slicer.steps)
        steps, before = min(int(owed), run.longest_slice()), run.steps
        if not steps:
            return
        self._paid_until = started - (owed - steps) / pace
        until, pause_at = min(self.until, self.timeline.due), self.pause_at
        if pause_at and run.episodes < pause_at[0]:
            until = min(until, pause_at[0])
        elif pause_at and run.steps + 1 < pause_at[1]:
            steps = min(steps, pause_at[1] - run.steps - 1)
        elif pause_at:
            return self._come_to_rest(last_step=run.steps < pause_at[1])
        self._slicer.begin()
        # The last steps before a planned pause are followed, so that it shows the way there.
        to_go = pause_at[1] - run.steps if pause_at and pause_at[1] else math.inf
        if pace > FOLLOWED_PACE and to_go > TRAIL:
            steps = int(min(steps, to_go - TRAIL))
            run.advance(steps, until)
            self.update, self._trail = None, deque([run.game.state.copy()], TRAIL)
        else:
            for _ in range(steps):
                if run.episodes < until:
                    self._follow(inspect=pace <= INSPECTED_PACE)
        self._slicer.end(run.steps - before)
        if time.perf_counter() >= self._snapshot_due or run.episodes >= self.until:
            self._publish()
        else:
            self._report()
        self.running = run.episodes < self.until
        self.pause_at = self.pause_at if self.running else None

    def _come_to_rest(self, last_step: bool) -> None:
        self.update = None
        if last_step:
            self._follow(inspect=True)
        self._publish()
        self.running, self.pause_at = False, None

    def _follow(self, inspect: bool) -> None:
        run: Any = self._run
        self.update = run.inspect_step() if inspect and self.inspectable else run.advance(1)
        if run.clock["age"] == 1:
            self._trail.clear()
            self._trail.append(run.last_state.copy())
        self._trail.append(run.game.state.copy())

    def _take_snapshot(self) -> Snapshot:
        run = self._run
        # A player is reused while its arrays stay the same, to spare judging and drawing it again.
        if run.best and (self._best is None or self._best[0] is not run.best):
            self._best = run.best, run.player(frozen=True)
        best_player = self._best[1] if self._best else None
        if not isinstance(run, BatchRun):
            return Snapshot(run.get_latest_player(), run.episodes, best_player)
        if self._latest is None or self._latest[0] is not run.latest:
            self._latest = run.latest, run.get_latest_player()
        return Snapshot(self._latest[1], run.episodes, best_player)

    def _publish(self) -> None:
        started = time.thread_time()
        self.snapshot = self._take_snapshot()
        self.returns = return_curve(self._run)
        self.workings = self._run.workings() if isinstance(self._run, BatchRun) else None
        self._report()
        self._snapshot_due = time.perf_counter() + max(
            SNAPSHOT_SECONDS, (time.thread_time() - started) / SNAPSHOT_SHARE
        )

    def _report(self) -> None:
        run, clock = self._run, self._run.clock
        if run.episodes >= self.timeline.due:
            self.timeline.add(self._take_snapshot())
        latest = int(clock["age"]), int(clock["action"]), float(clock["epsilon"])
        followed = isinstance(run, OnlineRun) and len(self._trail) > 1 and run.features.size <= MOST_TRACED
        traces = run.kit.trace_vector() if followed and isinstance(run, OnlineRun) else None
        trail = np.array(self._trail)
        self.progress = Progress(run.episodes, run.steps, *latest, trail, run.status(), run.waiting_for(), traces)
