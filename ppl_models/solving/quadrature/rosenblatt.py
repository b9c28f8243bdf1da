"""Move between the scalars and independent standard normals, by their conditional CDFs."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from analytic.belief import Array
from analytic.scores import from_tails

from . import panels
from .adaptive import Goal
from .joint import Joint
from .nested import Nested
from .table import Index, Table
from .target import batches

type Lookup = Callable[[Table, Index, Array], Array]

_GOAL = Goal(power=0.6, margin=18)
# Scores and draws come out good to about 1e-3 sd, which it takes ten million draws to see.
_TOLERANCE = 3e-4
# For the last two coefficients of a polynomial, which are far larger than its error.
_SMOOTH = 3e-3
_ROWS_AT_ONCE = 2000


def _score(table: Table, line: Index, u: Array) -> Array:
    return from_tails(*table.tails(line, u))


def _quantile(table: Table, line: Index, score: Array) -> Array:
    return table.quantile(line, ndtr(-np.abs(score)), score > 0)


class Rosenblatt:
    """The map from the scalars, each given those before it, to normal scores, and its inverse."""

    def __init__(self, joint: Joint) -> None:
        self.target, self.first = joint.target, joint.marginals[0].table
        self.nested = Nested(joint.target, joint.modes, range(len(joint.marginals)))

    @np.errstate(all="ignore")
    def to_scores(self, points: Array) -> Array:
        """Scores of points (count, scalars) that have a positive density."""
        free = self.target.within_limits(points)
        scores = np.empty_like(free)
        for rows in batches(len(free), _ROWS_AT_ONCE):
            for level in range(free.shape[1]):
                scores[rows, level] = self._look_up(_score, free[rows, :level], free[rows, level])
        return scores

    @np.errstate(all="ignore")
    def from_scores(self, scores: Array) -> Array:
        """The points with these scores."""
        free = np.empty_like(scores)
        for rows in batches(len(free), _ROWS_AT_ONCE):
            for level in range(free.shape[1]):
                free[rows, level] = self._look_up(_quantile, free[rows, :level], scores[rows, level])
        return self.target.to_natural(free)

    def _look_up(self, lookup: Lookup, outer: Array, value: Array) -> Array:
        if outer.shape[1] == 0:
            return lookup(self.first, np.zeros(len(value), dtype=np.intp), value)
        result = np.full(len(value), np.nan)
        if outer.shape[1] == 1:
            result = self._interpolate(lookup, outer[:, 0], value)
        if (rows := np.flatnonzero(np.isnan(result))).size:
            table = self.nested.conditional(outer[rows], _TOLERANCE, _GOAL)
            result[rows] = lookup(table, np.arange(len(rows)), value[rows]) if table.line.size else np.nan
        return result

    @cached_property
    def _second(self) -> tuple[Table, Array, Array]:
        """The second scalar's table at every node of the first, with its medians and widths."""
        nodes = panels.spread_over(self.first.low, self.first.high)
        table = self.nested.conditional(nodes.reshape(-1, 1), _TOLERANCE, _GOAL)
        low, median, high = (
            _quantile(table, np.arange(nodes.size), np.full(nodes.size, z)) for z in (-1, 0, 1)
        )
        median = np.where(np.isfinite(table.log_mass), median, np.nan)
        return table, median.reshape(nodes.shape), (high - low).reshape(nodes.shape) / 2

    def _interpolate(self, lookup: Lookup, first: Array, value: Array) -> Array:
        """The answer between the first scalar's nodes, which spares an integral a draw; NaN if rough."""
        table, medians, widths = self._second
        panel, at = self.first.locate(np.zeros(len(first), dtype=np.intp), first)
        medians, widths = medians[panel], widths[panel]
        lines = panel[:, None] * len(panels.NODES) + np.arange(len(panels.NODES))

        def between(values: Array, unit: Array | float = 1.0) -> Array:
            error = np.abs((values - values[:, :1]) @ panels.TO_COEFFICIENTS[:, -2:]).sum(axis=1)
            smooth = (error < _SMOOTH * unit) & (np.abs(at) < 1)
            return np.where(smooth, panels.interpolate(values, at[:, None])[:, 0], np.nan)

        # Answers change least along a path that follows the conditional's centre and width.
        width = np.exp(between(np.log(widths)))
        median = between(medians, width)
        if lookup is _score:
            path = medians + widths * ((value - median) / width)[:, None]
            scores = _score(table, lines.ravel(), path.ravel()).reshape(lines.shape)
            return between(np.where((np.abs(scores) < 8) & np.isfinite(path), scores, np.nan))
        quantiles = _quantile(table, lines.ravel(), np.repeat(value, len(panels.NODES))).reshape(lines.shape)
        return median + width * between((quantiles - medians) / widths)
