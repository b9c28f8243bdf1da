"""A Gamma belief about the rate of events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import distributions, validation
from .belief import Array, Distribution, Draws, Seed
from .count_predictives import Urn, suffix_sums
from .gamma_rate import GammaRate
from .log_densities import log_gamma_poisson, log_multinomial
from .points import pick, require_name
from .scores import discrete_scores
from .totals import Totals, inputs, is_count, per_row, replicates, require_aligned, shaped, sums_in, total_up


@dataclass(frozen=True, kw_only=True, repr=False)
class GammaPoisson(GammaRate):
    """Counts of events, with an unknown rate.

    ::

        model       yᵢ ~ Poisson(λ tᵢ),  λ ~ Gamma(a, b)
        update      a' = a + Σy,  b' = b + Σt
        predictive  negative binomial, with mean m = a t / b and variance m + m² / a
        evidence    Π (tᵢ^yᵢ / yᵢ!) · Γ(a') bᵃ / (Γ(a) b'ᵃ')

    The data are ``y`` and ``exposure`` (t): the time, area or population behind each count, one
    number or one a row, and 1 by default. The parameter is ``lam``.

    Parameters
    ----------
    shape, rate : float
        a and b, both positive: as if a events had been seen in an exposure of b.

    Examples
    --------
    >>> posterior = GammaPoisson(shape=3, rate=2).update(y=[4, 9], exposure=[2, 4])
    >>> posterior
    GammaPoisson: lam ~ Gamma(shape=16, rate=8)
    >>> float(posterior.predictive(exposure=4).var())
    12.0
    """

    def validate(self, *, y: ArrayLike, exposure: ArrayLike = 1) -> dict[str, Array]:
        """The counts and their exposures, as vectors of one length."""
        require_aligned("exposure", exposure, y)
        y = validation.counts("y", validation.vector("y", y))
        exposure = per_row("exposure", exposure, len(y))
        possible = (exposure > 0) | ((exposure == 0) & (y == 0))
        validation.require("exposure", exposure, possible, "positive, or zero with a count of zero")
        return {"y": y, "exposure": exposure}

    def summarize(self, *, y: ArrayLike, exposure: ArrayLike = 1) -> Totals:
        """The total count and the total exposure."""

        def add_up(**data: ArrayLike) -> list[float]:
            return [values.sum() for values in self.validate(**data).values()]

        return total_up("GammaPoisson", add_up, y=y, exposure=exposure)

    def absorb(self, summary: Totals) -> Self:
        """The posterior after the data behind a summary."""
        count, exposure = sums_in(summary, "GammaPoisson")
        return replace(self, shape=self.shape + count, rate=self.rate + exposure)

    def log_evidence(self, *, y: ArrayLike, exposure: ArrayLike = 1) -> float:
        """log p(y), with every constant."""
        y, exposure = self.validate(y=y, exposure=exposure).values()
        return float(log_gamma_poisson(y, exposure, self.shape, self.rate))

    def mle(self, *, y: ArrayLike, exposure: ArrayLike = 1) -> dict[str, float]:
        """Σy / Σt."""
        count, total_exposure = self.summarize(y=y, exposure=exposure).sums
        if total_exposure == 0:
            raise ValueError("the MLE does not exist: there is no exposure")
        return {"lam": count / total_exposure}

    def predictive(self, *, exposure: ArrayLike = 1) -> Distribution:
        """The negative binomial distribution of the count in each new exposure."""
        mean = inputs("exposure", exposure, whole=False) * self.shape / self.rate
        return distributions.negative_binomial(self.shape, mean)

    def plug_in(self, point: Mapping[str, ArrayLike], *, exposure: ArrayLike = 1) -> Distribution:
        """The Poisson predictive at one value of ``lam``."""
        lam = validation.positive("lam", pick(point, "lam"), or_zero=True)
        return distributions.poisson(lam * inputs("exposure", exposure, whole=False))

    def joint_predictive(self, *, size: int | None = None, exposure: ArrayLike = 1) -> "EventCounts":
        """``size`` new counts, or one for each exposure, that share one rate."""
        exposure = replicates("exposure", exposure, size, whole=False)
        plug_in = EventCounts(exposure, partial(self.plug_in, {"lam": self.shape / self.rate}))
        return EventCounts(exposure, self.predictive, plug_in)


@dataclass(frozen=True, eq=False)
class EventCounts:
    """M counts that share one rate: a reference for ``y``.

    Their total is the count in the total exposure. Given that, they are multinomial whatever the rate.
    """

    exposure: Array
    predictive: Callable[..., Distribution]
    plug_in: "EventCounts | None" = None

    def marginal(self, name: str) -> Distribution:
        """Each count by itself."""
        require_name(name, "y")
        return self.predictive(exposure=self.exposure)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Draws shaped (size, M)."""
        rng = np.random.default_rng(rng)
        totals = self._total.rvs(size, random_state=rng)
        return {"y": Urn(self._shares, plug_in=True).draw(totals, (size,), rng)}

    def logpdf(self, *, y: ArrayLike) -> Array:
        """The log probability of all M counts together."""
        y, possible = self._counts(y)
        value = self._total.logpmf(y.sum(axis=-1)) + log_multinomial(y, self._shares)
        return np.where(possible, value, -np.inf)[()]

    def standardize(self, rng: Seed = None, /, *, y: ArrayLike) -> Draws:
        """M scores: the total first, then each count's binomial share of what is left of it."""
        rng = np.random.default_rng(rng)
        y, possible = self._counts(y)
        left, chance = suffix_sums(y), self._shares / np.maximum(suffix_sums(self._shares), 1e-300)
        first = discrete_scores(self._total, left[..., :1], rng)
        rest = discrete_scores(distributions.binomial(left[..., :-1], chance[:-1]), y[..., :-1], rng)
        return {"y": np.where(possible[..., None], np.concatenate([first, rest], axis=-1), np.nan)}

    def rivals(self) -> dict[str, "EventCounts"]:
        """The predictive that forgets the uncertainty in the rate."""
        return {"a plug-in predictive, with lam fixed at its mean": self.plug_in} if self.plug_in else {}

    @property
    def _total(self) -> Distribution:
        return self.predictive(exposure=self.exposure.sum())

    @property
    def _shares(self) -> Array:
        weights = self.exposure if self.exposure.any() else np.ones_like(self.exposure)
        return weights / weights.sum()

    def _counts(self, y: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """The counts, with zeros for the impossible ones, and which draws have none of those."""
        y = shaped("y", y, self.exposure.shape)
        possible = is_count(y) & ((self.exposure > 0) | (y == 0))
        return np.where(possible, y, 0), np.asarray(possible.all(axis=-1))
