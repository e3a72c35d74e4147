"""Mountain car, step for step equal to Gymnasium's MountainCar-v0.

The state is (position, velocity). Actions 0, 1 and 2 push left, coast and push right. Every step
earns −1. The car starts at rest between −0.6 and −0.4, and finishes on passing 0.5 while not rolling back.
The engine is weaker than gravity, so it must first climb the opposite slope.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, inlined
from arcade_rl.errors import UsageError
from arcade_rl.games.task import BoxTask, one_player

LEFT_WALL, GOAL, RIGHT_WALL = -1.2, 0.5, 0.6
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025
START_LOW, START_HIGH = -0.6, -0.4

# The slack admits states that were rounded to float32, as Gymnasium's observations are.
_CENTRE = np.array([(LEFT_WALL + RIGHT_WALL) / 2, 0.0])
_REACH = np.array([(RIGHT_WALL - LEFT_WALL) / 2, MAX_SPEED]) + 1e-6


@inlined
def gravity_at(position: float) -> float:
    return math.cos(3 * position) * -GRAVITY


@inlined
def drive(position: float, velocity: float, action: int, gravity: float) -> tuple[float, float]:
    velocity += (action - 1) * FORCE + gravity
    velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
    position = min(max(position + velocity, LEFT_WALL), RIGHT_WALL)
    if position == LEFT_WALL and velocity < 0:
        velocity = 0.0
    return position, velocity


@inlined
def at_goal(position: float, velocity: float) -> bool:
    return position >= GOAL and velocity >= 0


@one_player
class Car(NamedTuple):
    state: Array
    gravity: Array
    """Worked out on arrival, so that the processor can do the cosine while it looks up the features."""

    def move_to(self, position: float, velocity: float) -> None:
        self.state[0], self.state[1], self.gravity[0] = position, velocity, gravity_at(position)

    def reset(self, rng: Generator, anywhere: bool) -> None:
        if anywhere:
            self.move_to(LEFT_WALL + (GOAL - LEFT_WALL) * rng.random(), MAX_SPEED * (2 * rng.random() - 1))
        else:
            self.move_to(START_LOW + (START_HIGH - START_LOW) * rng.random(), 0.0)

    def load(self, state: np.ndarray) -> None:
        self.state[0], self.state[1], self.gravity[0] = state[0], state[1], math.nan

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        if math.isnan(self.gravity[0]):  # Most states that are loaded are only looked at.
            self.gravity[0] = gravity_at(self.state[0])
        position, velocity = drive(self.state[0], self.state[1], action, self.gravity[0])
        self.move_to(position, velocity)
        return -1.0, 0.0 if at_goal(position, velocity) else 1.0


class MountainCar(BoxTask):
    name = "mountain-car"
    actions = ("left", "coast", "right")
    dimensions = ("position", "velocity")
    symbols = ("x", "v")
    low = (LEFT_WALL, -MAX_SPEED)
    high = (GOAL, MAX_SPEED)
    judge = "car:CarJudge"
    scenery = "hill"

    def kinds(self) -> tuple[str, ...]:
        return (self.name,)

    def new_game(self) -> Car:
        return Car(np.array([-0.5, 0.0]), np.array([gravity_at(-0.5)]))

    def typical_start(self) -> np.ndarray:
        return self.new_game().state

    def check(self, states: np.ndarray) -> None:
        if not (abs(states - _CENTRE) <= _REACH).all():
            raise UsageError(
                f"The position must be from {LEFT_WALL} to {RIGHT_WALL}, and the velocity within ±{MAX_SPEED}."
            )
