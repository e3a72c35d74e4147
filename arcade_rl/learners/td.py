"""Semi-gradient TD(λ), for the values V of a given policy. Sutton & Barto, 9.3, 12.2 and 12.9.

δ = r + γV(s′) − V(s);   z ← ρ(z + φ);   θ ← θ + αδz;   z ← γλz

The importance ratio ρ = π(a|s)/b(a|s) is 1 when the policy π itself acts.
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
class TdRule(NamedTuple):
    z: Eligibility

    def learn(self, game: Game, v: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, phi = self.z, v.theta, v.phi
        value = theta.dot(phi)  # V(s)
        next_value = step.next_values[0]  # V(s′)

        target = step.reward + step.discount * next_value
        delta = target - value
        z.add(phi)
        z.multiply(step.rho)
        z.add_to(theta, step.alpha * delta)
        z.decay(step.discount * step.lam)
        return value, target


class Td(TraceMethod, frozen=True):
    def rule(self, kit: Kit) -> TdRule:
        return TdRule(kit.eligibility(self.cutoff, self.replacing))
