"""One scalar's marginal posterior, from the run in which it is the outermost."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from analytic.belief import Array

from ..errors import NoReference
from . import panels
from .adaptive import Goal
from .continuous import ACCURACY, Tabulated
from .nested import Nested
from .rays import tail_power

_PROBABILITIES = np.array([0.001, 0.01, 0.05, 0.15, 0.3, 0.5])
# A tail whose power is this close to a moment's order cannot be told from one that makes it infinite.
_BORDERLINE = 0.02
# A tail is judged no nearer to the centre than this many e-folds.
_CLEAR = 8
# How many widths out a tail is followed, by the number of scalars.
_REACH = {1: 1e15, 2: 1e12, 3: 1e7}


class Marginal(Tabulated):
    """The marginal of the first scalar of ``nested``. Tails that go on for ever are taken as power laws."""

    def __init__(self, nested: Nested, tolerance: float, margin: float) -> None:
        k, self.tolerance = nested.order[0], tolerance
        self.axis, self.centre = nested.target.axes[k], nested.points[0, 0]
        width = max(abs(nested.roots[0, 0, 0]), np.ptp(nested.points[:, 0]) / 1e6)
        self.origin = self.axis.to_natural(self.centre)
        unit = width * np.exp(self.axis.log_jacobian(self.centre))

        def log_size(u: Array) -> Array:
            return np.log1p(np.abs(self.axis.to_natural(u) - self.origin) / unit)

        # A log-normal's second moment lies 2 width² above its centre.
        reach = 35 + 12 * width**2 if any(self.axis.bounded) else _REACH[len(nested.order)] * width
        ends = np.where(self.axis.bounded, np.inf, reach + np.ptp(nested.points[:, 0]))
        self.limits = np.clip(self.centre + ends * [-1, 1], *nested.target.limits[k])
        goal = Goal(tuple(self.limits), power=0.5, margin=margin, log_size=log_size)
        self.table = nested.conditional(np.empty((1, 0)), tolerance, goal)
        self.log_mass = float(self.table.log_mass[0])
        if not np.isfinite(self.log_mass):
            raise NoReference(f"Quadrature found no mass for {self.axis.name}: its posterior is too narrow.")
        summit = nested.points[0, np.argsort(nested.order)]
        # A ridge along which two scales grow together leaves the other's limit first, and then seems to end.
        limits = np.delete(nested.target.limits[:, 1] - summit, k)
        self.clear_end = min(self.limits[1], self.centre + limits.min(initial=np.inf) - 3)
        self.ray_powers = [
            np.inf if bounded else tail_power(nested.target, summit, k, sign)
            for sign, bounded in zip((-1, 1), self.axis.bounded, strict=True)
        ]
        for side, end in enumerate((self.axis.low, self.axis.high)):
            if self._beyond(side, 0, 1.0) > ACCURACY / 100:
                raise NoReference(
                    f"The posterior is improper, or too near to it: as {self.axis.name} goes to {end:g}, "
                    "mass remains beyond the reach of floating point. Give it a more informative prior."
                )

    def support(self) -> tuple[float, float]:
        return self.axis.low, self.axis.high

    def discrepancy(self, other: "Marginal") -> float:
        """The largest difference in log mass, or in mean, sd or a quantile in units of the sd."""
        (mean, variance), (other_mean, other_variance) = self._moments, other._moments
        if list(np.isfinite([mean, variance])) != list(np.isfinite([other_mean, other_variance])):
            return np.inf
        tail, upper = np.tile(_PROBABILITIES, 2), np.repeat([False, True], len(_PROBABILITIES))
        quantiles, others = self._quantile(tail, upper), other._quantile(tail, upper)
        # Without an sd, the unit is the width of the bulk, and a quantile's own distance beyond that.
        bulk = (quantiles[-3] - quantiles[3]) / 2
        sd = np.sqrt(variance) if np.isfinite(variance) else bulk
        shifts = np.abs(quantiles - others) / (
            sd if np.isfinite(variance) else np.maximum(bulk, np.abs(quantiles - quantiles[-1]))
        )
        # In the gap between two modes, a quantile can be anywhere.
        reached = np.where(upper, other._tail(quantiles, True), other._tail(quantiles, False))
        shifts = np.minimum(shifts, 10 * np.abs(reached / tail - 1))
        moments = np.abs([mean - other_mean, np.sqrt(variance) - np.sqrt(other_variance)]) / sd
        return float(np.nanmax([abs(self.log_mass - other.log_mass), *moments, *shifts]))

    def _moment(self, order: int) -> Array:
        return np.asarray(self._moments[order - 1])

    @cached_property
    def _moments(self) -> tuple[float, float]:
        table, edge = self.table, np.ones(len(self.table.low))
        at, masses = panels.fine_rule(table.values, -edge, edge)
        masses = masses * (table.high - table.low)[:, None] / 2
        offsets = self.axis.to_natural(panels.spread_over(table.low, table.high, at)) - self.origin
        size, shift = np.sum(masses * np.abs(offsets)), np.sum(masses * offsets)
        shift += self._beyond(1, 1, size) - self._beyond(0, 1, size)
        if not np.isfinite(shift):
            return shift, np.inf
        variance = np.sum(masses * (offsets - shift) ** 2)
        variance += self._beyond(0, 2, variance) + self._beyond(1, 2, variance)
        return float(self.origin + shift), float(variance)

    def _beyond(self, side: int, order: int, within: float) -> float:
        """What lies past the table on one side adds this much to a moment that is ``within`` so far."""
        if order and self.axis.bounded[side]:
            return 0.0
        if order and self.ray_powers[side] <= order + _BORDERLINE:
            return np.inf
        cut_short = order and side and self.axis.bounded[0] and self.centre + _CLEAR < self.clear_end
        if cut_short and np.isinf(self._past(self.clear_end, 1, order, within)):
            return np.inf
        return self._past(self.limits[side], 2 * side - 1, order, within)

    def _past(self, end: float, sign: int, order: int, within: float) -> float:
        back = np.array([0.0, 2.0])
        if any(self.axis.bounded):
            u, log_stretch = end - sign * back, 0.0
        else:
            u = self.centre + (end - self.centre) * np.exp(-back)
            log_stretch = np.log(np.abs(u - self.centre))
        # The mass for each e-fold of distance.
        last, before = self.table.logpdf(np.zeros(2, dtype=np.intp), u) + log_stretch
        rate = np.exp(last) * np.abs(self.axis.to_natural(np.asarray(end)) - self.origin) ** order
        if not rate > 1e-10 * within:
            return 0.0
        excess = (before - last) / 2 - order
        return rate / excess if excess > _BORDERLINE * bool(order) else np.inf

    def _tail(self, x: Array, upper: bool) -> Array:
        u = self.axis.to_free(x).ravel()
        return self.table.tails(np.zeros(u.size, dtype=np.intp), u)[upper].reshape(x.shape)

    def _quantile(self, tail: Array, upper: NDArray[np.bool_]) -> Array:
        u = self.table.quantile(np.zeros(tail.size, dtype=np.intp), tail.ravel(), upper.ravel())
        return self.axis.to_natural(u).reshape(tail.shape)

    def _logpdf(self, x: Array) -> Array:
        u = self.axis.to_free(x)
        values = self.table.logpdf(np.zeros(u.size, dtype=np.intp), u.ravel()).reshape(x.shape)
        return np.where(
            np.isfinite(values), values - self.axis.log_jacobian(u), np.where(np.isnan(x), x, -np.inf)
        )


class Elements(Tabulated):
    """The marginals of a variable's elements, as one elementwise distribution."""

    def __init__(self, marginals: Sequence[Marginal], shape: tuple[int, ...]) -> None:
        self.marginals, self.shape = marginals, shape

    def support(self) -> tuple[Array, Array]:
        low, high = np.transpose([marginal.support() for marginal in self.marginals])
        return low.reshape(self.shape)[()], high.reshape(self.shape)[()]

    def _moment(self, order: int) -> Array:
        return np.reshape([marginal._moment(order) for marginal in self.marginals], self.shape)

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._each(partial(Marginal._tail, upper=upper), x)

    def _quantile(self, tail: Array, upper: NDArray[np.bool_]) -> Array:
        return self._each(Marginal._quantile, tail, upper)

    def _logpdf(self, x: Array) -> Array:
        return self._each(Marginal._logpdf, x)

    def _each(self, method: Callable[..., Array], *values: NDArray) -> Array:
        element, *arrays = np.broadcast_arrays(np.arange(len(self.marginals)).reshape(self.shape), *values)
        result = np.empty(element.shape)
        for k, marginal in enumerate(self.marginals):
            result[element == k] = method(marginal, *(array[element == k] for array in arrays))
        return result
