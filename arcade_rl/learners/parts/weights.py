"""A vector of weights θ, plain or with the lazy updates that traces leave on it."""

from typing import NamedTuple, Protocol

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.features.parts.coders import Coder
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import Game


class Scaled(Protocol):
    """Traces as weights see them: z = scale·u, where only the first `length[0]` of `listed` are not 0."""

    @property
    def u(self) -> np.ndarray: ...
    @property
    def scale(self) -> np.ndarray: ...
    @property
    def listed(self) -> np.ndarray: ...
    @property
    def length(self) -> np.ndarray: ...


@compiled
class Weights(NamedTuple):
    entries: Entries

    def dot(self, phi: Phi) -> float:
        """θᵀφ"""
        return phi.dot(self.entries)

    def add(self, phi: Phi, amount: float) -> None:
        """θ += amount·φ"""
        phi.add_to(self.entries, amount)

    def add_traces(self, z: Scaled, amount: float) -> None:
        for k in range(z.length[0]):
            self.entries[z.listed[k]] += amount * z.scale[0] * z.u[z.listed[k]]

    def multiply(self, factor: float) -> None:
        for index in range(len(self.entries)):
            self.entries[index] *= factor

    def weigh(self, coder: Coder, game: Game, values: np.ndarray) -> None:
        coder.weigh(game, self.entries, values)

    def settled(self) -> np.ndarray:
        return self.entries


@compiled
class LazyWeights(NamedTuple):
    """θ is stored + owed·u, where u belongs to the traces. So θ += c·z changes only the number `owed`."""

    stored: Weights
    u: Entries
    owed: Array
    owed_values: Array

    def dot(self, phi: Phi) -> float:
        return self.stored.dot(phi) + self.owed[0] * phi.dot(self.u) if self.owed[0] else self.stored.dot(phi)

    def add(self, phi: Phi, amount: float) -> None:
        self.stored.add(phi, amount)

    def add_traces(self, z: Scaled, amount: float) -> None:
        self.owed[0] += amount * z.scale[0]

    def multiply(self, factor: float) -> None:
        self.stored.multiply(factor)
        self.owed[0] *= factor

    def weigh(self, coder: Coder, game: Game, values: np.ndarray) -> None:
        self.stored.weigh(coder, game, values)
        if self.owed[0]:
            coder.weigh(game, self.u, self.owed_values)
            for action in range(len(values)):
                values[action] += self.owed[0] * self.owed_values[action]

    def settled(self) -> np.ndarray:
        return self.stored.entries + self.owed[0] * self.u if self.owed[0] else self.stored.entries


class Theta(Protocol):
    """θ as a rule uses it."""

    def dot(self, phi: Phi) -> float: ...

    def add(self, phi: Phi, amount: float) -> None: ...

    def add_traces(self, z: Scaled, amount: float) -> None: ...

    def multiply(self, factor: float) -> None: ...

    def weigh(self, coder: Coder, game: Game, values: np.ndarray) -> None: ...

    def settled(self) -> np.ndarray: ...
