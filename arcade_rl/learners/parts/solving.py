"""The linear system of the least-squares methods."""

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.features.family import Features
from arcade_rl.threads import one_blas_thread

MOST_UNKNOWNS = 5000


def check_unknowns(method: str, features: Features) -> int:
    if features.slots:
        raise UsageError(f"{method} needs a fixed number of weights. Use tiles, not hashed-tiles.")
    if features.size > MOST_UNKNOWNS:
        raise UsageError(
            f"{method} solves for all its weights at once, so the limit is {MOST_UNKNOWNS:,} of them, "
            f"and these features have {features.size:,}."
        )
    return features.size


def solve(a: np.ndarray, b: np.ndarray, penalty: float) -> np.ndarray:
    """(A + penalty·I)⁻¹b. Features that were never active are left out, and get 0."""
    used, x = np.flatnonzero(a.any(axis=1) | (b != 0)), np.zeros(len(b))
    with one_blas_thread():
        try:
            x[used] = np.linalg.solve(a[np.ix_(used, used)] + penalty * np.eye(len(used)), b[used])
        except np.linalg.LinAlgError:
            x[used] = np.inf  # The run then counts as diverged.
    return x
