"""The mean vector and the precision matrix of a Gaussian, together."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import validation
from .belief import Array, Distribution, Draws, Seed, show
from .matrix_t import OneVector
from .moments import Moments
from .points import all_in_order, pick, require_name
from .printing import law, symbol, words
from .totals import shaped
from .wishart import LOG_2PI, Wishart, diagonal, invert_lower
from .wishart_family import WISHART_NAMES, WishartFamily, deviations, most_likely_precision_matrix


class NormalWishart(WishartFamily):
    """Rows of D measurements, with an unknown mean and an unknown precision matrix.

    With ȳ the mean of the N rows and S their scatter about it::

        model       yᵢ ~ N(μ, Λ⁻¹),  μ given Λ ~ N(m, (κΛ)⁻¹),  Λ ~ Wishart(ν, V)
        update      κ' = κ + N,  m' = (κm + Nȳ) / κ',  ν' = ν + N,
                    V'⁻¹ = V⁻¹ + S + (κN / κ') (ȳ - m)(ȳ - m)ᵀ
        predictive  Student t with ν - D + 1 degrees of freedom, centre m,
                    scale (1 + 1/κ) V⁻¹ / (ν - D + 1)
        evidence    π^(-ND/2) (κ / κ')^(D/2) · Γ_D(ν'/2) |V'|^(ν'/2) / (Γ_D(ν/2) |V|^(ν/2))

    The parameters are ``mu`` and ``precision``. ``marginal`` also gives the ``"covariance"`` Λ⁻¹ that
    they imply, and the standard deviations ``"sigma"``. Frames are matched by column name.

    Parameters
    ----------
    mean : array_like, shape (D,)
        m.
    kappa : float
        κ: how many observations the prior mean is worth. Zero makes μ flat, which spends one
        observation (ν' = ν + N - 1) and has no evidence.
    df : float
        ν, above D - 1. It need not be whole.
    scale : array_like, shape (D, D)
        V, symmetric positive definite, with E[Λ] = df · scale.

    Examples
    --------
    >>> prior = NormalWishart(mean=[0, 0], kappa=2, df=4.5, scale=[[2, 1], [1, 2]])
    >>> posterior = prior.update(y=[[3, 2], [1, 6]])
    >>> posterior.mean, posterior.kappa, posterior.df
    (array([1., 2.]), 4.0, 6.5)
    """

    mean: Array
    kappa: float

    def __init__(self, *, mean: ArrayLike, kappa: float, df: float, scale: ArrayLike) -> None:
        super().__init__("mean", mean, df, scale)
        self._set(kappa=validation.positive("kappa", kappa, or_zero=True))

    @property
    def is_proper(self) -> bool:
        """Whether μ has a proper prior."""
        return self.kappa > 0

    @property
    def labels(self) -> Mapping[str, Sequence[Hashable]]:
        """The column names, as the coordinates of μ."""
        return {} if self.columns is None else {"mu": self.columns}

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        if (summary := self._aligned(summary)).count == 0:
            return self
        kappa, gap = self.kappa + summary.count, summary.deviation(self.mean)
        # Stepping from the weightier of the two means keeps the other's size from costing digits.
        if self.kappa > summary.count:
            mean = self.mean + summary.count / kappa * gap
        else:
            mean = summary.origin + (summary.offset - self.kappa / kappa * gap)
        rows = deviations(summary, self.mean, self.kappa)
        wishart = self._wishart.given(rows, summary.count - (self.kappa == 0))
        return self._with(wishart, mean=validation.frozen(mean), kappa=kappa, columns=summary.columns)

    def mle(self, *, y: ArrayLike) -> Draws:
        """ȳ and N S⁻¹."""
        summary = self.summarize(y=y)
        return {"mu": summary.mean, "precision": most_likely_precision_matrix(summary, summary.factor)}

    def mode(self) -> Draws:
        """The joint peak: the mean, and (df - D) · scale."""
        return {"mu": self._location()[0].copy(), "precision": self._peak(len(self.scale))}

    def marginal(self, name: str) -> Distribution:
        """Each element of ``"mu"``, ``"precision"``, ``"covariance"`` or ``"sigma"``."""
        require_name(name, "mu", *WISHART_NAMES)
        if name != "mu":
            return super().marginal(name)
        mean, kappa = self._location()
        return self._student("mu", mean, 1 / kappa).marginal("mu")

    def plug_in(self, point: Mapping[str, ArrayLike]) -> OneVector:
        """The Gaussian distribution of one new row at one value of ``mu`` and ``precision``."""
        mu = validation.vector("mu", pick(all_in_order(point, self.columns), "mu"))
        validation.same_length(mu=mu, mean=self.mean)
        return self._at(mu, point)

    def misreadings(self) -> dict[str, Self]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        readings = super().misreadings()
        if self.kappa not in (0, 1):
            readings["the prior's kappa applied to the covariance"] = self._replace(kappa=1 / self.kappa)
        return readings

    def _location(self) -> tuple[Array, float]:
        if not self.is_proper:
            raise ValueError("mu is not identified: its prior is flat (kappa = 0) and no row has been seen")
        return self.mean, self.kappa

    def _reference(self, point: Mapping[str, ArrayLike]) -> "MeanAndPrecision":
        return MeanAndPrecision(self._wishart, *self._location())

    def _describe(self, latex: bool) -> list[str]:
        if not self.is_proper:
            return [words("mu is flat (improper)", latex), *self._describe_precision(latex)]
        spread = np.linalg.norm(self._wishart.root, axis=0) / np.sqrt(self.kappa * self.df)
        precision = show(self.kappa, latex, 50) + (r"\," if latex else " * ") + symbol("precision", latex)
        mean = law(
            "mu | precision", "Normal", latex, mean=show(self.mean, latex, spread), precision=precision
        )
        return [mean, *self._describe_precision(latex)]


@dataclass(frozen=True, eq=False)
class MeanAndPrecision:
    """Λ = LLᵀ ~ ``wishart``, and √κ Lᵀ(μ - mean) standard normal: a reference for both."""

    wishart: Wishart
    mean: Array
    kappa: float

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``mu`` and ``precision``."""
        rng = np.random.default_rng(rng)
        factor, normals = self.wishart.sample_factors(size, rng), rng.standard_normal((size, len(self.mean)))
        mu = self.mean + np.vecmat(normals, invert_lower(factor)) / np.sqrt(self.kappa)
        return {"mu": mu, "precision": factor @ factor.mT}

    def logpdf(self, **point: ArrayLike) -> Array:
        """The joint log density, over any leading axes."""
        factor, normals = self._whiten(point)
        gaussian = np.log(np.sqrt(self.kappa) * diagonal(factor)) - (LOG_2PI + normals**2) / 2
        density = self.wishart.log_density(factor) + gaussian.sum(axis=-1)
        return np.where(np.isnan(density), -np.inf, density)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Scores of the precision, and of the mean given it."""
        return {"mu": self._whiten(draws)[1]} | self.wishart.standardize(**draws)

    def rivals(self) -> dict[str, Self]:
        """The Wishart's rivals, with the mean right given the precision."""
        return {mistake: replace(self, wishart=wrong) for mistake, wrong in self.wishart.rivals().items()}

    def _whiten(self, point: Mapping[str, ArrayLike]) -> tuple[Array, Array]:
        """L, and the scores of μ, which are NaN off the support."""
        factor, inside = self.wishart.factors(pick(point, "precision"))
        gap = shaped("mu", pick(point, "mu"), self.mean.shape) - self.mean
        gap = np.where(np.isfinite(gap) & inside[..., None], gap, np.nan)
        return factor, np.sqrt(self.kappa) * np.vecmat(gap, factor)
