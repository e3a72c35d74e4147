"""A run: all the state of one agent's training, advanced any number of steps at a time.

One seed gives the same weights however the run is sliced, paused, evaluated or resumed.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling.kernels import Variant
from arcade_rl.compiling.parts import Packed
from arcade_rl.errors import DivergedError
from arcade_rl.features.family import Features
from arcade_rl.kept import Arrays, Kept, KeptArrays, Saved, arrays_of
from arcade_rl.learners.parts.contracts import LearnedValues, Policy, Rule
from arcade_rl.learners.parts.policy import EpsilonGreedy
from arcade_rl.settings.model import MAX_EPISODES, Settings
from arcade_rl.signals import ctrl_c_held
from arcade_rl.training import loop
from arcade_rl.training.history import History
from arcade_rl.training.pacing import Slicer
from arcade_rl.training.player import Player

EPISODES_PER_CALL = 1 << 14
FINISHING_STEPS = 2000
ENDLESS = 10**7
"""With no time limit, an episode this long is taken never to end, which counts as divergence."""
CALIBRATION = 2
"""The stream of random numbers for fitting a scaling."""


class Run:
    """Subclasses supply `q`, the compiled values that choose actions, and `rule`, which is told of each step."""

    q: LearnedValues
    rule: Rule
    features: Features | None = None
    best: Arrays | None = None
    """The best snapshot's arrays, if the agent plays with those. A better snapshot replaces the dictionary."""
    inspectable = False
    """Whether each step has an update of its own, which `inspect_step` reports."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sources: dict[str, str] = {}
        """Where each setting came from, as far as that is known."""
        self.task, self.method = settings.task(), settings.method()
        self.task.extend_time_limit(settings.max_steps)
        self.game = self.task.new_game()
        self.policy: Policy = EpsilonGreedy()
        self.rng = np.random.default_rng(settings.seed)
        self.history = History()
        clocks = np.zeros(1, np.dtype((np.record, loop.CLOCK)))
        self.clock, self.last_state = clocks[0], self.game.state.copy()
        self.diverged = False
        alpha, epsilon = settings.curves()
        self.plan = loop.Plan(
            alpha=alpha,
            epsilon=epsilon,
            norm=1.0,
            gamma=float(settings.gamma),
            lam=float(settings.lam),
            max_steps=settings.max_steps,
            exploring_starts=float(settings.exploring_starts),
            value_limit=float(self.task.value_limit),
            halt=np.zeros(1, bool),
            clocks=clocks,
            state=self.last_state,
            diverged=np.zeros(1, bool),
        )
        self._packed: list[Packed] = []
        self._goal = 0
        # The loop then finds the episode at its time limit, which is what a truncation means.
        self.task.on_truncation(self.game, functools.partial(clocks["age"].fill, settings.max_steps - 1))

    @property
    def episodes(self) -> int:
        return int(self.clock["episodes"])

    @property
    def steps(self) -> int:
        return int(self.clock["steps"])

    def episodes_due(self) -> int:
        """What "more" means when no number is given: the rest of an unfinished run, else as many again."""
        planned = self.settings.episodes
        return planned - self.episodes if self.episodes < planned else planned

    @property
    def weights(self) -> np.ndarray:
        raise NotImplementedError

    def player(self, frozen: bool = False) -> Player:
        """The greedy policy, with scratch space of its own. Frozen, it keeps today's weights for ever."""
        raise NotImplementedError

    def get_latest_player(self) -> Player:
        """Return the frozen greedy policy of the latest weights, even if the agent plays with a best snapshot."""
        raise NotImplementedError

    def status(self) -> dict[str, str]:
        """What there is to show beyond the counts, by label."""
        return {}

    def waiting_for(self) -> str:
        """What has to happen before any learning shows, if anything does."""
        return ""

    def salvage(self) -> "Run | None":
        """After divergence, the run as it was just before, if that is still known and worth keeping."""
        return None

    def longest_slice(self) -> int:
        """The most steps to take before handing back control, when they do not all cost alike."""
        return MAX_EPISODES

    def advance(self, steps: int, until: int = MAX_EPISODES) -> None:
        """Take `steps` steps, stopping early once `until` episodes are finished."""
        end = self.steps + steps
        while self.steps < end and self.episodes < until and not self.diverged:
            if self.steps == 0:
                self._begin(np.random.default_rng([self.settings.seed, CALIBRATION]))
            self._play(min(end - self.steps, self._patience()), until)
            self.diverged |= self._patience() <= 0
        if self.diverged:
            raise DivergedError(self.divergence())

    def _patience(self) -> int:
        """The steps left before this episode counts as endless."""
        return ENDLESS if self.settings.max_steps else ENDLESS - int(self.clock["age"])

    def divergence(self) -> str:
        """What went wrong, and what to try."""
        if self._patience() > 0:
            outlier = self.features and self.features.describe_outlier()
            return f"Training diverged in episode {self.episodes + 1:,}. {outlier}" if outlier else self._overflow()
        return (
            f"Episode {self.episodes + 1:,} has not ended in {ENDLESS:,} steps. "
            "Give a time limit, such as a max_steps of 1000, or try a smaller alpha or a larger gamma."
        )

    def _begin(self, rng: Generator) -> None:
        """Fit the scaling, if it needs that. A restored run has it from the save."""
        raise NotImplementedError

    def _overflow(self) -> str:
        advice = [f"an alpha below {self.plan.alpha.at(self.episodes):.3g}"]
        advice += ["a smaller lambda"] * (self.settings.lam > 0) + ["a gamma below 1"] * (self.settings.gamma == 1)
        return (
            f"Training diverged in episode {self.episodes + 1:,}: the values grew without bound. "
            f"Try {', or '.join(advice)}."
        )

    def slices(self, until: int, goal: int = 0) -> Iterator[None]:
        """Advance until that many episodes are finished, handing back control many times a second.

        A further `goal` tells how much more is to come, and so whether compiling is worth it.
        """
        slicer, self._goal = Slicer(), max(until, goal)
        while self.episodes < until:
            with ctrl_c_held():  # Only between slices is the run whole.
                before = self.steps
                slicer.begin()
                self.advance(min(slicer.steps, self.longest_slice()), until)
                slicer.end(self.steps - before)
                if self.task.external and self.clock["age"]:
                    # Saves happen between slices, and an external task's unfinished episode cannot be saved.
                    self.advance(FINISHING_STEPS, self.episodes + 1)
            yield

    def close_game(self) -> None:
        """Release an external task's environment, unless an episode is unfinished. Training can still go on."""
        if not self.clock["age"]:
            self.task.close_game(self.game)

    def variant(self) -> Variant:
        """The loop as this run needs it compiled."""
        return loop.advance.variant(*self._parts(), self.rng, np.zeros(0), 0)

    def _parts(self) -> list[Packed]:
        parts = self.game, self.q, self.rule, self.policy, self.plan
        if [id(packed.part) for packed in self._packed] != list(map(id, parts)):
            self._packed = list(map(Packed, parts))
        return self._packed

    def _play(self, steps: int, until: int) -> None:
        """Take at most `steps` steps."""
        before = self.episodes
        returns = np.empty(min(until - before, steps, EPISODES_PER_CALL))
        # As far as can be told, the episodes to come will be like those so far.
        to_come = max(self._goal - before - 1, 0) * self.steps / (before + 1)
        try:
            arguments = *self._parts(), self.rng, returns, before + len(returns)
            with self.task.open_game(self.game, for_training=True):
                loop.advance(steps, *arguments, to_come=to_come, may_stop=True)
            self.diverged = bool(self.plan.diverged[0])
        except BaseException:
            self._drop_episode()  # Someone's own code failed in mid-step.
            raise
        finally:
            self.history.extend(returns[: self.episodes - before])

    def _drop_episode(self) -> None:
        """Go on from the start of a new episode."""
        if self.clock["age"]:
            self.clock["age"] = 0
            self._abandon_episode()

    def _abandon_episode(self) -> None:
        """Make the rule forget an episode that cannot be finished."""

    def suits_any_board(self) -> bool:
        return self.features is not None and self.settings.family(self.task).any_board

    def moved_to(self, fresh: "Run") -> "Run":
        """Give a fresh run, on another board, these weights and this history."""
        if fresh.settings == self.settings:
            fresh.restore(self.progress(), self.arrays())
        else:
            fresh.clock["episodes"], fresh.clock["steps"] = self.episodes, self.steps
            fresh.history = History(self.episodes, self.history.sums.copy())
        return fresh

    def usual_starts(self) -> np.ndarray:
        """Which entries of the history hold only episodes from the game's usual start."""
        edges = np.arange(len(self.history.sums) + 1) * self.history.block
        return np.diff(np.floor(edges * self.settings.exploring_starts)) == 0

    def progress(self) -> dict[str, Any]:
        """The numbers that resuming needs, as plain JSON values."""
        clock = dict(zip(loop.CLOCK.names or (), self.clock.tolist(), strict=True))
        task = {"task": self.task.signature()} if self.task.external else {}
        return {"clock": clock, "rng": self.rng.bit_generator.state, **task}

    def arrays(self) -> Arrays:
        """The arrays that resuming needs. They may be live, not copies."""
        return {"history": self.history.sums, **arrays_of(self._kept())}

    def _kept(self) -> list[Kept]:
        return [KeptArrays({"state": self.game.state})]

    def restore(self, progress: Mapping[str, Any], arrays: Saved) -> None:
        """Take over a saved state in a fresh run. Raises if anything in it could mislead compiled code."""
        for kept in self._kept():
            kept.restore(arrays)
        self.task.check(self.game.state)
        self.game.load(self.game.state.copy())
        for name in loop.CLOCK.names or ():
            self.clock[name] = progress["clock"][name]
        age, action = self.clock["age"], self.clock["next_action"]
        sound = np.isfinite(self.clock.tolist()).all() and min(age, self.episodes, self.steps) >= 0
        if not (sound and 0 <= action < len(self.task.actions) and (not age or self.game.legal(action))):
            raise ValueError("its place in the episode is impossible")
        self.rng.bit_generator.state = progress["rng"]
        self.history = History(self.episodes, arrays["history"].copy())
        if self.task.external:  # Where it had got to is lost.
            self._drop_episode()
