"""Ridge regression over any feature family, for fitted Q-iteration.

θ ← argmin ‖Φθ − y‖² + penalty·‖φ‖²·‖θ − θ_old‖²

The penalty pulls towards last round's weights. A pull towards 0 would make whatever has left the buffer look best.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import kernel
from arcade_rl.features.family import Family, Features
from arcade_rl.features.hashed_tiles import admitting, carry_over
from arcade_rl.games.task import Game, Task
from arcade_rl.kept import Arrays, Kept, Saved, arrays_of
from arcade_rl.learners.fitted_q.regressor import Regressor
from arcade_rl.learners.parts.linear import Linear, new_linear
from arcade_rl.learners.parts.transitions import Transitions, check_bytes
from arcade_rl.threads import one_blas_thread

SOLVER_STEPS = 20
"""Each round starts from the last, so a few steps of conjugate gradients are enough."""


@kernel
def _design(game: Game, q: Linear, past: Transitions, starts: np.ndarray, indices: np.ndarray, values: np.ndarray,
            first: int, last: int) -> None:  # fmt: skip
    """Φ, as a compressed sparse row matrix."""
    for row in range(first, last):
        q.visit(game, past.states[row])
        q.select(past.actions[row])
        for k in range(q.phi.length[0]):
            indices[starts[row] + k], values[starts[row] + k] = q.phi.indices[k], q.phi.values[k]
        starts[row + 1] = starts[row] + q.phi.length[0]


class Ridge(Regressor):
    features: Features
    advice = (
        "Ridge is not an averager: it can overshoot its targets, and each round's targets are built on the last "
        "overshoot. Try a larger penalty, a gamma below 1, local features such as tiles, or regressor=trees."
    )

    def __init__(self, task: Task, buffer: int, family: Family, penalty: float) -> None:
        super().__init__(task)
        self.family, self.features, self.penalty = family, family.features(task), penalty
        width = self.features.width
        check_bytes(12 * buffer * width, f"A buffer of {buffer:,} with {width:,} active features")

    def untrained(self, rng: Generator) -> Arrays:
        return {"weights": np.zeros(self.features.size)}

    def model(self, arrays: Arrays) -> Linear:
        theta = arrays["weights"]
        # Hashed tiles may have gained slots since.
        theta = np.pad(theta, (0, self.features.size - len(theta))) if len(theta) < self.features.size else theta
        return new_linear(self.features, theta, len(self.task.actions))

    def regress(
        self, arrays: Arrays, past: Transitions, targets: np.ndarray, rng: Generator
    ) -> tuple[Arrays, np.ndarray]:
        from sklearn.linear_model import ridge_regression

        phi = self.design(arrays, past)
        theta = self.model(arrays).theta.settled()
        errors, penalty = targets - phi @ theta, self.penalty * self.features.norm
        with one_blas_thread():
            change = ridge_regression(phi, errors, penalty, solver="lsqr", max_iter=SOLVER_STEPS, check_input=False)
        return {"weights": self.features.layout.vector(theta + change)}, errors

    def design(self, arrays: Arrays, past: Transitions) -> Any:
        """Φ: a sparse matrix with a row φ(s, a) for each stored transition."""
        from scipy.sparse import csr_array

        room = past.held() * self.features.width
        starts, indices, values = np.zeros(past.held() + 1, np.int32), np.empty(room, np.int32), np.empty(room)
        self._write_design(arrays, past, starts, indices, values)
        return csr_array((values, indices, starts), (past.held(), self.features.size))

    def check(self, arrays: Arrays) -> None:
        length = len(arrays["weights"])
        if length != self.features.size and not (self.features.slots and length < self.features.size):
            raise ValueError("its weights do not match its settings")

    def calibrate(self, rng: Generator) -> None:
        self.features.calibrate(rng)

    def kept(self) -> tuple[Kept, ...]:
        return self.features.kept

    def make_room(self, saved: Saved) -> None:
        if self.features.slots:
            self._resize(len(saved["tile_keys"]))

    def _write_design(self, arrays: Arrays, past: Transitions, *matrix: np.ndarray) -> None:
        """Hashed tiles get their slots here. If they run out, it starts again with more."""
        with admitting(self.features):
            _design(past.held(), self.game, self.model(arrays), past, *matrix)
        tiles = arrays_of(self.kept()) if self.features.slots else {}
        if tiles and tiles["tiles_used"][0] == len(tiles["tile_keys"]):
            self._resize(2 * len(tiles["tile_keys"]))
            self._write_design(arrays, past, *matrix)

    def _resize(self, slots: int) -> None:
        larger = msgspec.structs.replace(self.family, slots=slots).features(self.task)
        carry_over(arrays_of(self.kept()), larger.kept)
        self.features = larger
