"""Changes of variable between what a model holds and what a conjugate family expects."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from analytic.belief import Array


class Change(NamedTuple):
    """A map from a model's values to a family's, over any leading axes.

    Attributes
    ----------
    inward, outward
        The map and its inverse, if it has one. A value off the support goes to NaN.
    log_slope
        The terms of the log Jacobian of ``inward``, one for each of the model's elements.
    affine
        (shift, stretch), if ``outward`` is shift + stretch * value, element by element.
    """

    inward: Callable[[Array], Array]
    outward: Callable[[Array], np.ndarray] | None
    log_slope: Callable[[Array], Array | float] = lambda _: 0.0
    affine: tuple[Array | float, Array | float] | None = None


def affine(shift: Array | float = 0.0, stretch: Array | float = 1.0) -> Change:
    """t = (y - shift) / stretch."""
    return Change(
        lambda y: (y - shift) / stretch,
        lambda t: shift + stretch * t,
        lambda _: -np.log(stretch),
        (shift, stretch),
    )


def power(exponent: float, scale: Array | float = 1.0) -> Change:
    """t = (y / scale) ** exponent, for positive y."""
    if exponent == 1:
        return affine(0.0, scale)
    return Change(
        lambda y: np.where(y > 0, y / scale, np.nan) ** exponent,
        lambda t: scale * t ** (1 / exponent),
        lambda y: np.log(abs(exponent) / scale) + (exponent - 1) * np.log(y / scale),
    )


def exponential(rate: float) -> Change:
    """t = exp(rate * y)."""
    return Change(
        lambda y: np.exp(rate * y), lambda t: np.log(t) / rate, lambda y: np.log(abs(rate)) + rate * y
    )


def logarithm(shift: Array | float, stretch: Array | float) -> Change:
    """t = (log y - shift) / stretch."""
    return Change(
        lambda y: (np.log(y) - shift) / stretch,
        lambda t: np.exp(shift + stretch * t),
        lambda y: -np.log(stretch * y),
    )


def whitening(shift: Array, root: Array) -> Change:
    """t = L⁻¹(y - shift) along the last axis, for one lower triangular L or a stack of them."""
    return Change(
        lambda y: whiten(root, y - shift),
        lambda t: shift + np.einsum("...ij,...j->...i", root, t),
        lambda _: -np.log(np.diagonal(root, axis1=-2, axis2=-1)),
    )


def whiten(root: Array, vectors: Array) -> Array:
    """L⁻¹v along the last axis."""
    size = root.shape[-1]
    if root.size > size * size:
        return np.linalg.solve(root, vectors[..., None])[..., 0]
    solved = solve_triangular(
        root.reshape(size, size), vectors.reshape(-1, size).T, lower=True, check_finite=False
    )
    return solved.T.reshape(vectors.shape)


def one_hot(width: int) -> Change:
    """A category as a row of counts."""
    return Change(lambda y: (y[..., None] == np.arange(width)).astype(float), lambda t: t.argmax(axis=-1))


def second_count(trials: Array) -> Change:
    """A row of two counts as its number of successes."""
    return Change(
        lambda y: np.where(y.sum(axis=-1) == trials, y[..., 1], np.nan),
        lambda t: np.stack([trials - t, t], axis=-1),
    )
