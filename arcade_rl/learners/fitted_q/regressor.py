"""A round of fitted Q-iteration, and what its averagers share."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.features.parts.inputs import Averager, Inputs, StateInputs, new_inputs
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.kept import Arrays
from arcade_rl.learners.parts.batch_method import Learner, Round
from arcade_rl.learners.parts.contracts import Values
from arcade_rl.learners.parts.policy import highest
from arcade_rl.learners.parts.transitions import Transitions

LOSS_ROWS = 1000
"""An averager's loss is measured on this many transitions."""


@kernel
def _back_up(game: Game, q: Values, past: Transitions, rows: np.ndarray, targets: np.ndarray, first: int,
             last: int) -> None:  # fmt: skip
    for row in rows[first:last]:
        targets[row] = past.rewards[row]
        if past.discounts[row] != 0:
            game.load(past.next_states[row])
            q.evaluate(game)
            targets[row] += past.discounts[row] * highest(q.values)


class Regressor(Learner):
    advice = "Try a gamma below 1."

    def __init__(self, task: Task) -> None:
        self.task, self.game = task, task.new_game()

    def improve(self, arrays: Arrays, past: Transitions, alpha: float, rng: Generator) -> Round:
        targets = self.targets(arrays, past, self.order(past))
        fitted, errors = self.regress(arrays, past, targets, rng)
        return Round(fitted, float(np.mean(errors**2)), float(abs(targets).max()))

    def targets(self, arrays: Arrays, past: Transitions, order: np.ndarray) -> np.ndarray:
        """r + γ maxₐ Q(s′, a), for every stored transition."""
        targets = np.empty(past.held())
        _back_up(len(targets), self.game, self.model(arrays), past, order, targets)
        return targets

    def order(self, past: Transitions) -> np.ndarray:
        """The order in which to value the transitions. It changes only the speed."""
        return np.arange(past.held())

    @abstractmethod
    def regress(
        self, arrays: Arrays, past: Transitions, targets: np.ndarray, rng: Generator
    ) -> tuple[Arrays, np.ndarray]:
        """The new arrays, and how far the old ones missed some of the targets."""


@compiled
class Averaged(NamedTuple):
    inputs: Inputs
    averager: Averager
    values: Array

    def evaluate(self, game: Game) -> None:
        self.inputs.look(game)
        self.inputs.weigh(game, self.averager, self.values)

    def look(self, game: Game) -> None:
        pass

    def select(self, action: int) -> None:
        pass


@kernel
def _describe(game: Game, q: Averaged, past: Transitions, x: np.ndarray, outputs: np.ndarray, estimates: np.ndarray,
              first: int, last: int) -> None:  # fmt: skip
    for row in range(first, last):
        game.load(past.states[row])
        if row < len(estimates):
            q.evaluate(game)
            estimates[row] = q.values[past.actions[row]]
        q.inputs.look(game)
        outputs[row] = q.inputs.choose(past.actions[row])
        copy_into(x[row], q.inputs.x)


class AveragingRegressor(Regressor):
    """A regressor on the state itself."""

    inputs: Inputs

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.inputs = new_inputs(task)
        self.shares_starts = isinstance(self.inputs, StateInputs)

    def model(self, arrays: Arrays) -> Averaged:
        return Averaged(self.inputs, self.averager(arrays), np.zeros(len(self.task.actions)))

    def order(self, past: Transitions) -> np.ndarray:
        """Neighbouring states one after another, so that the nodes that they share stay in the processor's cache."""
        states = past.next_states[: past.held(), :2].astype(float)
        cells = ((states - states.min(axis=0)) / (np.ptp(states, axis=0) + 1e-9) * 128).astype(np.uint16)
        return np.argsort(cells[:, 0] * 128 + cells[:, -1], kind="stable")

    def examples(self, arrays: Arrays, past: Transitions, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each transition's input and output, and the errors on the first few."""
        x, outputs = np.empty((len(targets), len(self.inputs.x)), np.float32), np.empty(len(targets), np.int64)
        estimates = np.empty(min(len(targets), LOSS_ROWS))
        _describe(len(x), self.game, self.model(arrays), past, x, outputs, estimates)
        return x, outputs, targets[: len(estimates)] - estimates

    @abstractmethod
    def averager(self, arrays: Arrays) -> Averager: ...


def distinct(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each input once, the mean of its targets, and which one each row of `x` is."""
    _, first, group = np.unique(x.view(f"V{x[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    return x[first], np.bincount(group, y) / np.bincount(group), group
