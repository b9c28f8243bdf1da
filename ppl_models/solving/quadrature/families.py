"""PyMC's distributions as SciPy's, for predicting an observed variable."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from analytic.belief import Array


class Categorical:
    """The part of a SciPy family that a mixture uses, for classes whose probabilities are the last axis of p."""

    @staticmethod
    def _where(p: Array, test: Callable[[Array, Array], Any], k: Array) -> Array:
        return np.sum(p * test(np.arange(p.shape[-1]), np.asarray(k)[..., None]), axis=-1)

    def pmf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.equal, k)

    def cdf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.less_equal, k)

    def sf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.greater, k)

    def ppf(self, q: float, p: Array) -> Array:
        return np.sum(p.cumsum(axis=-1) < q, axis=-1).astype(float)

    def support(self, p: Array) -> tuple[int, int]:
        return 0, p.shape[-1] - 1

    def stats(self, p: Array, moments: str) -> tuple[Array, Array]:
        classes = np.arange(p.shape[-1])
        mean = p @ classes
        return mean, np.sum(p * (classes - mean[..., None]) ** 2, axis=-1)


def _located(family: Any) -> tuple[Any, Callable[..., dict[str, Array]]]:
    return family, lambda loc, scale: {"loc": loc, "scale": scale}


# By kind: the family, and its arguments from the parameters in the order that PyMC's graph stores them.
FAMILIES: dict[str, tuple[Any, Callable[..., dict[str, Array]]]] = {
    "Normal": _located(stats.norm),
    "Laplace": _located(stats.laplace),
    "Cauchy": _located(stats.cauchy),
    "Logistic": _located(stats.logistic),
    "Gumbel": _located(stats.gumbel_r),
    "HalfNormal": _located(stats.halfnorm),
    "StudentT": (stats.t, lambda nu, mu, sigma: {"df": nu, "loc": mu, "scale": sigma}),
    "LogNormal": (stats.lognorm, lambda mu, sigma: {"s": sigma, "scale": np.exp(mu)}),
    "Exponential": (stats.expon, lambda scale: {"scale": scale}),
    "Gamma": (stats.gamma, lambda alpha, scale: {"a": alpha, "scale": scale}),
    "InverseGamma": (stats.invgamma, lambda alpha, beta: {"a": alpha, "scale": beta}),
    "Weibull": (stats.weibull_min, lambda alpha, beta: {"c": alpha, "scale": beta}),
    "Beta": (stats.beta, lambda alpha, beta: {"a": alpha, "b": beta}),
    "Bernoulli": (stats.bernoulli, lambda p: {"p": p}),
    "Binomial": (stats.binom, lambda n, p: {"n": n, "p": p}),
    "Poisson": (stats.poisson, lambda mu: {"mu": mu}),
    "Geometric": (stats.geom, lambda p: {"p": p}),
    "NegativeBinomial": (stats.nbinom, lambda n, p: {"n": n, "p": p}),
    "Categorical": (Categorical(), lambda p: {"p": p}),
}
