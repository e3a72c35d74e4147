"""Watkins's Q(λ). Sutton & Barto, 6.5 and 12.10.

δ = r + γ maxₐ Q(s′, a) − Q(s, a);   z ← z + φ;   θ ← θ + αδz;   z ← γλz

A move below the maximum, by either player, cuts the traces: what follows says nothing of the greedy policy.
"""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import TraceMethod
from arcade_rl.learners.parts.policy import highest
from arcade_rl.learners.parts.traces import Eligibility


@compiled
class QLearningRule(NamedTuple):
    z: Eligibility

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, phi = self.z, q.theta, q.phi
        value = theta.dot(phi)  # Q(s, a)
        next_value = highest(step.next_values)  # maxₐ Q(s′, a)
        exploring = step.next_values[step.next_action] < next_value

        target = step.reward + step.discount * next_value
        delta = target - value
        z.add(phi)
        z.add_to(theta, step.alpha * delta)
        z.decay(0.0 if exploring else step.discount * step.lam)
        return value, target


class QLearning(TraceMethod, frozen=True):
    target_equation = "r + γ·max Q(s′, ·)"

    def rule(self, kit: Kit) -> QLearningRule:
        return QLearningRule(kit.eligibility(self.cutoff, self.replacing))
