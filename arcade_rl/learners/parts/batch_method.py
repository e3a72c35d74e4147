"""What the batch methods share. They play for a round, then learn from the stored transitions."""

from abc import ABC, abstractmethod
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.features.family import Family, Features
from arcade_rl.features.parts.inputs import NetworkInputs
from arcade_rl.games.task import Game, Task
from arcade_rl.kept import Arrays, Kept, Saved
from arcade_rl.learners.parts.contracts import LearnedValues, Step
from arcade_rl.learners.parts.method import Method
from arcade_rl.learners.parts.transitions import Transitions
from arcade_rl.options import about


class Round(NamedTuple):
    """What a round of learning gave."""

    arrays: Arrays
    loss: float
    largest: float
    """The size of the largest target."""
    replayed: np.ndarray | None = None
    """The rows of the last minibatch, if it learns from minibatches."""
    target: Arrays | None = None
    lag: int = 0
    """The older arrays from which that minibatch took its targets, and by how many minibatches they lagged."""


class Learner(ABC):
    """All that a learner knows is a dictionary of arrays, which is never changed: each round makes a new one."""

    task: Task
    features: Features | None = None
    inputs: NetworkInputs
    """What it sees of a state, if it has no features."""
    training_only: tuple[str, ...] = ()
    """The arrays that playing does not need."""
    shares_starts: bool = False
    """Whether each exploring start should serve one episode for each action."""
    advice: str
    """What to say about divergence."""

    @abstractmethod
    def untrained(self, rng: Generator) -> Arrays: ...

    @abstractmethod
    def model(self, arrays: Arrays) -> LearnedValues: ...

    @abstractmethod
    def improve(self, arrays: Arrays, past: Transitions, alpha: float, rng: Generator) -> Round: ...

    @abstractmethod
    def check(self, arrays: Arrays) -> None:
        """Refuse saved arrays, already of the right types, that compiled code could not safely use."""

    def calibrate(self, rng: Generator) -> None:
        self.inputs.calibrate(self.task, rng)

    def kept(self) -> tuple[Kept, ...]:
        return self.inputs.kept()

    def make_room(self, saved: Saved) -> None:
        """Grow to take over a save."""


class BatchMethod(Method, frozen=True, kw_only=True):
    round: Annotated[int, about("Steps played between rounds of learning", ge=1, le=10**6)] = 1000
    buffer: Annotated[int, about("The latest transitions kept", ge=1, le=10**6)] = 20_000
    trial_every: Annotated[int, about("Rounds between trials for the best snapshot", ge=1, le=10**6)] = 1

    def learner(self, task: Task, family: Family | None) -> Learner:
        raise NotImplementedError

    def capacity(self) -> int:
        return self.buffer

    def horizon(self, rounds: int, gamma: float) -> float:
        """How many rewards a sound value can add up."""
        return 1 / max(1 - gamma, 1e-4)


@compiled
class Recorder(NamedTuple):
    """The rule that only takes notes."""

    past: Transitions

    def learn(self, game: Game, q: LearnedValues, step: Step, rng: Generator) -> tuple[float, float]:
        self.past.record(game, step)
        return 0.0, 0.0
