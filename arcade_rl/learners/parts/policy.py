"""Choosing among action values. NaN marks an illegal action."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled, inlined
from arcade_rl.games.task import Game


@inlined
def first_best(values: np.ndarray | list[float]) -> int:
    best, top = 0, -np.inf
    for action in range(len(values)):
        if values[action] > top:
            best, top = action, values[action]
    return best


@inlined
def highest(values: np.ndarray) -> float:
    top = -np.inf
    for action in range(len(values)):
        top = values[action] if values[action] > top else top
    return top


@inlined
def count_from(values: np.ndarray, floor: float) -> int:
    count = 0
    for action in range(len(values)):
        count += values[action] >= floor
    return count


@inlined
def any_from(values: np.ndarray, floor: float, rng: Generator) -> int:
    """One of the actions worth `floor` or more, all equally likely."""
    count = count_from(values, floor)
    skip = int(rng.random() * count) if count > 1 else 0
    for action in range(len(values)):
        if values[action] >= floor:
            if skip == 0:
                return action
            skip -= 1
    return 0


@inlined
def epsilon_greedy(values: np.ndarray, epsilon: float, rng: Generator) -> int:
    explore = epsilon > 0 and rng.random() < epsilon
    best, top = first_best(values), highest(values)
    if explore or count_from(values, top) > 1:
        return any_from(values, -np.inf if explore else top, rng)
    return best


@inlined
def probability(values: np.ndarray, epsilon: float, action: int) -> float:
    """The chance that `epsilon_greedy` picks this action."""
    top = highest(values)
    greedy = (1 - epsilon) / count_from(values, top) if values[action] == top else 0.0
    return greedy + epsilon / count_from(values, -np.inf)


@inlined
def expectation(values: np.ndarray, epsilon: float) -> float:
    """The mean value of what `epsilon_greedy` picks."""
    total = 0.0
    for action in range(len(values)):
        if values[action] > -np.inf:
            total += values[action]
    return (1 - epsilon) * highest(values) + epsilon * total / count_from(values, -np.inf)


@compiled
class EpsilonGreedy(NamedTuple):
    """The policy of control: ε-greedy on the values being learned."""

    def choose(self, game: Game, values: np.ndarray, epsilon: float, rng: Generator) -> tuple[int, float]:
        return epsilon_greedy(values, epsilon, rng), 1.0
