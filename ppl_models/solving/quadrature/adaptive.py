"""Tabulate many one-dimensional log densities at once, by halving panels and adding tails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analytic.belief import Array

from . import panels
from .table import Index, Table

type LineDensity = Callable[[Index, Array, Array], Array]
"""The log density on the given lines at the given points, each good to the given tolerance."""

LOOSEST = 0.01


@dataclass(frozen=True)
class Goal:
    """How well to tabulate.

    A panel with a share s of its line's mass may be wrong by ``tolerance / s**power`` in its log
    density, and is ignored below ``exp(-margin)`` times the tolerance. With ``log_size``, a panel's
    share of the first two moments of that size counts as well.
    """

    limits: tuple[float, float] = (-np.inf, np.inf)
    power: float = 0.75
    margin: float = 6.0
    log_size: Callable[[Array], Array] | None = None


class _Panels(NamedTuple):
    line: Index
    low: Array
    high: Array
    values: Array

    def take(self, which: np.ndarray) -> "_Panels":
        return _Panels(*(field[which] for field in self))


def tabulate(density: LineDensity, edges: Array, centre: Array, tolerance: Array, goal: Goal) -> Table:
    """Tabulate one line for each row of ``edges``, which holds its first cuts, padded with NaN."""
    edges = np.sort(np.clip(edges, *goal.limits), axis=1)
    line, column = np.nonzero(np.isfinite(edges))
    at_edges = np.full(edges.shape, -np.inf)
    at_edges[line, column] = density(line, edges[line, column], tolerance[line])
    line, column = np.nonzero(edges[:, 1:] > edges[:, :-1])
    pair = (line[:, None], column[:, None] + np.arange(2))
    active = _fill(density, line, edges[pair], at_edges[pair], tolerance[line])
    finished = [active.take(line[:0])]
    while len(active.line):
        requests, split = _plan(active, centre, tolerance, goal)
        busy = np.isin(active.line, requests[0])
        finished.append(active.take(~busy))
        active = _merge([active.take(busy & ~split), _fill(density, *requests)])
    return Table(len(edges), *_merge(finished))


def _merge(parts: list[_Panels]) -> _Panels:
    whole = _Panels(*map(np.concatenate, zip(*parts, strict=True)))
    return whole.take(np.lexsort((whole.low, whole.line)))


def _fill(density: LineDensity, line: Index, ends: Array, at_ends: Array, tolerance: Array) -> _Panels:
    """New panels. The density at their ends is known already, except where it is NaN."""
    values = np.full((len(line), len(panels.NODES)), np.nan)
    values[:, [0, -1]] = at_ends
    row, node = np.nonzero(np.isnan(values))
    if row.size:
        values[row, node] = density(line[row], panels.spread_over(*ends.T)[row, node], tolerance[row])
    return _Panels(line, ends[:, 0], ends[:, 1], values)


def _plan(now: _Panels, centre: Array, tolerances: Array, goal: Goal) -> tuple[list, np.ndarray]:
    """The arguments of `_fill` for the panels to add, and which panels they replace."""
    line, low, high, values = now
    first = np.flatnonzero(np.diff(line, prepend=-1))
    counts = np.diff(first, append=len(line))
    tolerance, width = tolerances[line], high - low
    log_density = _relative_density(now, first, counts, goal)
    log_share = np.minimum(log_density.max(axis=1) + np.log(width), 0)
    negligible = np.log(tolerance) - goal.margin
    # A line that is all rounding noise would never finish. Comparing two runs exposes what this cuts short.
    room = np.repeat(counts, counts) < 10 / np.sqrt(tolerance)

    allowed = tolerance * np.exp(-goal.power * log_share)
    walled = np.isinf(values).any(axis=1)
    rough = panels.roughness(values)
    split = (rough > np.where(walled, allowed, np.minimum(allowed, 5 * LOOSEST))) & (log_share > negligible)
    hiding = (rough == 1) & (log_share + _hidden_height(now) > negligible)
    resolvable = width > 64 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
    resolvable &= walled | (np.ptp(values, axis=1) > 1e-13 * np.abs(values[:, 0]))
    split = (split | hiding) & resolvable & room

    cuts = np.column_stack([low, (low + high) / 2, high])[split]
    at_cuts = values[split][:, [0, panels.DEGREE // 2, -1]]
    passed_on = np.minimum(allowed, LOOSEST)[split]
    requests = [(line[split], cuts[:, k : k + 2], at_cuts[:, k : k + 2], passed_on) for k in (0, 1)]

    empty = np.isinf(np.maximum.reduceat(values.max(axis=1), first))
    for sign, end, edge, node in (
        (-1, first, low[first], 0),
        (1, first + counts - 1, high[first + counts - 1], -1),
    ):
        distance = np.abs(edge - centre[line[end]]) + width[end] / 100
        log_beyond = np.minimum(log_density[end, node] + np.log(distance), 0)
        slope = (values[end, node - sign] - values[end, node]) / (width[end] * (panels.NODES[1] + 1) / 2)
        rising = slope * width[end] < -1e-9 * (1 + np.abs(values[end, node]))
        step = np.where(slope > 0, np.clip(25 / slope, distance / 100, 3 * distance), 3 * distance)
        outer = np.clip(edge + sign * step, *goal.limits)
        grow = (log_beyond > negligible[end]) | rising | (empty & (counts < 9))
        grow &= (sign * (outer - edge) > 0) & room[end]
        ends = np.column_stack([edge, outer])[:, ::sign]
        at_ends = np.column_stack([values[end, node], np.full(len(end), np.nan)])[:, ::sign]
        loose = np.minimum(tolerance[end] * np.exp(-goal.power * log_beyond), LOOSEST)
        requests.append((line[end][grow], ends[grow], at_ends[grow], loose[grow]))
    return [np.concatenate(field) for field in zip(*requests, strict=True)], split


def _relative_density(now: _Panels, first: Index, counts: Index, goal: Goal) -> Array:
    """The normalised log density at the nodes: the largest over the moments that matter."""
    integrands = [now.values]
    if goal.log_size is not None:
        log_size = goal.log_size(panels.spread_over(now.low, now.high))
        integrands += [now.values + log_size, now.values + 2 * log_size]
    result = np.full(now.values.shape, -np.inf)
    for values in integrands:
        relative = values - np.repeat(np.maximum.reduceat(values.max(axis=1), first), counts)[:, None]
        total = np.add.reduceat(np.exp(relative) @ panels.NODE_WEIGHTS * (now.high - now.low), first)
        result = np.fmax(result, relative - np.repeat(np.log(total), counts)[:, None])
    return result


def _hidden_height(now: _Panels) -> Array:
    """How far a peak between the nodes might rise above them, judged by the falls beside a local maximum."""
    joined = now.line[1:] == now.line[:-1]
    padded = np.pad(now.values, ((0, 0), (1, 1)), constant_values=np.nan)
    padded[1:, 0] = np.where(joined, now.values[:-1, -2], np.nan)
    padded[:-1, -1] = np.where(joined, now.values[1:, 1], np.nan)
    left, right = now.values - padded[:, :-2], now.values - padded[:, 2:]
    fall = np.maximum(left, right)
    peak = (left >= 0) & (right >= 0) & (fall > 2) & np.isfinite(fall)
    rise = np.where(peak, now.values + 3 * fall + 10, -np.inf)
    return rise.max(axis=1) - now.values.max(axis=1)
