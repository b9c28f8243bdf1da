"""Kernel hyperparameters and noise that maximise the evidence (MLE-II)."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from .belief import Array
from .gaussian_process import GaussianProcess
from .kernel_algebra import KernelFunction, as_kernel
from .kernel_dials import Dials
from .kernel_fit import KernelFit
from .kernels import RBF

# Log evidences closer than this are a tie, and a tie with a limit is reported as that limit.
_TIE = 1e-6
_STEP = 1e-3
_REFUSED = 1e12


def maximize_kernel_evidence(
    *, X: ArrayLike, y: ArrayLike, kernel: KernelFunction | None = None
) -> GaussianProcess:
    """The `GaussianProcess` prior under which the data are most probable.

    It tunes the noise and every ``variance`` and ``length`` in the kernel. The search starts from a grid
    over the scales of the data, so it depends neither on their units nor on the values in ``kernel``.
    The evidence can have several peaks, and the search is not sure to find the highest. Without
    repeated inputs a `kernels.Nugget` cannot be told from the noise, and only their sum has meaning.

    Parameters
    ----------
    X, y : array_like
        As for `GaussianProcess.update`. Nothing is centred: add `kernels.Constant` for a level.
    kernel : callable, default RBF()
        The form of the kernel. A ``length`` for each column is tuned for each. Any other callable is
        multiplied by a tuned constant, and scikit-learn's are also tuned within their own bounds.

    Returns
    -------
    GaussianProcess
        A prior. Where the optimum is a limit, such as no noise or an infinite length, it stands at the
        edge of the search, and says so in ``boundary`` and when printed.

    Examples
    --------
    >>> x = np.linspace(0, 6, 12)
    >>> maximize_kernel_evidence(X=x, y=np.sin(x)).boundary
    ('the evidence is highest at the upper limit of the RBF variance: the noise is negligible beside it',)
    """
    form = RBF() if kernel is None else as_kernel(kernel)
    inputs, response = GaussianProcess(kernel=form, noise_precision=1).validate(X=X, y=y).values()
    if len(response) < 2 or not response.any():
        raise ValueError("the evidence has no maximum: y must have two or more rows, and not be all zero")
    unit = np.abs(response).max()
    dials = Dials(form, inputs)
    search = _Search(dials, inputs, response / unit)
    grid = product(np.linspace(0, 1, 7), np.log([0.3, 30, 1e4]))
    starts = sorted((dials.start(*point) for point in grid), key=search.cost)
    best = min((search.settle(start) for start in (starts[0], starts[2], starts[5])), key=search.cost)
    fit = search.fit(best)
    noise = fit.misfit / len(response) * unit**2
    prior = GaussianProcess(kernel=dials.kernel(best, noise), noise_precision=1 / noise)
    return prior._replace(boundary=dials.limits_reached(best))


class _Search:
    """The evidence as a function of log ratios to the noise, whose own best value has a closed form."""

    def __init__(self, dials: Dials, X: Array, y: Array) -> None:
        self.dials, self.X, self.y = dials, X, y
        self._costs: dict[bytes, float] = {}

    def fit(self, point: Array) -> KernelFit:
        kernel = self.dials.kernel(point)
        return KernelFit(kernel, self.X, self.y, 1 + kernel.white(self.X))

    def cost(self, point: Array) -> float:
        """Minus the log evidence at the best noise, up to a constant."""
        if (key := point.tobytes()) not in self._costs:
            try:
                fit = self.fit(point)
                self._costs[key] = len(self.y) / 2 * np.log(fit.misfit) - fit.log_normalizer
            except ValueError:
                # Some settings lose the noise in rounding. If all do, the final fit says why.
                self._costs[key] = _REFUSED
        return self._costs[key]

    def settle(self, point: Array) -> Array:
        """Follow the gradient, and cross the plateaus where it vanishes by trying each dial's range."""
        while True:
            bounds = self.dials.bounds
            point = minimize(self.cost, point, jac=self._gradient, bounds=bounds, options={"ftol": 1e-11}).x
            moves = [move for index in range(len(point)) for move in self._along(point, index, 9)]
            if self.cost(better := min(moves, key=self.cost)) > self.cost(point) - 1e-3:
                break
            point = better
        for index in range(len(point)):
            limit = min(self._along(point, index, 2), key=self.cost)
            point = limit if self.cost(limit) < self.cost(point) + _TIE else point
        return point

    def _gradient(self, point: Array) -> Array:
        """Central differences, with a step that the rounding of a nearly singular matrix cannot swamp."""
        steps = _STEP * np.eye(len(point))
        return np.array([self.cost(point + step) - self.cost(point - step) for step in steps]) / (2 * _STEP)

    def _along(self, point: Array, index: int, count: int) -> list[Array]:
        chosen = np.arange(len(point)) == index
        low, high = self.dials.bounds[index]
        return [np.where(chosen, value, point) for value in np.linspace(low, high, count)]
