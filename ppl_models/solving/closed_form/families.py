"""See a belief as the family that a batch of rows calls for, and back."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import gammaln

import analytic as an
from analytic import validation
from analytic.belief import Array, Distribution

from ..errors import NoReference
from .rows import Batch


@dataclass(frozen=True)
class Waiting:
    """A Beta belief that sees the failures before a given number of successes."""

    alpha: float
    beta: float

    def update(self, *, y: Array, trials: Array) -> Self:
        validation.counts("y", y)
        return type(self)(self.alpha + trials.sum(), self.beta + y.sum())

    def log_evidence(self, *, y: Array, trials: Array) -> float:
        prior, posterior = (an.BetaBinomial(**vars(each)) for each in (self, self.update(y=y, trials=trials)))
        theta = posterior.alpha / (posterior.alpha + posterior.beta)
        likelihood = stats.nbinom.logpmf(y, trials, theta).sum()
        return float(likelihood + prior.logpdf(theta=theta) - posterior.logpdf(theta=theta))

    def predictive(self, *, trials: Array) -> Distribution:
        if np.any(trials != np.floor(trials)):
            raise NoReference("The predictive of a NegativeBinomial needs a whole number n.")
        return stats.betanbinom(trials, self.alpha, self.beta)


@dataclass(frozen=True)
class Tally:
    """A Dirichlet belief that sees categories, and counts them without a one-hot row for each."""

    belief: an.DirichletMultinomial

    def update(self, *, y: Array) -> an.DirichletMultinomial:
        return self.belief.update(y=[self._counts(y)])

    def log_evidence(self, *, y: Array) -> float:
        counts = self._counts(y)
        log_orders = gammaln(len(y) + 1) - gammaln(counts + 1).sum()
        return float(self.belief.log_evidence(y=[counts]) - log_orders)

    def _counts(self, y: Array) -> Array:
        size = len(self.belief.alpha)
        validation.require("y", y, np.isin(y, np.arange(size)), f"a category from 0 to {size - 1}")
        return np.bincount(y.astype(int), minlength=size).astype(float)


def viewed(belief: Any, batch: Batch) -> Any:
    """The same belief, in the family that takes these rows."""
    match batch.family:
        case "poisson":
            return an.GammaPoisson(shape=belief.shape, rate=belief.rate)
        case "gamma":
            return an.GammaGamma(shape=belief.shape, rate=belief.rate, known_shape=batch.setting)
        case "precision":
            return an.GaussianPrecision(shape=belief.shape, rate=belief.rate, known_mean=0)
        case "binomial" | "waiting":
            alpha, beta = (belief.beta, belief.alpha) if batch.setting else (belief.alpha, belief.beta)
            return (Waiting if batch.family == "waiting" else an.BetaBinomial)(alpha=alpha, beta=beta)
        case "categorical":
            return Tally(belief)
        case "wishart":
            return _divided(belief, batch.setting)
    return belief


def restored(belief: Any, batch: Batch) -> Any:
    """The inverse of `viewed`."""
    if batch.family in ("binomial", "waiting"):
        alpha, beta = (belief.beta, belief.alpha) if batch.setting else (belief.alpha, belief.beta)
        return an.BetaBinomial(alpha=alpha, beta=beta)
    return _divided(belief, 1 / batch.setting) if batch.family == "wishart" else belief


def _divided(belief: Any, divisor: float) -> Any:
    """The belief about the precision matrix divided by a number."""
    if divisor == 1:
        return belief
    scale = belief.scale / divisor
    if isinstance(belief, an.WishartPrecision):
        return an.WishartPrecision(df=belief.df, scale=scale, known_mean=belief.known_mean)
    return an.NormalWishart(mean=belief.mean, kappa=belief.kappa * divisor, df=belief.df, scale=scale)
