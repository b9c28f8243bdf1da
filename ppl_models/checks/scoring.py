"""Turn draws into scores, which are independent standard normals if the draws are right."""

import numpy as np
from scipy.special import ndtr, ndtri

from .reference import Array, Draws, Reference
from .samples import Run, stack

# Beyond this a score is either a gross error or a draw that was rounded onto the edge of its support.
SATURATED = 7.0
# Scores are cut off here, so that their squares and products stay finite.
LARGEST = 1e6


def score(run: Run, reference: Reference, rng: np.random.Generator) -> Draws:
    """Each variable's scores, shaped (chain, draw, ...). A draw outside the support has NaN."""
    scores = _standardize(reference, run.draws, rng)
    saturated = np.any(np.abs(stack(scores)) > SATURATED, axis=0)
    if saturated.any():
        for towards in (-np.inf, np.inf):
            nudged = {name: np.nextafter(values[saturated], towards) for name, values in run.draws.items()}
            for name, neighbour in _standardize(reference, nudged, rng).items():
                scores[name][saturated] = _undo_rounding(scores[name][saturated], neighbour, rng)
    return scores


def _standardize(reference: Reference, draws: Draws, rng: np.random.Generator) -> Draws:
    with np.errstate(all="ignore"):
        scores = reference.standardize(rng, **{name: values.astype(float) for name, values in draws.items()})
    return {name: np.clip(values, -LARGEST, LARGEST) for name, values in scores.items()}


def _undo_rounding(scores: Array, neighbour: Array, rng: np.random.Generator) -> Array:
    """Spread a rounded draw over the tail beyond the next float.

    One in eighty draws from Beta(0.1, 0.1) is exactly 1. It stands for all that lies above 1 - 1e-16.
    """
    rounded = (np.abs(scores) > SATURATED) & (np.abs(neighbour) < SATURATED)
    beyond = ndtr(-np.sign(scores) * neighbour) * (1 - rng.random(scores.shape))
    return np.where(rounded, -np.sign(scores) * ndtri(beyond), scores)


def score_names(run: Run, scores: Draws, predictive: bool) -> list[str]:
    """A name for each score: its element's, unless the reference mixes the elements."""
    names = []
    for name, values in scores.items():
        elements, count = run.names[name], values[0, 0].size
        one_each = count == len(elements) and (count == 1 or not predictive)
        names += elements if one_each else [f"{name} (component {index + 1})" for index in range(count)]
    return names
