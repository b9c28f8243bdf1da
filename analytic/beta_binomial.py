"""A Beta belief about a probability of success."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import distributions, validation
from .belief import Array, Distribution, Draws, Seed, SummarizedBelief, show
from .count_predictives import CountRows, Successes, Urn
from .log_densities import log_dirichlet_multinomial
from .points import pick, require_name
from .scores import continuous_scores
from .totals import Totals, inputs, per_row, replicates, require_aligned, sums_in, total_up


@dataclass(frozen=True, kw_only=True, repr=False)
class BetaBinomial(SummarizedBelief):
    """Successes in trials, with an unknown probability.

    ::

        model       yᵢ ~ Binomial(nᵢ, θ),  θ ~ Beta(α, β)
        update      α' = α + Σy,  β' = β + Σ(n - y)
        predictive  BetaBinomial(n, α, β)
        evidence    Π C(nᵢ, yᵢ) · B(α', β') / B(α, β)

    The data are ``y`` and ``trials`` (n), one number or one a row. The default of 1 is the Bernoulli
    model. The parameter is ``theta``.

    Parameters
    ----------
    alpha, beta : float
        α and β: the prior counts of successes and of failures, both positive.

    Examples
    --------
    >>> posterior = BetaBinomial(alpha=2, beta=3).update(y=[3, 1], trials=[8, 2])
    >>> posterior
    BetaBinomial: theta ~ Beta(alpha=6, beta=9)
    >>> float(posterior.predictive(trials=10).mean())
    4.0
    """

    alpha: float
    beta: float

    def __post_init__(self) -> None:
        for name in ("alpha", "beta"):
            object.__setattr__(self, name, validation.positive(name, getattr(self, name)))

    def validate(self, *, y: ArrayLike, trials: ArrayLike = 1) -> dict[str, Array]:
        """The successes and their trials, as vectors of one length."""
        require_aligned("trials", trials, y)
        y = validation.counts("y", validation.vector("y", y))
        trials = validation.counts("trials", per_row("trials", trials, len(y)))
        validation.require("y", y, y <= trials, "at most its number of trials (1 unless trials= is given)")
        return {"y": y, "trials": trials}

    def summarize(self, *, y: ArrayLike, trials: ArrayLike = 1) -> Totals:
        """The numbers of successes and of failures."""
        return total_up("BetaBinomial", lambda **data: self._table(**data).sum(axis=0), y=y, trials=trials)

    def absorb(self, summary: Totals) -> Self:
        """The posterior after the data behind a summary."""
        successes, failures = sums_in(summary, "BetaBinomial")
        return replace(self, alpha=self.alpha + successes, beta=self.beta + failures)

    def log_evidence(self, *, y: ArrayLike, trials: ArrayLike = 1) -> float:
        """log p(y), with the binomial coefficients: a count is likelier than any one sequence."""
        return float(log_dirichlet_multinomial(self._table(y, trials), self._urn.weights))

    def mle(self, *, y: ArrayLike, trials: ArrayLike = 1) -> dict[str, float]:
        """The share of successes."""
        successes, failures = self.summarize(y=y, trials=trials).sums
        if successes + failures == 0:
            raise ValueError("the MLE does not exist: there are no trials")
        return {"theta": successes / (successes + failures)}

    def mode(self) -> dict[str, float]:
        """(α - 1) / (α + β - 2)."""
        if min(self.alpha, self.beta) < 1:
            raise ValueError("the mode does not exist: with alpha or beta below 1 the density is unbounded")
        if self.alpha == self.beta == 1:
            raise ValueError("the mode does not exist: with alpha = beta = 1 the density is flat")
        return {"theta": (self.alpha - 1) / ((self.alpha - 1) + (self.beta - 1))}

    def marginal(self, name: str) -> Distribution:
        """The Beta distribution of ``"theta"``."""
        require_name(name, "theta")
        return distributions.beta(self.alpha, self.beta)

    def predictive(self, *, trials: ArrayLike = 1) -> Distribution:
        """The beta-binomial distribution of the successes in each new number of trials."""
        return distributions.beta_binomial(inputs("trials", trials, whole=True), self.alpha, self.beta)

    def plug_in(self, point: Mapping[str, ArrayLike], *, trials: ArrayLike = 1) -> Distribution:
        """The binomial predictive at one value of ``theta``."""
        theta = validation.scalar("theta", pick(point, "theta"))
        if not 0 <= theta <= 1:
            raise ValueError(f"theta must be between 0 and 1, but is {theta}")
        return distributions.binomial(inputs("trials", trials, whole=True), theta)

    def joint_predictive(self, *, size: int | None = None, trials: ArrayLike = 1) -> Successes:
        """``size`` new counts, or one for each number of trials, that share one theta."""
        return Successes(CountRows(self._urn, replicates("trials", trials, size, whole=True)))

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``theta``."""
        return {"theta": np.random.default_rng(rng).beta(self.alpha, self.beta, size)}

    def logpdf(self, *, theta: ArrayLike) -> Array:
        """The log density, over any leading axes."""
        return self.marginal("theta").logpdf(validation.numbers("theta", theta))

    def standardize(self, rng: Seed = None, /, *, theta: ArrayLike) -> Draws:
        """Draws of ``theta`` as standard normal scores."""
        return {"theta": continuous_scores(self.marginal("theta"), theta)}

    def rivals(self) -> dict[str, Self]:
        """What a sampler on the log odds gives if it mishandles the Jacobian θ(1 - θ)."""
        shifts = {"the Jacobian of the logit transform is counted twice": 1}
        if min(self.alpha, self.beta) > 1:
            shifts["the Jacobian of the logit transform is lost"] = -1
        return {text: replace(self, alpha=self.alpha + s, beta=self.beta + s) for text, s in shifts.items()}

    def misreadings(self) -> dict[str, Self]:
        """The prior with successes and failures the wrong way round."""
        swapped = replace(self, alpha=self.beta, beta=self.alpha)
        return {} if swapped == self else {"the prior's alpha and beta are swapped": swapped}

    def _table(self, y: ArrayLike, trials: ArrayLike) -> Array:
        """Each row's successes and failures."""
        y, trials = self.validate(y=y, trials=trials).values()
        return np.array([y, trials - y]).T

    @property
    def _urn(self) -> Urn:
        return Urn(np.array([self.alpha, self.beta]))

    def _describe(self, latex: bool) -> list[str]:
        alpha, beta = show(self.alpha, latex), show(self.beta, latex)
        if latex:
            return [rf"\theta \sim \operatorname{{Beta}}({alpha},\ {beta})"]
        return [f"theta ~ Beta(alpha={alpha}, beta={beta})"]
