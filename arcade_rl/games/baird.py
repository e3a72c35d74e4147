"""Baird's counterexample. Sutton & Barto, figure 11.1.

There are seven states, and action a leads to state a + 1. Every reward is 0 and nothing ends, so every true value is 0.
The target policy always goes to state 7: the book's solid action. Acting at random, which is ε = 1, is the book's
behaviour policy, with the other six actions as its dashed one.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array
from arcade_rl.games.random_walk import Model, NumberedTask
from arcade_rl.games.task import one_player

STATES = 7
# V(s) = 2θₛ + θ₈ for the first six states, and V(7) = θ₇ + 2θ₈.
FEATURES = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
INITIAL_WEIGHTS = (1, 1, 1, 1, 1, 1, 10, 1)


@one_player
class Star(NamedTuple):
    state: Array

    def reset(self, rng: Generator, anywhere: bool) -> None:
        self.state[0] = 1.0 + int(rng.random() * STATES)

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        self.state[0] = action + 1.0
        return 0.0, 1.0


class Baird(NumberedTask):
    name = "baird"
    actions = tuple(f"to {state + 1}" for state in range(STATES))
    states = STATES
    high = (STATES + 0.5,)

    def new_game(self) -> Star:
        return Star(np.ones(1))

    def model(self) -> Model:
        moves = np.repeat(np.eye(STATES)[:, None], STATES, axis=1)
        return Model(moves, np.zeros((STATES, STATES)), np.full(STATES, 1 / STATES))
