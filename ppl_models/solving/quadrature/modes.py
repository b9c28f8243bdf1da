"""Find where a density has its mass, so that quadrature starts with panels on every peak."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.spatial import KDTree

from analytic.belief import Array

from ..errors import NoReference
from .climbing import climb
from .target import Target

MOST_MODES = 48
_STARTS = 24
# A mode this far below the best in log mass could still move the variance from 1e9 sd away.
_NEGLIGIBLE = 55.0


@dataclass(frozen=True)
class Modes:
    """Peaks, the heaviest first. The covariance near one is about ``frame.T @ frame``."""

    points: Array
    heights: Array
    frames: Array

    @property
    def log_masses(self) -> Array:
        """Laplace's approximation to the mass of each, up to a constant."""
        return self.heights + np.linalg.slogdet(self.frames)[1]

    def distances(self, points: Array) -> Array:
        """How many sd each point (column) is from each mode (row)."""
        widths = np.linalg.norm(self.frames, axis=1, keepdims=True)
        offsets = (points - self.points[:, None]) / widths
        return np.linalg.norm(offsets @ np.linalg.pinv(self.frames / widths), axis=2)

    def take(self, which: np.ndarray | list[int]) -> "Modes":
        """Some of the modes."""
        return Modes(self.points[which], self.heights[which], self.frames[which])


def find_modes(target: Target, start: Array, landmarks: Array) -> Modes:
    """Search at every scale around ``start``, and then around each peak until no new one turns up.

    ``landmarks`` are values that any scalar might sit at, such as the numbers that a model mentions.
    """
    size = len(start)
    rng = np.random.default_rng(0)
    count = int(np.clip(target.affordable / 2000, 60, 3000 * size))
    marks = target.to_free(np.repeat(landmarks[:, None], size, axis=1))
    marks = marks[np.linspace(0, len(marks) - 1, min(len(marks), count // 2), dtype=int)]
    scales = np.where([any(axis.bounded) for axis in target.axes], 1.5, 12.0)
    cloud = start + rng.normal(size=(count, size)) * 10 ** (rng.random((count, size)) ** 2 * scales - 0.3)
    mixed = rng.permuted(marks, axis=0)
    cloud = np.vstack(
        [start, cloud, _substitutions(start, marks), np.where(np.isfinite(mixed), mixed, start)]
    )
    starts, frames = _summits(target, cloud, start, np.eye(size), None)
    if not len(starts):
        raise NoReference(f"No value of {target.names} was found at which the model's density is positive.")
    modes = fresh = _distinct(Modes(*climb(target, starts, frames)))
    for _ in range(6):
        found = []
        for point, frame in zip(fresh.points[:8], fresh.frames[:8], strict=True):
            share = max(count // min(len(fresh.points), 8), 30)
            steps = rng.normal(size=(share, size)) * 10 ** (5 * rng.random((share, 1)) ** 2 + 0.3)
            cloud = np.vstack([point, point + steps @ frame, _substitutions(point, marks), _mirrors(point)])
            found.append(_summits(target, cloud, point, frame, modes))
        starts, frames = map(np.concatenate, zip(*found, strict=True))
        if not len(starts):
            return modes
        reached = climb(target, starts, frames)
        known = (modes.points, modes.heights, modes.frames)
        merged = _distinct(Modes(*map(np.concatenate, zip(known, reached, strict=True))))
        modes, fresh = merged, merged.take(modes.distances(merged.points).min(axis=0) > 3)
        if len(modes.points) > MOST_MODES:
            break
        if not len(fresh.points):
            return modes
    raise NoReference(
        f"The posterior of {target.names} has too many modes to be sure of finding them all, or is improper."
    )


def _substitutions(point: Array, marks: Array) -> Array:
    """The point with one coordinate at a time moved to a landmark."""
    moved = np.where(np.eye(len(point), dtype=bool)[:, None], marks, point)
    return moved.reshape(-1, len(point))


def _mirrors(point: Array) -> Array:
    """Where a symmetry of signs or of labels would put the point's twins."""
    signs = np.array(list(product([1, -1], repeat=len(point))))
    return (np.array(list(permutations(point)))[:, None] * signs).reshape(-1, len(point))


def _summits(
    target: Target, cloud: Array, centre: Array, frame: Array, known: Modes | None
) -> tuple[Array, Array]:
    """The highest points that are higher than their neighbours, each with a frame for its first steps."""
    cloud = np.unique(cloud[np.isfinite(cloud).all(axis=1)], axis=0)
    values, size = target(cloud), len(centre)
    offsets = (cloud - centre) @ np.linalg.pinv(frame, rtol=0)
    if size == 1:
        neighbours = np.clip(np.arange(len(cloud))[:, None] + np.array([-1, 1]), 0, len(cloud) - 1)
    else:
        neighbours = KDTree(np.arcsinh(offsets)).query(np.arcsinh(offsets), k=6 * size)[1][:, 1:]
    highest = np.isfinite(values) & (values >= values[neighbours].max(axis=1))
    if known is not None:
        highest &= known.distances(cloud).min(axis=0) > 3
    chosen = np.flatnonzero(highest)
    chosen = chosen[np.argsort(-values[chosen])[:_STARTS]]
    gaps = np.abs(offsets[neighbours[chosen]] - offsets[chosen, None]).max(axis=1)
    return cloud[chosen], np.maximum(gaps / 2, 1e-3)[..., None] * frame


def _distinct(modes: Modes) -> Modes:
    """Without repeats, and without peaks too light to matter."""
    modes = modes.take(np.argsort(-modes.heights))
    distances = modes.distances(modes.points)
    kept: list[int] = []
    for k in range(len(distances)):
        if not (np.maximum(distances[kept, k], distances[k, kept] / 10) < 3).any():
            kept.append(k)
    modes = modes.take(kept)
    log_masses = modes.log_masses
    order = np.argsort(-log_masses)
    return modes.take(order[log_masses[order] >= log_masses.max() - _NEGLIGIBLE])
