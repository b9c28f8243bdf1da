"""Linear regression with an unknown noise precision."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Array, Distribution, show
from .gamma_noise import GammaNoise, most_likely_precision
from .gaussian import StudentT
from .gaussian_given_noise import GaussianGivenNoise, student_replicates
from .points import pick
from .printing import law, times_tau
from .regression import MIN_REMAINDER, Regression
from .summaries import RegressionSummary
from .unknown_noise import UnknownNoise, condition_jointly, joint_log_evidence


class NormalGammaRegression(UnknownNoise, Regression):
    """y ~ N(Xw, 1/τ), with w given τ ~ N(mean, (τλ)⁻¹) and τ ~ Gamma(shape, rate).

    After N rows::

        λ_N = λ + XᵀX,  μ_N = λ_N⁻¹(λ mean + Xᵀy),  shape_N = shape + N/2
        rate_N = rate + ½|y - Xμ_N|² + ½(μ_N - mean)ᵀλ(μ_N - mean)

    Each flat direction that the data settle takes one from N. The weights and new observations
    are Student t, with 2 shape_N degrees of freedom. X is read as by `LinearRegression`.

    Parameters
    ----------
    mean : float or array_like
        The prior mean of the weights.
    precision : float or array_like
        λ, as a number, a diagonal or a matrix. A zero makes that weight flat.
    shape, rate : float
        The Gamma prior on τ.

    Examples
    --------
    >>> posterior = NormalGammaRegression.flat().update(X=[[1, 0], [1, 1], [1, 2], [1, 3]], y=[1, 1, 3, 7])
    >>> posterior.mean.round(9)[1:], posterior.shape, round(posterior.rate, 9)
    (array([2.]), 1.0, 2.0)
    """

    def __init__(self, *, mean: ArrayLike = 0.0, precision: ArrayLike, shape: float, rate: float) -> None:
        Regression.__init__(self, mean, precision)
        self._set_noise(shape, rate)

    @classmethod
    def flat(cls) -> Self:
        """The reference prior p(w, τ) ∝ 1/τ, whose intervals are the classical t intervals."""
        return cls(precision=0, shape=1, rate=1)._replace(_noise=GammaNoise(0.0, 0.0))

    @property
    def cov(self) -> Any:
        """The covariance of w, with τ integrated out."""
        return self._unit_cov() * self._noise.mean_variance()

    def absorb(self, summary: RegressionSummary) -> Self:
        """The posterior after the data behind a summary."""
        if (summary := self._aligned(summary)).count == 0:
            return self
        form, noise = condition_jointly(self._sized(summary.width), self._noise, summary)
        return self._replace(_given=None, _form=form, _noise=noise, columns=summary.columns)

    def log_evidence(self, *, X: ArrayLike, y: ArrayLike) -> float:
        """log p(y given X), with w and τ integrated out."""
        self._require_evidence()
        summary = self.summarize(X=X, y=y)
        return joint_log_evidence(self._identified(summary.width), self._noise, summary)

    def mle(self, *, X: ArrayLike, y: ArrayLike) -> dict[str, Any]:
        """The least squares weights, and N over their residual sum of squares."""
        w, count, misfit = self._least_squares(X, y)
        return {"w": w, "tau": most_likely_precision(count, misfit)}

    def predictive(self, *, X: ArrayLike) -> Distribution:
        """The Student t distribution of one new observation at each row."""
        means, spreads = self._moments(X)
        return self._noise.student(means, np.hypot(1, spreads))

    def plug_in(self, point: Mapping[str, ArrayLike], *, X: ArrayLike) -> Distribution:
        """The distribution of one new observation at each row if ``point`` were the truth."""
        return stats.norm(self._line_at(point, X), check.positive("tau", pick(point, "tau")) ** -0.5)

    def joint_predictive(self, *, X: ArrayLike) -> StudentT:
        """One new observation at each row, all dependent through the w and τ that they share."""
        return student_replicates(self._noise, *self._joint_moments(X))

    def misreadings(self) -> dict[str, Self]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        return self._misread_weights() | super().misreadings()

    def _noise_scale(self) -> float:
        return 1.0

    def _leave_one_out(self, residuals: Array, remainders: Array) -> tuple[Array, Array]:
        self._noise.require_proper()
        shape, share = self.shape - 0.5, 1 - residuals**2 / remainders / (2 * self.rate)
        if shape <= 0:
            raise ValueError("tau is not identified once a row is left out")
        scale = np.sqrt(self.rate * np.maximum(share, MIN_REMAINDER) / shape / remainders)
        return stats.t.logpdf(residuals / remainders, 2 * shape, 0, scale), remainders * share

    def _reference(self, point: Mapping[str, ArrayLike]) -> GaussianGivenNoise:
        return GaussianGivenNoise(self._weights(point), self._noise)

    def _describe(self, latex: bool) -> list[str]:
        if self._given or self._sized().is_identified:
            resolved = self.is_proper and not self._given
            spread = self._weights({}).sd * np.sqrt(self.rate / self.shape) if resolved else None
            mean, precision = show(self.mean, latex, spread), times_tau(self.precision, latex)
            weights = law("w | tau", "Normal", latex, mean=mean, precision=precision)
        else:
            weights = self._describe_open(latex)
        return [weights, self._noise.describe(latex), *self._describe_columns(latex)]
