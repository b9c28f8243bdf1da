"""Ways to hold a covariance as a factor. Each maps deviations to standard normals and back.

Coordinates are on the last axis.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .belief import Array
from .triangular import lengths, log_determinant, solve


class Spread(ABC):
    """A covariance LLᵀ of ``size`` coordinates, where ``log_scale`` is log |det L|."""

    size: int
    log_scale: float

    @abstractmethod
    def whiten(self, deviations: Array) -> Array:
        """L⁻¹ times each row."""

    @abstractmethod
    def colour(self, normals: Array) -> Array:
        """L times each row."""

    def sd(self) -> Array:
        """The standard deviation of each coordinate."""
        return lengths(self.colour(np.eye(self.size)))

    def cov(self) -> Array:
        """The covariance as a dense matrix."""
        factor = self.colour(np.eye(self.size))
        return factor.T @ factor


class Independent(Spread):
    """Uncorrelated coordinates with the given standard deviations."""

    def __init__(self, sd: Array | float) -> None:
        self._sd = np.ravel(sd)
        self.size, self.log_scale = self._sd.size, float(np.log(self._sd).sum())

    def whiten(self, deviations: Array) -> Array:
        return deviations / self._sd

    def colour(self, normals: Array) -> Array:
        return normals * self._sd

    def sd(self) -> Array:
        return self._sd.copy()


class Cholesky(Spread):
    """The covariance LLᵀ, for a lower triangular L."""

    def __init__(self, lower: Array) -> None:
        self._lower, self.size, self.log_scale = lower, len(lower), log_determinant(lower)

    def whiten(self, deviations: Array) -> Array:
        return solve(self._lower.T, deviations.T, transposed=True).T

    def colour(self, normals: Array) -> Array:
        return normals @ self._lower.T


class PrecisionRoot(Spread):
    """The covariance whose inverse is RᵀR, for an upper triangular R."""

    def __init__(self, upper: Array) -> None:
        self._upper, self.size, self.log_scale = upper, len(upper), -log_determinant(upper)

    def whiten(self, deviations: Array) -> Array:
        return deviations @ self._upper.T

    def colour(self, normals: Array) -> Array:
        return solve(self._upper, normals.T).T


class Replicates(Spread):
    """Independent copies of ``noise``, plus ``shared`` times one vector of standard normals.

    It stores nothing larger than ``shared``. Whitening rotates what the copies share into the
    first ``n_shared`` coordinates, most uncertain first, which is where a plug-in predictive shows.
    """

    def __init__(self, noise: Spread, shared: Array) -> None:
        self.noise, self._shared = noise, shared
        self.size, self.n_shared = len(shared), min(shared.shape)
        directions, strengths, _ = np.linalg.svd(self._whiten_noise(shared.T).T, full_matrices=False)
        self._directions = directions
        self._stretch = np.concatenate([np.hypot(1, strengths), np.ones(self.size - self.n_shared)])
        self.log_scale = self.size // noise.size * noise.log_scale + float(np.log(self._stretch).sum())

    def whiten(self, deviations: Array) -> Array:
        return self._rotate(self._whiten_noise(deviations), "T") / self._stretch

    def colour(self, normals: Array) -> Array:
        rotated = self._rotate(normals * self._stretch, "N")
        return self.noise.colour(rotated.reshape(-1, self.noise.size)).reshape(normals.shape)

    def sd(self) -> Array:
        return np.hypot(np.resize(self.noise.sd(), self.size), lengths(self._shared.T))

    def _whiten_noise(self, deviations: Array) -> Array:
        return self.noise.whiten(deviations.reshape(-1, self.noise.size)).reshape(deviations.shape)

    @cached_property
    def _reflectors(self) -> tuple[Array, Array]:
        """An orthogonal matrix that starts with the shared directions, in Householder form."""
        return lapack.dgeqrt(self.n_shared, self._directions)[:2]

    def _rotate(self, rows: Array, transpose: str) -> Array:
        if self.n_shared == 0 or rows.size == 0:
            return rows
        return lapack.dgemqrt(*self._reflectors, rows.T, trans=transpose)[0].T
