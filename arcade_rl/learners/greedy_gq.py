"""Greedy-GQ(λ): Q-learning with TDC's gradient correction. Sutton & Barto, 11.7 and 12.11.

z ← z + φ;   θ ← θ + αδz − αγ(1 − λ)(zᵀw)φ′;   w ← w + βδz − β(wᵀφ)φ;   z ← γλz

δ and φ′ belong to the greedy next action. A move below the maximum cuts the traces, which is a λ of 0 for that step.
"""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import GradientMethod
from arcade_rl.learners.parts.policy import first_best
from arcade_rl.learners.parts.traces import Traces
from arcade_rl.learners.parts.weights import Weights


@compiled
class GreedyGqRule(NamedTuple):
    z: Traces
    w: Weights
    beta_over_alpha: float

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, w, phi = self.z, q.theta, self.w, q.phi
        alpha, beta, greedy = step.alpha, step.alpha * self.beta_over_alpha, first_best(step.next_values)
        value = theta.dot(phi)  # Q(s, a)
        next_value = step.next_values[greedy]  # maxₐ Q(s′, a)
        lam = 0.0 if step.next_values[step.next_action] < next_value else step.lam

        target = step.reward + step.discount * next_value
        delta, expected_delta = target - value, w.dot(phi)
        z.add(phi)
        z.add_to(theta, alpha * delta)
        if step.discount != 0:
            theta.add(q.phi_of(greedy), -alpha * step.discount * (1 - lam) * z.dot_weights(w))
        z.add_to(w, beta * delta)
        w.add(phi, -beta * expected_delta)
        z.decay(step.discount * lam)
        return value, target


class GreedyGq(GradientMethod, frozen=True):
    target_equation = "r + γ·max Q(s′, ·)"
    update_equation = "θ ← θ + α(δ·z − γ(1 − λ)(w·z)·φ′)"

    def rule(self, kit: Kit) -> GreedyGqRule:
        return GreedyGqRule(kit.traces(self.cutoff, self.replacing), kit.weights("error_weights"), self.beta)
