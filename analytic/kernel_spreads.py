"""Factors of a kernel's covariance, which is singular wherever inputs are close."""

import numpy as np
from scipy.linalg import lapack

from .belief import Array
from .kernel_fit import RESOLUTION
from .spreads import Cholesky, Spread


def principal_factor(cov: Array) -> Array:
    """F with FFᵀ = cov, leaving out the directions that rounding has made negative."""
    values, vectors = np.linalg.eigh(cov)
    return vectors[:, values > 0] * np.sqrt(values[values > 0])


def latent_spread(rest: Array, trend: Array, prior_variance: Array) -> Spread:
    """The covariance rest + trendᵀ trend, which is what is left of ``prior_variance`` after conditioning."""
    cov = rest + trend.T @ trend
    lower, failed = lapack.dpotrf(cov, lower=True)
    if failed or np.any(lower.diagonal() ** 2 <= RESOLUTION * np.maximum(prior_variance, cov.diagonal())):
        return Singular(cov, np.hstack([principal_factor(rest), trend.T]))
    return Cholesky(lower)


class Singular(Spread):
    """A covariance that can be drawn from, but that has no density."""

    def __init__(self, cov: Array, factor: Array) -> None:
        self._cov, self.size, self.log_scale = cov, len(cov), -np.inf
        square = np.linalg.qr(factor.T, mode="r")
        self._root = np.pad(square, [(0, self.size - len(square)), (0, 0)])

    def whiten(self, deviations: Array) -> Array:
        raise ValueError(
            "f has no density at these inputs, where its covariance is singular: "
            "use a few separated inputs, or add kernels.Nugget to the kernel"
        )

    def colour(self, normals: Array) -> Array:
        return normals @ self._root

    def cov(self) -> Array:
        return self._cov.copy()
