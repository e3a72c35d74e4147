"""GTD2(λ), which stays stable off policy. It moves θ by the error that w expects, not by δ. Sutton & Barto, 11.7.

z ← ρ(z + φ);   θ ← θ + αρ(wᵀφ)φ − αγ(1 − λ)(zᵀw)φ′;   w ← w + βδz − β(wᵀφ)φ;   z ← γλz
"""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import GradientMethod
from arcade_rl.learners.parts.traces import Traces
from arcade_rl.learners.parts.weights import Weights


@compiled
class Gtd2Rule(NamedTuple):
    z: Traces
    w: Weights
    beta_over_alpha: float

    def learn(self, game: Game, v: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, w, phi = self.z, v.theta, self.w, v.phi
        alpha, beta = step.alpha, step.alpha * self.beta_over_alpha
        value = theta.dot(phi)  # V(s)
        next_value = step.next_values[0]  # V(s′)

        target = step.reward + step.discount * next_value
        delta, expected_delta = target - value, w.dot(phi)
        z.add(phi)
        z.multiply(step.rho)
        theta.add(phi, alpha * step.rho * expected_delta)
        if step.discount != 0:
            theta.add(v.phi_of(0), -alpha * step.discount * (1 - step.lam) * z.dot_weights(w))
        z.add_to(w, beta * delta)
        w.add(phi, -beta * expected_delta)
        z.decay(step.discount * step.lam)
        return value, target


class Gtd2(GradientMethod, frozen=True):
    def rule(self, kit: Kit) -> Gtd2Rule:
        return Gtd2Rule(kit.traces(self.cutoff, self.replacing), kit.weights("error_weights"), self.beta)
