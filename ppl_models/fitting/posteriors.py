"""The two kinds of answer behind a fit, each as tables of mean, sd and interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import elementwise

from analytic.belief import Array, Distribution

STATISTICS = ["mean", "sd", "lower", "upper"]


def describe(distribution: Distribution, level: float) -> Array:
    """One row of `STATISTICS` for each element. The interval has equal tails."""
    # SciPy gives a Cauchy distribution a mean of infinity, though it has none.
    mean, signed = distribution.mean(), np.less(distribution.support()[0], 0)
    mean = np.where(np.isinf(mean) & signed, np.nan, mean)
    return np.column_stack([mean, distribution.std(), *distribution.interval(level)])


@dataclass(frozen=True)
class GaussianNoise:
    """A conjugate prior and its posterior."""

    prior: Any
    exact: Any

    def coefficients(self, level: float) -> Array:
        return describe(self.exact.marginal("w"), level)

    def sigma(self, level: float) -> Array:
        if hasattr(self.exact, "noise_precision"):
            return self.exact.noise_precision**-0.5 * np.array([1, 0, 1, 1])
        return describe(self.exact.marginal("sigma"), level)[0]

    def predict(self, X: pd.DataFrame, level: float) -> Array:
        return describe(self.exact.predictive(X=X), level)


@dataclass(frozen=True)
class StudentNoise:
    """Draws of the weights and the noise scale, and the solution by quadrature if there is one."""

    nu: float
    w: Array
    scale: Array
    exact: Any = None

    def coefficients(self, level: float) -> Array:
        return describe(self.exact.marginal("w"), level) if self.exact else _from_draws(self.w, level)

    def sigma(self, level: float) -> Array:
        return (
            describe(self.exact.marginal("sigma"), level) if self.exact else _from_draws(self.scale, level)
        )[0]

    def predict(self, X: pd.DataFrame, level: float) -> Array:
        """A mixture with one Student-t for each draw, whose quantiles need no further random numbers."""
        blocks = np.array_split(X.to_numpy(), len(X) * len(self.w) // 1_000_000 + 1)
        return np.vstack([self._mixture(block @ self.w.T, level) for block in blocks])

    def _mixture(self, centres: Array, level: float) -> Array:
        def excess(y: Array, row: Any, probability: Array) -> Array:
            return special.stdtr(self.nu, (y[:, None] - centres[row]) / self.scale).mean(axis=1) - probability

        bounds = []
        for probability in (1 - level) / 2, (1 + level) / 2:
            each = centres + self.scale * special.stdtrit(self.nu, probability)
            bracket = each.min(axis=1), each.max(axis=1)
            tolerances = {"fatol": 1e-6 * (1 - level)}
            arguments = np.arange(len(centres)), probability
            bounds.append(elementwise.find_root(excess, bracket, args=arguments, tolerances=tolerances).x)
        noise = np.mean(self.scale**2) * self.nu / (self.nu - 2) if self.nu > 2 else np.inf
        mean = centres.mean(axis=1) if self.nu > 1 else np.full(len(centres), np.nan)
        return np.column_stack([mean, np.sqrt(centres.var(axis=1) + noise), *bounds])


def _from_draws(draws: Array, level: float) -> Array:
    bounds = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.column_stack([draws.mean(axis=0), draws.std(axis=0, ddof=1), *bounds])
