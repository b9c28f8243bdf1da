"""Normal scores: the standard normal values with the same cumulative probability as a draw."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .belief import Array, Distribution, Seed


def from_tails(below: ArrayLike, above: ArrayLike) -> Array:
    """The score with probability ``below`` under it and ``above`` over it.

    It works from the smaller of the two, because 1 - p has no digits left in the upper tail.
    """
    smaller = np.maximum(np.minimum(below, above), np.finfo(float).tiny)
    return np.where(np.less(below, above), 1, -1) * ndtri(smaller)


def continuous_scores(distribution: Distribution, draws: ArrayLike) -> Array:
    """Scores of draws from a frozen continuous distribution; NaN outside its support."""
    values = np.asarray(draws, dtype=float)
    low, high = distribution.support()
    scores = from_tails(distribution.cdf(values), distribution.sf(values))
    return np.where(np.isfinite(values) & (values >= low) & (values <= high), scores, np.nan)


def discrete_scores(distribution: Distribution, draws: ArrayLike, rng: Seed = None) -> Array:
    """Scores of counts, each spread at random over its step of the CDF; NaN outside the support."""
    values = np.asarray(draws, dtype=float)
    low, high = distribution.support()
    inside = np.isfinite(values) & (values >= low) & (values <= high) & (values == np.floor(values))
    values = np.where(inside, values, 0)
    step = distribution.pmf(values)
    share = np.random.default_rng(rng).random(np.shape(step))
    below, above = distribution.cdf(values - 1) + share * step, distribution.sf(values) + (1 - share) * step
    return np.where(inside, from_tails(below, above), np.nan)
