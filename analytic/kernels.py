"""Covariance functions for `GaussianProcess`. They combine with ``+`` and ``*``.

Distances come from differences of the inputs, never from expanded squares, so timestamps are safe.

>>> kernel = RBF(length=2, variance=3) + Nugget(variance=0.5)
>>> kernel([[1.7e9]], [[1.7e9], [1.7e9 + 2]]).round(4)
array([[3.5   , 1.8196]])
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import gammaln, kve

from . import validation
from .belief import Array
from .kernel_algebra import Kernel

__all__ = ["RBF", "Constant", "Kernel", "Linear", "Matern", "Nugget"]

_SMOOTHEST = 50
_MATERN_POLYNOMIALS: dict[float, tuple[float, ...]] = {0.5: (1,), 1.5: (1, 1), 2.5: (1 / 3, 1, 1)}


@dataclass(frozen=True, kw_only=True)
class _Scaled(Kernel):
    variance: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "variance", validation.positive("variance", self.variance))


@dataclass(frozen=True, kw_only=True)
class Linear(_Scaled):
    """k(a, b) = variance · aᵀb: linear regression with w ~ N(0, variance) and no intercept."""

    def basis(self, X: Array) -> Array:
        return np.sqrt(self.variance) * X


@dataclass(frozen=True, kw_only=True)
class Constant(_Scaled):
    """k(a, b) = variance: an intercept with that prior variance."""

    def basis(self, X: Array) -> Array:
        return np.full((len(X), 1), np.sqrt(self.variance))


@dataclass(frozen=True, kw_only=True)
class _Stationary(_Scaled):
    def rest_diagonal(self, X: Array) -> Array:
        return np.full(len(X), self.variance)


@dataclass(frozen=True, kw_only=True)
class Nugget(_Stationary):
    """k(a, b) = variance where a = b, and 0 elsewhere: jitter as a stated part of the model.

    It belongs to the function, so two observations at one input share it.
    """

    def rest(self, A: Array, B: Array) -> Array:
        return self.variance * (cdist(A, B, "chebyshev") == 0)


@dataclass(frozen=True, kw_only=True)
class _Radial(_Stationary):
    length: ArrayLike = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        lengths = validation.vector("length", self.length)
        validation.require("length", lengths, lengths > 0, "positive")
        object.__setattr__(
            self, "length", tuple(lengths.tolist()) if np.ndim(self.length) else lengths.item()
        )

    def squared_distances(self, A: Array, B: Array, factor: float) -> Array:
        """factor · r², with r in units of the length."""
        weights = factor * np.asarray(self.length, dtype=float) ** -2
        if weights.ndim == 0:
            distances = cdist(A, B, "sqeuclidean")
            return np.multiply(distances, weights, out=distances)
        if len(weights) != A.shape[1]:
            raise ValueError(f"length has {len(weights)} values, but X has {A.shape[1]} columns")
        return cdist(A, B, "sqeuclidean", w=weights)


@dataclass(frozen=True, kw_only=True)
class RBF(_Radial):
    """k(a, b) = variance · exp(-r² / 2), where r = |(a - b) / length|.

    Parameters
    ----------
    length : float or array_like, default 1
        The distance over which the function changes: one number, or one for each column.
    variance : float, default 1
        The prior variance of the function at any input.
    """

    def rest(self, A: Array, B: Array) -> Array:
        values = self.squared_distances(A, B, 0.5)
        np.exp(np.negative(values, out=values), out=values)
        return np.multiply(values, self.variance, out=values)


@dataclass(frozen=True, kw_only=True)
class Matern(_Radial):
    """k(a, b) = variance · 2 (s / 2)^ν K_ν(s) / Γ(ν), where s = √(2ν) |(a - b) / length|.

    Parameters
    ----------
    length, variance
        As for `RBF`, which is the limit of large ν.
    nu : float, default 2.5
        ν, at most 50: the function has derivatives of every order below it. 0.5 gives exp(-s).
    """

    nu: float = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "nu", validation.positive("nu", self.nu))
        if self.nu > _SMOOTHEST:
            raise ValueError(f"nu must be at most {_SMOOTHEST}, but is {self.nu}: RBF is the limit")

    def rest(self, A: Array, B: Array) -> Array:
        s = self.squared_distances(A, B, 2 * self.nu)
        np.sqrt(s, out=s)
        if self.nu in _MATERN_POLYNOMIALS:
            # Horner's rule in place, as a new matrix costs more than the arithmetic on it.
            leading, *others = _MATERN_POLYNOMIALS[self.nu]
            values = np.full_like(s, self.variance * leading)
            for coefficient in others:
                values *= s
                values += self.variance * coefficient
            return np.multiply(values, np.exp(np.negative(s, out=s), out=s), out=values)
        # The kernel is zero long before the Bessel routine gives up, and all but 1 where it overflows.
        s = np.minimum(s, 1e4)
        with np.errstate(all="ignore"):
            values = 2 * np.exp(self.nu * np.log(s / 2) - s - gammaln(self.nu) + np.log(kve(self.nu, s)))
        return self.variance * np.where(np.isfinite(values), values, 1)
