"""The 1,000-state random walk. Sutton & Barto, example 9.1.

The states are 1 to 1,000, and an episode starts at 500. Actions 0 and 1 jump left and right by 1 to 100 states, all
equally likely. Passing the left end earns −1 and passing the right end +1; either ends the episode.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array
from arcade_rl.games.task import BoxTask, one_player

STATES, START, REACH = 1000, 500, 100


class Model(NamedTuple):
    moves: np.ndarray
    """[action, state, next state]: probabilities. What a row lacks of 1 is the chance that the episode ends."""
    rewards: np.ndarray
    """[action, state]: the expected reward."""
    starts: np.ndarray


class NumberedTask(BoxTask):
    """A task with the states 1, 2, ..., whose exact values linear algebra can give."""

    dimensions = ("state",)
    low = (0.5,)

    def kinds(self) -> tuple[str, ...]:
        return (self.name,)

    @abstractmethod
    def model(self) -> Model:
        """For judging only."""


@one_player
class Walker(NamedTuple):
    state: Array

    def reset(self, rng: Generator, anywhere: bool) -> None:
        self.state[0] = 1 + int(rng.random() * STATES) if anywhere else START

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        direction = 2.0 * action - 1
        place = self.state[0] + direction * (1 + int(rng.random() * REACH))
        if not 1 <= place <= STATES:
            return direction, 0.0
        self.state[0] = place
        return 0.0, 1.0


class RandomWalk(NumberedTask):
    name = "random-walk"
    actions = ("left", "right")
    states = STATES
    high = (STATES + 0.5,)

    def new_game(self) -> Walker:
        return Walker(np.array([float(START)]))

    def model(self) -> Model:
        left = (np.tri(STATES, k=-1) - np.tri(STATES, k=-REACH - 1)) / REACH
        ending = np.maximum(REACH - np.arange(STATES), 0) / REACH
        return Model(np.stack([left, left.T]), np.stack([-ending, ending[::-1]]), np.eye(1, STATES, START - 1)[0])
