"""Find where the weights lie and how they spread, from gradients alone.

This is variational EM. Given the other variables, Newton's method fits a Gaussian to the weights. The
others then climb the log density averaged over that Gaussian, which keeps them out of a funnel's neck,
where a joint mode would be. The result only sets coordinates and starting points, so it may be rough.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .density import LogDensity

MAX_ROUNDS = 25
MAX_FAILURES = 2
MAX_NEWTON_STEPS = 25
MAX_SIGN_STEPS = 60
# One Newton step may widen a direction by the root of this at most, since its curvature may be noise.
LEAST_CURVATURE = 1e-4
SETTLED = 0.1


@dataclass
class Location:
    """The weights, ``point[block]``, are about N(point[block], basis basisᵀ) given the rest of ``point``."""

    density: LogDensity
    point: NDArray
    block: NDArray
    basis: NDArray

    @classmethod
    def at(cls, density: LogDensity, point: NDArray, block: NDArray) -> "Location":
        """A start, with no spread as yet."""
        return cls(density, point.copy(), block, np.zeros((len(block), len(block))))

    def settle(self, weights_first: bool = False) -> bool:
        """Alternate between the weights and the others. Returns whether a Gaussian fits the weights."""
        others = np.setdiff1d(np.arange(len(self.point)), self.block)
        self.basis = np.diag(self._axis_scales())
        if not weights_first:
            self._climb(others, step=1.0)
        failures = 0
        for _ in range(MAX_ROUNDS):
            fitted = self.fit_weights()
            failures += not fitted
            if self._climb(others, step=SETTLED) < SETTLED or failures > MAX_FAILURES:
                break
        return fitted and bool(np.isfinite(self.score()))

    def score(self) -> float:
        """The evidence lower bound, up to a constant."""
        return self._average(self.point, self._offsets())[0] + np.linalg.slogdet(self.basis)[1]

    def covers(self, other: "Location") -> bool:
        """Whether another location is within about one sd of this one in every direction."""
        gap = other.point - self.point
        gap[self.block] = np.linalg.solve(self.basis, gap[self.block])
        return bool(np.abs(gap).max() < 1)

    def slopes_and_curvatures(self) -> tuple[NDArray, NDArray]:
        """Along each weight alone, the log density's slope and its negative second derivative."""
        steps = 1 / np.linalg.norm(np.linalg.inv(self.basis), axis=0)
        ahead, behind = (
            np.array([self._probe(sign * step)[1][i] for i, step in enumerate(np.diag(steps))])
            for sign in (1, -1)
        )
        return (ahead + behind) / 2, (behind - ahead) / (2 * steps)

    def _probe(self, shift: NDArray) -> tuple[float, NDArray]:
        point = self.point.copy()
        point[self.block] += shift
        logp, gradient = self.density.logp_and_grad(point)
        return logp, gradient[self.block] if np.isfinite(logp) else np.full(len(shift), np.nan)

    def _axis_scales(self) -> NDArray:
        """For each weight alone, the step over which the slope changes as it does over one sd."""
        scales = np.ones(len(self.block))
        for i, axis in enumerate(np.eye(len(scales))):
            for _ in range(MAX_NEWTON_STEPS):
                step = scales[i] * axis
                curvature = abs(self._probe(-step)[1][i] - self._probe(step)[1][i]) * scales[i] / 2
                scales[i] /= np.sqrt(np.clip(np.nan_to_num(curvature, nan=np.inf), LEAST_CURVATURE, 1e6))
                if 0.25 < curvature < 4:
                    break
        return scales

    def fit_weights(self) -> bool:
        """Newton steps, each with the Hessian measured across one sd in the basis of the last.

        In that basis it is well conditioned whatever the design is, and kinks are smoothed over.
        """
        for _ in range(MAX_NEWTON_STEPS):
            ahead, behind = (
                np.array([self._probe(sign * column)[1] for column in self.basis.T]) @ self.basis
                for sign in (1, -1)
            )
            if not np.isfinite(behind - ahead).all():
                self.basis /= 10
                continue
            curvatures, axes = np.linalg.eigh((behind - ahead + (behind - ahead).T) / 4)
            turn = axes / np.sqrt(np.maximum(np.abs(curvatures), LEAST_CURVATURE))
            # The symmetric root keeps each column near its last direction, so the measurements settle.
            turn = turn @ axes.T
            self.basis = self.basis @ turn
            gain = self._search(self.basis @ (turn @ (ahead + behind).mean(axis=0) / 2))
            if gain < 1 and curvatures[0] > 0.3 and curvatures[-1] < 3:
                return True
        return False

    def _search(self, direction: NDArray) -> float:
        """Move the weights by about the best power of two times a direction, and return the gain."""
        here, length = self._probe(0 * direction)[0], 1.0
        best = self._probe(direction)[0]
        factor = 2.0 if best > here else 0.5
        for _ in range(MAX_SIGN_STEPS):
            trial = self._probe(factor * length * direction)[0]
            if trial <= best and best > here - SETTLED:
                break
            best, length = trial, factor * length
        if not best > here:
            return 0.0
        self.point[self.block] += length * direction
        return best - here

    def _offsets(self) -> NDArray:
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (2, len(self.block)))
        offsets = np.zeros((4, len(self.point)))
        offsets[:, self.block] = np.vstack([signs, -signs]) @ self.basis.T
        return offsets

    def _average(self, point: NDArray, offsets: NDArray) -> tuple[float, NDArray]:
        logps, gradients = zip(*map(self.density.logp_and_grad, point + offsets), strict=True)
        return sum(logps) / len(offsets), np.mean(gradients, axis=0)

    def _climb(self, others: NDArray, step: float) -> float:
        """Move the others uphill, and return the largest move.

        Only the gradient's signs are used (Rprop), since its size can span forty orders of magnitude.
        """
        if not len(others):
            return 0.0
        offsets, before = self._offsets(), self.point.copy()
        steps, signs = np.full(len(others), step), np.zeros(len(others))
        trial = self.point
        for _ in range(MAX_SIGN_STEPS):
            logp, gradient = self._average(trial, offsets)
            if np.isfinite(logp):
                self.point, last, signs = trial, signs, np.sign(gradient[others])
                steps *= np.select([signs * last > 0, (last == 0) & (signs != 0)], [1.5, 1.0], 0.5)
            else:
                steps /= 2
            if steps.max() < SETTLED / 3:
                break
            trial = self.point.copy()
            trial[others] += steps * signs
        return float(np.abs(self.point - before).max())
