"""A bounded record of transitions, for replay, for whole returns and for the batch methods."""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.kept import Kept, KeptArrays
from arcade_rl.learners.parts.contracts import Step

MAX_BYTES = 400_000_000
"""For stored transitions, and again for what is fitted to them, so that a save stays small enough to open."""


def check_bytes(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise UsageError(f"{what} would need {size / 1e9:,.2f} GB; the limit is {MAX_BYTES / 1e9} GB.")


@compiled
class Transitions(NamedTuple):
    """When they are full, the newest replaces the oldest."""

    states: np.ndarray
    actions: Array
    rewards: Array
    discounts: Array
    ratios: Array
    next_states: np.ndarray
    written: Array

    def record(self, game: Game, step: Step) -> None:
        row = self.row(self.written[0])
        copy_into(self.states[row], step.state)
        copy_into(self.next_states[row], game.state)
        self.actions[row], self.rewards[row] = step.action, step.reward
        self.discounts[row], self.ratios[row] = step.discount, step.rho
        self.written[0] += 1

    def row(self, t: int) -> int:
        """Where transition number t is, counting from the first that was recorded."""
        return t % len(self.actions)

    def due(self, last: bool) -> tuple[int, int]:
        """The range of steps whose n-step returns have just become known, n being the room that there is here."""
        oldest = self.written[0] - len(self.actions)
        return max(oldest, 0), self.written[0] if last else oldest + 1

    def held(self) -> int:
        return min(self.written[0], len(self.actions))

    def clear(self) -> None:
        self.written[0] = 0

    def kept(self, task: Task) -> Kept:
        def check() -> None:
            task.check(self.states)
            task.check(self.next_states)
            if self.written[0] < 0 or not ((self.actions >= 0) & (self.actions < len(task.actions))).all():
                raise ValueError("its stored transitions are impossible")

        return KeptArrays({f"tape_{name}": array for name, array in self._asdict().items()}, check)


def new_transitions(task: Task, capacity: int) -> Transitions:
    state = task.new_game().state
    check_bytes(capacity * (2 * state.nbytes + 32), f"Storing {capacity:,} transitions")
    states, next_states = (np.tile(state, (capacity, 1)) for _ in range(2))
    rewards, discounts, ratios = (np.zeros(capacity) for _ in range(3))
    actions, written = np.zeros(capacity, np.int64), np.zeros(1, np.int64)
    return Transitions(states, actions, rewards, discounts, ratios, next_states, written)
