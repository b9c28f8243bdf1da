"""Where to compare two densities: in the bulk, far in the tails, and on both sides of any boundary."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .reference import Array, Draws, Reference

BULK = 24
RAYS = 4
# Multiples of the step between two exact draws, so about this many standard deviations.
STRETCHES = (5.0, 100.0, 1e4, 1e6)
HALVINGS = 14
# With more variables than this, they take turns in groups.
MOST_GROUPS = 6


@dataclass(frozen=True)
class Points:
    """Points by variable name. Those that share a ``group`` are alike, and group 0 is the bulk."""

    values: Draws
    group: Array


def log_density(reference: Reference, values: Draws) -> Array:
    """The reference's log density, with -inf where it has none."""
    with np.errstate(all="ignore"):
        density = np.asarray(reference.logpdf(**values), dtype=float)
    return np.where(np.isnan(density), -np.inf, density)


def jitter(values: Array, salt: int = 1) -> Array:
    """Each value moved by a unit or two in its last place. Equal values stay equal, whole ones stay put."""
    values = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        hashed = (values.view(np.uint64) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(62)
        moved = values + np.array([-2, -1, 1, 2])[hashed] * np.spacing(values)
    return np.where(values == np.floor(values), values, moved)


def choose_points(reference: Reference, whole: Collection[str], rng: np.random.Generator) -> Points:
    """Exact draws, and rays from some of them along which all variables move, or only some.

    A ray follows the difference of two draws, so a simplex keeps its sum and a matrix its symmetry. One that
    leaves the support gives a point on each side of the boundary. Variables in ``whole`` stay integers.
    """
    bulk = {name: np.asarray(draws, dtype=float) for name, draws in reference.sample(BULK, rng).items()}
    names = list(bulk)
    movers = [names] + [
        names[at::MOST_GROUPS] for at in range(min(len(names), MOST_GROUPS)) if len(names) > 1
    ]
    kind = np.repeat(np.arange(len(movers)), RAYS)
    # Rays come in opposite pairs, so that both tails of every element are reached.
    origin = np.arange(len(kind)) // 2 % BULK
    sign = (-1.0) ** np.arange(len(kind))

    def along(stretch: Array) -> Draws:
        moved = {}
        for name, draws in bulk.items():
            factor = sign * stretch * np.array([name in movers[one] for one in kind])
            step = (draws[origin] - draws[origin - 1]) * factor.reshape(-1, *[1] * (draws.ndim - 1))
            moved[name] = draws[origin] + (np.round(step) if name in whole else step)
        return moved

    def is_inside(stretch: Array) -> Array:
        return np.isfinite(log_density(reference, along(stretch)))

    inside, outside = np.zeros(len(kind)), np.full(len(kind), np.inf)
    rungs = []
    for stretch in STRETCHES:
        reached = np.isinf(outside) & is_inside(np.full(len(kind), stretch))
        inside, outside = (
            np.where(reached, stretch, inside),
            np.where(reached, outside, np.minimum(outside, stretch)),
        )
        rungs.append((inside, reached))
    if (left := np.isfinite(outside)).any():
        outside = np.where(left, outside, inside)
        for _ in range(HALVINGS):
            middle = (inside + outside) / 2
            reached = is_inside(middle)
            inside, outside = np.where(reached, middle, inside), np.where(reached, outside, middle)
        # Stepping back keeps a point from lying so near the boundary that rounding decides its side.
        gap = outside - inside
        rungs += [(np.maximum(inside - gap, 0), left), (outside + gap, left)]

    parts = [bulk] + [
        {name: values[kept] for name, values in along(stretch).items()} for stretch, kept in rungs
    ]
    groups = [np.zeros(BULK, int)] + [
        1 + rung * len(movers) + kind[kept] for rung, (_, kept) in enumerate(rungs)
    ]
    return Points(
        {name: np.concatenate([part[name] for part in parts]) for name in names}, np.concatenate(groups)
    )
