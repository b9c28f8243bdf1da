"""Follow the density straight out along one scalar, far beyond where its mass seems to end.

A plateau fifty nats below the peak adds nothing that quadrature would notice, yet it can make
a moment, or the whole integral, infinite.
"""

import numpy as np

from analytic.belief import Array

from ..errors import NoReference
from .target import Target

_DISTANCES = np.concatenate([2.0 ** np.arange(12), 10.0 ** np.arange(5, 100, 4)])
# exp(x), or a small power of it, leaves the range of floating point in here, which looks like a wall.
_OVERFLOW = (100, 1500)


def tail_power(target: Target, point: Array, k: int, sign: int) -> float:
    """The α for which the mass beyond a distance r along scalar k falls as r^-α; infinite if faster.

    For a scalar with a bound, r is the ratio of distances from that bound.
    """
    bounded = any(target.axes[k].bounded)
    steps = _DISTANCES if bounded or abs(point[k]) < _OVERFLOW[0] else _DISTANCES * abs(point[k])
    ray = np.tile(point, (len(steps), 1))
    ray[:, k] += sign * steps
    inside = (ray[:, k] >= target.limits[k, 0]) & (ray[:, k] <= target.limits[k, 1])
    values = target(ray[inside])
    finite = np.flatnonzero(np.isfinite(values))
    if len(finite) < 2:
        return np.inf
    near, far = finite[-2:]
    if far + 1 < len(values) and not _OVERFLOW[0] < abs(ray[far, k]) < _OVERFLOW[1]:
        return np.inf
    fall = values[near] - values[far]
    if max(abs(values[near]), abs(values[far])) > 1e10:
        return np.inf if fall >= 0 else -np.inf
    return fall / (steps[far] - steps[near]) if bounded else fall / np.log(steps[far] / steps[near]) - 1


def stop_short_of_noise(target: Target) -> None:
    """Bring in the limit of any scalar whose density dissolves into rounding error at large values.

    PyMC's Student t does so for ν past 1e9, as do its negative binomial and beta-binomial. The noise
    would pass for peaks and for mass. What lies beyond the limit is accounted for as a tail.
    """
    for k, axis in enumerate(target.axes):
        for side in {(True, False): [1], (False, False): [0, 1]}.get(axis.bounded, []):
            positions = (2 * side - 1) * np.arange(7.0, 40.0)
            points = np.full((len(positions) - 1, 6, len(target.axes)), 0.37)
            points[..., k] = positions[1:, None] + 1e-4 * np.arange(6)
            values = target(points)
            noise = np.abs(np.diff(values, n=4)).max(axis=1) / 8
            noisy = noise > np.maximum(1e-4, 1e-12 * np.abs(values[:, 0]))
            # Noise fills most of what lies beyond. A kink or a narrow peak does not.
            if not noisy[0] and noisy.sum() > max(2, (len(noisy) - noisy.argmax()) / 2):
                target.limits[k, side] = positions[noisy.argmax()]


def refuse_improper(target: Target, point: Array) -> None:
    """Raise if the density has infinite mass along any scalar through the point."""
    for k, axis in enumerate(target.axes):
        for sign, end in ((-1, axis.low), (1, axis.high)):
            if tail_power(target, point, k, sign) < 1e-4:
                raise NoReference(
                    f"The posterior is improper: as {axis.name} goes to {end:g}, its density does not fall "
                    "fast enough to have a finite integral. Give it a proper prior."
                )


def refuse_ridge(target: Target, frame: Array) -> None:
    """Raise if a peak is so much longer than it is wide that it may have no end."""
    if not np.isfinite(frame).all() or np.linalg.cond(frame / np.linalg.norm(frame, axis=0)) > 1e7:
        raise NoReference(
            f"The posterior is improper, or too near to it: its density stays level along a combination of "
            f"{target.names}, which neither the data nor the priors pin down."
        )
