"""The summary of the count and rate families, and the checks that they share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import validation
from .belief import Array
from .cluster import reduce_rows
from .gaussian_family import replicate_count
from .tables import Labels, Table, as_table, column_order


@dataclass(frozen=True)
class Totals:
    """Sums over the observations, for one family. They pickle, and merge with ``+`` or ``sum``.

    >>> (Totals("GammaPoisson", (7.0, 2.0)) + Totals("GammaPoisson", (1.0, 0.5))).sums
    (8.0, 2.5)
    """

    family: str
    sums: tuple[float, ...]
    columns: Labels = None

    def __add__(self, other: "Totals") -> "Totals":
        theirs = sums_in(other, self.family, len(self.sums), self.columns)
        return Totals(self.family, tuple(np.add(self.sums, theirs).tolist()), self.columns or other.columns)

    def __radd__(self, zero: int) -> "Totals":
        return self if zero == 0 else NotImplemented


def total_up(family: str, add_up: Callable[..., Iterable[float]], **data: ArrayLike) -> Totals:
    """The totals ``add_up(**data)``. For Dask arrays they are found chunk by chunk on the workers."""
    shared = {
        name: value
        for name, value in data.items()
        if np.isscalar(value) or getattr(value, "shape", None) == ()
    }
    by_row = {name: as_table(name, value) for name, value in data.items() if name not in shared}
    return reduce_rows(partial(_total_chunk, family, partial(add_up, **shared)), **by_row)


def _total_chunk(
    family: str, add_up: Callable[..., Iterable[float]], first_row: int, **data: Table
) -> Totals:
    try:
        return Totals(family, tuple(map(float, add_up(**data))))
    except ValueError as error:
        raise ValueError(f"{error}, counting from row {first_row}" if first_row else str(error)) from None


def sums_in(summary: Totals, family: str, size: int = 2, columns: Labels = None) -> tuple[float, ...]:
    """The sums in a summary of this family, in the order of ``columns``."""
    if not isinstance(summary, Totals) or (summary.family, len(summary.sums)) != (family, size):
        raise ValueError(f"summary must hold the {size} totals of {family}.summarize, but is {summary!r}")
    return tuple(summary.sums[j] for j in column_order("y", summary.columns, columns) or range(size))


def per_row(name: str, value: ArrayLike, size: int | None) -> Array:
    """One value for each of ``size`` rows, from a vector or from one number for them all."""
    values = validation.vector(name, value)
    if size is None or len(values) == size:
        return values
    if np.ndim(value):
        raise ValueError(f"{name} must be one number, or one for each of {size} rows, but has {len(values)}")
    return np.full(size, values[0])


def require_aligned(name: str, value: Any, y: Any) -> None:
    """Raise if two Series have the same index in different orders, as rows are paired by position."""
    indexed = hasattr(value, "iloc") and hasattr(y, "iloc")
    if indexed and not value.index.equals(y.index) and value.index.isin(y.index).all():
        raise ValueError(f"y and {name} have the same index in different orders: align them, or pass arrays")


def is_count(values: Array) -> np.ndarray:
    """Where the values are whole numbers that are not negative."""
    return np.isfinite(values) & (values >= 0) & (values == np.floor(values))


def shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Draws or points whose last axes have this shape."""
    array = validation.numbers(name, value)
    if array.shape[array.ndim - len(shape) :] != shape:
        raise ValueError(f"{name} must end in the shape {shape}, but has shape {array.shape}")
    return array


def inputs(name: str, value: ArrayLike, *, whole: bool) -> Array:
    """A copy of the trials or exposures to predict at: one number or a vector, none of it negative."""
    array = validation.frozen(
        validation.vector(name, value) if np.ndim(value) else validation.scalar(name, value)
    )
    validation.require(name, array, array >= 0, "positive or zero")
    return validation.counts(name, array) if whole else array


def replicates(name: str, value: ArrayLike, size: int | None, *, whole: bool) -> Array:
    """The trials or exposures of each observation of a joint predictive."""
    array = per_row(name, inputs(name, value, whole=whole), None if size is None else replicate_count(size))
    if not len(array):
        raise ValueError("a joint predictive needs at least one observation")
    return array
