"""Semi-gradient n-step SARSA. Sutton & Barto, 10.2.

G = rₜ + γrₜ₊₁ + … + γⁿ⁻¹rₜ₊ₙ₋₁ + γⁿQ(sₜ₊ₙ, aₜ₊ₙ);   θ ← θ + α(G − Q(sₜ, aₜ))φ(sₜ, aₜ)

When an episode stops, the steps that are still waiting get the shorter returns that are left.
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
class NStepSarsaRule(NamedTuple):
    recent: Transitions

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        recent, theta, phi = self.recent, q.theta, q.phi
        recent.record(game, step)
        value = g = theta.dot(phi)
        first, end = recent.due(step.last)
        for t in range(first, end):
            g = step.next_values[step.next_action]  # Q(sₜ₊ₙ, aₜ₊ₙ)
            for k in range(recent.written[0] - 1, t - 1, -1):
                g = recent.rewards[recent.row(k)] + recent.discounts[recent.row(k)] * g
            q.visit(game, recent.states[recent.row(t)])
            q.select(recent.actions[recent.row(t)])
            value = theta.dot(phi)  # Q(sₜ, aₜ)
            theta.add(phi, step.alpha * (g - value))
        q.visit(game, recent.next_states[recent.row(recent.written[0] - 1)])
        if step.last:
            recent.clear()
        return value, g


class NStepSarsa(LinearMethod, frozen=True):
    target_equation = "n rewards + γⁿ·Q(n steps on)"
    update_equation = "θ ← θ + α·δ·φ"
    unused = ("lam",)

    n: Annotated[int, about("Rewards that a target waits for", ge=1, le=1000)] = 4

    def lag(self) -> int:
        return self.n - 1

    def rule(self, kit: Kit) -> NStepSarsaRule:
        return NStepSarsaRule(kit.episode(self.n))
