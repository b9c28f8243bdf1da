"""The posterior of up to three scalars, integrated until independent runs agree."""

from collections.abc import Callable, Sequence

import numpy as np

from analytic.belief import Array

from ..errors import NoReference
from .continuous import ACCURACY
from .marginal import Marginal
from .modes import Modes, find_modes
from .nested import Nested
from .rays import refuse_improper, refuse_ridge, stop_short_of_noise
from .target import Target

MOST_SCALARS = 3
# By the number of scalars. Kinks make each further digit cost far more in three dimensions than in one.
_FIRST_TOLERANCE = {1: 1e-6, 2: 3e-5, 3: 5e-4}
_SHIFTS = (0.41, -0.17, 0.29, -0.53)


class Joint:
    """A density's mass and marginals, good to `ACCURACY`, or else NoReference.

    Each scalar takes a turn as the outermost, at one tolerance and again at a tighter one on other
    nodes. The largest disagreement, between the two runs or between the orders, is ``error``.

    Parameters
    ----------
    target
        The density.
    landmarks
        Values that are worth a look in the search for its modes.
    surely_proper
        Whether its integral is known to be finite.
    verify
        Called with the modes before the long work begins, and may raise.

    Examples
    --------
    >>> from .axis import Axis
    >>> joint = Joint(Target(lambda x: -np.abs(x[:, 0] - 3), [Axis("x")]))
    >>> print(f"{np.exp(joint.log_mass):.5f} {joint.marginals[0].mean():.5f} {joint.marginals[0].var():.5f}")
    2.00000 3.00000 2.00000
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        target: Target,
        landmarks: Sequence[float] | Array = (),
        surely_proper: bool = False,
        verify: Callable[[Modes], None] | None = None,
    ) -> None:
        self.target, size = target, len(target.axes)
        target.require(2 * size * 60 * 35 ** (size - 1))
        start = np.zeros(size)
        stop_short_of_noise(target)
        if not surely_proper:
            refuse_improper(target, start)
        self.modes = find_modes(target, start, np.asarray(landmarks, dtype=float))
        if not surely_proper:
            refuse_improper(target, self.modes.points[0])
        refuse_ridge(target, self.modes.frames[0])
        if verify is not None:
            verify(self.modes)

        runs = [self._converge(np.roll(np.arange(size), -k).tolist()) for k in range(size)]
        self.marginals = [marginal for marginal, _ in runs]
        log_masses = [marginal.log_mass for marginal in self.marginals]
        self.log_mass = float(np.median(log_masses))
        self.error = max(float(np.ptp(log_masses)), *(error for _, error in runs))
        if self.error > ACCURACY:
            raise self._unsettled(self.error)
        target.capped = False

    def _converge(self, order: list[int]) -> tuple[Marginal, float]:
        previous, error = None, np.inf
        for run, shift in enumerate(_SHIFTS):
            tolerance = _FIRST_TOLERANCE[len(order)] / 6**run
            nested = Nested(self.target, self.modes, order, shift + order[0] / 23)
            marginal = Marginal(nested, tolerance, margin=22 if run else 12)
            if previous is not None and (error := marginal.discrepancy(previous)) < ACCURACY:
                return marginal, error
            previous = marginal
        raise self._unsettled(error)

    def _unsettled(self, error: float) -> NoReference:
        return NoReference(
            f"Quadrature over {self.target.names} did not settle: independent runs differ by {error:.1g}, "
            f"where {ACCURACY:g} is needed. The density is too rough, or too near the limits of floating "
            "point."
        )
