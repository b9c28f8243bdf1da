"""Functions of a standard normal score whose means are known, each sensitive to one kind of fault."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .reference import Array

# Midpoints, so that the steps of the tail probes fall between two nodes.
_GRID = (np.arange(-9000, 9000) + 0.5) / 1000
_WEIGHTS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()
_DAMPING = np.exp(-0.5)


@dataclass(frozen=True)
class Probe:
    """A function of a score, and what it means when its mean is too low or too high."""

    test: str
    function: Callable[[Array], Array]
    too_low: str
    too_high: str

    @cached_property
    def _moments(self) -> tuple[float, float]:
        values = self.function(_GRID)
        mean = float(_WEIGHTS @ values)
        return mean, float(np.sqrt(_WEIGHTS @ (values - mean) ** 2))

    def __call__(self, scores: Array) -> Array:
        """Values with mean 0 and variance 1, if the scores are standard normal."""
        mean, sd = self._moments
        return (self.function(scores) - mean) / sd


def _ripple(wave: Callable[[Array], Array], frequency: float) -> Probe:
    name = f"shape ({getattr(wave, '__name__', '')} {frequency:g}z)"
    return Probe(name, lambda z: wave(frequency * z), "the wrong shape", "the wrong shape")


LOCATION = Probe("location", lambda z: z, "too low", "too high")
SPREAD = Probe("spread", np.square, "too narrow", "too wide")
# In products the size of a score stands in for its square, whose tails are far heavier.
SIZE = Probe("size", np.abs, "too narrow", "too wide")

# Skew and kurtosis are z³ and z⁴ near zero, without their wild tails, and are blind to location and spread.
SHAPES = (
    Probe("skew", lambda z: _DAMPING * z - np.sin(z), "skewed to the left", "skewed to the right"),
    Probe("kurtosis", lambda z: np.cos(z) + _DAMPING * z**2 / 2, "too light-tailed", "too heavy-tailed"),
    Probe("lower tail", lambda z: z < -2, "too seldom in the lower tail", "too often in the lower tail"),
    Probe("upper tail", lambda z: z > 2, "too seldom in the upper tail", "too often in the upper tail"),
    Probe(
        "far tails", lambda z: np.abs(z) > 2.6, "too seldom in the far tails", "too often in the far tails"
    ),
    *(_ripple(wave, frequency) for frequency in (2.5, 5) for wave in (np.sin, np.cos)),
)


@dataclass(frozen=True)
class PairProbe:
    """The product of a probe of one score and a probe of another."""

    test: str
    first: Probe
    second: Probe
    too_low: str
    too_high: str


_VARYING = "wrongly dependent: the spread of the second varies with the first"
_TOGETHER = "wrongly dependent: their spreads vary together"
PAIRS = (
    PairProbe("correlation", LOCATION, LOCATION, "correlated too negatively", "correlated too positively"),
    PairProbe("spread given location", LOCATION, SIZE, _VARYING, _VARYING),
    PairProbe("spread given spread", SIZE, SIZE, _TOGETHER, _TOGETHER),
)
