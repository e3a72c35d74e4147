"""What a run has besides its values, copied for a screen to draw."""

from typing import NamedTuple

import numpy as np

from arcade_rl.training.player import Player

MOST_SHOWN = 1500


class Workings(NamedTuple):
    stored: np.ndarray
    """[transition, from or to, dimension]: some of the stored transitions."""
    replayed: np.ndarray | None
    """The states of the last minibatch."""
    latest: Player
    """The values that learning goes on from, which need not be the best so far."""
    target: Player | None
    lag: int
    """The target network, and how many minibatches older it was than `latest`."""
