"""Many one-dimensional densities, each stored as a run of panels."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.belief import Array

from . import panels

type Index = NDArray[np.intp]


class Table:
    """Unnormalised densities on ``count`` lines.

    Panel ``i`` belongs to ``line[i]``, spans ``low[i]`` to ``high[i]`` and has the log density
    ``values[i]`` at its nodes. Panels are sorted by line and then by position.
    """

    def __init__(self, count: int, line: Index, low: Array, high: Array, values: Array) -> None:
        occupied = np.isfinite(values.max(axis=1))
        self.count, self.line, self.low, self.high = count, line[occupied], low[occupied], high[occupied]
        values = panels.tamed(values[occupied])
        log_masses = panels.log_average(values) + np.log(self.high - self.low)
        self.log_mass = np.full(count, -np.inf)
        np.logaddexp.at(self.log_mass, self.line, log_masses)
        self.share = np.exp(log_masses - self.log_mass[self.line])
        self.values = values - self.log_mass[self.line, None]

    def logpdf(self, line: Index, x: Array) -> Array:
        """The normalised log density of each line at its point."""
        panel, at = self.locate(line, x)
        inside = (x >= self.low[panel]) & (x <= self.high[panel])
        return np.where(inside, panels.interpolate(self.values[panel], at[:, None])[:, 0], -np.inf)

    def tails(self, line: Index, x: Array) -> tuple[Array, Array]:
        """The probability below and above each point, each summed from its own end; NaN on an empty line."""
        panel, at = self.locate(line, x)
        before, after = self._outside
        missing = np.where(np.isfinite(self.log_mass[line]), 0, np.nan)
        edge = np.ones_like(at)
        return (
            before[panel] + self._mass(panel, -edge, at) + missing,
            after[panel] + self._mass(panel, at, edge) + missing,
        )

    def quantile(self, line: Index, tail: Array, upper: NDArray[np.bool_]) -> Array:
        """The point with probability ``tail`` below it, or above it where ``upper``."""
        before, after = self._outside
        panel = np.where(upper, self._last(line, -after - self.share, -tail), self._last(line, before, tail))
        wanted = np.clip(tail - np.where(upper, after[panel], before[panel]), 1e-300, self.share[panel])
        sign, half = np.where(upper, -1.0, 1.0), (self.high - self.low)[panel] / 2
        # Newton's method on the log of the mass within `reach` of the panel's outer edge.
        reach = 2 * wanted / self.share[panel]
        short, long = np.zeros_like(reach), np.full_like(reach, 2)
        todo = np.arange(len(reach))
        for _ in range(60):
            now, at = reach[todo], sign[todo] * (reach[todo] - 1)
            mass = np.abs(self._mass(panel[todo], -sign[todo], at))
            density = np.exp(panels.interpolate(self.values[panel[todo]], at[:, None])[:, 0]) * half[todo]
            short[todo] = np.where(mass < wanted[todo], now, short[todo])
            long[todo] = np.where(mass < wanted[todo], long[todo], now)
            step = now + np.log(wanted[todo] / mass) * mass / density
            bracketed = (step >= short[todo]) & (step <= long[todo])
            reach[todo] = np.where(bracketed, step, (short[todo] + long[todo]) / 2)
            todo = todo[np.abs(reach[todo] - now) > 1e-9]
            if not todo.size:
                break
        return np.where(upper, self.high[panel], self.low[panel]) + sign * reach * half

    def rule(self, fineness: float, depth: Array, order: int = 3) -> tuple[Index, Array, Array, Array]:
        """A quadrature rule for expectations under each line's density.

        Panels are cut into more pieces as ``fineness`` grows, and each piece gets ``order`` Gauss nodes.
        The depth of a node is -log of twice its tail probability, and a line's rule ends at ``depth``.

        Returns
        -------
        The line, position, weight and depth of every node.
        """
        fall = np.ptp(self.values, axis=1)
        cuts = np.ceil(np.maximum(fineness * 6 * np.sqrt(self.share), np.sqrt(fineness) * fall / 6))
        cuts = np.maximum(cuts, 1).astype(np.intp)
        panel = np.repeat(np.arange(len(cuts)), cuts)
        piece = np.arange(len(panel)) - np.repeat(np.cumsum(cuts) - cuts, cuts)
        start, stop = 2 * piece / cuts[panel] - 1, 2 * (piece + 1) / cuts[panel] - 1
        masses = panels.fine_rule(self.values[panel], start, stop)[1]
        masses *= (self.high - self.low)[panel, None] / 2
        mass = masses.sum(axis=1)
        before, after = _outside(self.line[panel], mass)
        depths = -np.log(2 * np.minimum(before, after) + mass)
        kept = depths < depth[self.line[panel]]
        nodes, weights = panels.gauss_rule(masses[kept], order)
        panel = panel[kept]
        x = panels.spread_over(
            self.low[panel], self.high[panel], panels.spread_over(start[kept], stop[kept], nodes)
        )
        weights = weights * mass[kept, None]
        return np.repeat(self.line[panel], order), x.ravel(), weights.ravel(), np.repeat(depths[kept], order)

    @cached_property
    def _outside(self) -> tuple[Array, Array]:
        return _outside(self.line, self.share)

    def _mass(self, panel: Index, start: Array, stop: Array) -> Array:
        masses = panels.fine_rule(self.values[panel], start, stop)[1]
        return masses.sum(axis=1) * (self.high - self.low)[panel] / 2

    def locate(self, line: Index, x: Array) -> tuple[Index, Array]:
        """The nearest panel to each point, and the nearest position in it, on [-1, 1]."""
        panel = self._last(line, self.low, x)
        return panel, np.clip(2 * (x - self.low[panel]) / (self.high - self.low)[panel] - 1, -1, 1)

    def _last(self, line: Index, keys: Array, value: Array) -> Index:
        """Each line's last panel whose key is at most the value, or else its first."""
        # Complex numbers sort by their real part and then by their imaginary part.
        found = np.searchsorted(self.line + 1j * keys, line + 1j * np.nan_to_num(value), side="right") - 1
        return np.minimum(np.maximum(found, np.searchsorted(self.line, line)), len(self.line) - 1)


def _outside(line: Index, mass: Array) -> tuple[Array, Array]:
    """The mass on the same line before and after each entry, with no subtraction to spoil the tails."""
    rank = np.arange(len(line)) - np.searchsorted(line, line) + 1
    padded = np.zeros((line.max() + 1, rank.max() + 2))
    padded[line, rank] = mass
    return padded.cumsum(axis=1)[line, rank - 1], padded[:, ::-1].cumsum(axis=1)[:, ::-1][line, rank + 1]
