"""Linear regression with a known noise precision."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Array, Distribution, show
from .gaussian import Gaussian
from .gaussian_family import misread_precisions
from .printing import law, words
from .regression import Regression
from .spreads import Independent, Replicates
from .summaries import RegressionSummary


class LinearRegression(Regression):
    """y ~ N(Xw, 1/β), with w ~ N(mean, λ⁻¹).

    After the data::

        Σ_N = (βXᵀX + λ)⁻¹,  μ_N = Σ_N (λ mean + βXᵀy),  a new y at x ~ N(μ_Nᵀx, 1/β + xᵀΣ_N x)

    X is used as given, with no hidden intercept, and may have up to 5,000 columns. A frame's column
    names become ``columns``, and later frames are matched to them by name.

    Parameters
    ----------
    mean : float or array_like
        The prior mean of the weights.
    precision : float or array_like
        λ, as a number, a diagonal or a matrix. A zero makes that weight flat.
    noise_precision : float
        β.

    Examples
    --------
    >>> posterior = LinearRegression(precision=2, noise_precision=3).update(X=[[1], [1]], y=[3, 5])
    >>> posterior.mean, posterior.cov
    (array([3.]), array([[0.125]]))
    """

    noise_precision: float
    #: What ``maximize_evidence`` found at a limit, in words. Empty for any other belief.
    boundary: tuple[str, ...] = ()

    def __init__(self, *, mean: ArrayLike = 0.0, precision: ArrayLike, noise_precision: float) -> None:
        super().__init__(mean, precision)
        self._set(noise_precision=check.positive("noise_precision", noise_precision))

    @property
    def cov(self) -> Any:
        """The covariance of w, or one weight's variance until their number is known."""
        return self._unit_cov()

    def absorb(self, summary: RegressionSummary) -> Self:
        """The posterior after the data behind a summary."""
        if (summary := self._aligned(summary)).count == 0:
            return self
        form, _ = summary.condition(self._sized(summary.width), self._noise_scale())
        return self._replace(_given=None, _form=form, columns=summary.columns, boundary=())

    def log_evidence(self, *, X: ArrayLike, y: ArrayLike) -> float:
        """log p(y given X), with w integrated out."""
        self._require_evidence()
        summary = self.summarize(X=X, y=y)
        prior = self._identified(summary.width)
        form, misfit = summary.condition(prior, self._noise_scale())
        whitened = prior.log_evidence(form.identified("w", summary.columns), summary.count, misfit)
        return whitened + summary.count * float(np.log(self.noise_precision)) / 2

    def mle(self, *, X: ArrayLike, y: ArrayLike) -> dict[str, Array]:
        """The least squares weights."""
        return {"w": self._least_squares(X, y)[0]}

    def predictive(self, *, X: ArrayLike) -> Distribution:
        """The distribution of one new observation at each row."""
        means, spreads = self._moments(X)
        return stats.norm(means, np.hypot(self._noise_scale(), spreads))

    def plug_in(self, point: Mapping[str, ArrayLike], *, X: ArrayLike) -> Distribution:
        """The distribution of one new observation at each row if ``point`` were the truth."""
        return stats.norm(self._line_at(point, X), self._noise_scale())

    def joint_predictive(self, *, X: ArrayLike) -> Gaussian:
        """One new observation at each row, all correlated through the w that they share."""
        means, shared = self._joint_moments(X)
        return Gaussian("y", means, Replicates(Independent(self._noise_scale()), shared))

    def misreadings(self) -> dict[str, Self]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        noises = misread_precisions("noise", self.noise_precision)
        return self._misread_weights() | {
            m: self._replace(noise_precision=float(b)) for m, b in noises.items()
        }

    def _noise_scale(self) -> float:
        return self.noise_precision**-0.5

    def _leave_one_out(self, residuals: Array, remainders: Array) -> tuple[Array, Array]:
        return stats.norm.logpdf(
            residuals / remainders, 0, self._noise_scale() / np.sqrt(remainders)
        ), remainders

    def _reference(self, point: Mapping[str, ArrayLike]) -> Gaussian:
        return self._weights(point)

    def _describe(self, latex: bool) -> list[str]:
        if self._given:
            weights = law(
                "w", "Normal", latex, mean=show(self.mean, latex), precision=show(self.precision, latex)
            )
        else:
            weights = (
                self._weights({}).describe(latex)
                if self._sized().is_identified
                else self._describe_open(latex)
            )
        noise = law("y | w", "Normal", latex, mean="Xw", precision=show(self.noise_precision, latex))
        return [
            weights,
            noise,
            *self._describe_columns(latex),
            *(words(note, latex) for note in self.boundary),
        ]
