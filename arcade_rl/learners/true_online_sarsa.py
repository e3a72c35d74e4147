"""True online SARSA(λ). Sutton & Barto, 12.7.

z ← z + (1 − α zᵀφ)φ;   θ ← θ + α(δ + Q − Q_old)z − α(Q − Q_old)φ;   z ← γλz
"""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import TraceMethod
from arcade_rl.learners.parts.traces import Traces


@compiled
class TrueOnlineRule(NamedTuple):
    z: Traces
    old_value: Array
    """Q_old: what the step before took Q(s, a) to be."""

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, phi = self.z, q.theta, q.phi
        value = theta.dot(phi)  # Q(s, a)
        next_value = step.next_values[step.next_action]  # Q(s′, a′)
        drift = value - self.old_value[0]  # Q − Q_old

        target = step.reward + step.discount * next_value
        delta = target - value
        z.add_scaled(phi, 1 - step.alpha * z.dot(phi))
        z.add_to(theta, step.alpha * (delta + drift))
        theta.add(phi, -step.alpha * drift)
        z.decay(step.discount * step.lam)
        self.old_value[0] = 0.0 if step.last else next_value
        return value, target


class TrueOnlineSarsa(TraceMethod, frozen=True):
    target_equation = "r + γ·Q(s′, a′)"
    trace_equation = "γλ·z + (1 − αγλ·z·φ)·φ"
    update_equation = "θ ← θ + α(δ + Q − Qold)·z − α(Q − Qold)·φ"

    def rule(self, kit: Kit) -> TrueOnlineRule:
        if self.replacing:
            raise UsageError("True online SARSA has Dutch traces of its own, so they cannot be replacing.")
        return TrueOnlineRule(kit.traces(self.cutoff, False), kit.number("q_old"))
