"""Semi-gradient SARSA(λ). Sutton & Barto, 10.1 and 12.7.

δ = r + γQ(s′, a′) − Q(s, a);   z ← z + φ;   θ ← θ + αδz;   z ← γλz
"""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import TraceMethod
from arcade_rl.learners.parts.traces import Eligibility


@compiled
class SarsaRule(NamedTuple):
    z: Eligibility

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, phi = self.z, q.theta, q.phi
        value = theta.dot(phi)  # Q(s, a)
        next_value = step.next_values[step.next_action]  # Q(s′, a′)

        target = step.reward + step.discount * next_value
        delta = target - value
        z.add(phi)
        z.add_to(theta, step.alpha * delta)
        z.decay(step.discount * step.lam)
        return value, target


class Sarsa(TraceMethod, frozen=True):
    target_equation = "r + γ·Q(s′, a′)"

    def rule(self, kit: Kit) -> SarsaRule:
        return SarsaRule(kit.eligibility(self.cutoff, self.replacing))
