"""The Laplace approximation: a Gaussian at the mode, with the curvature found there."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
from scipy import optimize, stats

from analytic.belief import Array
from ppl_models.sampling import log_density
from ppl_models.sampling.density import LogDensity
from ppl_models.sampling.interpreter import evaluate_draws

CLIMBS = 8
# Steps for differencing the gradient, in sds. At a smooth mode both give the same curvature.
FINE, COARSE = 1e-3, 1e-2
AGREEMENT = 1e-2


class NoApproximation(ValueError):
    """The model has no Laplace approximation."""


class Laplace:
    """N(mode, -Hessian⁻¹) for the log density of PyMC's unconstrained variables, Jacobian included.

    A positive variable's marginal is therefore log-normal. ``draws`` of the true posterior serve only to
    start the search, so that it finds the highest mode whatever the units.
    """

    def __init__(self, model: pm.Model, draws: Mapping[str, Array]) -> None:
        self._density = log_density(model)
        self.mode, root = _fit(self._density, _unconstrain(model, draws))
        self.sd = np.linalg.norm(root, axis=1)

    def marginal(self, name: str) -> "Transformed":
        """One free variable's approximate posterior, elementwise."""
        moved = self._density.constrain(self.mode + np.vstack([0 * self.sd, np.diag(self.sd)]), [name])[name]
        if np.any(np.sum(moved[1:] != moved[0], axis=0) > 1):
            raise NoApproximation(
                f"Laplace marginals are not available for {name!r}, whose constraint involves other values"
            )
        return Transformed(self, name)

    def at(self, name: str, scores: Array) -> Array:
        """A variable's values when each unconstrained coordinate is this many sds from the mode."""
        return self._density.constrain(self.mode + np.outer(scores, self.sd), [name])[name]


class Transformed:
    """A monotone function of a Gaussian, with moments by Gauss-Hermite quadrature."""

    def __init__(self, laplace: Laplace, name: str) -> None:
        self._laplace, self._name = laplace, name
        nodes, weights = np.polynomial.hermite_e.hermegauss(80)
        self._values, self._weights = laplace.at(name, nodes), weights / weights.sum()

    def mean(self) -> Array:
        return np.average(self._values, axis=0, weights=self._weights)

    def std(self) -> Array:
        return np.sqrt(np.average((self._values - self.mean()) ** 2, axis=0, weights=self._weights))

    def interval(self, probability: float) -> Array:
        return np.sort(self._laplace.at(self._name, np.array(stats.norm.interval(probability))), axis=0)


def _unconstrain(model: pm.Model, draws: Mapping[str, Array]) -> Array:
    """Draws of the free variables as rows of the vector that the log density takes."""
    given = {variable: draws[variable.name] for variable in model.free_RVs}
    transforms = map(model.rvs_to_transforms.get, given)
    outputs = [t.forward(v, *v.owner.inputs) if t else v for v, t in zip(given, transforms, strict=True)]
    count = len(draws[model.free_RVs[0].name])
    with np.errstate(divide="ignore"):
        points = np.hstack([values.reshape(count, -1) for values in evaluate_draws(outputs, given, count)])
    return points[np.isfinite(points).all(axis=1)]


def _fit(density: LogDensity, points: Array) -> tuple[Array, Array]:
    """The mode, and a square root of the covariance."""
    heights = np.array([density.logp_and_grad(point)[0] for point in points])
    bulk = points[np.argsort(-heights)[: len(points) // 2]]
    root = np.linalg.qr(bulk - bulk.mean(axis=0), mode="r").T / np.sqrt(len(bulk))
    peaks = [_climb(density, start, root) for start in bulk[:: len(bulk) // CLIMBS]]
    mode = max(peaks, key=lambda peak: density.logp_and_grad(peak)[0])
    # The first pass finds the mode's own scale, and the second measures on that scale.
    root = _whiten(density, mode, _whiten(density, mode, root))
    slope = root.T @ density.logp_and_grad(mode)[1]
    change = _curvature(density, mode, root, COARSE) - np.eye(len(mode))
    if not max(np.abs(slope).max(), np.abs(change).max()) < AGREEMENT:
        raise _no_curvature()
    return mode + root @ slope, root


def _climb(density: LogDensity, start: Array, root: Array) -> Array:
    def cost(z: Array) -> tuple[float, Array]:
        logp, gradient = density.logp_and_grad(start + root @ z)
        return -logp, -root.T @ gradient

    with np.errstate(all="ignore"):
        found = optimize.minimize(cost, np.zeros(len(start)), jac=True, method="BFGS", tol=1e-8)
    return start + root @ found.x


def _curvature(density: LogDensity, mode: Array, root: Array, step: float) -> Array:
    """Minus the Hessian in the coordinates z of mode + root @ z, by central differences of the gradient."""
    above, below = mode + step * root.T, mode - step * root.T
    results = [density.logp_and_grad(point) for point in (*above, *below)]
    if not all(np.isfinite(logp) for logp, _ in results):
        raise _no_curvature()
    gradients = np.reshape([gradient @ root for _, gradient in results], (2, *root.shape))
    # Far from zero, the steps that floating point took are not quite those asked for.
    taken = np.linalg.solve(root, (above - below).T).T
    curvature = np.linalg.solve(taken, gradients[1] - gradients[0])
    return (curvature + curvature.T) / 2


def _whiten(density: LogDensity, mode: Array, root: Array) -> Array:
    """A root in whose coordinates the curvature is the identity."""
    try:
        return np.linalg.solve(np.linalg.cholesky(_curvature(density, mode, root, FINE)), root.T).T
    except np.linalg.LinAlgError:
        raise _no_curvature() from None


def _no_curvature() -> NoApproximation:
    return NoApproximation(
        "There is no Laplace approximation: the log density has no definite curvature at its mode. "
        "The mode is at a kink (as a Laplace prior or Laplace noise makes), on a flat top, or on an edge."
    )
