"""What the training loop asks of the parts that it is given."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from arcade_rl.games.task import Game


class Step(NamedTuple):
    """One transition, from s by a to s′. The game is already in s′, and whatever is named `next_` belongs to s′."""

    state: np.ndarray
    action: int
    reward: float
    discount: float
    """γ; 0 at a true ending; −γ when the turn passes to the opponent."""
    next_values: np.ndarray
    """Q(s′, ·), before this update. It is NaN for actions that are not legal, and all 0 at a true ending."""
    next_action: int
    last: bool
    """Whether the episode stops here, at an ending or at the time limit."""
    alpha: float
    lam: float
    """λ. It is 0 on the last step, so that no trace outlives its episode."""
    epsilon: float
    rho: float
    """The importance ratio of `action`. It is 1 except in off-policy prediction."""


class Values(Protocol):
    """Anything that can say what each action is worth: an agent's Q, or a solver's."""

    @property
    def values(self) -> np.ndarray:
        """One for each action in the state last evaluated; NaN where it is not legal."""

    def evaluate(self, game: Any, /) -> None: ...


class LearnedValues(Values, Protocol):
    def look(self, game: Game) -> None:
        """Take in the game's present state, as `evaluate` does, without valuing it."""

    def select(self, action: int) -> None:
        """Make this action in that state the choice that is learned from."""


class Policy(Protocol):
    def choose(self, game: Game, values: np.ndarray, epsilon: float, rng: Generator) -> tuple[int, float]:
        """The next action, and its importance ratio."""


class Rule[Q: LearnedValues](Protocol):
    def learn(self, game: Game, q: Q, step: Step, rng: Generator) -> tuple[float, float]:
        """Learn from one step. Returns the value and the target that it used, and leaves the game in s′."""
