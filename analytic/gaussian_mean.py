"""The mean of a Gaussian whose variance is known."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Distribution, show
from .gaussian import Gaussian
from .gaussian_family import ScalarFamily, misread_precisions, replicate_count, require_summary
from .moments import Moments
from .points import pick
from .printing import law, symbol
from .spreads import Independent, Replicates
from .square_root_form import SquareRootForm
from .summaries import RegressionSummary


class GaussianMean(ScalarFamily):
    """y ~ N(μ, σ²), with μ ~ N(μ₀, σ₀²).

    After N observations::

        1/σ_N² = 1/σ₀² + N/σ²,  μ_N = σ_N² (μ₀/σ₀² + Σy/σ²),  a new y ~ N(μ_N, σ² + σ_N²)

    Parameters
    ----------
    mean, sd : float
        μ₀ and σ₀.
    noise_sd : float
        σ.

    Examples
    --------
    >>> GaussianMean(mean=5, sd=3, noise_sd=3).update(y=[2, 4, 5])
    GaussianMean: mu ~ Normal(mean=4, sd=1.5); y | mu ~ Normal(mean=mu, sd=3)
    """

    mean: float
    sd: float
    noise_sd: float
    _form: SquareRootForm

    def __init__(self, *, mean: float, sd: float, noise_sd: float) -> None:
        mean, sd = check.scalar("mean", mean), check.positive("sd", sd)
        form = SquareRootForm.centred(np.array([mean]), np.array([[1 / sd]]))
        self._set(mean=mean, sd=sd, noise_sd=check.positive("noise_sd", noise_sd), _form=form)

    @property
    def cov(self) -> float:
        """The variance of μ."""
        return self.sd * self.sd

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        if require_summary(summary, Moments).count == 0:
            return self
        form, _ = self._condition(summary)
        return self._replace(mean=form.mean.item(), sd=1 / abs(form.root.item()), _form=form)

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with μ integrated out."""
        summary = self.summarize(y=y)
        form, misfit = self._condition(summary)
        return self._form.log_evidence(form, summary.count, misfit) - summary.count * float(
            np.log(self.noise_sd)
        )

    def mle(self, *, y: ArrayLike) -> dict[str, float]:
        """The sample mean."""
        summary = self.summarize(y=y)
        if summary.count == 0:
            raise ValueError("the MLE of mu does not exist: y has no rows")
        return {"mu": summary.mean.item()}

    def predictive(self) -> Distribution:
        """The distribution of one new observation."""
        return stats.norm(self.mean, np.hypot(self.noise_sd, self.sd))

    def plug_in(self, point: Mapping[str, ArrayLike]) -> Distribution:
        """The distribution of one new observation if ``point`` were the truth."""
        return stats.norm(check.scalar("mu", pick(point, "mu")), self.noise_sd)

    def joint_predictive(self, *, size: int) -> Gaussian:
        """``size`` new observations, which are correlated through the μ that they share."""
        ones = np.ones(replicate_count(size))
        return Gaussian(
            "y", self.mean * ones, Replicates(Independent(self.noise_sd), self.sd * ones[:, None])
        )

    def misreadings(self) -> dict[str, "GaussianMean"]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        given = {"mean": self.mean, "sd": self.sd, "noise_sd": self.noise_sd}
        return {
            mistake: GaussianMean(**given | {argument: precision**-0.5})
            for argument, what in (("sd", "prior"), ("noise_sd", "noise"))
            for mistake, precision in misread_precisions(what, 1 / given[argument] / given[argument]).items()
        }

    def _condition(self, summary: Moments) -> tuple[SquareRootForm, float]:
        return RegressionSummary.on_constant(summary).condition(self._form, self.noise_sd)

    def _reference(self, point: Mapping[str, ArrayLike]) -> Gaussian:
        return Gaussian("mu", self.mean, Independent(self.sd))

    def _describe(self, latex: bool) -> list[str]:
        noise = law("y | mu", "Normal", latex, mean=symbol("mu", latex), sd=show(self.noise_sd, latex))
        return [self._reference({}).describe(latex), noise]
