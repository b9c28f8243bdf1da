"""A Gamma belief about a Gaussian's precision τ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .belief import Array, Distribution, Draws, Seed, show
from .distributions import gamma, inverse_gamma, inverse_root_gamma
from .log_densities import log_gamma
from .points import pick, require_name
from .printing import law, words
from .scores import continuous_scores

NAMES = ("tau", "sigma", "variance")


@dataclass(frozen=True)
class GammaNoise:
    """τ ~ Gamma(shape, rate), as a reference for ``tau``. With shape = rate = 0 it is p(τ) ∝ 1/τ."""

    shape: float
    rate: float

    @property
    def is_proper(self) -> bool:
        return self.shape > 0 and self.rate > 0

    def require_proper(self) -> None:
        if self.shape <= 0:
            raise ValueError(
                "tau is not identified: a flat prior needs more observations than flat parameters"
            )
        if self.rate <= 0:
            raise ValueError("tau is not identified: the prior is flat and the data are fitted exactly")

    def after(self, count: int, misfit: float) -> "GammaNoise":
        """The belief after ``count`` residuals of total length ``misfit``."""
        rate = self.rate + misfit * misfit / 2
        if not np.isfinite(rate):
            raise ValueError("y is too large: its sum of squares overflows, so rescale it")
        return GammaNoise(self.shape + count / 2, rate)

    def log_expectation(self, count: int, squares: Array | float) -> Array:
        """log E[τ^(count/2) exp(-τ squares/2)], as prior over posterior, where nothing large cancels."""
        shape, rate = self.shape + count / 2, self.rate + squares / 2
        tau = shape / rate
        likelihood = count / 2 * np.log(tau) - tau * squares / 2
        return likelihood + log_gamma(tau, self.shape, self.rate) - log_gamma(tau, shape, rate)

    def mean_variance(self) -> float:
        """E[1/τ]."""
        self.require_proper()
        if self.shape <= 1:
            raise ValueError(f"the covariance is infinite unless shape > 1, but shape is {self.shape}")
        return self.rate / (self.shape - 1)

    def student(self, location: Array | float, scale: Array | float) -> Distribution:
        """N(location, scale²/τ) with τ integrated out."""
        self.require_proper()
        return stats.t(2 * self.shape, location, scale * np.sqrt(self.rate / self.shape))

    def marginal(self, name: str) -> Distribution:
        require_name(name, *NAMES)
        self.require_proper()
        if name == "sigma":
            return inverse_root_gamma(self.shape, scale=np.sqrt(self.rate))
        if name == "variance":
            return inverse_gamma(self.shape, scale=self.rate)
        return gamma(self.shape, scale=1 / self.rate)

    def mode(self, n_weights: int = 0) -> dict[str, Any]:
        """The peak of the density, jointly with weights whose precision is proportional to τ."""
        self.require_proper()
        power = self.shape - 1 + n_weights / 2
        if power <= 0:
            raise ValueError(
                f"there is no mode: with shape {self.shape} the density is highest as tau nears 0"
            )
        return {"tau": power / self.rate}

    def sample(self, size: int, rng: Seed = None) -> Draws:
        self.require_proper()
        draws = np.random.default_rng(rng).gamma(self.shape, 1 / self.rate, size)
        # A shape near zero puts mass below the smallest float, and a precision of zero has no Gaussian.
        return {"tau": np.maximum(draws, np.finfo(float).tiny)}

    def logpdf(self, **point: ArrayLike) -> Array:
        self.require_proper()
        tau, inside = precisions(point)
        return np.where(inside, log_gamma(tau, self.shape, self.rate), -np.inf)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        tau, inside = precisions(draws)
        return {"tau": np.where(inside, continuous_scores(self.marginal("tau"), tau), np.nan)}

    def misreadings(self) -> dict[str, "GammaNoise"]:
        return (
            {} if self.rate in (0, 1) else {"a rate passed as a scale": GammaNoise(self.shape, 1 / self.rate)}
        )

    def rivals(self) -> dict[str, "GammaNoise"]:
        lost = {"a lost Jacobian for log tau": GammaNoise(self.shape - 1, self.rate)}
        return self.misreadings() | (lost if self.shape > 1 else {})

    def describe(self, latex: bool) -> str:
        if self.shape == self.rate == 0:
            return (r"p(\tau) \propto 1/\tau" if latex else "p(tau) ∝ 1/tau") + words(" (improper)", latex)
        line = law("tau", "Gamma", latex, shape=show(self.shape, latex, 50), rate=show(self.rate, latex))
        return line if self.is_proper else line + words(" (improper)", latex)


def precisions(point: dict[str, ArrayLike]) -> tuple[Array, Any]:
    """A point's ``tau``, with 1 in place of any value off the support, and where it is on it."""
    tau = pick(point, "tau")
    inside = (tau > 0) & (tau < np.inf)
    return np.where(inside, tau, 1.0), inside


def most_likely_precision(count: int, misfit: float) -> float:
    """The MLE of τ from ``count`` residuals of total length ``misfit``."""
    if misfit == 0:
        raise ValueError("the MLE of tau does not exist: the data leave no residual")
    return count / misfit / misfit
