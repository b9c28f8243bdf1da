"""What the families with an unknown noise precision τ have in common."""

from typing import Self

from . import validation as check
from .belief import Distribution
from .gamma_noise import NAMES, GammaNoise
from .gaussian_family import GaussianFamily
from .square_root_form import SquareRootForm
from .summaries import RegressionSummary


class UnknownNoise(GaussianFamily):
    """A belief in which τ ~ Gamma(shape, rate)."""

    _noise: GammaNoise

    @property
    def shape(self) -> float:
        """The shape of the Gamma belief about τ."""
        return self._noise.shape

    @property
    def rate(self) -> float:
        """The rate of the Gamma belief about τ."""
        return self._noise.rate

    @property
    def is_proper(self) -> bool:
        """Whether the density integrates to one."""
        return self._noise.is_proper and super().is_proper

    def marginal(self, name: str) -> Distribution:
        """One parameter's frozen SciPy distribution, or that of ``sigma`` = τ^-½ or ``variance`` = 1/τ."""
        return self._noise.marginal(name) if name in NAMES else super().marginal(name)

    def misreadings(self) -> dict[str, Self]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        return {mistake: self._replace(_noise=noise) for mistake, noise in self._noise.misreadings().items()}

    def _set_noise(self, shape: float, rate: float) -> None:
        self._set(_noise=GammaNoise(check.positive("shape", shape), check.positive("rate", rate)))


def condition_jointly(
    prior: SquareRootForm, noise: GammaNoise, summary: RegressionSummary
) -> tuple[SquareRootForm, GammaNoise]:
    """The Normal-Gamma update. Each flat direction that the data settle spends one observation."""
    form, misfit = summary.condition(prior)
    spare = summary.count - (form.rank - prior.rank)
    exact_fit = spare == 0 or (noise.rate == 0 and misfit <= summary.rounding(form))
    return form, noise.after(spare, 0.0 if exact_fit else misfit)


def joint_log_evidence(prior: SquareRootForm, noise: GammaNoise, summary: RegressionSummary) -> float:
    """log p(y) under a proper Normal-Gamma prior."""
    form, misfit = summary.condition(prior)
    peak = prior.log_evidence(form.identified("w", summary.columns), summary.count, 0.0)
    return peak + float(noise.log_expectation(summary.count, misfit * misfit))
