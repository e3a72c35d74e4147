"""Semi-gradient n-step TD, for the values V of a given policy. Sutton & Barto, 7.3 and 9.4.

G = rₜ + γrₜ₊₁ + … + γⁿ⁻¹rₜ₊ₙ₋₁ + γⁿV(sₜ₊ₙ);   θ ← θ + αρ(G − V(sₜ))φ(sₜ)

ρ is the product of the importance ratios of those n actions.
"""

from typing import Annotated, NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.learners.parts.transitions import Transitions
from arcade_rl.options import about


@compiled
class NStepTdRule(NamedTuple):
    recent: Transitions

    def learn(self, game: Game, v: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        recent, theta, phi = self.recent, v.theta, v.phi
        recent.record(game, step)
        value = g = theta.dot(phi)
        first, end = recent.due(step.last)
        for t in range(first, end):
            g, rho = step.next_values[0], 1.0  # V(sₜ₊ₙ)
            for k in range(recent.written[0] - 1, t - 1, -1):
                g = recent.rewards[recent.row(k)] + recent.discounts[recent.row(k)] * g
                rho *= recent.ratios[recent.row(k)]
            v.visit(game, recent.states[recent.row(t)])
            v.select(0)
            value = theta.dot(phi)  # V(sₜ)
            theta.add(phi, step.alpha * rho * (g - value))
        v.visit(game, recent.next_states[recent.row(recent.written[0] - 1)])
        if step.last:
            recent.clear()
        return value, g


class NStepTd(LinearMethod, frozen=True):
    unused = ("lam",)

    n: Annotated[int, about("Rewards that a target waits for", ge=1, le=1000)] = 4

    def lag(self) -> int:
        return self.n - 1

    def rule(self, kit: Kit) -> NStepTdRule:
        return NStepTdRule(kit.episode(self.n))
