"""What a coder promises, and the two ways from the features of a state to those of a choice."""

from typing import NamedTuple, Protocol

import numpy as np

from arcade_rl.compiling import compiled, shared
from arcade_rl.compiling.lanes import summed
from arcade_rl.features.parts.scaling import Scaling
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import Game


class Coder(Protocol):
    """φ(s, a), as learners use it."""

    def look(self, game: Game) -> None:
        """Take in the game's present state."""

    def encode(self, action: int, phi: Phi) -> None:
        """Write φ of this action in that state."""

    def weigh(self, game: Game, weights: np.ndarray, values: np.ndarray) -> None:
        """Write weightsᵀφ for every action in that state, and NaN for those that are not legal."""


class PointCoder(Protocol):
    def encode(self, x: np.ndarray, phi: Phi) -> None:
        """Write φ of a point of the unit cube."""


class AfterstateCoder(Protocol):
    def look(self, board: Game) -> None: ...

    def encode(self, cell: int, phi: Phi) -> None:
        """Write φ of the board after a mark in this cell, as the player who made it sees it."""


@compiled
class PerAction(NamedTuple):
    """φ(s, a) is φ(s) on the weights of action a: entry i of φ(s) becomes entry i·actions + a."""

    scaling: Scaling
    basis: PointCoder
    state_phi: Phi
    actions: tuple[int, ...]
    """0, 1, ... for each action. As a tuple, its length is known when compiling."""

    def look(self, game: Game) -> None:
        self.scaling.place(game.state)
        self.basis.encode(self.scaling.unit, self.state_phi)

    def encode(self, action: int, phi: Phi) -> None:
        length = self.state_phi.length[0]
        for k in range(length):
            phi.indices[k] = self.state_phi.indices[k] * len(self.actions) + action
        for k in range(length):
            phi.values[k] = self.state_phi.values[k]
        phi.length[0] = length

    def weigh(self, game: Game, weights: np.ndarray, values: np.ndarray) -> None:
        count, indices, phi = len(self.actions), self.state_phi.indices, self.state_phi.values
        assert len(values) == count  # This also lets the compiler unroll later loops over the values.
        # Three actions at a time, so that one pass over φ serves them all.
        for first in range(0, count, 3):
            second, third = min(first + 1, count - 1), min(first + 2, count - 1)
            a = b = c = 0.0
            for k in range(self.state_phi.length[0]):
                at, value = indices[k] * count, phi[k]
                a += weights[at + first] * value
                b += weights[at + second] * value
                c += weights[at + third] * value
            values[first], values[second], values[third] = summed(a), summed(b), summed(c)
        for action in range(count):
            if not game.legal(action):
                values[action] = np.nan


@compiled
class Afterstates(NamedTuple):
    """φ(s, a) is φ of the afterstate: the board once the move is made."""

    basis: AfterstateCoder
    trial: Phi

    def look(self, game: Game) -> None:
        self.basis.look(game)

    def encode(self, action: int, phi: Phi) -> None:
        self.basis.encode(action, phi)

    @shared
    def weigh(self, game: Game, weights: np.ndarray, values: np.ndarray) -> None:
        for cell in range(len(values)):
            values[cell] = np.nan
            if game.legal(cell):
                self.basis.encode(cell, self.trial)
                values[cell] = self.trial.dot(weights)
