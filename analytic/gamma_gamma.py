"""A Gamma belief about the rate of exponential or Gamma observations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import distributions, validation
from .belief import Array, Distribution, Draws, Seed, show
from .dirichlet_multinomial import dirichlet_scores
from .gamma_rate import GammaRate
from .gaussian_family import replicate_count
from .log_densities import log_dirichlet, log_gamma
from .points import pick, require_name
from .scores import continuous_scores
from .totals import Totals, shaped, sums_in, total_up


@dataclass(frozen=True, kw_only=True, repr=False)
class GammaGamma(GammaRate):
    """Positive measurements, such as waiting times, with an unknown rate.

    ::

        model       yᵢ ~ Gamma(k, λ),  λ ~ Gamma(a, b)
        update      a' = a + N k,  b' = b + Σy
        predictive  y / b ~ BetaPrime(k, a), which for k = 1 is the Lomax distribution
        evidence    Π (yᵢᵏ⁻¹ / Γ(k)) · Γ(a') bᵃ / (Γ(a) b'ᵃ')

    The parameter is ``lam``. A ``y`` of zero is allowed only where it has a density, at k = 1.

    Parameters
    ----------
    shape, rate : float
        a and b, both positive.
    known_shape : float, default 1
        k: the shape of each observation. The default is the exponential model.

    Examples
    --------
    >>> posterior = GammaGamma(shape=3, rate=2).update(y=[1.5, 4.5])
    >>> posterior
    GammaGamma: lam ~ Gamma(shape=5, rate=8); y | lam ~ Gamma(shape=1, rate=lam)
    >>> float(posterior.predictive().mean())
    2.0
    """

    known_shape: float = 1.0

    def validate(self, *, y: ArrayLike) -> dict[str, Array]:
        """The observations, as a vector."""
        y = validation.vector("y", y)
        exponential = self.known_shape == 1
        validation.require("y", y, y >= 0 if exponential else y > 0, "positive" + " or zero" * exponential)
        return {"y": y}

    def summarize(self, *, y: ArrayLike) -> Totals:
        """The number of observations and their sum."""
        return total_up("GammaGamma", lambda y: (np.size(y), self.validate(y=y)["y"].sum()), y=y)

    def absorb(self, summary: Totals) -> Self:
        """The posterior after the data behind a summary."""
        count, total = sums_in(summary, "GammaGamma")
        return replace(self, shape=self.shape + count * self.known_shape, rate=self.rate + total)

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), as likelihood × prior / posterior at the posterior mean, where nothing cancels."""
        y = self.validate(y=y)["y"]
        posterior = self.update(y=y)
        lam = posterior.shape / posterior.rate
        likelihood = log_gamma(y, self.known_shape, lam).sum()
        return float(likelihood + self.logpdf(lam=lam) - posterior.logpdf(lam=lam))

    def mle(self, *, y: ArrayLike) -> dict[str, float]:
        """N k / Σy."""
        count, total = self.summarize(y=y).sums
        if total == 0:
            raise ValueError("the MLE does not exist: y has no positive value")
        return {"lam": count * self.known_shape / total}

    def predictive(self) -> Distribution:
        """The scaled beta prime distribution of one new observation."""
        return distributions.beta_prime(self.known_shape, self.shape, scale=self.rate)

    def plug_in(self, point: Mapping[str, ArrayLike]) -> Distribution:
        """The Gamma predictive at one value of ``lam``."""
        lam = validation.positive("lam", pick(point, "lam"))
        return distributions.gamma(self.known_shape, scale=1 / lam)

    def joint_predictive(self, *, size: int = 1) -> "Durations":
        """``size`` new observations that share one rate."""
        return Durations(self, replicate_count(size))

    def _describe(self, latex: bool) -> list[str]:
        known = show(self.known_shape, latex)
        if latex:
            likelihood = rf"y \mid \lambda \sim \operatorname{{Gamma}}({known},\ \text{{rate}} = \lambda)"
        else:
            likelihood = f"y | lam ~ Gamma(shape={known}, rate=lam)"
        return [*super()._describe(latex), likelihood]


@dataclass(frozen=True)
class Durations:
    """M positive observations that share one rate: a reference for ``y``.

    Their total is one observation of shape M k. Their shares of it are Dirichlet whatever the rate.
    With ``plug_in``, the rate is fixed at its mean.
    """

    belief: GammaGamma
    size: int
    plug_in: bool = False

    def marginal(self, name: str) -> Distribution:
        """Each observation by itself."""
        require_name(name, "y")
        return self._sum_of(np.ones(self.size))

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Draws shaped (size, M)."""
        rng = np.random.default_rng(rng)
        totals = self._sum_of(self.size).rvs((size, 1), random_state=rng)
        return {"y": totals * rng.dirichlet(self._shapes, size)}

    def logpdf(self, *, y: ArrayLike) -> Array:
        """The log density of all M observations together."""
        y, possible = self._values(y)
        total = y.sum(axis=-1)
        shares = log_dirichlet(y / total[..., None], self._shapes) - (self.size - 1) * np.log(total)
        return np.where(possible, self._sum_of(self.size).logpdf(total) + shares, -np.inf)[()]

    def standardize(self, rng: Seed = None, /, *, y: ArrayLike) -> Draws:
        """M scores: the total first, then each observation's Beta share of what is left of it."""
        y, possible = self._values(y)
        first = continuous_scores(self._sum_of(self.size), y.sum(axis=-1, keepdims=True))
        scores = np.concatenate([first, dirichlet_scores(y, self._shapes)], axis=-1)
        return {"y": np.where(possible[..., None], scores, np.nan)}

    def rivals(self) -> dict[str, Self]:
        """The predictive that forgets the uncertainty in the rate."""
        mistake = "a plug-in predictive, with lam fixed at its mean"
        return {} if self.plug_in else {mistake: replace(self, plug_in=True)}

    @property
    def _shapes(self) -> Array:
        return np.full(self.size, self.belief.known_shape)

    def _sum_of(self, count: int | Array) -> Distribution:
        shape, rate = self.belief.shape, self.belief.rate
        if self.plug_in:
            return distributions.gamma(count * self.belief.known_shape, scale=rate / shape)
        return distributions.beta_prime(count * self.belief.known_shape, shape, scale=rate)

    def _values(self, y: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """The values, with ones for the impossible, and which draws have none of those."""
        y = shaped("y", y, (self.size,))
        possible = np.isfinite(y) & (y >= 0)
        return np.where(possible, np.maximum(y, np.finfo(float).tiny), 1), np.asarray(possible.all(axis=-1))
