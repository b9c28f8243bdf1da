"""Choose coordinates in which the weights are centred, of unit scale and uncorrelated."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .density import Coordinates, LogDensity
from .locating import Location

MAX_WEIGHTS = 400
# Past this condition number, rounding and not the model decides the narrowest direction.
MAX_CONDITION = 1e13
# What one step of NUTS costs besides the model's data, in multiplications.
STEP_COST = 2_000
# Correlations that change with other unknowns are removed at one point only, which pays if they are severe.
MOVING_CONDITION = 30
# A second mode whose score is within this of the best may hold a share of the posterior.
RIVAL_SCORE = 3.0


def locate(density: LogDensity, block: NDArray, guess: NDArray | None, rugged: bool) -> list[Location]:
    """The places where the weights settle, best first, leaving out any that is far worse.

    A prior that conflicts with the data can make one mode near each. So the search starts once from the
    prior and once from the data: at ``guess`` if there is one, or else by fitting the weights first.
    A ``rugged`` density may have a mode on either side of that second start, so it tries both sides too.
    """
    starts = [(density.initial_point, False)]
    if guess is not None:
        starts.append((guess, False))
    elif len(block) < density.size:
        starts.append((density.initial_point, True))
    if rugged:
        jitter = np.zeros(density.size)
        jitter[block] = np.random.default_rng(0).choice([-1.0, 1.0], len(block))
        starts += [(starts[-1][0] + sign * jitter, True) for sign in (1, -1)]
    scores = []
    with np.errstate(all="ignore"):
        for point, weights_first in starts:
            location = Location.at(density, point, block)
            if location.settle(weights_first) and _condition(location.basis) < MAX_CONDITION:
                scores.append((location.score(), location))
    scores.sort(key=lambda pair: -pair[0])
    found: list[Location] = []
    for score, location in scores:
        if score > scores[0][0] - RIVAL_SCORE and not any(other.covers(location) for other in found):
            found.append(location)
    return found


def whitened(locations: Sequence[Location], unmoved: NDArray, moving_design: bool) -> LogDensity:
    """The density in the coordinates of the best location, with chains that start at each.

    The positions in ``unmoved`` keep PyMC's start, so that chains can still find different modes in them.
    """
    best = locations[0]
    density, block = best.density, best.block
    centre, scale = np.zeros(density.size), np.ones(density.size)
    centre[block], scale[block] = best.point[block], np.linalg.norm(best.basis, axis=1)
    starts = (np.array([location.point for location in locations]) - centre) / scale
    starts[:, unmoved] = density.initial_point[unmoved]
    # NUTS takes about as many steps as the condition number. Mixing makes each of them dearer.
    cost = 1.5 * (1 + 3 * len(block) ** 2 / (density.data_size + STEP_COST))
    if _condition(best.basis) < max(cost, MOVING_CONDITION if moving_design else 0):
        return density.in_coordinates(Coordinates(centre, scale, block[:0], np.empty((0, 0))), starts)
    # Of all roots of the correlation matrix, the symmetric one keeps each coordinate nearest to its weight.
    root = best.basis / scale[block, None]
    left, _, right = np.linalg.svd(root)
    mixing = root @ (left @ right).T
    starts[:, block] = np.linalg.solve(mixing, starts[:, block].T).T
    return density.in_coordinates(Coordinates(centre, scale, block, mixing), starts)


def _condition(basis: NDArray) -> float:
    return float(np.linalg.cond(basis / np.linalg.norm(basis, axis=1, keepdims=True)))
