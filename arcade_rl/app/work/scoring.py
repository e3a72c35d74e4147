"""The greedy scores of a run's snapshots, worked out in a job as they appear."""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from arcade_rl.app.ui import theme
from arcade_rl.app.views import chart
from arcade_rl.app.work.jobs import Jobs, Latest
from arcade_rl.app.work.session import Session
from arcade_rl.judging.judge import judge_of
from arcade_rl.training.background import Snapshot
from arcade_rl.training.player import Player


class Scoring:
    def __init__(self, jobs: Jobs, turn: threading.Lock) -> None:
        self.latest: Snapshot | None = None
        """The newest snapshot that has a score."""
        self._scores = WeakKeyDictionary[Player, float]()
        self._job: Latest[Snapshot] = Latest(jobs, rest=5, turn=turn)

    def update(self, session: Session) -> None:
        worker = session.worker
        unjudged = [snapshot for snapshot in worker.timeline.snapshots if snapshot.score is None]
        if worker.snapshot.player.is_quick:
            self._job.get(self._score, worker.snapshot, *unjudged[:: len(unjudged) // 8 + 1])
        self.latest = worker.snapshot if worker.snapshot.score is not None else self._latest_judged(session)

    def curve(self, session: Session, best: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The episodes at which the latest weights, or else the `best` snapshot's, were judged, and the scores."""
        snapshots = filter(None, [*session.worker.timeline.snapshots, self.latest])
        scores = ((each.episodes, each.best_score if best else each.score) for each in snapshots)
        judged = {episodes: score for episodes, score in scores if score is not None}
        episodes = sorted(judged)
        return np.array(episodes, float), np.array([judged[count] for count in episodes], float)

    def get_best_series(self, session: Session) -> list[chart.Series]:
        """Return the curve of the best snapshot, or no curve for a run that keeps none."""
        if session.worker.snapshot.best_player is None:
            return []
        return [chart.Series("best snapshot (saved)", theme.SERIES[4], *self.curve(session, best=True), width=3)]

    def _latest_judged(self, session: Session) -> Snapshot | None:
        own = [each for each in (self.latest, self._job.value) if each and each.player.task is session.task]
        return max(own, key=lambda snapshot: snapshot.episodes, default=None)

    def _score(self, *snapshots: Snapshot) -> Snapshot:
        for snapshot in snapshots:
            if snapshot.best_player:
                snapshot.best_score = self._get_score(snapshot.best_player)
            snapshot.score = self._get_score(snapshot.player)
        return snapshots[0]

    def _get_score(self, player: Player) -> float:
        if player not in self._scores:
            self._scores[player] = judge_of(player.task).score(player)
        return self._scores[player]
