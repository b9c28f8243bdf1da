"""A Dirichlet belief about the probabilities of K categories."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import distributions, validation
from .belief import Array, Distribution, Draws, Seed, SummarizedBelief, show
from .count_predictives import CountRows, OneRow, Urn, suffix_sums, sums_of_others
from .log_densities import log_dirichlet, log_dirichlet_multinomial
from .points import all_in_order, in_order, pick, require_name
from .printing import listing, words
from .scores import from_tails
from .tables import Labels, column_order, labels_of
from .tails import beta_tails
from .totals import Totals, inputs, replicates, shaped, total_up

# Wide enough for probabilities that were stored as float32 or printed to six digits.
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DirichletMultinomial(SummarizedBelief):
    """Counts in K categories, with unknown probabilities.

    ::

        model       yᵢ ~ Multinomial(nᵢ, θ),  θ ~ Dirichlet(α)
        update      α' = α + Σyᵢ
        predictive  DirichletMultinomial(n, α)
        evidence    Π (nᵢ! / Πₖ yᵢₖ!) · B(α') / B(α)

    The data ``y`` are rows of K counts, and nᵢ is each row's sum. One-hot rows are the categorical
    model. Predictions take ``trials`` (n). The parameter is ``theta``.

    Parameters
    ----------
    alpha : array_like, shape (K,)
        α: the prior count of each category, all positive.
    columns : sequence, optional
        The categories' names, by default those of a Series ``alpha`` or of the first frame seen.
        Frames are matched to them by name.

    Examples
    --------
    >>> posterior = DirichletMultinomial(alpha=[2, 3, 2]).update(y=[[2, 0, 1]])
    >>> posterior
    DirichletMultinomial: theta ~ Dirichlet(alpha=[4, 3, 3])
    >>> posterior.predictive(trials=20).mean()
    array([8., 6., 6.])
    """

    alpha: Array
    columns: Labels

    def __init__(self, *, alpha: ArrayLike, columns: Iterable[Hashable] | None = None) -> None:
        weights = validation.vector("alpha", alpha)
        if len(weights) < 2:
            raise ValueError(f"alpha must have a value for each of two or more categories, but is {weights}")
        validation.require("alpha", weights, weights > 0, "positive")
        indexed = labels_of("alpha", alpha) if np.ndim(alpha) == 1 else None
        names = indexed if columns is None else tuple(columns)
        if names is not None and not len(names) == len(set(names)) == len(weights):
            raise ValueError(f"columns must be {len(weights)} distinct names, but is {names}")
        order = column_order("alpha", indexed, names)
        vars(self).update(alpha=validation.frozen(weights[order or slice(None)]), columns=names)

    @property
    def labels(self) -> Mapping[str, Sequence[Hashable]]:
        """The categories' names, as the coordinates of theta."""
        return {} if self.columns is None else {"theta": self.columns}

    def validate(self, *, y: ArrayLike) -> dict[str, Array]:
        """The counts, shaped (N, K), in the order of ``columns``."""
        order = column_order("y", labels_of("y", y) if np.ndim(y) == 2 else None, self.columns)
        counts = validation.counts("y", validation.rows("y", y, len(self.alpha)))
        return {"y": counts if order is None else counts[:, order]}

    def summarize(self, *, y: ArrayLike) -> Totals:
        """The total count in each category."""
        unlabelled = DirichletMultinomial(alpha=self.alpha)
        totals = total_up("DirichletMultinomial", lambda y: unlabelled.validate(y=y)["y"].sum(axis=0), y=y)
        return self._aligned(replace(totals, columns=labels_of("y", y)))

    def absorb(self, summary: Totals) -> Self:
        """The posterior after the data behind a summary."""
        summary = self._aligned(summary)
        return replace(self, alpha=self.alpha + summary.sums, columns=summary.columns)

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with each row's multinomial coefficient."""
        return float(log_dirichlet_multinomial(self.validate(y=y)["y"], self.alpha))

    def mle(self, *, y: ArrayLike) -> Draws:
        """Each category's share of the counts."""
        counts = np.array(self.summarize(y=y).sums)
        if not counts.any():
            raise ValueError("the MLE does not exist: y holds no counts")
        return {"theta": counts / counts.sum()}

    def mode(self) -> Draws:
        """(α - 1) / (Σα - K)."""
        excess = self.alpha - 1
        if excess.min() < 0:
            raise ValueError("the mode does not exist: with an alpha below 1 the density is unbounded")
        if not excess.any():
            raise ValueError("the mode does not exist: with every alpha 1 the density is flat")
        return {"theta": excess / excess.sum()}

    def marginal(self, name: str) -> Distribution:
        """The Beta distribution of each element of ``"theta"``."""
        require_name(name, "theta")
        return distributions.beta(self.alpha, sums_of_others(self.alpha))

    def predictive(self, *, trials: ArrayLike = 1) -> OneRow:
        """One new row of counts for each number of trials."""
        return OneRow(Urn(self.alpha), inputs("trials", trials, whole=True), self.columns)

    def plug_in(self, point: Mapping[str, ArrayLike], *, trials: ArrayLike = 1) -> OneRow:
        """The multinomial predictive at one value of ``theta``."""
        theta, inside = self._on_simplex(
            validation.vector("theta", pick(all_in_order(point, self.columns), "theta"))
        )
        if not inside:
            raise ValueError(f"theta must be probabilities that sum to 1, but is {point['theta']!r}")
        return OneRow(Urn(theta, plug_in=True), inputs("trials", trials, whole=True), self.columns)

    def joint_predictive(self, *, size: int | None = None, trials: ArrayLike = 1) -> CountRows:
        """``size`` new rows, or one for each number of trials, that share one theta."""
        return CountRows(Urn(self.alpha), replicates("trials", trials, size, whole=True))

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``theta``."""
        return {"theta": np.random.default_rng(rng).dirichlet(self.alpha, size)}

    def logpdf(self, *, theta: ArrayLike) -> Array:
        """The log density of the K - 1 free coordinates, over any leading axes."""
        theta, inside = self._on_simplex(in_order("theta", theta, self.columns))
        with np.errstate(invalid="ignore"):
            return np.where(inside, log_dirichlet(theta, self.alpha), -np.inf)[()]

    def standardize(self, rng: Seed = None, /, *, theta: ArrayLike) -> Draws:
        """Draws of ``theta`` as K - 1 independent standard normal scores."""
        theta, inside = self._on_simplex(in_order("theta", theta, self.columns))
        return {"theta": np.where(inside[..., None], dirichlet_scores(theta, self.alpha), np.nan)}

    def rivals(self) -> dict[str, Self]:
        """What a sampler on the log ratios gives if it mishandles the Jacobian Πθ."""
        shifts = {"the Jacobian of the simplex transform is counted twice": 1}
        if self.alpha.min() > 1:
            shifts["the Jacobian of the simplex transform is lost"] = -1
        return {mistake: replace(self, alpha=self.alpha + shift) for mistake, shift in shifts.items()}

    def misreadings(self) -> dict[str, Self]:
        """The prior with its concentration normalised away."""
        total = self.alpha.sum()
        mistake = "the prior's alpha is passed as probabilities, which loses its concentration"
        return {} if np.isclose(total, 1) else {mistake: replace(self, alpha=self.alpha / total)}

    def _aligned(self, summary: Totals) -> Totals:
        return Totals("DirichletMultinomial", (0.0,) * len(self.alpha), self.columns) + summary

    def _on_simplex(self, theta: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """The points, with the centre standing in for those off the simplex, and which are on it."""
        theta = shaped("theta", theta, self.alpha.shape)
        theta = np.where(theta >= 0, theta, np.inf)
        inside = np.asarray(np.abs(theta.sum(axis=-1) - 1) < _SUM_TOLERANCE)
        theta = np.where(inside[..., None], theta, 1)
        return theta / theta.sum(axis=-1, keepdims=True), inside

    def _describe(self, latex: bool) -> list[str]:
        columns = [] if self.columns is None else [words(f"columns {listing(self.columns)}", latex)]
        if latex:
            return [rf"\theta \sim \operatorname{{Dirichlet}}\left({show(self.alpha, True)}\right)", *columns]
        return [f"theta ~ Dirichlet(alpha={show(self.alpha)})", *columns]


def dirichlet_scores(parts: Array, alpha: Array) -> Array:
    """K - 1 scores of Dirichlet proportions: each one's share of what those before it leave is Beta."""
    left = suffix_sums(np.maximum(parts, np.finfo(float).tiny))
    share, rest = parts[..., :-1] / left[..., :-1], left[..., 1:] / left[..., :-1]
    return from_tails(*beta_tails(alpha[:-1], suffix_sums(alpha)[1:], share, rest))
