"""Prediction as a run of the control loop: the values are V(s), and a given policy acts.

The behaviour b is the target policy π with a share ε of random actions, and ρ = π(a|s)/b(a|s).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.features.aggregation import Aggregation
from arcade_rl.features.family import BoxFamily, Family, Features
from arcade_rl.features.parts.coders import Coder
from arcade_rl.features.sparse import Phi
from arcade_rl.features.table import Table
from arcade_rl.games import baird
from arcade_rl.games.task import BoxTask, Game
from arcade_rl.learners.parts.contracts import Policy, Values
from arcade_rl.learners.parts.policy import first_best
from arcade_rl.settings.model import Settings
from arcade_rl.training.online_run import OnlineRun


@compiled
class FixedChances(NamedTuple):
    """π gives each action the same chance in every state."""

    chances: Array

    def choose(self, game: Game, values: np.ndarray, epsilon: float, rng: Generator) -> tuple[int, float]:
        # Counting rather than branching, because a branch on a coin toss is mispredicted half the time.
        draw, action, at_random = rng.random(), 0, epsilon / len(self.chances)
        for earlier in range(len(self.chances) - 1):
            draw -= (1 - epsilon) * self.chances[earlier] + at_random
            action += draw >= 0
        return action, self.chances[action] / ((1 - epsilon) * self.chances[action] + at_random)


@compiled
class Following(NamedTuple):
    """π is greedy on another agent's values."""

    q: Values

    def choose(self, game: Game, values: np.ndarray, epsilon: float, rng: Generator) -> tuple[int, float]:
        self.q.evaluate(game)
        greedy, actions = first_best(self.q.values), len(self.q.values)
        action = int(rng.random() * actions) if epsilon > 0 and rng.random() < epsilon else greedy
        return action, (action == greedy) / (1 - epsilon + epsilon / actions)


@compiled
class StateValues(NamedTuple):
    """Shows V(s) as the value of every action, so that prediction runs through the loop of control."""

    single: Coder

    def look(self, game: Game) -> None:
        self.single.look(game)

    def encode(self, action: int, phi: Phi) -> None:
        self.single.encode(0, phi)

    def weigh(self, game: Game, weights: np.ndarray, values: np.ndarray) -> None:
        self.single.weigh(game, weights, values[:1])
        for action in range(1, len(values)):
            values[action] = values[0]


@compiled
class MatrixRows(NamedTuple):
    """φ is a row of a matrix, one for each state."""

    matrix: np.ndarray

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        row = self.matrix[min(int(x[0] * len(self.matrix)), len(self.matrix) - 1)]
        phi.clear()
        for index in range(len(row)):
            if row[index]:
                phi.push(index, row[index])


class BairdFeatures(BoxFamily, frozen=True):
    def basis(self, dimensions: tuple[str, ...]) -> Features:
        # A norm of 1 leaves α as it is given.
        return Features(MatrixRows(baird.FEATURES), baird.FEATURES.shape[1], 2, 1.0, lambda index: f"θ{index + 1}")


class PredictionRun(OnlineRun):
    task: BoxTask

    def __init__(self, settings: Settings, policy: Policy, tabular: bool = False) -> None:
        """On Baird's task, `tabular` gives each state a weight of its own, starting at the same values."""
        self._tabular, self._solved_at = tabular, 0
        super().__init__(settings)
        if self.method.trial_every:
            raise UsageError("trial_every must be 0 in prediction, which has no greedy policy to try.")
        self.policy = policy
        if isinstance(self.task, baird.Baird):
            self.set_weights(baird.FEATURES @ baird.INITIAL_WEIGHTS if tabular else np.array(baird.INITIAL_WEIGHTS))

    @property
    def weights(self) -> np.ndarray:
        if self.kit.solution and self._solved_at != self.steps:
            self.q.theta.settled()[...], self._solved_at = self.kit.solution(), self.steps
        return super().weights

    def _family(self) -> Family:
        if isinstance(self.task, baird.Baird) and not self._tabular:
            return BairdFeatures()
        family = super()._family()
        return Aggregation(cells=self.task.states) if isinstance(family, Table) else family

    def _features(self, family: Family) -> Features:
        """The features of control, with the weights of one action only."""
        self.family, features = family, family.features(self.task, actions=1)
        features = features.fastest() if self.method.in_lanes else features
        return replace(features, coder=StateValues(features.coder))
