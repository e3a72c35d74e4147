"""What a non-linear learner sees: the state itself, as the vector `x`, with no features.

A regressor on `x` has one or more *outputs*, each with targets of its own.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.features.parts.categories import numbering
from arcade_rl.features.parts.scaling import Scaling, scaling_for
from arcade_rl.games.task import BoxTask, Game, Task
from arcade_rl.kept import Kept


class Averager(Protocol):
    def average(self, x: np.ndarray, values: np.ndarray) -> None:
        """Write a mean of targets for each output."""


@compiled
class StateInputs(NamedTuple):
    """Each dimension runs from −1 to 1, and each action has an output."""

    scaling: Scaling
    x: Array
    outputs: int

    def look(self, game: Game) -> None:
        self.scaling.place(game.state)
        for d in range(len(self.x)):
            self.x[d] = 2 * self.scaling.unit[d] - 1

    def choose(self, action: int) -> int:
        """Make `x` describe this choice. Returns the output that values it."""
        return action

    def weigh(self, game: Game, averager: Averager, values: np.ndarray) -> None:
        averager.average(self.x, values)
        for action in range(len(values)):
            if not game.legal(action):
                values[action] = np.nan

    def calibrate(self, task: Any, rng: Generator) -> None:
        self.scaling.calibrate(task, rng)

    def kept(self) -> tuple[Kept, ...]:
        return (self.scaling.kept(),)


@compiled
class OneHotInputs(NamedTuple):
    """An input for each value of each category, since neighbouring values need not be alike. For networks only."""

    scaling: Scaling
    offsets: Array
    """The index in `x` of each category's first value."""
    x: Array

    def look(self, game: Game) -> None:
        self.scaling.place(game.state)
        for index in range(len(self.x)):
            self.x[index] = 0
        for category in range(len(self.offsets)):
            self.x[self.offsets[category] + int(self.scaling.unit[category])] = 1

    def calibrate(self, task: Any, rng: Generator) -> None:
        self.scaling.calibrate(task, rng)

    def kept(self) -> tuple[Kept, ...]:
        return ()


@compiled
class BoardInputs(NamedTuple):
    """1 for each cell of the player to move, then of the opponent. One output values the board after a move."""

    x: Array
    outputs: int

    def look(self, game: Game) -> None:
        cells, mark = len(game.state), game.mover()
        for cell in range(cells):
            self.x[cell], self.x[cells + cell] = game.state[cell] == mark, game.state[cell] == -mark

    def choose(self, action: int) -> int:
        self.x[action] = 1
        return 0

    def weigh(self, game: Game, averager: Averager, values: np.ndarray) -> None:
        for cell in range(len(values)):
            values[cell] = np.nan
            if game.legal(cell):
                self.choose(cell)
                averager.average(self.x, values[cell : cell + 1])
                self.x[cell] = 0

    def calibrate(self, task: Any, rng: Generator) -> None:
        pass

    def kept(self) -> tuple[Kept, ...]:
        return ()


Inputs = StateInputs | BoardInputs
NetworkInputs = Inputs | OneHotInputs


def new_inputs(task: Task) -> Inputs:
    if isinstance(task, BoxTask):
        scaling, dimensions = scaling_for(task)
        return StateInputs(scaling, np.zeros(len(dimensions), np.float32), len(task.actions))
    return BoardInputs(np.zeros(2 * len(task.actions), np.float32), 1)


def new_one_hot_inputs(task: Task) -> OneHotInputs:
    if not (isinstance(task, BoxTask) and task.categories) or task.projection:
        raise UsageError(f"one_hot needs observations that are categories, with no projection; {task.name} has others.")
    scaling, _ = numbering(task)
    offsets = np.cumsum(scaling.counts) - scaling.counts
    return OneHotInputs(scaling, offsets, np.zeros(scaling.counts.sum(), np.float32))
