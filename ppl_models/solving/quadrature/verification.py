"""Hold the density that was integrated against the model's own, before anyone relies on it."""

import numpy as np
import pymc as pm

from ...checks.joint_density import JointDensity
from ...checks.points import jitter
from ..errors import NoReference
from .continuous import ACCURACY
from .density import Density
from .modes import Modes

_SPREADS = np.array([0.0, 0.5, 1.0, 1.0, 2.0, 3.0])
# Rounding is random from point to point, so it can be this large and still average out of the integrals.
_MOST_ROUNDING = 100 * ACCURACY


@np.errstate(all="ignore")
def verify(model: pm.Model, density: Density, modes: Modes) -> None:
    """Raise unless p(scalars, data) · p(w given the scalars) is PyMC's joint density around the modes."""
    rng, target, count = np.random.default_rng(0), density.target, len(_SPREADS)
    near = modes.take(np.arange(count) % len(modes.points))
    steps = _SPREADS[:, None] * rng.normal(size=near.points.shape)
    free = near.points + np.vecmat(steps, near.frames)
    points = target.to_natural(np.where(np.isfinite(target(free))[:, None], free, near.points))
    derived = np.array(np.broadcast_to(target.log_density(points), count))
    w = 2 * rng.normal(size=(count, density.gaussians.size))
    for rows, fit in density.conditionals(points):
        w[rows] = fit.colour(w[rows])
        derived[rows] += fit.logpdf(w[rows])
    values = density.scalars.split(points) | density.gaussians.split(w)

    own, size = JointDensity(model)(values)
    # Unlike other rounding, that of large constants is the same everywhere, and lands in the evidence.
    if (lost := np.finfo(float).eps * size[0] / 4) > ACCURACY and np.isfinite(lost):
        raise NoReference(
            f"The model's own log density loses about {lost:.1g} to rounding, as its terms are so large."
        )
    if np.all(np.abs(own - derived) <= ACCURACY / 100):
        return
    joint = JointDensity(model, stabilize=True)
    own, size = joint(values)
    moved, _ = joint({name: jitter(value) for name, value in values.items()}, jittered=True)
    rounding = np.max(np.abs(moved - own) + np.finfo(float).eps * size)
    if rounding > _MOST_ROUNDING:
        raise NoReference(
            f"Rounding alone changes the model's log density by {rounding:.1g} near its mode. The data fit "
            "exactly, which leaves the posterior improper, or they need centring."
        )
    if not (gap := np.max(np.abs(own - derived))) <= ACCURACY / 100 + 16 * rounding:
        raise NoReference(f"The log density read from the model differs from the model's own by {gap:.1g}.")
