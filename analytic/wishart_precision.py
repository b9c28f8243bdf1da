"""The precision matrix of a Gaussian whose mean is known."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .belief import Array, Draws, show
from .matrix_t import OneVector
from .moments import Moments
from .printing import law, symbol
from .wishart import Wishart
from .wishart_family import WishartFamily, deviations, most_likely_precision_matrix


class WishartPrecision(WishartFamily):
    """Rows of D measurements, with a known mean and an unknown precision matrix.

    ::

        model       yᵢ ~ N(μ, Λ⁻¹),  Λ ~ Wishart(ν, V)
        update      ν' = ν + N,  V'⁻¹ = V⁻¹ + Σ(yᵢ - μ)(yᵢ - μ)ᵀ
        predictive  Student t with ν - D + 1 degrees of freedom, centre μ, scale V⁻¹ / (ν - D + 1)
        evidence    π^(-ND/2) · Γ_D(ν'/2) |V'|^(ν'/2) / (Γ_D(ν/2) |V|^(ν/2))

    The parameter is ``precision``. ``marginal`` also gives the ``"covariance"`` Λ⁻¹ that it implies,
    and the standard deviations ``"sigma"``. Frames are matched by column name.

    Parameters
    ----------
    df : float
        ν, above D - 1. It need not be whole.
    scale : array_like, shape (D, D)
        V, symmetric positive definite, with E[Λ] = df · scale.
    known_mean : array_like, shape (D,)
        μ.

    Examples
    --------
    >>> prior = WishartPrecision(df=4, scale=[[0.5, 0], [0, 0.25]], known_mean=[1, 2])
    >>> prior.update(y=[[3, 2], [1, 6]]).marginal("covariance").mean().diagonal().round(3)
    array([2.   , 6.667])
    """

    known_mean: Array

    def __init__(self, *, df: float, scale: ArrayLike, known_mean: ArrayLike) -> None:
        super().__init__("known_mean", known_mean, df, scale)

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        if (summary := self._aligned(summary)).count == 0:
            return self
        wishart = self._wishart.given(deviations(summary, *self._location()), summary.count)
        return self._with(wishart, columns=summary.columns)

    def mle(self, *, y: ArrayLike) -> Draws:
        """The inverse of the mean squared deviation from the known mean."""
        summary = self.summarize(y=y)
        return {"precision": most_likely_precision_matrix(summary, deviations(summary, *self._location()))}

    def mode(self) -> Draws:
        """(df - D - 1) · scale."""
        return {"precision": self._peak(len(self.scale) + 1)}

    def plug_in(self, point: Mapping[str, ArrayLike]) -> OneVector:
        """The Gaussian distribution of one new row at one value of ``precision``."""
        return self._at(self.known_mean, point)

    def _location(self) -> tuple[Array, float]:
        return self.known_mean, np.inf

    def _reference(self, point: Mapping[str, ArrayLike]) -> Wishart:
        return self._wishart

    def _describe(self, latex: bool) -> list[str]:
        mean = show(self.known_mean, latex, self.marginal("sigma").median())
        likelihood = law("y | precision", "Normal", latex, mean=mean, precision=symbol("precision", latex))
        return [likelihood, *self._describe_precision(latex)]
