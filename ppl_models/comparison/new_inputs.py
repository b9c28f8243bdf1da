"""Where to check predictions when the user names no inputs."""

from typing import Any

import numpy as np

import analytic as an
from analytic.belief import Array


def default_inputs(posterior: an.Belief, data: dict[str, Array]) -> dict[str, Any]:
    """Arguments for ``joint_predictive``: a few points inside and beyond the data, each repeated.

    A plug-in predictive is wrong only in what replicates share. With M replicates after N observations, it
    understates the variance of their mean by M / (M + N), so M grows with N.
    """
    y = data["y"]
    size = int(np.clip(len(y) // 3, 10, max(10, 100 // np.prod(y.shape[1:], dtype=int))))
    if "X" in data:
        points = _inside_and_beyond(data["X"])
        return {"X": np.resize(points, (size, points.shape[1]))}
    if isinstance(posterior, an.DirichletMultinomial):
        data = {"trials": y.sum(axis=1)}
    repeated = {name: np.resize(value, size) for name, value in data.items() if name != "y" and len(value)}
    return repeated or {"size": size}


def _inside_and_beyond(X: Array) -> Array:
    """Points on lines through the centre of the data, so that a constant column stays constant."""
    if not len(X):
        return np.eye(X.shape[1])
    centre, spread = X.mean(axis=0), X.std(axis=0)
    distance = np.linalg.norm((X - centre) / np.where(spread > 0, spread, 1), axis=1)
    typical, farthest = X[np.argsort(distance)[[len(X) // 2, -1]]] - centre
    return centre + np.array([0 * typical, typical, farthest, -2 * farthest, 3 * farthest])
