"""The summary of the count and rate families, and the checks that they share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import validation
from .belief import Array, Belief


@dataclass(frozen=True)
class Totals:
    """Sums over the observations, for one family. Merge them with ``+`` or ``sum``.

    >>> Totals("GammaPoisson", (7.0, 2.0)) + Totals("GammaPoisson", (1.0, 0.5))
    Totals(family='GammaPoisson', sums=(8.0, 2.5))
    """

    family: str
    sums: tuple[float, ...]

    def __add__(self, other: "Totals") -> "Totals":
        theirs = _sums(other, self.family, len(self.sums))
        return Totals(self.family, tuple(np.add(self.sums, theirs).tolist()))

    def __radd__(self, zero: int) -> "Totals":
        return self if zero == 0 else NotImplemented


def totals_for(belief: Belief, *sums: float) -> Totals:
    """A summary that only this belief's family will absorb."""
    return Totals(type(belief).__name__, tuple(map(float, sums)))


def sums_for(belief: Belief, summary: Totals, size: int = 2) -> tuple[float, ...]:
    """The sums in a summary, which must be of this belief's family."""
    return _sums(summary, type(belief).__name__, size)


def _sums(summary: Totals, family: str, size: int) -> tuple[float, ...]:
    if not isinstance(summary, Totals) or (summary.family, len(summary.sums)) != (family, size):
        raise ValueError(f"summary must hold the {size} totals of {family}.summarize, but is {summary!r}")
    return summary.sums


def per_row(name: str, value: ArrayLike, size: int | None) -> Array:
    """One value for each of ``size`` rows, from a vector or from one number for them all."""
    if size is not None and (not isinstance(size, int | np.integer) or size < 0):
        raise ValueError(f"size must be a whole number that is not negative, but is {size!r}")
    values = validation.vector(name, value)
    if size is None or len(values) == size:
        return values
    if np.ndim(value):
        raise ValueError(f"{name} must be one number, or one for each of {size} rows, but has {len(values)}")
    return np.full(size, values[0])


def is_count(values: Array) -> np.ndarray:
    """Where the values are whole numbers that are not negative."""
    return np.isfinite(values) & (values >= 0) & (values == np.floor(values))


def shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Draws or points whose last axes have this shape."""
    array = validation.numbers(name, value)
    if array.shape[array.ndim - len(shape) :] != shape:
        raise ValueError(f"{name} must end in the shape {shape}, but has shape {array.shape}")
    return array


def choose[T](name: str, options: Mapping[str, T], argument: str = "this belief") -> T:
    """The entry of that name, or an error that lists the names there are."""
    if name not in options:
        raise ValueError(f"{argument} has no {name!r}, only {', '.join(map(repr, options))}")
    return options[name]


def inputs(name: str, value: ArrayLike, *, whole: bool) -> Array:
    """A copy of the trials or exposures to predict at: one number or a vector, none of it negative."""
    array = validation.frozen(
        validation.vector(name, value) if np.ndim(value) else validation.scalar(name, value)
    )
    validation.require(name, array, array >= 0, "positive or zero")
    return validation.counts(name, array) if whole else array


def replicates(name: str, value: ArrayLike, size: int | None, *, whole: bool) -> Array:
    """The trials or exposures of each observation of a joint predictive."""
    array = per_row(name, inputs(name, value, whole=whole), size)
    if not len(array):
        raise ValueError("a joint predictive needs at least one observation")
    return array
