"""SciPy distributions whose densities, tails and quantiles stay right at huge parameters.

They freeze like any other: ``gamma(shape, scale=1 / rate)``, ``beta_binomial(trials, alpha, beta)``.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import poch

from . import log_densities as log
from .belief import Array, Distribution
from .tails import Tails, beta_binomial_tails, beta_tails, gamma_tails

_STANDARD_NORMAL = stats.norm()


def normal(mean: Array, sd: Array) -> Distribution:
    """``stats.norm(mean, sd)``, without the time that SciPy spends on making a new family for each."""
    frozen = copy.copy(_STANDARD_NORMAL)
    frozen.args = (mean, sd)
    return frozen


class Elementwise:
    """The base of a vector's distribution, with the summaries of a frozen distribution of its elements."""

    def __init__(self, each: Distribution) -> None:
        self.mean, self.var, self.std, self.median = each.mean, each.var, each.std, each.median
        self.cdf, self.sf, self.ppf, self.interval = each.cdf, each.sf, each.ppf, each.interval


class _FromTails:
    """The CDF, the survival function and their inverses, from one method that gives both tails."""

    _tails: Callable[..., Tails]
    _get_support: Callable[..., tuple[Any, Any]]

    def _cdf(self, x: Array, *shapes: Array) -> Array:
        return self._tails(x, *shapes)[0]

    def _sf(self, x: Array, *shapes: Array) -> Array:
        return self._tails(x, *shapes)[1]

    def _ppf(self, q: Array, *shapes: Array) -> Array:
        return self._quantile(q, 1 - q, shapes)

    def _isf(self, q: Array, *shapes: Array) -> Array:
        return self._quantile(1 - q, q, shapes)

    def _quantile(self, below: Array, above: Array, shapes: tuple[Array, ...]) -> Array:
        """Bisection on the counts, or on the bits of a float, which are ordered as the floats are."""
        discrete = isinstance(self, stats.rv_discrete)
        top = np.minimum(self._get_support(*shapes)[1], 2.0**62 if discrete else 1e300)
        top = np.broadcast_arrays(top, below, *shapes)[0].astype(float)
        high = top.astype(np.int64) if discrete else top.view(np.int64)
        low = np.zeros_like(high)
        decode: Any = np.ndarray.astype if discrete else np.ndarray.view
        # A count's CDF reaches its own value, even when rounding leaves it a hair short.
        slack = 1e-13 if discrete else 0
        while np.any(low < high):
            middle = low + (high - low) // 2
            tails = self._tails(decode(np.asarray(middle), float), *shapes)
            past = np.where(below < above, tails[0] >= below * (1 - slack), tails[1] <= above * (1 + slack))
            low, high = np.where(past, low, middle + 1), np.where(past, middle, high)
        return decode(high, float)


# SciPy exports these classes only through their instances.
_SciPyGamma: Any = type(stats.gamma)
_SciPyInverseGamma: Any = type(stats.invgamma)
_SciPyGeneralizedGamma: Any = type(stats.gengamma)
_SciPyBeta: Any = type(stats.beta)
_SciPyBetaPrime: Any = type(stats.betaprime)
_SciPyPoisson: Any = type(stats.poisson)
_SciPyBinomial: Any = type(stats.binom)
_SciPyBetaBinomial: Any = type(stats.betabinom)


class _Gamma(_FromTails, _SciPyGamma):
    def _logpdf(self, x: Array, a: Array) -> Array:
        return log.log_gamma(x, a, 1)

    def _tails(self, x: Array, a: Array) -> Tails:
        return gamma_tails(a, x)


class _InverseGamma(_FromTails, _SciPyInverseGamma):
    def _logpdf(self, x: Array, a: Array) -> Array:
        x = np.maximum(x, 1e-300)
        return log.log_gamma(1 / x, a, 1) - 2 * np.log(x)

    def _tails(self, x: Array, a: Array) -> Tails:
        return gamma_tails(a, 1 / np.maximum(x, 1e-300))[::-1]


class _InverseRootGamma(_FromTails, stats.rv_continuous):
    """1 / √x for x ~ Gamma(a, 1): the standard deviation that a Gamma precision implies."""

    def _logpdf(self, x: Array, a: Array) -> Array:
        x = np.clip(x, 1e-150, 1e150)
        return log.log_gamma(x**-2, a, 1) + np.log(2) - 3 * np.log(x)

    def _pdf(self, x: Array, a: Array) -> Array:
        return np.exp(self._logpdf(x, a))

    def _tails(self, x: Array, a: Array) -> Tails:
        return gamma_tails(a, np.maximum(x, 1e-150) ** -2)[::-1]

    def _stats(self, a: Array) -> tuple[Array, Array, None, None]:
        mean, x = np.where(a > 0.5, poch(a, -0.5), np.inf), np.maximum(a - 1, 1e-50)
        # The variance is 1 / x - mean², which cancels for a large shape, where its series does not.
        series = -np.expm1(-1 / (4 * x) + x**-3 / 96 - x**-5 / 320) / x
        return mean, np.select([x > 50, a > 1], [series, 1 / x - mean**2], np.inf), None, None

    def _rvs(self, a: Array, size: Any = None, random_state: Any = None) -> Array:
        return random_state.standard_gamma(a, size) ** -0.5


class _GeneralizedGamma(_SciPyGeneralizedGamma):
    def _munp(self, n: int, a: Array, c: Array) -> Array:
        """SciPy continues the formula to moments that do not exist."""
        return np.where(a + n / c > 0, poch(a, n / c), np.inf)


class _Beta(_FromTails, _SciPyBeta):
    def _logpdf(self, x: Array, a: Array, b: Array) -> Array:
        return log.log_beta(x, 1 - x, a, b)

    def _pdf(self, x: Array, a: Array, b: Array) -> Array:
        return np.exp(self._logpdf(x, a, b))

    def _tails(self, x: Array, a: Array, b: Array) -> Tails:
        return beta_tails(a, b, x, 1 - x)


class _BetaPrime(_FromTails, _SciPyBetaPrime):
    # Zero has a density where a = 1, so the support is closed, as the Gamma's is.
    _support_mask = _SciPyGamma._support_mask

    def _logpdf(self, x: Array, a: Array, b: Array) -> Array:
        return log.log_beta(x / (1 + x), 1 / (1 + x), a, b) - 2 * np.log1p(x)

    def _tails(self, x: Array, a: Array, b: Array) -> Tails:
        return beta_tails(a, b, x / (1 + x), 1 / (1 + x))

    def _stats(self, a: Array, b: Array) -> tuple[Array, Array, None, None]:
        with np.errstate(divide="ignore"):
            mean = a / np.maximum(b - 1, 0)
            return mean, mean * (mean + 1) / np.maximum(b - 2, 0), None, None


class _Poisson(_FromTails, _SciPyPoisson):
    def _logpmf(self, k: Array, mu: Array) -> Array:
        return log.log_poisson(k, mu)

    def _tails(self, k: Array, mu: Array) -> Tails:
        return gamma_tails(np.floor(k) + 1, mu)[::-1]


class _Binomial(_FromTails, _SciPyBinomial):
    def _logpmf(self, k: Array, n: Array, p: Array) -> Array:
        return log.log_binomial(k, n - k, p, 1 - p)

    def _pmf(self, k: Array, n: Array, p: Array) -> Array:
        return np.exp(self._logpmf(k, n, p))

    def _tails(self, k: Array, n: Array, p: Array) -> Tails:
        return beta_tails(np.floor(k) + 1, n - np.floor(k), p, 1 - p)[::-1]


class _BetaBinomial(_FromTails, _SciPyBetaBinomial):
    def _logpmf(self, k: Array, n: Array, a: Array, b: Array) -> Array:
        k, n, a, b = np.broadcast_arrays(k, n, a, b)
        return log.log_dirichlet_multinomial(np.stack([k, n - k], -1)[..., None, :], np.stack([a, b], -1))

    def _tails(self, k: Array, n: Array, a: Array, b: Array) -> Tails:
        return beta_binomial_tails(np.floor(k), n, a, b)

    def _stats(self, n: Array, a: Array, b: Array) -> tuple[Array, Array, None, None]:
        total = a + b
        return n * (a / total), n * (a / total) * (b / total) * (total + n) / (total + 1), None, None


class _NegativeBinomial(_FromTails, stats.rv_discrete):
    """By shape and mean, since SciPy's success probability rounds to 1 near the Poisson limit."""

    def _argcheck(self, shape: Array, mean: Array) -> np.ndarray:
        return (shape > 0) & (mean >= 0)

    def _logpmf(self, k: Array, shape: Array, mean: Array) -> Array:
        return log.log_gamma_poisson(np.expand_dims(k, -1), np.expand_dims(mean, -1), shape, shape)

    def _pmf(self, k: Array, shape: Array, mean: Array) -> Array:
        return np.exp(self._logpmf(k, shape, mean))

    def _tails(self, k: Array, shape: Array, mean: Array) -> Tails:
        return beta_tails(shape, np.floor(k) + 1, shape / (shape + mean), mean / (shape + mean))

    def _stats(self, shape: Array, mean: Array) -> tuple[Array, Array, Array, Array]:
        variance = mean * (1 + mean / shape)
        with np.errstate(divide="ignore"):
            return mean, variance, (1 + 2 * mean / shape) / np.sqrt(variance), 6 / shape + 1 / variance

    def _rvs(self, shape: Array, mean: Array, size: Any = None, random_state: Any = None) -> Array:
        return random_state.poisson(random_state.gamma(shape, mean / shape, size))


gamma: Any = _Gamma(a=0.0, name="gamma", shapes="a")
inverse_gamma: Any = _InverseGamma(a=0.0, name="invgamma", shapes="a")
inverse_root_gamma: Any = _InverseRootGamma(a=0.0, name="inverse_root_gamma", shapes="a")
generalized_gamma: Any = _GeneralizedGamma(a=0.0, name="gengamma", shapes="a, c")
beta: Any = _Beta(a=0.0, b=1.0, name="beta", shapes="a, b")
beta_prime: Any = _BetaPrime(a=0.0, name="betaprime", shapes="a, b")
poisson: Any = _Poisson(name="poisson", shapes="mu")
binomial: Any = _Binomial(name="binom", shapes="n, p")
beta_binomial: Any = _BetaBinomial(name="betabinom", shapes="n, a, b")
negative_binomial: Any = _NegativeBinomial(name="negative_binomial", shapes="shape, mean")
