"""L2 weight decay, which can be added to any online rule."""

from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Rule, Step
from arcade_rl.learners.parts.linear import Linear


@compiled
class Decayed(NamedTuple):
    """After each update, θ ← (1 − αη)θ. This touches every weight, not only the active ones."""

    rule: Rule[Linear]
    eta: float

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        result = self.rule.learn(game, q, step, rng)
        q.theta.multiply(1 - step.alpha * self.eta)
        return result
