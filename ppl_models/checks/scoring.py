"""Turn draws into scores, which are independent standard normals if the draws are right."""

import numpy as np
from scipy.special import ndtr, ndtri

from .reference import Array, Draws, Reference
from .samples import Run, stack

# Beyond this a score is either a gross error or a draw that was rounded onto the edge of its support.
SATURATED = 7.0
# Scores are cut off here, so that their squares and products stay finite.
LARGEST = 1e6
MOST_ORIENTED = 512


def score(run: Run, reference: Reference, rng: np.random.Generator) -> Draws:
    """Each variable's scores, shaped (chain, draw, ...). A draw outside the support has NaN."""
    scores = _standardize(reference, run.draws, rng)
    saturated = np.any(np.abs(stack(scores)) > SATURATED, axis=0)
    if saturated.any():
        for towards in (-np.inf, np.inf):
            nudged = {name: np.nextafter(values[saturated], towards) for name, values in run.draws.items()}
            for name, neighbour in _standardize(reference, nudged, rng).items():
                scores[name][saturated] = _undo_rounding(scores[name][saturated], neighbour, rng)
    directions = _directions(reference, rng)
    return {name: values * directions[name] for name, values in scores.items()}


def _directions(reference: Reference, rng: np.random.Generator) -> Draws:
    """-1 for each score that falls as its own element rises, so that a high score means a high draw.

    No test depends on the signs, which a matrix factor leaves open, but "too low" and "too high" do.
    """
    pair = {name: np.asarray(draws, dtype=float) for name, draws in reference.sample(2, rng).items()}
    sizes = [min(draws[0].size, MOST_ORIENTED) for draws in pair.values()]
    rows = dict(zip(pair, np.split(1 + np.arange(sum(sizes)), np.cumsum(sizes)[:-1]), strict=True))
    points = {name: np.repeat(draws[:1], 1 + sum(sizes), axis=0) for name, draws in pair.items()}
    steps = {
        name: np.abs(draws[1] - draws[0]).ravel()[: len(rows[name])] / 1000 for name, draws in pair.items()
    }
    for name, step in steps.items():
        points[name].reshape(len(points[name]), -1)[rows[name], np.arange(len(step))] += step
    directions = {}
    for name, scores in _standardize(reference, points, rng).items():
        directions[name], own = np.ones(scores.shape[1:]), np.arange(len(steps[name]))
        if scores[0].size == pair[name][0].size:
            flat = scores.reshape(len(scores), -1)
            falls = (flat[rows[name], own] < flat[0, own]) & (steps[name] > 0)
            directions[name].flat[own[falls]] = -1
    return directions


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


def score_names(run: Run, scores: Draws, reference: Reference, subject: str) -> list[str]:
    """A name for each score: its element's, unless the reference mixes the elements."""
    mixed = subject == "predictive" and not hasattr(reference, "given")
    names = []
    for name, values in scores.items():
        elements, count = run.names[name], values[0, 0].size
        one_each = count == len(elements) and (count == 1 or not mixed)
        names += elements if one_each else [f"{name} (part {index + 1})" for index in range(count)]
    return names
