"""Runs of the batch methods: play a round, learn from the buffer, and keep the best snapshot so far.

These learners are unsteady. So the agent plays with the snapshot that did best in its own greedy trials,
while training goes on from the latest. The trials' starts come from the run's seed, not from the evaluation.
"""

import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.compiling.parts import copied
from arcade_rl.games.episodes import starts_anywhere
from arcade_rl.games.task import Game, copy_into
from arcade_rl.kept import Arrays, Kept, KeptArrays, Saved, checked
from arcade_rl.learners.parts.batch_method import Recorder, Round
from arcade_rl.learners.parts.policy import epsilon_greedy
from arcade_rl.learners.parts.transitions import new_transitions
from arcade_rl.settings.model import Settings
from arcade_rl.training.player import Player
from arcade_rl.training.run import Run
from arcade_rl.training.trials import TRIALS, trial_score
from arcade_rl.training.workings import MOST_SHOWN, Workings

DIVERGED = 100
"""Targets this many times larger than any possible return can only mean divergence."""
FIRST_WEIGHTS, ROUNDS = 3, 5
"""Separate streams of random numbers, as `TRIALS` is."""


class Rounds(msgspec.Struct, frozen=True):
    rounds: int = 0
    loss: float | None = None
    best_round: int = 0
    best_score: float | None = None
    reward: float = 1.0
    """The size of the largest reward so far."""


@compiled
class EveryAction(NamedTuple):
    """ε-greedy, but each exploring start serves one episode for each first action.

    An averager's error depends on where its points lie. If all actions share their points, the errors cancel
    when actions are compared. If not, the maximum picks out the luckiest error, round after round.
    """

    clocks: Array
    share: float
    start: Array

    def choose(self, game: Game, values: np.ndarray, epsilon: float, rng: Generator) -> tuple[int, float]:
        clock = self.clocks[0]
        if clock.age or not starts_anywhere(clock.episodes, self.share):
            return epsilon_greedy(values, epsilon, rng), 1.0
        action = math.floor(clock.episodes * self.share) % len(values)
        if action == 0:
            copy_into(self.start, game.state)
        game.load(self.start)
        return action, 1.0


class UntrainedPlayer(Player):
    """The player of a batch run before its first round of learning."""


class BatchRun(Run):
    best: Arrays

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        family = None if "features" in self.method.ignored() else settings.family(self.task)
        self.learner = self.method.learner(self.task, family)
        self.past = new_transitions(self.task, self.method.capacity())
        self.rule, self.standing = Recorder(self.past), Rounds()
        if self.learner.shares_starts:
            self.policy = EveryAction(self.plan.clocks, self.plan.exploring_starts, self.game.state.copy())
        self._adopt(self.learner.untrained(self._stream(FIRST_WEIGHTS)))
        self.best = self._playable(self.latest)
        self._last_round = Round(self.latest, 0.0, 0.0)
        self._replayed: np.ndarray | None = None

    @property
    def weights(self) -> np.ndarray:
        return self.player().weights if self.features else self.best["weights"]

    def player(self, frozen: bool = False) -> Player:
        """The best snapshot, which never changes."""
        return self._player_of(self.best)

    def get_latest_player(self) -> Player:
        return self._player_of(self.latest)

    def _player_of(self, arrays: Arrays) -> Player:
        player_class = Player if self.standing.rounds else UntrainedPlayer
        return player_class(self.task, copied(self.learner.model(arrays), but=arrays.values()), self.features)

    def workings(self) -> Workings:
        past, last = self.past, self._last_round
        rows = np.arange(0, past.held(), len(past.actions) // MOST_SHOWN + 1)
        stored = np.stack([past.states[rows], past.next_states[rows]], axis=1)
        target = self._player_of(last.target) if last.target else None
        return Workings(stored, self._replayed, self.get_latest_player(), target, last.lag)

    def status(self) -> dict[str, str]:
        standing = self.standing
        return {
            "round": f"{standing.rounds:,}",
            "loss": "-" if standing.loss is None else f"{standing.loss:.3g}",
            "buffer": f"{self.past.held():,} of {len(self.past.actions):,}",
            "best round": "-" if standing.best_score is None else f"{standing.best_round:,}",
        }

    def waiting_for(self) -> str:
        first = f"its first round: {self.method.round:,} steps of play, then loading its libraries and fitting"
        return "" if self.standing.rounds else first

    def salvage(self) -> Run | None:
        if self.standing.best_score is None:
            return None
        whole = copy.copy(self)
        whole.diverged = False  # The round that diverged was never adopted.
        return whole

    def longest_slice(self) -> int:
        return self.method.round - self.steps % self.method.round

    def _begin(self, rng: Generator) -> None:
        self.method.require()
        self.learner.calibrate(rng)

    def _play(self, steps: int, until: int) -> None:
        # The first call catches up if Ctrl-C broke off a round of learning.
        self._learn_if_due()
        if not self.diverged:
            super()._play(min(steps, self.longest_slice()), until)
            self._learn_if_due()

    def _learn_if_due(self) -> None:
        rounds = self.steps // self.method.round
        if rounds <= self.standing.rounds:
            return
        self.method.require()
        learned = self.learner.improve(self.latest, self.past, float(self.clock["alpha"]), self._stream(ROUNDS, rounds))
        reward = max(self.standing.reward, float(abs(self.past.rewards).max()))
        horizon = self.method.horizon(rounds, self.settings.gamma)
        limit = min(DIVERGED * reward * horizon, self.task.value_limit)
        if not (learned.largest < limit and math.isfinite(learned.loss)):
            self.diverged = True
            return
        standing = msgspec.structs.replace(self.standing, rounds=rounds, loss=learned.loss, reward=reward)
        best = self.best
        if rounds % self.method.trial_every == 0:
            # Every snapshot meets the same starts.
            score = trial_score(Player(self.task, self.learner.model(learned.arrays)), self._stream(TRIALS))
            if standing.best_score is None or score >= standing.best_score:
                standing = msgspec.structs.replace(standing, best_round=rounds, best_score=score)
        if standing.best_score is None or standing.best_round == rounds:
            best = self._playable(learned.arrays)
        self._adopt(learned.arrays)
        self.best, self.standing, self._last_round = best, standing, learned
        self._replayed = None if learned.replayed is None else self.past.states[learned.replayed]

    def _adopt(self, arrays: Arrays) -> None:
        self.latest, self.q, self.features = arrays, self.learner.model(arrays), self.learner.features

    def _playable(self, arrays: Arrays) -> Arrays:
        return {name: array for name, array in arrays.items() if name not in self.learner.training_only}

    def _stream(self, *key: int) -> Generator:
        return np.random.default_rng([self.settings.seed, *key])

    def _overflow(self) -> str:
        rounds = self.standing.rounds + 1
        return f"Training diverged in round {rounds:,}: the values outgrew any possible return. {self.learner.advice}"

    def moved_to(self, fresh: Run) -> Run:
        assert isinstance(fresh, BatchRun)
        if fresh.settings != self.settings:
            fresh._adopt({name: array.copy() for name, array in self.best.items()})
            fresh.best, fresh.standing = fresh.latest, Rounds(self.steps // self.method.round)
        return super().moved_to(fresh)

    def progress(self) -> dict[str, Any]:
        return {**super().progress(), "standing": msgspec.structs.asdict(self.standing)}

    def arrays(self) -> Arrays:
        return {**super().arrays(), **self.latest, **{f"best_{name}": array for name, array in self.best.items()}}

    def _kept(self) -> list[Kept]:
        start = {"start": self.policy.start} if isinstance(self.policy, EveryAction) else {}
        return [*super()._kept(), *self.learner.kept(), self.past.kept(self.task), KeptArrays(start)]

    def restore(self, progress: Mapping[str, Any], arrays: Saved) -> None:
        self.learner.make_room(arrays)
        latest = {name: checked(name, arrays[name], like, any_size=True) for name, like in self.latest.items()}
        self.best = {
            name: checked(name, arrays[f"best_{name}"], like, any_size=True) for name, like in self.best.items()
        }
        self.learner.check(latest)
        self.learner.check(self.best)
        self._adopt(latest)
        super().restore(progress, arrays)
        self.standing = msgspec.convert(progress["standing"], Rounds)
        behind = self.steps // self.method.round - self.standing.rounds
        if behind not in ((0, 1) if self.past.held() else (0,)):
            raise ValueError("its count of rounds is impossible")
