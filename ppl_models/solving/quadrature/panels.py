"""A log density on one interval, as the polynomial through nine Chebyshev points.

Interpolating the logarithm keeps the density positive and its tails accurate in relative terms, and
a Gaussian of any width is then exact. Every function takes many panels at once, one a row.
"""

import numpy as np
from numpy.polynomial import chebyshev, legendre

from analytic.belief import Array

DEGREE = 8
NODES = chebyshev.chebpts2(DEGREE + 1)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE)).T
NODE_WEIGHTS = TO_COEFFICIENTS @ [1 / (1 - k**2) if k % 2 == 0 else 0 for k in range(DEGREE + 1)]

GAUSS_NODES, GAUSS_WEIGHTS = legendre.leggauss(24)
_AT_GAUSS_NODES = TO_COEFFICIENTS @ chebyshev.chebvander(GAUSS_NODES, DEGREE).T
# The largest fall of the log density across a panel that those 24 points integrate to full accuracy.
STEEPEST = 45.0


def spread_over(low: Array, high: Array, nodes: Array = NODES) -> Array:
    """Nodes on [-1, 1], moved to each interval."""
    return low[:, None] + (high - low)[:, None] * (nodes + 1) / 2


def roughness(values: Array) -> Array:
    """The estimated error of the interpolated log density; 1 where it is of no use at all.

    The last coefficients overstate it where they fall fast, as for a smooth density, and can understate it
    by luck where they fall slowly, as at a kink. So the rate at which they fall counts too.
    """
    top = values.max(axis=1)
    usable = top - values.min(axis=1) <= STEEPEST
    coefficients = np.where(usable[:, None], values - top[:, None], 0) @ TO_COEFFICIENTS[:, -6:]
    early, middle, late = np.hypot(coefficients[:, ::2], coefficients[:, 1::2]).T
    rate = np.fmin(np.fmax(late / middle, middle / early), 1)
    error = np.maximum(middle * np.minimum(6 * rate**2, 0.5), late * np.minimum(3 * rate, 1))
    return np.where(usable, np.minimum(error, 1), 1)


def tamed(values: Array) -> Array:
    """The values, with a straight line in place of any panel on which a polynomial would swing wildly."""
    floor = values.max(axis=1) - STEEPEST
    straight = spread_over(np.maximum(values[:, 0], floor), np.maximum(values[:, -1], floor))
    return np.where(roughness(values)[:, None] > 0.2, straight, values)


def log_average(values: Array) -> Array:
    """The log of the mean density over each panel."""
    top = values.max(axis=1)
    return top + np.log(np.exp((values - top[:, None]) @ _AT_GAUSS_NODES) @ GAUSS_WEIGHTS / 2)


def interpolate(values: Array, at: Array) -> Array:
    """Each row's polynomial at that row's positions in [-1, 1]."""
    return np.asarray(chebyshev.chebval(at, (values @ TO_COEFFICIENTS).T[:, :, None], tensor=False), float)


def fine_rule(values: Array, start: Array, stop: Array) -> tuple[Array, Array]:
    """Positions between ``start`` and ``stop`` in [-1, 1], and the mass that each stands for."""
    at = spread_over(start, stop, GAUSS_NODES)
    return at, np.exp(interpolate(values, at)) * GAUSS_WEIGHTS * (stop - start)[:, None] / 2


def gauss_rule(masses: Array, order: int) -> tuple[Array, Array]:
    """Condense each row of a fine rule to the Gauss rule of that measure, by Golub and Welsch's method.

    The nodes are on [-1, 1], and each row of weights sums to one.
    """
    jacobi = np.zeros((len(masses), order, order))
    current = np.sqrt(masses / masses.sum(axis=1, keepdims=True))
    carried = np.zeros_like(current)
    for k in range(order):
        jacobi[:, k, k] = current**2 @ GAUSS_NODES
        if k + 1 < order:
            following = (GAUSS_NODES - jacobi[:, k, k, None]) * current - carried
            norm = np.linalg.norm(following, axis=1, keepdims=True)
            jacobi[:, k + 1, k] = norm[:, 0]
            carried, current = norm * current, following / norm
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, vectors[:, 0] ** 2
