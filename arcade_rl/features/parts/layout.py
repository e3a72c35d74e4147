"""Where each weight lies in memory. Users, saves and names always see the plain order."""

import functools
from dataclasses import dataclass

import numpy as np

from arcade_rl.compiling.lanes import LANES, new_entries
from arcade_rl.features.sparse import Phi, new_phi


@dataclass(frozen=True)
class Layout:
    """One weight to an entry, in the plain order: feature i and action a have weight i·actions + a."""

    size: int
    width: int
    """The most entries that are active at once."""

    @property
    def entries(self) -> int:
        return self.size

    def new_phi(self) -> Phi:
        return new_phi(self.width)

    def stored(self, vector: np.ndarray) -> np.ndarray:
        return vector

    def vector(self, stored: np.ndarray) -> np.ndarray:
        return stored

    def weights_in(self, entries: np.ndarray) -> np.ndarray:
        """The numbers of the weights that these entries hold."""
        return entries

    def entries_of(self, weights: np.ndarray) -> np.ndarray:
        """The reverse of `weights_in`."""
        return weights

    def active(self, phi: Phi) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the active features' weights, and the features' values."""
        return phi.active()


@dataclass(frozen=True)
class LaneLayout(Layout):
    """Eight neighbouring features to an entry. They come in rows, and a row's last entry is filled up with zeros."""

    row: int
    actions: int = 1

    @property
    def entries(self) -> int:
        return self.size // self.row * entries_for(self.row)

    @functools.cached_property
    def _places(self) -> np.ndarray:
        """For each weight, its entry × 8 + its lane."""
        feature, action = np.divmod(np.arange(self.size), self.actions)
        row, column = np.divmod(feature, self.row)
        return ((row * entries_for(self.row) + column // LANES) * self.actions + action) * LANES + column % LANES

    @functools.cached_property
    def _weights(self) -> np.ndarray:
        """[entry, lane]: the weight there, or −1."""
        weights = np.full(self.entries * LANES, -1)
        weights[self._places] = np.arange(self.size)
        return weights.reshape(-1, LANES)

    def new_phi(self) -> Phi:
        return new_phi(self.width, lanes=True)

    def stored(self, vector: np.ndarray) -> np.ndarray:
        stored = new_entries(self.entries, lanes=True)
        stored.reshape(-1)[self._places] = vector
        return stored

    def vector(self, stored: np.ndarray) -> np.ndarray:
        return stored.reshape(-1)[self._places]

    def weights_in(self, entries: np.ndarray) -> np.ndarray:
        weights = self._weights[entries]
        return weights[weights >= 0]

    def entries_of(self, weights: np.ndarray) -> np.ndarray:
        entries = self._places[weights] // LANES
        return entries[np.sort(np.unique(entries, return_index=True)[1])]

    def active(self, phi: Phi) -> tuple[np.ndarray, np.ndarray]:
        entries, values = phi.active()
        return self._weights[entries][values != 0], values[values != 0]


@dataclass(frozen=True, eq=False)
class ScaledLayout(Layout):
    """Each feature is multiplied by a gain and its weight divided by it, which gives it a step size of its own.

    The gains are powers of 2, so nothing is lost to rounding.
    """

    gains: np.ndarray

    def stored(self, vector: np.ndarray) -> np.ndarray:
        return vector / self.gains

    def vector(self, stored: np.ndarray) -> np.ndarray:
        return stored * self.gains

    def active(self, phi: Phi) -> tuple[np.ndarray, np.ndarray]:
        indices, values = phi.active()
        return indices, values / self.gains[indices]


def entries_for(features: int) -> int:
    return -(-features // LANES)
