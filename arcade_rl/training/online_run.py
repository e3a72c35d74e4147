"""Runs of the linear methods, which learn at every step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.random import Generator

from arcade_rl.features.family import Family, Features
from arcade_rl.features.hashed_tiles import admitting, carry_over
from arcade_rl.kept import Arrays, Kept, Saved, arrays_of
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.shaped_weights import Squashed
from arcade_rl.settings.model import MAX_EPISODES, Settings
from arcade_rl.training.player import Player, linear_player
from arcade_rl.training.run import Run


class Update(NamedTuple):
    """One step of learning, with the numbers that the rule itself used."""

    state: np.ndarray
    action: int
    reward: float
    discount: float
    estimate: float
    target: float
    alpha: float
    """The step size applied: α over the features' typical ‖φ‖²."""
    active: np.ndarray
    phi: np.ndarray
    """The values of the `active` features."""
    changed: np.ndarray
    before: np.ndarray
    after: np.ndarray
    """The `changed` weights, before and after."""
    pending: bool = False
    """Whether the rule is still waiting for more steps, so that there is no target yet."""
    lag: int = 0
    """How many steps ago the action was taken. `reward` and `discount` then span all the steps since."""

    @property
    def delta(self) -> float:
        return self.target - self.estimate


class OnlineRun(Run):
    q: Linear
    features: Features
    inspectable = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._assemble(self._family())

    def _family(self) -> Family:
        return self.settings.family(self.task)

    def _features(self, family: Family) -> Features:
        return family.features(self.task).fastest()

    def _assemble(self, family: Family) -> None:
        settings, features = self.settings, self._features(family)
        weights = self.method.initial_weights(features, self.task, settings.gamma, settings.seed)
        self.kit = Kit(self.task, features, weights, settings.lam, settings.max_steps)
        self.features, self.rule = features, self.method.whole_rule(self.kit)
        self.q = self.kit.q
        halt = features.slots.crowded if features.slots else self.plan.halt
        self.plan = self.plan._replace(norm=float(features.norm), halt=halt)

    @property
    def weights(self) -> np.ndarray:
        return self.latest_weights

    @property
    def latest_weights(self) -> np.ndarray:
        return self.features.layout.vector(self.q.theta.settled())

    def set_weights(self, weights: np.ndarray) -> None:
        """Only while no trace is owed anything: before training, or for a rule that keeps none of ours."""
        self.q.theta.settled()[...] = self.features.layout.stored(weights)

    def player(self, frozen: bool = False) -> Player:
        return self._new_player(self.weights.copy() if frozen else self.weights)

    def get_latest_player(self) -> Player:
        return self._new_player(self.latest_weights.copy())

    def _new_player(self, weights: np.ndarray) -> Player:
        player = linear_player(self.task, self.features, weights)
        player.squashed = isinstance(self.q.theta, Squashed)
        return player

    def inspect_step(self, until: int = MAX_EPISODES) -> Update:
        """Take one step, and report what it did."""
        before, layout, phi = self.latest_weights.copy(), self.features.layout, self.q.phi
        self.advance(1, until)
        clock, after = self.clock, self.latest_weights[: len(before)]
        changed = np.flatnonzero(before != after)
        numbers = {name: clock[name].item() for name in ("action", "reward", "discount", "estimate", "target", "alpha")}
        active, values = layout.active(phi)
        weights: dict[str, Any] = {"changed": changed, "before": before[changed], "after": after[changed]}
        update = Update(self.last_state.copy(), active=active, phi=values, **numbers, **weights)
        if not clock["age"] or not (recent := self.kit.recent):
            return update
        if clock["age"] <= (lag := self.method.lag()):
            return update._replace(pending=True)
        rows = [recent.row(t) for t in range(recent.written[0] - lag - 1, recent.written[0])]
        discounts = np.cumprod([1, *recent.discounts[rows]])
        reward, state = float(discounts[:-1] @ recent.rewards[rows]), recent.states[rows[0]].copy()
        action = int(recent.actions[rows[0]])
        return update._replace(state=state, action=action, reward=reward, discount=float(discounts[-1]), lag=lag)

    def _begin(self, rng: Generator) -> None:
        self.features.calibrate(rng)

    def _abandon_episode(self) -> None:
        self.kit.abandon_episode()

    def _play(self, steps: int, until: int) -> None:
        for check in self.kit.checks:
            check()
        with admitting(self.features):
            super()._play(steps, until)
        if self.plan.halt[0]:
            arrays = arrays_of(self.kit.kept)
            self._resize(2 * len(arrays["tile_keys"]))
            carry_over(arrays, self.kit.kept)

    def _resize(self, slots: int) -> None:
        self._assemble(msgspec.structs.replace(self._family(), slots=slots))

    def moved_to(self, fresh: Run) -> Run:
        assert isinstance(fresh, OnlineRun)
        if fresh.settings != self.settings:
            fresh.set_weights(self.weights)
        return super().moved_to(fresh)

    def _kept(self) -> list[Kept]:
        return [*super()._kept(), *self.kit.kept]

    def arrays(self) -> Arrays:
        arrays = super().arrays()
        # Readers get the true weights; an exact resume in mid-episode also needs them as the traces left them.
        unsettled = {"unsettled_weights": arrays["weights"]} if np.any(arrays.get("trace_owed", 0)) else {}
        return arrays | {"weights": self.latest_weights} | unsettled

    def restore(self, progress: Mapping[str, Any], arrays: Saved) -> None:
        if self.features.slots:
            self._resize(len(arrays["tile_keys"]))
        stored = arrays["unsettled_weights" if np.any(arrays.get("trace_owed", 0)) else "weights"]
        super().restore(progress, {**arrays, "weights": stored})
