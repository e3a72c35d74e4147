"""The linear action-value function Q(s, a) = θᵀφ(s, a)."""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.family import Features
from arcade_rl.features.parts.coders import Coder
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.weights import Theta, Weights


@compiled
class Linear(NamedTuple):
    coder: Coder
    theta: Theta
    phi: Phi
    """φ(s, a), of the choice that is being learned from."""
    other_phi: Phi
    values: Array

    def evaluate(self, game: Game) -> None:
        self.coder.look(game)
        self.theta.weigh(self.coder, game, self.values)

    def look(self, game: Game) -> None:
        self.coder.look(game)

    def select(self, action: int) -> None:
        self.coder.encode(action, self.phi)

    def phi_of(self, action: int) -> Phi:
        """φ of an action in the state last looked at. It lasts until the next call."""
        self.coder.encode(action, self.other_phi)
        return self.other_phi

    def visit(self, game: Game, state: np.ndarray) -> None:
        """Put the game into another state, and look at it."""
        game.load(state)
        self.coder.look(game)


def new_linear(features: Features, weights: np.ndarray, actions: int) -> Linear:
    layout = features.layout
    return Linear(
        features.coder, Weights(layout.stored(weights)), layout.new_phi(), layout.new_phi(), np.zeros(actions)
    )
