"""Normal scores of a spherical Student t, whose coordinates are uncorrelated but share one scale."""

import numpy as np
from scipy.special import fdtr, fdtrc, ndtri, stdtr

from .belief import Array
from .scores import from_tails


def student_scores(draws: Array, df: float, leading: int) -> Array:
    """Map draws of a standard multivariate t, on the last axis, to independent standard normals.

    The ``leading`` coordinates go one by one, each given those before it. The others become their
    length and then their direction, which puts the scale that they share into a single score.
    """
    if draws.shape[-1] - leading < 2:
        leading = draws.shape[-1]
    head, rest = draws[..., :leading], draws[..., leading:]
    squares = df + np.cumsum(np.insert(head**2, 0, 0, axis=-1), axis=-1)
    freedom: Array = df + np.arange(leading + 1, dtype=float)
    variances = squares / freedom
    scores = _t_scores(head / np.sqrt(variances[..., :-1]), freedom[:-1])
    if (count := rest.shape[-1]) == 0:
        return scores
    ratio = np.mean(rest**2, axis=-1, keepdims=True) / variances[..., -1:]
    length = from_tails(fdtr(count, freedom[-1], ratio), fdtrc(count, freedom[-1], ratio))
    return np.concatenate([scores, length, _direction_scores(rest)], axis=-1)


def _direction_scores(draws: Array) -> Array:
    """Scores of a uniform direction: each coordinate against those after it, and last an angle."""
    later_squares = np.cumsum(draws[..., ::-1] ** 2, axis=-1)[..., ::-1][..., 1:-1]
    freedom = np.arange(draws.shape[-1] - 1.0, 1, -1)
    ratios = draws[..., :-2] / np.sqrt(np.maximum(later_squares / freedom, np.finfo(float).tiny))
    turn = np.arctan2(draws[..., -2:-1], draws[..., -1:]) / (2 * np.pi)
    return np.concatenate([_t_scores(ratios, freedom), from_tails(0.5 + turn, 0.5 - turn)], axis=-1)


def _t_scores(values: Array, df: Array) -> Array:
    return np.copysign(ndtri(np.maximum(stdtr(df, -np.abs(values)), np.finfo(float).tiny)), values)
