"""The density to integrate, on the real line, with a cap on the work spent on it."""

from collections.abc import Callable, Sequence

import numpy as np

from analytic.belief import Array

from ..errors import NoReference
from .axis import Axis

# Work is counted in array elements, not in seconds, so that a refusal is the same on every machine.
BUDGET = 5e10
OVERHEAD = 300


def batches(count: int, size: int) -> list[slice]:
    """Slices that cover ``count`` rows, ``size`` at a time."""
    return [slice(start, start + size) for start in range(0, count, size)]


class Target:
    """An unnormalised log density over up to three scalars.

    Parameters
    ----------
    log_density
        Maps points (count, scalars), on their natural scales, to their log densities.
    axes
        Each scalar's name and support.
    cost
        About how many array elements one point's evaluation computes.
    """

    def __init__(self, log_density: Callable[[Array], Array], axes: Sequence[Axis], cost: float = 1) -> None:
        self.log_density, self.axes = log_density, tuple(axes)
        self.limits = np.array([axis.limits for axis in axes])
        self.affordable = BUDGET / (cost + OVERHEAD)
        self.batch = int(np.clip(1.6e7 / cost, 1, 20_000))
        self.evaluations, self.capped = 0, True

    @property
    def names(self) -> str:
        """The scalars, for a message."""
        return ", ".join(axis.name for axis in self.axes)

    def to_natural(self, points: Array) -> Array:
        """Points on their natural scales."""
        return np.stack([axis.to_natural(points[..., k]) for k, axis in enumerate(self.axes)], axis=-1)

    def to_free(self, points: Array) -> Array:
        """Points on the real line."""
        return np.stack([axis.to_free(points[..., k]) for k, axis in enumerate(self.axes)], axis=-1)

    def within_limits(self, points: Array) -> Array:
        """Points moved from their natural scales to inside the limits; NaN off the support."""
        low, high = np.transpose([(axis.low, axis.high) for axis in self.axes])
        inside = (points >= low) & (points <= high) & np.isfinite(points)
        return np.where(inside, np.clip(self.to_free(points), *self.limits.T), np.nan)

    def __call__(self, points: Array) -> Array:
        """The log density of points on the real line, over any leading axes."""
        flat = points.reshape(-1, len(self.axes))
        values = np.full(len(flat), -np.inf)
        inside = np.flatnonzero(((flat >= self.limits[:, 0]) & (flat <= self.limits[:, 1])).all(axis=1))
        self.evaluations += len(inside)
        self.require(self.evaluations)
        for batch in batches(len(inside), self.batch):
            rows = inside[batch]
            free = flat[rows]
            jacobian = sum(axis.log_jacobian(free[:, k]) for k, axis in enumerate(self.axes))
            values[rows] = self.log_density(self.to_natural(free)) + jacobian
        # What is not finite is overflow far out, or a single point such as a pole, which has no mass.
        return np.where(np.isfinite(values), values, -np.inf).reshape(points.shape[:-1])

    def require(self, evaluations: float) -> None:
        """Refuse to go on if that many evaluations in all are more than the budget allows."""
        if self.capped and evaluations > self.affordable:
            raise NoReference(
                f"Quadrature over {self.names} would take more than the {self.affordable:,.0f} evaluations "
                "of the density that a model of this size is allowed."
            )
