"""Distributions over arrays, put together from those of their elements."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

import analytic as an
from analytic import distributions
from analytic.belief import Array, Distribution, Draws, Seed
from analytic.scores import continuous_scores


def gather(
    pieces: Sequence[tuple[NDArray, Distribution]],
    shape: tuple[int, ...],
    shift: ArrayLike = 0.0,
    stretch: ArrayLike = 1.0,
) -> Distribution:
    """One frozen distribution from several of a kind, each at its flat places, shifted and stretched."""
    kinds = {frozen.dist.name: frozen.dist for _, frozen in pieces}
    # A normal is the t with endless degrees of freedom.
    kind = kinds["t"] if kinds.keys() == {"t", "norm"} else pieces[0][1].dist
    table = np.ones((kind.numargs + 2, int(np.prod(shape))))
    for places, frozen in pieces:
        shapes, loc, scale = frozen.dist._parse_args(*frozen.args, **frozen.kwds)
        for row, values in zip(
            table, (*(np.inf,) * (kind.numargs - len(shapes)), *shapes, loc, scale), strict=True
        ):
            row[places] = values
    *shapes, loc, scale = table.reshape(len(table), *shape)
    if isinstance(kind, stats.rv_discrete):
        return kind(*shapes, loc=loc + shift)
    return kind(*shapes, loc=shift + stretch * loc, scale=stretch * scale)


class Stack:
    """Independent Beta beliefs, or independent Gamma ones, as one reference for the vector ``x``."""

    def __init__(self, beliefs: Sequence[Any]) -> None:
        self.beliefs = beliefs

    @cached_property
    def distribution(self) -> Distribution:
        """All of them as one frozen distribution."""
        if isinstance(self.beliefs[0], an.BetaBinomial):
            return distributions.beta(*np.transpose([(each.alpha, each.beta) for each in self.beliefs]))
        shape, rate = np.transpose([(each.shape, each.rate) for each in self.beliefs])
        return distributions.gamma(shape, scale=1 / rate)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        draws = self.distribution.rvs((size, len(self.beliefs)), random_state=rng)
        return {"x": np.maximum(draws, np.finfo(float).tiny)}

    def logpdf(self, *, x: Array) -> Array:
        return self.distribution.logpdf(x).sum(axis=-1)

    def standardize(self, rng: Seed = None, /, *, x: Array) -> Draws:
        return {"x": continuous_scores(self.distribution, x)}

    def rivals(self) -> dict[str, "Stack"]:
        known = [belief.rivals() for belief in self.beliefs]
        shared = [mistake for mistake in known[0] if all(mistake in own for own in known)]
        return {mistake: Stack([own[mistake] for own in known]) for mistake in shared}


class _MinusLogGamma(stats.rv_continuous):
    """The distribution of -log g, for a Gamma g. SciPy's scales cannot be negative."""

    def _logpdf(self, x: Array, c: Array) -> Array:
        return stats.loggamma.logpdf(-x, c)

    def _pdf(self, x: Array, c: Array) -> Array:
        return stats.loggamma.pdf(-x, c)

    def _cdf(self, x: Array, c: Array) -> Array:
        return stats.loggamma.sf(-x, c)

    def _sf(self, x: Array, c: Array) -> Array:
        return stats.loggamma.cdf(-x, c)

    def _ppf(self, q: Array, c: Array) -> Array:
        return -stats.loggamma.isf(q, c)

    def _isf(self, q: Array, c: Array) -> Array:
        return -stats.loggamma.ppf(q, c)

    def _stats(self, c: Array) -> tuple[Array, ...]:
        mean, variance, skew, kurtosis = stats.loggamma.stats(c, moments="mvsk")
        return -mean, variance, -skew, kurtosis


minus_log_gamma: Any = _MinusLogGamma(name="minus_log_gamma", shapes="c")


class Categories:
    """Independent categories 0 to K - 1, with their probabilities along the last axis."""

    def __init__(self, probabilities: Array) -> None:
        self.probabilities, self._values = probabilities, np.arange(probabilities.shape[-1])

    def pmf(self, k: ArrayLike) -> Array:
        return np.sum(self.probabilities * (self._values == np.expand_dims(k, -1)), axis=-1)

    def cdf(self, k: ArrayLike) -> Array:
        return np.sum(self.probabilities * (self._values <= np.expand_dims(k, -1)), axis=-1)

    def ppf(self, q: ArrayLike) -> NDArray:
        return np.sum(self.probabilities.cumsum(axis=-1)[..., :-1] < np.expand_dims(q, -1), axis=-1)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def mean(self) -> Array:
        return self.probabilities @ self._values

    def var(self) -> Array:
        return np.sum(self.probabilities * (self._values - self.mean()[..., None]) ** 2, axis=-1)

    def std(self) -> Array:
        return np.sqrt(self.var())
