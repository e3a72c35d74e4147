"""An online run whose agent plays with the snapshot that did best in its own greedy trials, as a batch run's does.

On features that generalise widely, an online method finds a good policy and loses it again. Training is unaffected by
the trials: it always goes on from the latest weights.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arcade_rl.kept import Arrays, Saved, checked
from arcade_rl.settings.model import Settings
from arcade_rl.training.online_run import OnlineRun
from arcade_rl.training.trials import TRIALS, trial_score


class SnapshotRun(OnlineRun):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._best_score: float | None = None

    @property
    def weights(self) -> np.ndarray:
        """The best snapshot's, or the latest before the first trial."""
        if not self.best:
            return self.latest_weights
        best_weights = self.best["weights"]
        return np.pad(best_weights, (0, self.features.size - len(best_weights)))  # Hashed tiles may have gained slots.

    def _play(self, steps: int, until: int) -> None:
        trial_episode = (self.episodes // self.method.trial_every + 1) * self.method.trial_every
        super()._play(steps, min(until, trial_episode))
        if self.episodes == trial_episode and not self.diverged:
            # Every snapshot meets the same starts.
            score = trial_score(self.get_latest_player(), np.random.default_rng([self.settings.seed, TRIALS]))
            if self._best_score is None or score >= self._best_score:
                self._best_score = score
                self.best = {"weights": self.latest_weights.copy()}

    def progress(self) -> dict[str, Any]:
        return {**super().progress(), "best_score": self._best_score}

    def arrays(self) -> Arrays:
        return super().arrays() | ({"best_weights": self.weights} if self.best else {})

    def restore(self, progress: Mapping[str, Any], arrays: Saved) -> None:
        super().restore(progress, arrays)
        if progress["best_score"] is not None:
            self._best_score = float(progress["best_score"])
            self.best = {"weights": checked("best_weights", arrays["best_weights"], self.latest_weights)}
