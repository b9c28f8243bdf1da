"""The count, mean and scatter of rows of data, in a form that merges without losing digits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from . import tables
from .belief import Array
from .cluster import reduce_rows
from .tables import Labels, Table
from .triangular import panel_width, triangularize

# A block of this many values stays in the processor's cache while it is reflected.
BLOCK_VALUES = 2**16
MIN_BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class Moments:
    """``count`` rows with mean ``origin + offset``, and scatter Σ(row - mean)(row - mean)ᵀ = FᵀF.

    F is ``factor``. The mean is in two parts because near 1e9 one float would round it by 1e-7.
    Moments pickle, and merge with ``+`` or ``sum``.

    Examples
    --------
    >>> both = summarize_column([1, 2]) + summarize_column([6])
    >>> both.count, both.mean, both.scatter
    (3, array([3.]), array([[14.]]))
    """

    count: int
    origin: Array
    offset: Array
    factor: Array
    columns: Labels = None

    @classmethod
    def empty(cls, width: int) -> "Moments":
        return cls(0, np.zeros(width), np.zeros(width), np.empty((0, width)))

    @property
    def width(self) -> int:
        return len(self.origin)

    @property
    def mean(self) -> Array:
        return self.origin + self.offset

    @property
    def scatter(self) -> Array:
        return self.factor.T @ self.factor

    def deviation(self, point: Array | float) -> Array:
        """mean - point, to full precision."""
        return (self.origin - point) + self.offset

    def select(self, order: list[int]) -> "Moments":
        """The moments of some columns, without labels."""
        return Moments(self.count, self.origin[order], self.offset[order], self.factor[:, order])

    def aligned(self, width: int, columns: Labels) -> "Moments":
        """The same moments in the order of ``columns``, or an error if they are of other columns."""
        order = tables.column_order("y", self.columns, columns)
        if self.width != width:
            raise ValueError(f"y must have {width} columns, but has {self.width}")
        return replace(self if order is None else self.select(order), columns=columns or self.columns)

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        other = other.aligned(self.width, self.columns)
        if self.count == 0 or other.count == 0:
            return replace(self if self.count else other, columns=other.columns)
        count = self.count + other.count
        gap = other.deviation(self.origin) - self.offset
        between = np.sqrt(self.count * other.count / count) * gap
        factor = triangularize(np.vstack([self.factor, other.factor, between]))
        return Moments(count, self.origin, self.offset + other.count / count * gap, factor, other.columns)

    def __radd__(self, zero: Any) -> "Moments":
        return self if zero == 0 else NotImplemented


def summarize_column(y: Any) -> Moments:
    """The moments of observations shaped (N,) or (N, 1)."""
    return reduce_rows(moments_of, y=tables.as_column("y", y))


def summarize_rows(y: Any, width: int) -> Moments:
    """The moments of observations shaped (N, width), with a frame's labels."""
    table, labels = tables.as_matrix("y", y, width)
    return replace(reduce_rows(moments_of, y=table), columns=labels)


def moments_of(first_row: int = 0, /, **parts: Table) -> Moments:
    """The moments of tables side by side, by QR, one block of rows at a time.

    Each block is shifted to a common origin, and a leading column of ones does the rest of the centring.
    A NaN or an infinity always reaches the mean, so the rows are searched only when it has one.
    """
    count, width = len(next(iter(parts.values()))), sum(map(tables.width_of, parts.values()))
    if count == 0:
        return Moments.empty(width)
    factor, origin = np.zeros((width + 1, width + 1), order="F"), None
    for rows in tables.slices(count, max(BLOCK_VALUES // width, MIN_BLOCK_ROWS)):
        blocks = {name: tables.block(name, table, rows) for name, table in parts.items()}
        stack = np.empty((rows.stop - rows.start, width + 1), order="F")
        stack[:, 0], shifted = 1, stack[:, 1:]
        np.concatenate(list(blocks.values()), axis=1, out=shifted)
        with np.errstate(invalid="ignore", over="ignore"):
            if origin is None:
                # Averaging differences keeps a constant column's origin exact.
                origin = shifted[0] + stack[:, 0] @ (shifted - shifted[0]) / len(stack)
            shifted -= origin
        if count <= width:
            factor = triangularize(np.vstack([factor[: rows.start], stack]))
        else:
            factor = lapack.dtpqrt(0, panel_width(width + 1), factor, stack, overwrite_a=1, overwrite_b=1)[0]
        if not np.isfinite(factor[0]).all():
            for name, values in blocks.items():
                tables.require_finite(name, values, first_row + rows.start)
            raise ValueError(f"{' or '.join(parts)} is too large: its sums overflow, so rescale it")
    return Moments(count, np.asarray(origin), factor[0, 1:] / factor[0, 0], factor[1:, 1:])
