"""The sufficient statistics of a regression, in memory that does not grow with the number of rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import tables
from .belief import Array
from .cluster import reduce_rows
from .gram import gram_factor
from .moments import Moments, moments_of
from .square_root_form import SquareRootForm
from .tables import Labels, Table
from .triangular import EPSILON, lengths, triangularize


@dataclass(frozen=True, eq=False)
class RegressionSummary:
    """A few rows that have the same sums of squares and products as the ``count`` rows of [X y].

    Well-conditioned data are in ``factor``, by the Gram route, and all others in ``moments``, by QR.
    Summaries pickle, and merge with ``+`` or ``sum``, matching labelled columns by name.

    Examples
    --------
    >>> (summarize_regression([[1, 0]], [2]) + summarize_regression([[1, 3]], [5])).count
    2
    """

    count: int
    moments: Moments
    factor: Array
    columns: Labels = None

    @classmethod
    def from_moments(cls, moments: Moments) -> "RegressionSummary":
        return cls(moments.count, moments, np.empty((0, moments.width)))

    @classmethod
    def on_constant(cls, y: Moments) -> "RegressionSummary":
        """The summary for regressing one column of observations on a column of ones."""
        y = y.aligned(1, None)
        factor = np.column_stack([np.zeros(len(y.factor)), y.factor])
        return cls.from_moments(Moments(y.count, np.append(1, y.origin), np.append(0, y.offset), factor))

    @property
    def width(self) -> int:
        """The number of columns of X."""
        return self.moments.width - 1

    @cached_property
    def rows(self) -> Array:
        """The rows that stand in for [X y]. The first carries the mean."""
        level = np.sqrt(self.moments.count) * self.moments.mean
        return np.concatenate([level[None], self.moments.factor, self.factor])

    def residuals(self, w: Array) -> Array:
        """y - Xw on those rows."""
        contrast = np.concatenate([-w, [1]])
        residuals = self.rows @ contrast
        # A large offset in the data cancels in the first row alone, which is cheap to do in long floats.
        level = self.moments.origin.astype(np.longdouble) @ contrast + self.moments.offset @ contrast
        residuals[0] = np.sqrt(self.moments.count) * level
        return residuals

    def condition(self, prior: SquareRootForm, noise_sd: float = 1.0) -> tuple[SquareRootForm, float]:
        """The posterior for the weights, and the length of what it leaves unfitted, in noise sds."""
        return prior.condition(self.rows[:, :-1] / noise_sd, lambda w: self.residuals(w) / noise_sd)

    def rounding(self, fit: SquareRootForm) -> float:
        """The largest misfit that could be rounding alone, and so means an exact fit."""
        sizes = lengths(self.rows)
        if fit.is_identified:
            terms = sizes[:-1] * fit.mean
        else:
            terms = np.linalg.lstsq(fit.root / np.where(sizes[:-1] > 0, sizes[:-1], 1), fit.offset)[0]
        return 4 * EPSILON * float(sizes[-1] + np.abs(terms).sum())

    def least_squares(self) -> tuple[SquareRootForm, float]:
        """The posterior under a flat prior and unit noise, and the length of the residuals."""
        fit, misfit = self.condition(SquareRootForm.flat(self.width))
        return fit, misfit if misfit > self.rounding(fit) and self.count > fit.rank else 0.0

    def select(self, order: list[int]) -> "RegressionSummary":
        """The summary for some columns of X, without labels."""
        kept = [*order, self.width]
        return RegressionSummary(self.count, self.moments.select(kept), self.factor[:, kept])

    def aligned(self, width: int | None, columns: Labels) -> "RegressionSummary":
        """The same summary in the order of ``columns``, or an error if it is of other columns."""
        order = tables.column_order("X", self.columns, columns)
        if width not in (None, self.width):
            raise ValueError(f"X must have {width} columns, but has {self.width}")
        if columns in (None, self.columns):
            return self
        return replace(self if order is None else self.select(order), columns=columns)

    def __add__(self, other: "RegressionSummary") -> "RegressionSummary":
        if not isinstance(other, RegressionSummary):
            return NotImplemented
        if self.count == 0 or other.count == 0:
            return self if self.count else other
        other = other.aligned(self.width, self.columns)
        factor = triangularize(np.vstack([self.factor, other.factor]))
        return RegressionSummary(
            self.count + other.count, self.moments + other.moments, factor, other.columns
        )

    def __radd__(self, zero: Any) -> "RegressionSummary":
        return self if zero == 0 else NotImplemented


def regression_tables(X: Any, y: Any, width: int | None) -> tuple[Table, Table, Labels]:
    """X and y with their shapes checked, and the labels of X."""
    response = tables.as_column("y", y)
    design, labels = tables.as_matrix("X", X, width, len(response))
    tables.require_paired(design, response)
    return design, response, labels


def summarize_regression(X: Any, y: Any, width: int | None = None) -> RegressionSummary:
    """Summarise X and y by the quickest route that is safe for them."""
    design, response, labels = regression_tables(X, y, width)
    summary = reduce_rows(_summarize_chunk, X=design, y=response)
    return summary if labels is None else replace(summary, columns=labels)


def _summarize_chunk(first_row: int, X: Table, y: Table) -> RegressionSummary:
    factor = gram_factor(X, y)
    if factor is None:
        return RegressionSummary.from_moments(moments_of(first_row, X=X, y=y))
    return RegressionSummary(len(X), Moments.empty(len(factor)), factor)
