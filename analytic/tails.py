"""Both tail probabilities of the Gamma, Beta, beta-binomial and hypergeometric distributions.

Each function returns (below, above), and each of the two is accurate however small it is.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc, digamma, expit, gammainc, gammaincc, ndtr

from .belief import Array
from .log_densities import deviance, log_beta, log_binomial, log_dirichlet_multinomial

type Tails = tuple[Array, Array]

# Past this shape SciPy's incomplete Gamma is wrong in the lower tail, and its incomplete Beta is slow.
_LARGE_SHAPE = 5e5
_LONGEST_TABLE = 2000
_WIDEST_SUM = 30
_GRID = np.linspace(-4, 4, 161)
_NODES, _WEIGHTS = 3 * np.sinh(_GRID), 3 * np.cosh(_GRID) * (_GRID[1] - _GRID[0])


def gamma_tails(shape: Array | float, x: Array) -> Tails:
    """P(X ≤ x) and P(X > x) for X ~ Gamma(shape, 1)."""

    def large(shape: Array, x: Array) -> Tails:
        sd = np.sqrt(shape)
        return _saddlepoint(x - shape, sd, lambda gap: (deviance(shape, shape + gap, -gap), gap / sd))

    return _either(np.greater(shape, _LARGE_SHAPE), large, lambda *a: (gammainc(*a), gammaincc(*a)), shape, x)


def beta_tails(a: Array | float, b: Array | float, p: Array, q: Array) -> Tails:
    """P(X ≤ p) and P(X > p) for X ~ Beta(a, b), where q = 1 - p."""

    def large(a: Array, b: Array, p: Array, q: Array) -> Tails:
        sd = np.sqrt(a * b / (a + b))
        return _saddlepoint(
            b * p - a * q, sd, lambda gap: (deviance(a, a + gap, -gap) + deviance(b, b - gap, gap), gap / sd)
        )

    def small(a: Array, b: Array, p: Array, q: Array) -> Tails:
        a, b, x, rest = np.where(p > q, [b, a, q, p], [a, b, p, q])
        near = betainc(a, b, x)
        far = 1 - near
        # SciPy's complement is ten times slower, so it is kept for where 1 - x has lost x's digits.
        quick, slow = (far < 1e-3) & (x > 1e-3), (far < 1e-3) & (x <= 1e-3)
        far[quick], far[slow] = betainc(b[quick], a[quick], rest[quick]), betaincc(a[slow], b[slow], x[slow])
        return np.where(p > q, far, near), np.where(p > q, near, far)

    return _either(np.minimum(a, b) > _LARGE_SHAPE, large, small, a, b, p, q)


def beta_binomial_tails(k: Array, n: Array, a: Array, b: Array) -> Tails:
    """P(Y ≤ k) and P(Y > k) for Y ~ BetaBinomial(n, a, b), where 0 ≤ k < n."""
    return _either(n > _LONGEST_TABLE, _beta_binomial_integral, _beta_binomial_table, k, n, a, b)


def hypergeometric_tails(a: Array, b: Array, c: Array, d: Array, share: Array) -> Tails:
    """The tails of the corner of the table [[a, b], [c, d]] given its margins; ``share`` of P(a) is below."""
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    wide = margins > _WIDEST_SUM**2 * (a + b + c + d) ** 3
    return _either(wide, _hypergeometric_saddlepoint, _hypergeometric_sum, a, b, c, d, share)


def _either(
    case: ArrayLike, if_true: Callable[..., Tails], if_false: Callable[..., Tails], *arguments: Array | float
) -> Tails:
    """Run each method on the flattened elements that are its own."""
    mask, *arrays = np.broadcast_arrays(case, *arguments)
    below, above = np.empty(mask.shape), np.empty(mask.shape)
    for chosen, method in ((mask, if_true), (~mask, if_false)):
        if chosen.any():
            below[chosen], above[chosen] = method(*(array[chosen].astype(float) for array in arrays))
    return below, above


def _saddlepoint(gap: Array, sd: Array, parts: Callable[[Array], Tails]) -> Tails:
    """Barndorff-Nielsen's r* at ``gap`` from the centre, with a relative error of order sd⁻³.

    ``parts`` gives the deviance and the Wald statistic at a gap. The formula is 0/0 at the centre,
    so it is evaluated a hair away, and hundreds of sds out the tail has long been zero.
    """
    safe = np.copysign(np.clip(np.abs(gap), 1e-5 * sd, 0.9 * sd**2), gap)
    total_deviance, wald = parts(safe)
    root = np.copysign(np.sqrt(2 * total_deviance), gap)
    score = root + np.log(wald / root) / root + (gap - safe) / sd
    return ndtr(score), ndtr(-score)


def _beta_binomial_table(k: Array, n: Array, a: Array, b: Array) -> Tails:
    below, above = np.empty_like(k), np.empty_like(k)
    cases, which = np.unique(np.column_stack([n, a, b]), axis=0, return_inverse=True)
    for index, case in enumerate(cases):
        chosen = which == index
        below[chosen], above[chosen] = _all_tails(*case)[:, k[chosen].astype(int)]
    return below, above


@lru_cache(maxsize=1024)
def _all_tails(n: float, a: float, b: float) -> Array:
    """Both tails at every count. A search for quantiles asks for the same ones at each step."""
    counts = np.arange(n + 1)
    mass = np.exp(log_dirichlet_multinomial(np.column_stack([counts, n - counts])[:, None], np.array([a, b])))
    return np.array([mass.cumsum(), np.append(0, mass[:0:-1].cumsum())[::-1]])


def _beta_binomial_integral(k: Array, n: Array, a: Array, b: Array) -> Tails:
    """Y ≤ k when theta lies under the (k + 1)th of n uniforms, which is Beta(k + 1, n - k).

    So the smaller tail is the chance that one Beta variable lies under another: the narrower one's
    density times the wider one's tail, integrated over log odds around where the two meet.
    """
    theta, uniform = np.array([a, b])[..., None], np.array([k + 1, n - k])[..., None]
    theta_is_narrow = (1 / theta).sum(axis=0) < (1 / uniform).sum(axis=0)
    theta_is_high = digamma(theta[0]) - digamma(theta[1]) > digamma(uniform[0]) - digamma(uniform[1])
    narrow, wide = np.where(theta_is_narrow, [theta, uniform], [uniform, theta])
    pooled = theta + uniform
    width = np.sqrt((1 / pooled).sum(axis=0))
    log_odds = np.log(pooled[0] / pooled[1]) + width * _NODES
    p, q = expit(log_odds), expit(-log_odds)
    density = np.exp(log_beta(p, q, narrow[0], narrow[1])) * p * q
    tail = np.where(theta_is_narrow == theta_is_high, *beta_tails(wide[0], wide[1], p, q)[::-1])
    smaller = (density * tail * width) @ _WEIGHTS
    below, above = np.where(theta_is_high[:, 0], [smaller, 1 - smaller], [1 - smaller, smaller])
    return below, above


def _hypergeometric_sum(a: Array, b: Array, c: Array, d: Array, share: Array) -> Tails:
    """Add up the probabilities from the observed table outward, away from the centre."""
    high = a * d >= b * c
    a, b, c, d = np.where(high, [a, b, c, d], [b, a, d, c])
    total = np.maximum(a + b + c + d, 1)
    p, q = (a + c) / total, (b + d) / total
    mass = np.exp(log_binomial(a, b, p, q) + log_binomial(c, d, p, q) - log_binomial(a + c, b + d, p, q))
    term, outer, step = np.ones_like(a), np.zeros_like(a), 0
    while np.any(term > 1e-14 * outer):
        term *= (b - step) * (c - step) / ((a + (step + 1)) * (d + (step + 1)))
        outer += term
        step += 1
    outer *= mass
    inner = np.where(a * d > 0, np.maximum(1 - mass - outer, 0), 0)
    return np.where(high, inner, outer) + share * mass, np.where(high, outer, inner) + (1 - share) * mass


def _hypergeometric_saddlepoint(a: Array, b: Array, c: Array, d: Array, share: Array) -> Tails:
    """Skovgaard's conditional saddlepoint, half a count to either side."""
    total = a + b + c + d
    expected = np.array([(a + b) * (a + c), (a + b) * (b + d), (c + d) * (a + c), (c + d) * (b + d)]) / total
    sd = (1 / expected).sum(axis=0) ** -0.5
    signs = np.array([[1], [-1], [-1], [1]])

    def parts(gap: Array) -> Tails:
        shift = signs * gap
        log_ratio = np.log1p(shift / expected)
        wald = 2 * np.sinh((signs * log_ratio).sum(axis=0) / 2) * np.exp(log_ratio.sum(axis=0) / 2) * sd
        return deviance(expected + shift, expected, shift).sum(axis=0), wald

    gap = (a * d - b * c) / total
    before, after = (np.array(_saddlepoint(gap + half, sd, parts)) for half in (-0.5, 0.5))
    below, above = (1 - share) * before + share * after
    return below, above
