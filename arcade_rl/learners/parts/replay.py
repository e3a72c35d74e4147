"""Experience replay, which can be added to any temporal-difference rule."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.games.task import Game, copy_into
from arcade_rl.learners.parts.contracts import Rule, Step
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.policy import highest
from arcade_rl.learners.parts.transitions import Transitions


@compiled
class Replayed(NamedTuple):
    """After each update, learn again from stored transitions.

    They came from older policies, so they get the one-step Q-learning update, which does not mind.
    """

    rule: Rule[Linear]
    past: Transitions
    present: Array
    rows: Array

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        result, past = self.rule.learn(game, q, step, rng), self.past
        past.record(game, step)
        copy_into(self.present, game.state)
        for k in range(len(self.rows)):
            self.rows[k] = int(rng.random() * past.held())
        for row in self.rows:
            target = past.rewards[row]
            if past.discounts[row] != 0:
                game.load(past.next_states[row])
                q.evaluate(game)
                target += past.discounts[row] * highest(q.values)
            q.visit(game, past.states[row])
            phi = q.phi_of(past.actions[row])
            q.theta.add(phi, step.alpha * (target - q.theta.dot(phi)))
        q.visit(game, self.present)
        return result


def new_replayed(rule: Rule[Linear], past: Transitions, replays: int) -> Replayed:
    return Replayed(rule, past, past.states[0].copy(), np.zeros(replays, np.uint32))
