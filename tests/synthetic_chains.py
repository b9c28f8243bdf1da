"""Chains whose distribution is known: right ones of many kinds, and ones with a planted fault.

The tests and benchmarks/error_rates.py share them. Each maker takes a Generator and returns a `Problem`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import signal, special, stats

CHAINS, DRAWS = 4, 1000


class Problem(NamedTuple):
    """Draws of "x", shaped (chain, draw, ...), and the distribution that they should have."""

    draws: np.ndarray
    exact: object


def autoregressive(rng, dim, rho=0.0, draws=DRAWS, chains=CHAINS):
    """Standard normals that start in equilibrium, with the correlation rho between neighbours."""
    steps = rng.normal(size=(chains, draws, dim))
    steps[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], steps, axis=1)


def sticky(rng, dim, stay):
    """Standard normals that repeat with this probability, as after a rejected proposal."""
    moved = rng.random((CHAINS, DRAWS)) > stay
    last_move = np.maximum.accumulate(np.where(moved, np.arange(DRAWS), 0), axis=1)
    return np.take_along_axis(autoregressive(rng, dim), last_move[..., None], axis=1)


@cache
def standard_normal(dim):
    return stats.norm(np.zeros(dim))


def gaussian(dim, rho=0.0, **size):
    return lambda rng: Problem(autoregressive(rng, dim, rho, **size), standard_normal(dim))


def through(distribution, rho):
    """Autocorrelated draws from any distribution, by its quantile function."""
    return lambda rng: Problem(
        distribution.ppf(special.ndtr(autoregressive(rng, 1, rho)[..., 0])), distribution
    )


def geometric_counts(rng, exact=stats.geom(0.3)):  # noqa: B008
    uniform = special.ndtr(autoregressive(rng, 1, 0.5)[..., 0])
    return Problem(np.ceil(np.log(uniform) / np.log(0.7)), exact)


RIGHT = {
    "independent, 1 dimension": gaussian(1),
    "independent, 2 dimensions": gaussian(2),
    "autocorrelation 0.6": gaussian(2, 0.6),
    "autocorrelation 0.93 (ESS 145)": gaussian(1, 0.93),
    "antithetic, -0.5": gaussian(2, -0.5),
    "antithetic, -0.9": gaussian(1, -0.9),
    "80% of proposals rejected": lambda rng: Problem(sticky(rng, 2, 0.8), standard_normal(2)),
    "one chain": gaussian(1, 0.5, chains=1, draws=4000),
    "Cauchy": through(stats.cauchy(3, 2), 0.5),
    "counts": geometric_counts,
    "sd 0.01 near 1e9": through(stats.norm(1e9, 0.01), 0.3),
    "scale 1e-12": through(stats.expon(scale=1e-12), 0.3),
    "20 dimensions": gaussian(20, 0.3),
    "200 dimensions": gaussian(200, 0.5),
}

MEAN, SD, CORRELATION = np.array([0.8, -1.4]), np.array([0.45, 0.3]), -0.68


def _root(correlation):
    return np.linalg.cholesky([[1, correlation], [correlation, 1]]).T * SD


PAIR = stats.multivariate_normal(MEAN, _root(CORRELATION).T @ _root(CORRELATION))


def fault(spoil=lambda z, rng: z, correlation=CORRELATION, shift=0.0):
    """Draws for PAIR, made from standard normals z that `spoil` has changed."""
    return lambda rng: Problem(
        MEAN + shift * SD + spoil(autoregressive(rng, 2), rng) @ _root(correlation), PAIR
    )


def _student(z, rng):
    return z * np.sqrt(3 / rng.chisquare(5, (CHAINS, DRAWS, 1)))


def _truncated(z, rng, edge=2.3):
    kept = 2 * special.ndtr(edge) - 1
    variance = 1 - 2 * edge * stats.norm.pdf(edge) / kept
    return special.ndtri(0.5 + kept * (special.ndtr(z) - 0.5)) / np.sqrt(variance)


def _skewed(z, rng):
    return rng.gamma(16, 0.25, z.shape) - 4


def _two_humps(z, rng):
    return 0.6 * z + 0.8 * rng.choice([-1, 1], z.shape)


def _funnel(z, rng):
    return np.stack([z[..., 0], z[..., 1] * np.exp(0.15 * z[..., 0] - 0.15**2)], axis=-1)


def _one_chain(shift, scale):
    return lambda z, rng: np.concatenate([z[:-1], shift + scale * z[-1:]])


# From "heavy tails" to "spread varies with the other", the mean and the covariance are exactly right.
FAULTS = {
    "shifted by 0.125 sd": fault(shift=np.array([0, 0.125])),
    "10% too narrow": fault(lambda z, rng: 0.9 * z),
    "10% too wide": fault(lambda z, rng: 1.1 * z),
    "correlation lost": fault(correlation=0),
    "correlation -0.60 for -0.68": fault(correlation=-0.6),
    "heavy tails": fault(_student),
    "tails never visited": fault(_truncated),
    "skewed": fault(_skewed),
    "two humps": fault(_two_humps),
    "spread varies with the other": fault(_funnel),
    "one chain shifted by 0.25 sd": fault(_one_chain(0.25, 1)),
    "one chain shifted by 2 sd": fault(_one_chain(2, 1)),
    "one chain 20% too narrow": fault(_one_chain(0, 0.8)),
}
