"""The distribution of each element of a Wishart matrix, and of its inverse.

In units of the scale's diagonal, and with g ~ χ²(df), an element whose scale has correlation ρ is

    precision    ρ g + √((1 - ρ²) g) · Normal
    covariance   (ρ + √((1 - ρ²) / (df + 1)) · StudentT(df + 1)) / g

The diagonal has ρ = 1, and is Gamma or inverse Gamma. Elsewhere g is integrated out numerically.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize.elementwise import bracket_root, find_root
from scipy.special import expit, ndtri

from .belief import Array, Distribution
from .distributions import gamma

# The tanh-sinh rule on (0, 1). Its nodes crowd at the ends, where the integrand may have a step.
_GRID = np.linspace(-3, 3, 201)
_NODES = expit(np.pi * np.sinh(_GRID))
_WEIGHTS = np.cosh(_GRID) * _NODES * _NODES[::-1]


class _Element(stats.rv_continuous):
    """x = ρ g^power + spread · noise."""

    power: int
    _noise: Callable[[Array, Array, Array], tuple[Array, Distribution, tuple[Array, ...]]]

    def _argcheck(self, df: Array, rho: Array) -> np.ndarray:
        return (df > 0) & (rho > -1) & (rho <= 1)

    def _get_support(self, df: Array, rho: Array) -> tuple[Array, float]:
        return np.where(rho == 1, 0, -np.inf), np.inf

    def _pdf(self, x: Array, df: Array, rho: Array) -> Array:
        return self._evaluate("pdf", x, df, rho)

    def _cdf(self, x: Array, df: Array, rho: Array) -> Array:
        return self._evaluate("cdf", x, df, rho)

    def _sf(self, x: Array, df: Array, rho: Array) -> Array:
        return self._evaluate("sf", x, df, rho)

    def _ppf(self, q: Array, df: Array, rho: Array) -> Array:
        centre, width = rho * df**self.power, df ** (self.power - 0.5)

        def excess(z: Array, q: Array, centre: Array, width: Array, df: Array, rho: Array) -> Array:
            x = centre + width * np.sinh(np.clip(z, -600, 600))
            return self.cdf(x, df, rho) - q

        arguments = (q, centre, width, df, rho)
        start = np.arcsinh(ndtri(q))
        bracket = bracket_root(excess, start - 1, start + 1, args=arguments).bracket
        z = find_root(excess, bracket, args=arguments, tolerances={"xatol": 1e-12}).x
        g = 2 * (gamma.ppf if self.power > 0 else gamma.isf)(q, df / 2)
        return np.where(rho == 1, g**self.power, centre + width * np.sinh(z))

    def _rvs(self, df: Array, rho: Array, size: Any = None, random_state: Any = None) -> Array:
        g = random_state.chisquare(df, size)
        spread, noise, shapes = self._noise(g, df, rho)
        return rho * g**self.power + spread * noise.rvs(*shapes, size=size, random_state=random_state)

    def _evaluate(self, method: str, x: Array, df: Array, rho: Array) -> Array:
        x, df, rho = np.broadcast_arrays(x, df, rho)
        values, on = np.empty(x.shape), rho == 1
        values[on] = self._on_diagonal(method, x[on], df[on])
        values[~on] = self._off_diagonal(method, *(array[~on][:, None, None] for array in (x, df, rho)))
        return values

    def _on_diagonal(self, method: str, x: Array, df: Array) -> Array:
        if self.power > 0:
            return getattr(gamma, method)(x, df / 2, scale=2)
        g = 1 / np.maximum(x, 1e-150)
        if method == "pdf":
            return gamma.pdf(g, df / 2, scale=2) * g**2
        return (gamma.sf if method == "cdf" else gamma.cdf)(g, df / 2, scale=2)

    def _off_diagonal(self, method: str, x: Array, df: Array, rho: Array) -> Array:
        """Integrate over t = log(g / df), in pieces that end at its mode and where ρ g^power is x."""
        low, high = -np.minimum(np.sqrt(200 / df) + 100 / df, 300), np.log1p(np.sqrt(200 / df) + 100 / df)
        with np.errstate(all="ignore"):
            step = np.clip(np.nan_to_num(np.log(np.abs(x / rho) ** self.power / df)), low, high)
        ends = np.sort(np.concatenate([low, np.zeros_like(low), step, high], axis=1), axis=1)
        widths = np.diff(ends, axis=1)
        t = ends[:, :-1] + widths * _NODES
        weights = widths * _WEIGHTS * np.exp(-df / 2 * (np.expm1(t) - t))
        g = df * np.exp(t)
        spread, noise, shapes = self._noise(g, df, rho)
        values = getattr(noise, method)(x, *shapes, loc=rho * g**self.power, scale=spread)
        return (weights * values).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))


class _PrecisionElement(_Element):
    power = 1

    def _noise(self, g: Array, df: Array, rho: Array) -> tuple[Array, Distribution, tuple[Array, ...]]:
        return np.sqrt((1 - rho**2) * g), stats.norm, ()

    def _stats(self, df: Array, rho: Array) -> tuple[Array, Array, None, None]:
        return df * rho, df * (1 + rho**2), None, None


class _CovarianceElement(_Element):
    power = -1

    def _noise(self, g: Array, df: Array, rho: Array) -> tuple[Array, Distribution, tuple[Array, ...]]:
        return np.sqrt((1 - rho**2) / (df + 1)) / g, stats.t, (df + 1,)

    def _stats(self, df: Array, rho: Array) -> tuple[Array, Array, None, None]:
        with np.errstate(all="ignore"):
            mean = np.where(df > 2, rho / (df - 2), np.where(rho == 1, np.inf, np.nan))
            variance = (df * rho**2 + df - 2) / ((df - 1) * (df - 2) ** 2 * (df - 4))
        return mean, np.where(df > 4, variance, np.inf), None, None


def _elements(family: type[_Element], df: float, scale: Array) -> Distribution:
    sd = np.sqrt(scale.diagonal())
    nearly_one = np.nextafter(1, 0)
    rho = np.clip(scale / np.outer(sd, sd), -nearly_one, nearly_one)
    np.fill_diagonal(rho, 1)
    return family(name="wishart_element", shapes="df, rho")(df, rho, scale=np.outer(sd, sd))


def precision_elements(df: float, scale: Array) -> Distribution:
    """Each element of Λ ~ Wishart(df, scale), as a frozen distribution of shape (D, D)."""
    return _elements(_PrecisionElement, df, scale)


def covariance_elements(df: float, inverse_scale: Array) -> Distribution:
    """Each element of Λ⁻¹ for the same Λ."""
    return _elements(_CovarianceElement, df - len(inverse_scale) + 1, inverse_scale)
