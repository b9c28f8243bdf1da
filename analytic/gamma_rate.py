"""A Gamma belief about a rate, whatever the likelihood."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import distributions, validation
from .belief import Array, Distribution, Draws, Seed, SummarizedBelief, show
from .points import require_name
from .scores import continuous_scores


@dataclass(frozen=True, kw_only=True, repr=False)
class GammaRate(SummarizedBelief):
    """lam ~ Gamma(shape, rate): what `GammaPoisson` and `GammaGamma` share."""

    shape: float
    rate: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, validation.positive(name, value))

    def mode(self) -> dict[str, float]:
        """(shape - 1) / rate."""
        if self.shape < 1:
            raise ValueError("the mode does not exist: with shape below 1 the density is unbounded at 0")
        return {"lam": (self.shape - 1) / self.rate}

    def marginal(self, name: str) -> Distribution:
        """The Gamma distribution of ``"lam"``."""
        require_name(name, "lam")
        return distributions.gamma(self.shape, scale=1 / self.rate)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``lam``."""
        return {"lam": np.random.default_rng(rng).standard_gamma(self.shape, size) / self.rate}

    def logpdf(self, *, lam: ArrayLike) -> Array:
        """The log density, over any leading axes."""
        return self.marginal("lam").logpdf(validation.numbers("lam", lam))

    def standardize(self, rng: Seed = None, /, *, lam: ArrayLike) -> Draws:
        """Draws of ``lam`` as standard normal scores."""
        return {"lam": continuous_scores(self.marginal("lam"), lam)}

    def rivals(self) -> dict[str, Self]:
        """A mishandled Jacobian of log lam, and the rate taken for a scale."""
        rivals = {"the Jacobian of the log transform is counted twice": replace(self, shape=self.shape + 1)}
        if self.shape > 1:
            rivals["the Jacobian of the log transform is lost"] = replace(self, shape=self.shape - 1)
        if self.rate != 1:
            rivals["the Gamma's rate is used as its scale"] = replace(self, rate=1 / self.rate)
        return rivals

    def misreadings(self) -> dict[str, Self]:
        """The prior with its rate taken for a scale, or with its two arguments swapped."""
        readings = {
            "the prior's rate is used as a scale": replace(self, rate=1 / self.rate),
            "the prior's shape and rate are swapped": replace(self, shape=self.rate, rate=self.shape),
        }
        return {mistake: prior for mistake, prior in readings.items() if prior != self}

    def _describe(self, latex: bool) -> list[str]:
        shape, rate = show(self.shape, latex), show(self.rate, latex)
        if latex:
            return [rf"\lambda \sim \operatorname{{Gamma}}({shape},\ \text{{rate}} = {rate})"]
        return [f"lam ~ Gamma(shape={shape}, rate={rate})"]
