"""Projections: fewer dimensions for the features to cover, by PCA or kernel PCA.

scikit-learn fits one to standardised states from random play, before training starts. What it finds is
kept as plain arrays. The components have no bounds, so they are squashed into the unit cube.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.features.parts.scaling import SAMPLE, Squash, new_squash, spread
from arcade_rl.games.episodes import wander
from arcade_rl.games.task import BoxTask
from arcade_rl.kept import Kept, KeptArrays
from arcade_rl.options import Options, about
from arcade_rl.threads import one_blas_thread


@compiled
class Projected(NamedTuple):
    """A scaling. With z the standardised state, the components are Σᵢ zᵢ·axesᵢ, or Σᵢ k(z, landmarkᵢ)·axesᵢ."""

    mean: Array
    sigma: Array
    landmarks: Array
    """No rows for plain PCA."""
    sharpness: float
    """k(z, y) = exp(−sharpness·‖z − y‖²)"""
    axes: Array
    z: Array
    components: Array
    squash: Squash
    unit: Array

    def place(self, state: np.ndarray) -> None:
        for d in range(len(self.z)):
            self.z[d] = (state[d] - self.mean[d]) / self.sigma[d]
        for c in range(len(self.components)):
            self.components[c] = 0.0
        for i in range(len(self.axes)):
            amount = self.likeness(i) if len(self.landmarks) else self.z[i]
            for c in range(len(self.components)):
                self.components[c] += amount * self.axes[i, c]
        self.squash.place(self.components)

    def likeness(self, landmark: int) -> float:
        distance = 0.0
        for d in range(len(self.z)):
            gap = self.z[d] - self.landmarks[landmark, d]
            distance += gap * gap
        return math.exp(-self.sharpness * distance)

    def calibrate(self, task: BoxTask, rng: Generator) -> None:
        from sklearn.decomposition import PCA, KernelPCA
        from sklearn.metrics.pairwise import rbf_kernel

        states = wander(task, rng, SAMPLE)
        self.mean[:], self.sigma[:] = states.mean(axis=0), spread(states)
        z = (states - self.mean) / self.sigma
        with one_blas_thread():
            if len(self.landmarks):
                self.landmarks[:] = rng.choice(z, len(self.landmarks), replace=False)
                fitted = KernelPCA(len(self.unit), kernel="rbf", gamma=self.sharpness, eigen_solver="dense")
                eigenvalues = fitted.fit(self.landmarks).eigenvalues_
                # Centring the kernel would only shift the components, and the squash takes any shift away.
                self.axes[:] = fitted.eigenvectors_ / np.sqrt(np.where(eigenvalues, eigenvalues, np.inf))
                z = rbf_kernel(z, self.landmarks, gamma=self.sharpness)
            else:
                self.axes[:] = PCA(len(self.unit), svd_solver="covariance_eigh").fit(z).components_.T
            self.squash.measure(z @ self.axes)

    def kept(self) -> Kept:
        fitted = {"mean": self.mean, "sigma": self.sigma, "landmarks": self.landmarks, "axes": self.axes}
        arrays = {f"projection_{name}": array for name, array in fitted.items()}
        return KeptArrays(arrays | self.squash.kept().arrays(), optional=("frame_unbounded",))


class Pca(Options, frozen=True):
    dims: Annotated[int, about("Dimensions to keep", ge=1, le=64)] = 4

    def scaling(self, task: BoxTask) -> Projected:
        size = len(task.dimensions)
        if self.dims > size:
            raise UsageError(f"A {task.name} state has {size} dimensions, so pca cannot keep {self.dims}.")
        return self._scaling(size, 0, 0.0)

    def _scaling(self, size: int, landmarks: int, sharpness: float) -> Projected:
        squash = new_squash((-math.inf,) * self.dims, (math.inf,) * self.dims)
        fitted = np.zeros(size), np.ones(size), np.zeros((landmarks, size))
        axes = np.zeros((landmarks or size, self.dims))
        return Projected(*fitted, sharpness, axes, np.zeros(size), np.zeros(self.dims), squash, squash.unit)


class KernelPca(Pca, frozen=True):
    landmarks: Annotated[int, about("States that the kernel compares with", ge=100, le=2000)] = 200
    width: Annotated[float, about("The kernel's σ, in units of √dimensions", ge=0.05, le=100)] = 3.0

    def scaling(self, task: BoxTask) -> Projected:
        size = len(task.dimensions)
        return self._scaling(size, self.landmarks, 0.5 / (size * self.width**2))
