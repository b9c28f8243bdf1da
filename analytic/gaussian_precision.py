"""The precision of a Gaussian whose mean is known."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Distribution, show
from .gamma_noise import GammaNoise, most_likely_precision
from .gaussian import StudentT
from .gaussian_family import ScalarFamily, replicate_count, require_summary
from .gaussian_given_noise import student_replicates
from .moments import Moments
from .points import pick
from .printing import law, symbol
from .unknown_noise import UnknownNoise


class GaussianPrecision(UnknownNoise, ScalarFamily):
    """y ~ N(known_mean, 1/τ), with τ ~ Gamma(shape, rate).

    After N observations::

        shape_N = shape + N/2,  rate_N = rate + ½Σ(y - known_mean)²

    Parameters
    ----------
    shape, rate : float
        The Gamma prior on the precision τ = 1/σ². ``marginal`` also gives ``sigma`` and ``variance``.
    known_mean : float
        The mean of the observations.

    Examples
    --------
    >>> GaussianPrecision(shape=3, rate=4, known_mean=5).update(y=[2, 8])
    GaussianPrecision: tau ~ Gamma(shape=4, rate=13); y | tau ~ Normal(mean=5, precision=tau)
    """

    known_mean: float

    def __init__(self, *, shape: float, rate: float, known_mean: float) -> None:
        self._set_noise(shape, rate)
        self._set(known_mean=check.scalar("known_mean", known_mean))

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        misfit = self._misfit(require_summary(summary, Moments))
        return self._replace(_noise=self._noise.after(summary.count, misfit))

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with τ integrated out."""
        summary = self.summarize(y=y)
        mixed = self._noise.log_expectation(summary.count, self._misfit(summary) ** 2)
        return float(mixed - summary.count * np.log(2 * np.pi) / 2)

    def mle(self, *, y: ArrayLike) -> dict[str, float]:
        """N over the sum of squares about the known mean."""
        summary = self.summarize(y=y)
        return {"tau": most_likely_precision(summary.count, self._misfit(summary))}

    def predictive(self) -> Distribution:
        """The Student t distribution of one new observation."""
        return self._noise.student(self.known_mean, 1.0)

    def plug_in(self, point: Mapping[str, ArrayLike]) -> Distribution:
        """The distribution of one new observation if ``point`` were the truth."""
        return stats.norm(self.known_mean, check.positive("tau", pick(point, "tau")) ** -0.5)

    def joint_predictive(self, *, size: int) -> StudentT:
        """``size`` new observations, which are uncorrelated but share their scale."""
        count = replicate_count(size)
        return student_replicates(self._noise, np.full(count, self.known_mean), np.empty((count, 0)))

    def _misfit(self, summary: Moments) -> float:
        shift = np.sqrt(summary.count) * summary.aligned(1, None).deviation(self.known_mean).item()
        return float(np.hypot.reduce(summary.factor.ravel(), initial=abs(shift)))

    def _reference(self, point: Mapping[str, ArrayLike]) -> GammaNoise:
        return self._noise

    def _describe(self, latex: bool) -> list[str]:
        mean = show(self.known_mean, latex, np.sqrt(self.rate / self.shape))
        return [
            self._noise.describe(latex),
            law("y | tau", "Normal", latex, mean=mean, precision=symbol("tau", latex)),
        ]
