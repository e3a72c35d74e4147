"""One experiment in fitting a known function from noisy samples, as the Fit screen shows it."""

import functools
from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from scipy import sparse

from arcade_rl.errors import UsageError
from arcade_rl.lab.fitting import Fit, fit
from arcade_rl.options import Options, about

FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "wave": lambda x: np.sin(2 * np.pi * x),
    "hills": lambda x: 0.8 * np.sin(2 * np.pi * x) + np.exp(-(((x - 0.7) / 0.1) ** 2)),
    "step": lambda x: np.where(x < 0.45, -0.8, 0.8),
    "valley": lambda x: 3.2 * abs(x - 0.4) - 0.9,
}
DRAWN, LIMIT = "drawn", 1.5
Family = Literal["aggregation", "tiles", "rbf", "normalised-rbf", "fourier", "polynomial", "wavelets"]
SIDES, KNOTS, MOST = {1: 241, 2: 33}, {1: 41, 2: 13}, {1: 40, 2: 12}
"""For each number of dimensions: the points across that judge a fit, that hold a drawing, and the most features."""
SMALLEST = {"rbf": 2, "normalised-rbf": 2}


class Setup(Options, frozen=True):
    dimensions: Annotated[int, about("Of the function", ge=1, le=2)] = 1
    function: Annotated[Literal["wave", "hills", "step", "valley", "drawn"], about("What is fitted")] = "hills"
    drawing: Annotated[str, about("A drawn function's heights, evenly spaced, with spaces between them")] = ""
    features: Annotated[Family, about("The family")] = "rbf"
    count: Annotated[int, about("Features, or tiles, across each dimension", ge=1, le=MOST[1])] = 8
    width: Annotated[float, about("A kernel's σ, as a multiple of the spacing", ge=0.05, le=10)] = 0.8
    tilings: Annotated[int, about("How many grids of tiles overlap", ge=1, le=16)] = 4
    samples: Annotated[int, about("How many points it learns from", ge=1, le=2000)] = 50
    noise: Annotated[float, about("The σ of the noise on each sample", ge=0, le=10)] = 0.1
    l2: Annotated[float, about("The penalty on ‖θ‖²", ge=0, le=1e6)] = 0.0
    seed: Annotated[int, about("Which samples are drawn", ge=0, le=2**63 - 1)] = 0
    x: Annotated[float, about("Where the gradient step is taken", ge=0, le=1)] = 0.3
    y: Annotated[float, about("The same, in the second dimension", ge=0, le=1)] = 0.5

    def check(self) -> None:
        if self.count > MOST[self.dimensions]:
            raise UsageError(f"In two dimensions, count is at most {MOST[2]}.")
        if self.function == DRAWN:
            self.heights()

    def heights(self) -> np.ndarray:
        """The function at the knots of a drawing."""
        knots = KNOTS[self.dimensions]
        if self.function != DRAWN:
            return self.target(_grid(self.dimensions, knots)).reshape((knots,) * self.dimensions)
        try:
            heights = np.array(self.drawing.replace(",", " ").split(), float)
        except ValueError:
            heights = np.zeros(0)
        side = round(len(heights) ** (1 / self.dimensions))
        if side < 2 or side**self.dimensions != len(heights) or not (abs(heights) <= LIMIT).all():
            raise UsageError(f"drawing must be heights from −{LIMIT} to {LIMIT}: two or more, or a square of them.")
        return heights.reshape((side,) * self.dimensions)

    def target(self, points: np.ndarray) -> np.ndarray:
        if self.function != DRAWN:
            height = FUNCTIONS[self.function](points[:, 0])
            return (
                height
                if self.dimensions == 1
                else height * np.cos(np.pi * (1.6 * points[:, 1] - 0.5 * points[:, 0] - 0.3))
            )
        from scipy.ndimage import map_coordinates

        heights = self.heights()
        return map_coordinates(heights, points.T * (len(heights) - 1), order=1, mode="nearest")

    def family(self) -> str:
        count = max(self.count, SMALLEST.get(self.features, 1))
        return {
            "aggregation": f"aggregation:cells={count}",
            "tiles": f"tiles:tilings={self.tilings},tiles={count}",
            "fourier": f"fourier:order={count - 1}",
            "polynomial": f"polynomial:degree={count - 1}",
            "wavelets": f"wavelets:levels={count.bit_length() - 1}",
        }.get(self.features, f"{self.features}:centres={count},width={self.width},reach=6")

    def but(self, **changes: object) -> Setup:
        return msgspec.structs.replace(self, **changes)


@functools.cache
def _grid(dimensions: int, side: int) -> np.ndarray:
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * dimensions, indexing="ij"), axis=-1).reshape(
        -1, dimensions
    )


class Best(NamedTuple):
    """What does not depend on the samples. Arrays have a row for each point of the grid."""

    grid: np.ndarray
    target: np.ndarray
    fit: Fit
    phi: sparse.csr_array
    """The features that are active somewhere."""
    used: np.ndarray


@functools.lru_cache(64)
def _best(setup: Setup) -> Best:
    target = setup.target(grid := _grid(setup.dimensions, SIDES[setup.dimensions]))
    best = fit(setup.family(), target, grid, low=0, high=1)
    used = np.flatnonzero(np.bincount((phi := best.features(grid)).indices))
    return Best(grid, target, best, phi[:, used], used)


class Outcome(NamedTuple):
    setup: Setup
    best: Best
    points: np.ndarray
    heights: np.ndarray
    """The noisy samples."""
    weights: np.ndarray
    fitted: np.ndarray

    @property
    def approximation(self) -> float:
        """The mean squared error that even the best weights leave."""
        return self.best.fit.error

    @property
    def estimation(self) -> float:
        """The rest of the error, which comes from having only these samples."""
        return max(float(np.mean((self.fitted - self.best.target) ** 2)) - self.approximation, 0.0)

    def phi_at_point(self) -> np.ndarray:
        point = np.array([[self.setup.x, self.setup.y][: self.setup.dimensions]])
        return self.best.fit.features(point).toarray()[0, self.best.used]

    def spread(self) -> np.ndarray:
        """A gradient step at the chosen point changes each value in proportion to φ(point)·φ(x). This is 1 there."""
        phi = self.phi_at_point()
        return self.best.phi @ phi / (phi @ phi or 1)


def study(setup: Setup) -> Outcome:
    """More samples are the same ones and some more, so that a slider changes one thing at a time."""
    best = _best(setup.but(samples=1, noise=0.0, l2=0.0, seed=0, x=0.0, y=0.0))
    points = np.random.default_rng([setup.seed, 0]).random((setup.samples, setup.dimensions))
    heights = setup.target(points) + setup.noise * np.random.default_rng([setup.seed, 1]).normal(size=setup.samples)
    weights = fit(setup.family(), heights, points, low=0, high=1, l2=setup.l2).weights[best.used]
    return Outcome(setup, best, points, heights, weights, best.phi @ weights)


def errors_by_count(setup: Setup) -> np.ndarray:
    """Rows of the count, the approximation error and the estimation error."""
    counts = range(SMALLEST.get(setup.features, 1), MOST[setup.dimensions] + 1)
    outcomes = (study(setup.but(count=count)) for count in counts)
    return np.array([(each.setup.count, each.approximation, each.estimation) for each in outcomes])


def averaged(setup: Setup, normalised: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """With each kernel's weight set to the function's height at its centre: the centres, those heights, the sum of
    the weighted kernels, and that of the kernels alone."""
    kernels = setup.but(
        features="normalised-rbf" if normalised else "rbf", samples=1, noise=0.0, l2=0.0, seed=0, x=0.0, y=0.0
    )
    best, centres = _best(kernels), _grid(setup.dimensions, max(setup.count, 2))
    heights = setup.target(centres)
    return centres, heights, best.phi @ heights[best.used], best.phi.sum(axis=1)
