"""The evidence as a function of one number, the ratio g = β/λ, and its global maximum.

With s the singular values of X, c the matching components of y, and β at its best value N/Q::

    Q(g) = least squares residual² + Σ c²/(1 + gs²),  -2 log evidence = Σ log(1 + gs²) + N log Q + constant
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import brentq

from .belief import Array
from .triangular import lengths

# A value of gs² below this changes no density by more, so it stands in for an infinite λ.
NEGLIGIBLE = 1e-14
# The largest gs² that stands in for an infinite β: past it, float64 would lose the prior altogether.
OVERWHELMING = 1e20
# Every term changes over a unit of log g or more, so no peak that matters fits between two steps.
GRID_STEP = 0.25
TIE = 1e-9


class Problem(NamedTuple):
    """``n_rows`` observations, reduced to independent rows and the length of what no weights can fit."""

    design: Array
    target: Array
    misfit: float
    n_rows: int


class Optimum(NamedTuple):
    """The best β/λ, zero where λ is infinite; √Q there; and whether β is infinite."""

    ratio: Any
    misfit: float
    noise_free: bool


def best_ratio(problem: Problem) -> Optimum:
    """Compare both limits with every peak between them."""
    design, target, misfit, count = problem
    total = math.hypot(misfit, *target.tolist())
    if total == 0 or len(design) == 0:
        return Optimum(0.0, total, total == 0)
    directions, strengths, _, _ = lapack.dgesdd(design, full_matrices=False)
    if strengths[-1] < 1e-6 * strengths[0]:
        # With its columns in order of size, the slower QR iteration keeps the digits of small values too.
        graded = design[:, np.argsort(-lengths(design))]
        directions, strengths, _, _ = lapack.dgesvd(graded, full_matrices=False)
    unit = strengths[0]
    s2, c2, rest = (strengths / unit) ** 2, (target @ directions / total) ** 2, (misfit / total) ** 2

    ones, weights = np.ones(len(s2)), count * c2

    def slope(signal: Array) -> Any:
        """Twice the derivative of the log evidence in log g, at each row of gs²."""
        kept = ones / (ones + signal)
        fitted = signal * kept
        return (fitted * kept).dot(weights) / (rest + kept.dot(c2)) - fitted.dot(ones)

    if rest > 0:
        # Past this ratio the slope is negative.
        largest = 2 * max(1 / s2[-1], 2 * count * (c2 / s2).sum() / rest)
    else:
        largest = max(min(OVERWHELMING, 1e16 / s2[-1]), 1e6 / s2[-1])
    grid = np.arange(math.log(NEGLIGIBLE), math.log(largest) + GRID_STEP, GRID_STEP)
    slopes = slope(np.exp(grid)[:, None] * s2)
    # Slopes that are only rounding, on the plateaus at the limits, must not pass for peaks.
    clear = np.abs(slopes) > 1e-13 * len(s2)
    grid, rising = grid[clear], slopes[clear] > 0
    peaks = [
        math.exp(brentq(lambda log_ratio: slope(math.exp(log_ratio) * s2), grid[i], grid[i + 1], xtol=1e-10))
        for i in (rising[:-1] > rising[1:]).nonzero()[0]
    ]

    ratios = np.array([0, largest, *peaks])
    signal = ratios[:, None] * s2
    left = rest + (1 / (1 + signal)).dot(c2)
    costs = np.log1p(signal).dot(ones) + count * np.log(left)
    if rest > 0:
        costs[1] = np.inf
    elif count > len(s2):
        # An exact fit with rows to spare: the evidence grows without bound.
        costs[1] = -np.inf
    best = int((costs <= costs.min() + TIE).argmax())
    return Optimum(ratios[best] / unit / unit, total * math.sqrt(left[best]), best == 1)
