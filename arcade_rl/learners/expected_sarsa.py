"""Expected SARSA(λ), and off policy Retrace(λ). Sutton & Barto, 6.6; Munos and others, 2016.

δ = r + γ Σₐ π(a|s′)Q(s′, a) − Q(s, a);   z ← z + φ;   θ ← θ + αδz;   z ← γλcz

π is ε-greedy, with an ε of at most `target_epsilon`. If the policy b that acts is π itself, then c = 1. If b explores
more, then c = min(1, π(a′|s′)/b(a′|s′)), which is the rule known as Retrace.
"""

from typing import Annotated, NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import TraceMethod
from arcade_rl.learners.parts.policy import expectation, probability
from arcade_rl.learners.parts.traces import Eligibility
from arcade_rl.options import about


@compiled
class ExpectedSarsaRule(NamedTuple):
    z: Eligibility
    target_epsilon: float

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, theta, phi, epsilon = self.z, q.theta, q.phi, min(step.epsilon, self.target_epsilon)
        value = theta.dot(phi)  # Q(s, a)
        next_value = expectation(step.next_values, epsilon)  # Σₐ π(a|s′)Q(s′, a)
        c = 1.0
        if step.lam and epsilon != step.epsilon:
            pi = probability(step.next_values, epsilon, step.next_action)
            c = min(1.0, pi / probability(step.next_values, step.epsilon, step.next_action))

        target = step.reward + step.discount * next_value
        delta = target - value
        z.add(phi)
        z.add_to(theta, step.alpha * delta)
        z.decay(step.discount * c * step.lam)
        return value, target


class ExpectedSarsa(TraceMethod, frozen=True):
    target_equation = "r + γ·Σ π(a|s′)·Q(s′, a)"

    target_epsilon: Annotated[float, about("The most randomness that the target expects", ge=0, le=1)] = 1.0

    def rule(self, kit: Kit) -> ExpectedSarsaRule:
        return ExpectedSarsaRule(kit.eligibility(self.cutoff, self.replacing), self.target_epsilon)
