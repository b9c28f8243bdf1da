"""Log densities that keep their digits at huge counts and concentrations.

The textbook forms subtract log-Gamma values, which near 1e15 are good to the nearest 4. Here each
density is a sum of deviances, none of them negative, and of terms that grow only like a logarithm.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from .belief import Array

_STIRLING_SERIES = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_ARTANH_SERIES = 1 / np.arange(17.0, 2, -2)


def stirling_rest(x: ArrayLike) -> Array:
    """log x! - (x log x - x), which is about ½ log 2πx."""
    small, large = np.minimum(x, 15.0), np.maximum(x, 15.0)
    series = np.log(2 * np.pi * large) / 2 + np.polyval(_STIRLING_SERIES, large**-2) / large
    return np.where(np.less(x, 15), gammaln(small + 1) - xlogy(small, small) + small, series)


def deviance(x: Array | float, mean: Array | float, gap: Array | None = None) -> Array:
    """x log(x / mean) - gap, where ``gap`` is x - mean: pass it if it is known to more digits."""
    difference = np.subtract(x, mean) if gap is None else gap
    with np.errstate(all="ignore"):
        v = difference / (x + mean)
        near = v * (difference + 2 * x * v**2 * np.polyval(_ARTANH_SERIES, v**2))
        ratio = np.divide(x, mean)
        log_ratio = np.where((ratio > 0) & (ratio < np.inf), np.log(ratio), np.log(x) - np.log(mean))
        far = np.where(np.equal(x, 0), 0, x * log_ratio) - difference
    return np.where(np.isposinf(mean), np.inf, np.where(np.abs(v) < 0.1, near, far))


def log_poisson(count: Array | float, mean: Array | float) -> Array:
    """log Poisson(count; mean)."""
    return -deviance(count, mean) - stirling_rest(count)


def log_binomial(successes: Array, failures: Array, p: Array | float, q: Array | float) -> Array:
    """log Binomial(successes; successes + failures, p), where q = 1 - p."""
    trials = successes + failures
    return log_poisson(successes, trials * p) + log_poisson(failures, trials * q) + stirling_rest(trials)


def log_multinomial(counts: Array, theta: Array) -> Array:
    """log Multinomial(counts; their sum, theta), with categories on the last axis."""
    trials = counts.sum(axis=-1)
    return log_poisson(counts, trials[..., None] * theta).sum(axis=-1) + stirling_rest(trials)


def log_gamma(x: Array | float, shape: Array | float, rate: Array | float) -> Array:
    """log Gamma(x; shape, rate), for x ≥ 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        inside = log_poisson(shape, rate * x) + np.log(shape) - np.log(x)
    return np.where(np.equal(x, 0), xlogy(shape - 1, 0) + np.log(rate), inside)


def log_beta(p: Array | float, q: Array | float, alpha: Array | float, beta: Array | float) -> Array:
    """log Beta(p; alpha, beta), where q = 1 - p."""
    total = alpha + beta
    return log_gamma(p, alpha, total) + log_gamma(q, beta, total) - log_gamma(1, total, total)


def log_dirichlet(theta: Array, alpha: Array) -> Array:
    """log Dirichlet(theta; alpha), with categories on the last axis."""
    total = alpha.sum(axis=-1)
    return log_gamma(theta, alpha, total[..., None]).sum(axis=-1) - log_gamma(1, total, total)


def log_dirichlet_multinomial(rows: Array, alpha: Array) -> Array:
    """log p(rows) for rows of counts, shaped (..., N, K), that share one theta ~ Dirichlet(alpha).

    Evidence = likelihood × prior / posterior at any theta. At the posterior mean nothing cancels.
    """
    updated = alpha + rows.sum(axis=-2)
    theta = updated / updated.sum(axis=-1, keepdims=True)
    likelihood = log_multinomial(rows, theta[..., None, :]).sum(axis=-1)
    return likelihood + log_dirichlet(theta, alpha) - log_dirichlet(theta, updated)


def log_gamma_poisson(counts: Array, exposure: Array, shape: Array | float, rate: Array | float) -> Array:
    """log p(counts) for counts on the last axis that share one lam ~ Gamma(shape, rate), in the same way."""
    new_shape, new_rate = shape + counts.sum(axis=-1), rate + exposure.sum(axis=-1)
    lam = np.asarray(new_shape / new_rate)
    likelihood = log_poisson(counts, lam[..., None] * exposure).sum(axis=-1)
    return likelihood + log_gamma(lam, shape, rate) - log_gamma(lam, new_shape, new_rate)
