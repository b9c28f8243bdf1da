"""Climb from many starting points at once, without derivatives, and measure the peaks reached.

Densities here have kinks and walls, and widths that differ from their locations by any factor.
"""

import numpy as np

from analytic.belief import Array

from .target import Target

_LADDER = 4.0 ** np.arange(-3, 4)


def climb(target: Target, points: Array, frames: Array) -> tuple[Array, Array, Array]:
    """The summit above each point, its log density, and a frame whose rows are about one sd long."""
    points, frames, values = points.copy(), frames.copy(), target(points)
    todo = np.arange(len(points))
    for attempt in range(8):
        points[todo], reached = _nelder_mead(target, points[todo], frames[todo])
        gain, values[todo] = reached - values[todo], reached
        frames[todo] = _measure(target, points[todo], reached, frames[todo])
        todo = todo[(gain > 0.05) | (attempt == 0)]
        if not todo.size:
            break
    return points, values, frames


def _nelder_mead(target: Target, points: Array, frames: Array) -> tuple[Array, Array]:
    """SciPy's takes one point at a time, which costs as much here as a thousand points together."""
    simplex = np.concatenate([points[:, None], points[:, None] + frames], axis=1)
    values = target(simplex)
    moves = np.array([1.0, 2.5, 0.5, -0.5])[:, None]
    for _ in range(150 * points.shape[1]):
        order = np.argsort(-values, axis=1)
        values = np.take_along_axis(values, order, axis=1)
        simplex = np.take_along_axis(simplex, order[..., None], axis=1)
        live = np.flatnonzero(values[:, 0] - values[:, -1] > 1e-3 + 1e-13 * np.abs(values[:, 0]))
        if not live.size:
            break
        middle = simplex[live, :-1].mean(axis=1, keepdims=True)
        trials = middle + moves * (middle - simplex[live, -1:])
        heights = target(trials)
        best = heights.argmax(axis=1)
        better = heights.max(axis=1) > values[live, -1]
        simplex[live[better], -1] = trials[better, best[better]]
        values[live[better], -1] = heights[better, best[better]]
        if (stuck := live[~better]).size:
            simplex[stuck] = (simplex[stuck] + simplex[stuck, :1]) / 2
            values[stuck] = target(simplex[stuck])
    return simplex[np.arange(len(points)), values.argmax(axis=1)], values.max(axis=1)


def _measure(target: Target, points: Array, values: Array, frames: Array) -> Array:
    """Stretch and turn each frame until the density falls alike along all its rows."""
    size = points.shape[1]
    frames, todo = frames.copy(), np.arange(len(points))
    for _ in range(12):
        centre, top = points[todo, None, None], values[todo, None, None]
        steps = frames[todo, :, None] * _LADDER[:, None]
        # The gentler side sets the width, as the other may be a wall.
        fall = top - np.maximum(target(centre + steps), target(centre - steps))
        rung = np.maximum(np.logical_and.accumulate(fall < 2, axis=2).sum(axis=2) - 1, 0)
        fall = np.take_along_axis(fall, rung[..., None], axis=2)[..., 0]
        stretch = _LADDER[rung] / np.sqrt(2 * np.clip(fall, 0.125, 2))
        frame = frames[todo] * stretch[..., None]

        plus, minus = frame[:, :, None] + frame[:, None], frame[:, :, None] - frame[:, None]
        corners = target(centre + np.stack([plus, -plus, minus, -minus]) / 2)
        curvature = corners[2] + corners[3] - corners[0] - corners[1]
        curvature[~np.isfinite(curvature).all(axis=(1, 2))] = np.eye(size)
        eigenvalues, vectors = np.linalg.eigh(curvature)
        eigenvalues = np.clip(np.abs(eigenvalues / eigenvalues[:, -1:].clip(1e-3)), 1e-4, 1)
        settled = (np.abs(np.log(stretch)) < 1.5).all(axis=1) & (eigenvalues.min(axis=1) > 0.4)
        turned = vectors.transpose(0, 2, 1) @ frame / np.sqrt(eigenvalues)[..., None]
        frames[todo] = np.where(settled[:, None, None], frame, turned)
        todo = todo[~settled]
        if not todo.size:
            break
    return frames
