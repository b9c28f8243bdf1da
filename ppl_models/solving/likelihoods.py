"""PyMC's distributions as SciPy's, for predicting an observed variable."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from analytic.belief import Array

from ..structure import Factor


class Categorical:
    """A SciPy-like family for classes whose probabilities are the last axis of p."""

    @staticmethod
    def _where(p: Array, test: np.ufunc, k: Array) -> Array:
        return np.sum(p * test(np.arange(p.shape[-1]), np.asarray(k)[..., None]), axis=-1)

    def pmf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.equal, k)

    def logpmf(self, k: Array, p: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.pmf(k, p))

    def cdf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.less_equal, k)

    def sf(self, k: Array, p: Array) -> Array:
        return self._where(p, np.greater, k)

    def ppf(self, q: Array, p: Array) -> Array:
        return np.sum(p.cumsum(axis=-1)[..., :-1] < np.asarray(q)[..., None], axis=-1).astype(float)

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


def family_arguments(factor: Factor, parameters: list[Array], count: int) -> tuple[Any, dict[str, Array]]:
    """A factor's SciPy family, and its arguments shaped (count, elements), from a batch of its parameters."""
    family, translate = FAMILIES[factor.kind]
    arguments = {}
    for key, value in translate(*parameters).items():
        classes = value.shape[-1:] if factor.kind == "Categorical" else ()
        missing = 1 + len(factor.shape) + len(classes) - value.ndim
        value = np.expand_dims(value, tuple(range(1, 1 + missing)))
        value = np.broadcast_to(value, (count, *factor.shape, *classes))
        arguments[key] = value.reshape(count, factor.size, *classes)
    return family, arguments
