"""Least squares: the weights with which a feature family comes closest to a function.

θ minimises   Σᵢ dᵢ(yᵢ − θᵀφ(xᵢ))² + l2·‖θ‖²,   where the shares dᵢ sum to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from arcade_rl.compiling import kernel
from arcade_rl.errors import UsageError
from arcade_rl.features.family import BoxFamily, Features
from arcade_rl.features.hashed_tiles import HashedTiles, admitting
from arcade_rl.features.parts.coders import PointCoder
from arcade_rl.features.sparse import Phi, new_phi
from arcade_rl.notebooks import html_table
from arcade_rl.options import Options, about, build
from arcade_rl.registry import FEATURES
from arcade_rl.threads import one_blas_thread

MAX_ENTRIES = 50_000_000
MAX_DIMENSIONS = 64
DIRECT_WORK = 5e9
"""Up to this many points × features² the problem is solved directly, and beyond it by iteration."""
MAX_ITERATIONS = 2000


class _Numbers(Options, frozen=True):
    l2: Annotated[float, about("The penalty on ‖θ‖²", ge=0, le=1e12)]
    samples: Annotated[int, about("How many points of a function to draw", ge=1, le=10**7)]
    seed: Annotated[int, about("The seed of those points", ge=0, le=2**63 - 1)]


@kernel
def _encode(
    coder: PointCoder, points: np.ndarray, phi: Phi, rows: Phi, ends: np.ndarray, first: int, last: int
) -> None:
    for row in range(first, last):
        coder.encode(points[row], phi)
        for k in range(phi.length[0]):
            rows.push(phi.indices[k], phi.values[k])
        ends[row + 1] = rows.length[0]


def design_matrix(basis: Features, unit: np.ndarray) -> sparse.csr_array:
    """φ of each point of the unit cube, one row each."""
    if (entries := len(unit) * basis.width) > MAX_ENTRIES:
        raise UsageError(
            f"{len(unit):,} points with {basis.width:,} active features each would need {entries * 12 / 1e9:,.1f} GB; "
            f"the limit is {MAX_ENTRIES:,} entries. Use fewer of either."
        )
    rows, ends = new_phi(entries), np.zeros(len(unit) + 1, np.int32)
    _encode(len(unit), basis.coder, np.ascontiguousarray(unit), new_phi(basis.width), rows, ends)
    indices, values = rows.indices[: ends[-1]].view(np.int32), rows.values[: ends[-1]]
    return sparse.csr_array((values, indices, ends), shape=(len(unit), basis.size))


@one_blas_thread()
def least_squares(design: sparse.csr_array, y: np.ndarray, shares: np.ndarray, l2: float) -> np.ndarray:
    """Where several θ are equally good, the shortest."""
    used, root = np.flatnonzero(np.bincount(design.indices)), np.sqrt(shares)
    matrix, theta = sparse.diags_array(root) @ design[:, used], np.zeros(design.shape[1])
    if len(y) * len(used) * min(len(y), len(used)) > DIRECT_WORK or len(y) * len(used) > MAX_ENTRIES:
        theta[used] = lsmr(matrix, root * y, np.sqrt(l2), 1e-10, 1e-10, 0, MAX_ITERATIONS)[0]
    elif l2:
        u, s, vt = np.linalg.svd(matrix.toarray(), full_matrices=False)
        theta[used] = vt.T @ (s / (s * s + l2) * (u.T @ (root * y)))
    else:
        theta[used] = np.linalg.lstsq(matrix.toarray(), root * y)[0]
    return theta


@dataclass(frozen=True, repr=False)
class Fit:
    """A fitted function. Call it with points; one outside the box counts as the nearest point of the box."""

    weights: np.ndarray
    error: float
    """The weighted mean squared error on the points that it was fitted to."""
    low: np.ndarray
    high: np.ndarray
    basis: Features

    def features(self, x: Any) -> sparse.csr_array:
        """φ of each point, one row each."""
        return design_matrix(self.basis, _to_unit(_points(x, len(self.low)), self.low, self.high))

    def __call__(self, x: Any) -> np.ndarray:
        return self.features(x) @ self.weights

    def __repr__(self) -> str:
        return f"<Fit of {len(self.weights):,} weights, with RMS error {self.error**0.5:.4g}>"

    def _repr_html_(self) -> str:
        box = " by ".join(f"{low:g} to {high:g}" for low, high in zip(self.low[:8], self.high[:8], strict=True))
        return html_table(
            ("Fit", ""),
            [("weights", f"{len(self.weights):,}"), ("RMS error", f"{self.error**0.5:.4g}"), ("covers", box)],
        )


def fit(
    features: str | BoxFamily,
    target: Callable[..., Any] | Any,
    x: Any = None,
    *,
    low: Any = None,
    high: Any = None,
    l2: float = 0.0,
    weights: Any = None,
    samples: int = 2000,
    seed: int = 0,
) -> Fit:
    """Fit a family such as "fourier:order=5" to `target`: values at the points `x`, or a function.

    A function gets one array for each dimension. Without `x`, it is sampled at random between `low` and `high`.
    The features cover that box, which by default is the range of `x`, or else 0 to 1.
    """
    numbers = build(_Numbers, {"l2": l2, "samples": samples, "seed": seed}, "option")
    family = FEATURES.parse(features) if isinstance(features, str) else features
    if not isinstance(family, BoxFamily):
        raise UsageError(f"The features {str(features)[:60]!r} are for boards, not for functions of numbers.")
    if x is None and not callable(target):
        raise UsageError("Give the points x that these values belong to, or a function instead of values.")
    points = None if x is None else _points(x)
    low, high = _box(low, high, points)
    if points is None:
        points = np.random.default_rng(numbers.seed).uniform(low, high, (numbers.samples, len(low)))
    y = _one_each("The target", target(*points.T) if callable(target) else target, len(points))
    shares = _one_each("weights", 1 if weights is None else weights, len(points))
    if shares.min() < 0 or not shares.any():
        raise UsageError("weights cannot be negative, or all 0.")
    shares = shares / shares.sum()
    basis, design = _lay_out(family, _to_unit(points, low, high))
    theta = least_squares(design, y, shares, numbers.l2)
    return Fit(theta, float((shares * (y - design @ theta) ** 2).sum()), low, high, basis)


def _lay_out(family: BoxFamily, unit: np.ndarray) -> tuple[Features, sparse.csr_array]:
    labels = tuple(f"x{d}" for d in range(unit.shape[1]))
    if isinstance(family, HashedTiles):
        most = family.tilings * min(len(unit), (family.tiles + 1) ** len(labels))
        family = msgspec.structs.replace(family, slots=most)
    basis = family.basis(labels)
    # Hashed tiles get weights only for these points, not for those that the fit is asked about later.
    with admitting(basis):
        return basis, design_matrix(basis, unit)


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values, float)
    except TypeError, ValueError:
        array = np.array(np.nan)
    if not (array.size and np.isfinite(array).all()):
        raise UsageError(f"{name} must hold finite numbers, not {repr(values)[:60]}.")
    return array


def _one_each(name: str, values: Any, count: int) -> np.ndarray:
    array = _numbers(name, values)
    if array.shape not in ((), (count,), (count, 1)):
        raise UsageError(f"{name} must give one number for each of the {count:,} points, not shape {array.shape}.")
    return np.broadcast_to(array.ravel(), count)


def _points(x: Any, dimensions: int | None = None) -> np.ndarray:
    points = _numbers("x", x)
    if points.ndim < 2:
        points = points.reshape(1, -1) if dimensions and dimensions > 1 else points.reshape(-1, 1)
    if points.ndim > 2 or points.shape[1] != (dimensions or points.shape[1]):
        raise UsageError(f"x must have a row for each point and a column for each dimension, not shape {np.shape(x)}.")
    return points


def _box(low: Any, high: Any, points: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    usual = np.array([[0.0], [1.0]]) if points is None else np.array([points.min(axis=0), points.max(axis=0)])
    usual[1] += usual[0] == usual[1]
    bottom = usual[0] if low is None else _numbers("low", low).ravel()
    top = usual[1] if high is None else _numbers("high", high).ravel()
    size = max(len(bottom), len(top)) if points is None else points.shape[1]
    if size > MAX_DIMENSIONS:
        raise UsageError(f"That makes {size:,} dimensions; the limit is {MAX_DIMENSIONS}. Each point is a row of x.")
    if {len(bottom), len(top)} - {1, size} or not (bottom < top).all():
        raise UsageError(f"low and high must each have one number or {size}, and low must be below high.")
    return np.broadcast_to(bottom, size), np.broadcast_to(top, size)


def _to_unit(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return ((points - low) * (1 / (high - low))).clip(0, 1)
