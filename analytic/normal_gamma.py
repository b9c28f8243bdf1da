"""A Gaussian whose mean and precision are both unknown."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Distribution, show
from .gamma_noise import GammaNoise, most_likely_precision
from .gaussian import Gaussian, StudentT
from .gaussian_family import ScalarFamily, replicate_count, require_summary
from .gaussian_given_noise import GaussianGivenNoise, student_replicates
from .moments import Moments
from .points import pick
from .printing import law, times_tau
from .spreads import Independent
from .square_root_form import SquareRootForm
from .summaries import RegressionSummary
from .unknown_noise import UnknownNoise, condition_jointly, joint_log_evidence
from .weight_priors import prior_form


class NormalGamma(UnknownNoise, ScalarFamily):
    """y ~ N(μ, 1/τ), with μ given τ ~ N(mean, 1/(κτ)) and τ ~ Gamma(shape, rate).

    After N observations with mean ȳ and scatter S = Σ(y - ȳ)²::

        κ_N = κ + N,  mean_N = (κ mean + Nȳ)/κ_N,  shape_N = shape + N/2
        rate_N = rate + S/2 + κN(ȳ - mean)²/(2κ_N)

    Parameters
    ----------
    mean, kappa : float
        The prior mean of μ, and how many observations it is worth. With κ = 0, μ is flat, and
        spends one observation of the shape.
    shape, rate : float
        The Gamma prior on τ.

    Examples
    --------
    >>> NormalGamma(mean=1, kappa=2, shape=3, rate=4).update(y=[2, 8])
    NormalGamma: mu | tau ~ Normal(mean=3, precision=4 * tau); tau ~ Gamma(shape=4, rate=21)
    """

    mean: float
    kappa: float
    _form: SquareRootForm

    def __init__(self, *, mean: float, kappa: float, shape: float, rate: float) -> None:
        mean, kappa = check.scalar("mean", mean), check.positive("kappa", kappa, or_zero=True)
        self._set(mean=mean, kappa=kappa, _form=prior_form(mean, kappa, 1))
        self._set_noise(shape, rate)

    @classmethod
    def flat(cls) -> Self:
        """The reference prior p(μ, τ) ∝ 1/τ, whose intervals are the classical t intervals."""
        return cls(mean=0, kappa=0, shape=1, rate=1)._replace(_noise=GammaNoise(0.0, 0.0))

    @property
    def is_proper(self) -> bool:
        """Whether the density integrates to one."""
        return self.kappa > 0 and super().is_proper

    @property
    def cov(self) -> float:
        """The variance of μ, with τ integrated out."""
        return self._unit_sd() ** 2 * self._noise.mean_variance()

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        if require_summary(summary, Moments).count == 0:
            return self
        form, noise = condition_jointly(self._form, self._noise, RegressionSummary.on_constant(summary))
        return self._replace(
            mean=form.mean.item(), kappa=self.kappa + summary.count, _form=form, _noise=noise
        )

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with μ and τ integrated out."""
        self._require_evidence()
        return joint_log_evidence(self._form, self._noise, RegressionSummary.on_constant(self.summarize(y=y)))

    def mle(self, *, y: ArrayLike) -> dict[str, float]:
        """The sample mean, and N over the scatter about it."""
        summary = self.summarize(y=y)
        _, misfit = RegressionSummary.on_constant(summary).least_squares()
        return {"mu": summary.mean.item(), "tau": most_likely_precision(summary.count, misfit)}

    def predictive(self) -> Distribution:
        """The Student t distribution of one new observation."""
        return self._noise.student(self.mean, np.hypot(1, self._unit_sd()))

    def plug_in(self, point: Mapping[str, ArrayLike]) -> Distribution:
        """The distribution of one new observation if ``point`` were the truth."""
        return stats.norm(
            check.scalar("mu", pick(point, "mu")), check.positive("tau", pick(point, "tau")) ** -0.5
        )

    def joint_predictive(self, *, size: int) -> StudentT:
        """``size`` new observations, which are dependent through the μ and τ that they share."""
        ones = np.ones(replicate_count(size))
        return student_replicates(self._noise, self.mean * ones, self._unit_sd() * ones[:, None])

    def _unit_sd(self) -> float:
        self._form.identified("mu")
        return self.kappa**-0.5

    def _reference(self, point: Mapping[str, ArrayLike]) -> GaussianGivenNoise:
        return GaussianGivenNoise(Gaussian("mu", self.mean, Independent(self._unit_sd())), self._noise)

    def _describe(self, latex: bool) -> list[str]:
        spread = np.sqrt(self.rate / self.shape / self.kappa) if self.is_proper else None
        mean, precision = show(self.mean, latex, spread), times_tau(self.kappa, latex)
        return [law("mu | tau", "Normal", latex, mean=mean, precision=precision), self._noise.describe(latex)]
