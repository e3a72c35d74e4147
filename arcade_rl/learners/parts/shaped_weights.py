"""Two options that any temporal-difference rule can take. Each stands in for θ, so no rule has to know of them."""

import math
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.features.parts.coders import Coder
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.weights import Scaled, Theta


@compiled
class AdaGrad(NamedTuple):
    """A step size for each weight (Duchi, Hazan & Singer, 2011). Rare features go on learning while common ones settle.

    Where a rule would add g to a weight, it gets g/√(1 + Σg²/η²), the sum being over all that weight's steps so far.
    """

    entries: Entries
    squares: Array
    eta: float

    def step(self, index: int, g: float) -> None:
        self.squares[index] += g * g
        self.entries[index] += g * self.eta / math.sqrt(self.eta * self.eta + self.squares[index])

    def add(self, phi: Phi, amount: float) -> None:
        for k in range(phi.length[0]):
            self.step(phi.indices[k], amount * phi.values[k])

    def add_traces(self, z: Scaled, amount: float) -> None:
        for k in range(z.length[0]):
            self.step(z.listed[k], amount * z.scale[0] * z.u[z.listed[k]])

    def dot(self, phi: Phi) -> float:
        return phi.dot(self.entries)

    def multiply(self, factor: float) -> None:
        for index in range(len(self.entries)):
            self.entries[index] *= factor

    def weigh(self, coder: Coder, game: Game, values: np.ndarray) -> None:
        coder.weigh(game, self.entries, values)

    def settled(self) -> np.ndarray:
        return self.entries


@compiled
class Squashed(NamedTuple):
    """The rule sees tanh θᵀφ, which lies between a loss and a win. Its update is then that of logistic regression.

    tanh keeps the order of the moves, so the agent's own values stay the plain sums.
    """

    theta: Theta

    def dot(self, phi: Phi) -> float:
        return math.tanh(self.theta.dot(phi))

    def weigh(self, coder: Coder, game: Game, values: np.ndarray) -> None:
        self.theta.weigh(coder, game, values)
        plain, squashed = 0.0, 0.0
        for action in range(len(values)):
            if values[action] != plain and not math.isnan(values[action]):  # Neighbours are often equal.
                plain, squashed = values[action], math.tanh(values[action])
            if not math.isnan(values[action]):
                values[action] = squashed

    def add(self, phi: Phi, amount: float) -> None:
        self.theta.add(phi, amount)

    def add_traces(self, z: Scaled, amount: float) -> None:
        self.theta.add_traces(z, amount)

    def multiply(self, factor: float) -> None:
        self.theta.multiply(factor)

    def settled(self) -> np.ndarray:
        return self.theta.settled()
