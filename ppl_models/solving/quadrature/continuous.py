"""The methods of a frozen SciPy distribution, from a few that a subclass supplies."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytic.belief import Array, Seed

ACCURACY = 1e-4


class Tabulated(ABC):
    """A numerical distribution. A moment that does not exist is infinite, or NaN if it has no sign."""

    @abstractmethod
    def _moment(self, order: int) -> Array:
        """The mean, or the variance."""

    @abstractmethod
    def _tail(self, x: Array, upper: bool) -> Array:
        """The probability at or below x, or above it."""

    @abstractmethod
    def _quantile(self, tail: Array, upper: NDArray[np.bool_]) -> Array:
        """The inverse of `_tail`, for probabilities in (0, 1/2]."""

    @abstractmethod
    def _logpdf(self, x: Array) -> Array:
        """The log density."""

    @abstractmethod
    def support(self) -> tuple[ArrayLike, ArrayLike]:
        """The least and the greatest possible value."""

    def mean(self) -> Array:
        """The mean."""
        with np.errstate(all="ignore"):
            return np.array(self._moment(1))[()]

    def var(self) -> Array:
        """The variance."""
        with np.errstate(all="ignore"):
            return np.array(self._moment(2))[()]

    def std(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.var())

    def logpdf(self, x: ArrayLike) -> Array:
        """The log density."""
        with np.errstate(all="ignore"):
            return self._logpdf(np.asarray(x, dtype=float))[()]

    def pdf(self, x: ArrayLike) -> Array:
        """The density."""
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Array:
        """The probability of a value at or below x."""
        with np.errstate(all="ignore"):
            return np.clip(self._tail(np.asarray(x, dtype=float), False), 0, 1)[()]

    def sf(self, x: ArrayLike) -> Array:
        """The probability of a value above x."""
        with np.errstate(all="ignore"):
            return np.clip(self._tail(np.asarray(x, dtype=float), True), 0, 1)[()]

    def ppf(self, q: ArrayLike) -> Array:
        """The value with probability q at or below it."""
        return self._invert(np.asarray(q, dtype=float), 1 - np.asarray(q, dtype=float))

    def isf(self, q: ArrayLike) -> Array:
        """The value with probability q above it."""
        return self._invert(1 - np.asarray(q, dtype=float), np.asarray(q, dtype=float))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Array:
        """Random values, each element by itself."""
        shape = np.shape(self.support()[0]) if size is None else size
        return self.ppf(np.random.default_rng(random_state).random(shape))

    def median(self) -> Array:
        """The median."""
        return self.ppf(0.5)

    def interval(self, confidence: ArrayLike) -> tuple[Array, Array]:
        """The central interval with that probability."""
        tail = (1 - np.asarray(confidence, dtype=float)) / 2
        if not np.all((tail >= 0) & (tail <= 0.5)):
            raise ValueError(f"confidence must be between 0 and 1, but is {confidence!s}")
        return self.ppf(tail), self.isf(tail)

    def _invert(self, below: Array, above: Array) -> Array:
        tail = np.minimum(below, above)
        with np.errstate(all="ignore"):
            x = self._quantile(np.where(tail > 0, tail, 0.5), above < below)
        low, high = self.support()
        return np.where(tail > 0, x, np.where(below == 0, low, np.where(above == 0, high, np.nan)))[()]
