"""Mountain car solved by value iteration on a fine grid, with bilinear interpolation between its points."""

import functools
import io
from importlib import resources
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.games.mountain_car import GOAL, LEFT_WALL, MAX_SPEED, Car, at_goal, drive, gravity_at

GRID = 801
RESOLUTION = 256
"""Costs are stored in 256ths of a step."""


@compiled
class OptimalValues(NamedTuple):
    cost: Array
    """[position, velocity]: the steps still to go."""
    values: Array

    def evaluate(self, car: Car) -> None:
        for action in range(3):
            self.values[action] = -self.cost_of(car.state[0], car.state[1], action)

    def cost_of(self, position: float, velocity: float, action: int) -> float:
        position, velocity = drive(position, velocity, action, gravity_at(position))
        if at_goal(position, velocity):
            return 1.0
        last = len(self.cost) - 1
        across = min((position - LEFT_WALL) / (GOAL - LEFT_WALL), 1.0) * last
        up = (velocity + MAX_SPEED) / (2 * MAX_SPEED) * last
        i, j = min(int(across), last - 1), min(int(up), last - 1)
        near = self.cost[i, j] + (up - j) * (self.cost[i, j + 1] - self.cost[i, j])
        far = self.cost[i + 1, j] + (up - j) * (self.cost[i + 1, j + 1] - self.cost[i + 1, j])
        return 1 + near + (across - i) * (far - near)


@kernel
def _sweep(solution: OptimalValues, positions: np.ndarray, velocities: np.ndarray, largest_change: np.ndarray,
           first: int, last: int) -> None:  # fmt: skip
    for i in range(first, last):
        for j in range(len(velocities)):
            cost = np.inf
            for action in range(3):
                cost = min(cost, solution.cost_of(positions[i], velocities[j], action))
            largest_change[0] = max(largest_change[0], abs(cost - solution.cost[i, j]))
            solution.cost[i, j] = cost


def solve(grid: int = GRID) -> OptimalValues:
    solution, largest_change = OptimalValues(np.zeros((grid, grid)), np.zeros(3)), np.ones(1)
    positions, velocities = np.linspace(LEFT_WALL, GOAL, grid), np.linspace(-MAX_SPEED, MAX_SPEED, grid)
    while largest_change[0] > 1e-4:
        largest_change[0] = 0
        _sweep(grid, solution, positions, velocities, largest_change)
    solution.cost[:] = np.round(solution.cost * RESOLUTION) / RESOLUTION
    return solution


def encode(solution: OptimalValues, score: float) -> bytes:
    # Differences between neighbours compress far better than the costs do.
    steps = np.diff((solution.cost * RESOLUTION).astype(np.int16), axis=0, prepend=np.int16(0))
    file = io.BytesIO()
    np.savez_compressed(file, cost_steps=steps, score=score)
    return file.getvalue()


@functools.cache
def _shipped(name: str) -> np.ndarray:
    with resources.files("arcade_rl.assets").joinpath("mountain-car-optimum.npz").open("rb") as file:
        return np.load(file)[name]


def optimal_score() -> float:
    return float(_shipped("score"))


def optimal_values() -> OptimalValues:
    return OptimalValues(_shipped("cost_steps").cumsum(axis=0) / RESOLUTION, np.zeros(3))
