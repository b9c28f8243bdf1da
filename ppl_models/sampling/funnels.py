"""Straighten the funnel between a weight and its unknown scale.

Let z ~ N(μ, σ²) reach the data as w = s z, with a likelihood of about exp(h w - p w²/2). Given the rest,
z has precision P = 1/σ² + p s² and mean (μ/σ² + h s)/P. NUTS samples z standardised by these, which is the
non-centred form where the data say little and the centred form where they say much, element by element.
Any p and h give a valid change of variables.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pytensor
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors

from .density import Changes, LogDensity
from .interpreter import evaluate_draws
from .locating import Location

# Below this share of the prior's precision, p may be rounding, which a larger scale would magnify.
LEAST_SHARE = 1e-6


class Funnel(NamedTuple):
    """A weight's value variable z and its shape, with μ, σ and s."""

    value: Variable
    shape: tuple[int, ...]
    mean: Variable
    sd: Variable
    multiplier: Variable

    def standardized(self, prior_share: float, p: ArrayLike, h: ArrayLike) -> tuple[Variable, Variable]:
        """The mean and sd of z. The numbers are data, so that all their values share one compilation."""
        prior = pytensor.shared(np.array(prior_share)) / self.sd**2
        held_p, held_h = (pytensor.shared(np.full(self.shape, x), shape=self.shape) for x in (p, h))
        precision = prior + held_p * self.multiplier**2
        return (prior * self.mean + held_h * self.multiplier) / precision, 1 / pt.sqrt(precision)


def centred(funnels: Sequence[Funnel]) -> Changes:
    """The changes for sampling w itself, the form in which a posterior is easiest to locate."""
    return {funnel.value: funnel.standardized(0.0, p=1.0, h=0.0) for funnel in funnels}


def straightened(
    funnels: Sequence[Funnel], locations: Sequence[Location], density_with: Callable[[Changes], LogDensity]
) -> list[Location]:
    """The same locations, found in the centred form, in the form that the best of them calls for.

    A hierarchy is straightened from the data upwards, since each level changes what holds the one above.
    """
    changes, pending, moved = centred(funnels), list(funnels), list(locations)
    while pending:
        above = set(ancestors([funnel.mean for funnel in pending]))
        changes, moved = _straighten(
            [f for f in pending if f.value not in above], changes, moved, density_with
        )
        pending = [funnel for funnel in pending if funnel.value in above]
    return moved


def _straighten(
    funnels: Sequence[Funnel],
    before: Changes,
    locations: Sequence[Location],
    density_with: Callable[[Changes], LogDensity],
) -> tuple[Changes, list[Location]]:
    best = locations[0]
    block, points = best.block, np.array([location.point for location in locations])
    values = best.density.values(points)
    slopes, precisions = np.zeros((2, best.density.size))
    slopes[block], precisions[block] = best.slopes_and_curvatures()
    changes, stretches = dict(before), np.ones_like(points)
    for funnel in funnels:
        z, positions = values[funnel.value], best.density.positions()[funnel.value]
        parts = [pt.broadcast_to(x, funnel.shape) for x in (funnel.mean, funnel.sd, funnel.multiplier)]
        mean, sd, s = evaluate_draws(parts, values, len(points))
        prior = (sd * s) ** -2
        p = precisions[positions] - prior[0]
        h = slopes[positions] + (p * s * z + prior * s * (z - mean))[0]
        p, h = (np.where(p > LEAST_SHARE * prior[0], x, 0) for x in (p, h))
        changes[funnel.value] = funnel.standardized(1.0, p, h)
        shift, scale = evaluate_draws(changes[funnel.value], values, len(points))
        points[:, positions], stretches[:, positions] = (z - shift) / scale, np.sqrt(prior + p)
    density = density_with(changes)
    moved = [
        Location(density, point, block, location.basis * stretch[block, None])
        for location, point, stretch in zip(locations, points, stretches, strict=True)
    ]
    # The shift by μ changes how the weights are correlated.
    moved[0].fit_weights()
    return changes, moved
