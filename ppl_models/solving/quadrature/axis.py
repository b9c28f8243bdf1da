"""One scalar's support, and the smooth map onto it from the real line, where all integration is done."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from analytic.belief import Array

# The square of exp(±300) is still a normal floating-point number.
LARGEST_LOG = 300.0


@dataclass(frozen=True)
class Axis:
    """A scalar between ``low`` and ``high``: x = u, low + exp(u), high - exp(-u) or a scaled logistic."""

    name: str
    low: float = -np.inf
    high: float = np.inf

    @property
    def bounded(self) -> tuple[bool, bool]:
        """Whether the support ends below, and above."""
        return bool(np.isfinite(self.low)), bool(np.isfinite(self.high))

    @property
    def limits(self) -> tuple[float, float]:
        """The range of u in which floating point can tell x from its bounds."""
        if not any(self.bounded):
            return -1e100, 1e100
        width = self.high - self.low if all(self.bounded) else 1.0
        below, above = (
            min(-np.log(4 * np.spacing(abs(bound))) + np.log(width), LARGEST_LOG) if finite else LARGEST_LOG
            for bound, finite in zip((self.low, self.high), self.bounded, strict=True)
        )
        return -below, above

    def to_natural(self, u: Array) -> Array:
        """The value x at each u."""
        match self.bounded:
            case True, True:
                width = self.high - self.low
                return np.where(u < 0, self.low + width * expit(u), self.high - width * expit(-u))
            case True, False:
                return self.low + np.exp(u)
            case False, True:
                return self.high - np.exp(-u)
        return u

    def to_free(self, x: Array) -> Array:
        """The u of each value; infinite on a bound and beyond it."""
        if not any(self.bounded):
            return x
        below = np.log(np.maximum(x - self.low, 0)) if self.bounded[0] else 0.0
        above = np.log(np.maximum(self.high - x, 0)) if self.bounded[1] else 0.0
        return np.asarray(below - above)

    def log_jacobian(self, u: Array) -> Array:
        """log dx/du."""
        if all(self.bounded):
            return np.log(self.high - self.low) + log_expit(u) + log_expit(-u)
        return u * (int(self.bounded[0]) - int(self.bounded[1]))
