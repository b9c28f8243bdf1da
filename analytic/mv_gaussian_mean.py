"""The mean vector of a Gaussian whose covariance is known."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import tables
from . import validation as check
from .belief import Array, show
from .gaussian import Gaussian
from .gaussian_family import GaussianFamily, replicate_count, require_summary
from .matrix_t import OneVector
from .moments import Moments, summarize_rows
from .points import all_in_order, pick
from .printing import law, listing, symbol, words
from .spreads import Cholesky, Replicates
from .square_root_form import SquareRootForm
from .tables import Labels


class MvGaussianMean(GaussianFamily):
    """Each row y ~ N(μ, noise_cov), with μ ~ N(mean, cov).

    After N rows with mean ȳ::

        cov_N⁻¹ = cov⁻¹ + N noise_cov⁻¹,  mean_N = cov_N (cov⁻¹ mean + N noise_cov⁻¹ ȳ)

    Parameters
    ----------
    mean : array_like
        Shaped (D,). A frame's column names become ``columns``, and later frames are matched by name.
    cov, noise_cov : array_like
        Positive definite, shaped (D, D).

    Examples
    --------
    >>> prior = MvGaussianMean(mean=[1, 2], cov=[[4, 2], [2, 4]], noise_cov=[[4, 2], [2, 4]])
    >>> prior.update(y=[[3, 6]]).mean
    array([2., 4.])
    """

    mean: Array
    cov: Array
    noise_cov: Array
    columns: Labels
    _form: SquareRootForm
    _noise: Cholesky

    def __init__(self, *, mean: ArrayLike, cov: ArrayLike, noise_cov: ArrayLike) -> None:
        centre = check.frozen(check.vector("mean", mean))
        tables.require_width("mean", len(centre))
        self._set(mean=centre, columns=tables.labels_of("mean", mean) if np.ndim(mean) == 1 else None)
        for name, value in {"cov": cov, "noise_cov": noise_cov}.items():
            matrix, labels = check.positive_definite(name, value, len(centre)), tables.labels_of(name, value)
            order = tables.column_order(name, labels, self.columns)
            self._set(**{name: check.frozen(matrix if order is None else matrix[order][:, order])})
            self._set(columns=self.columns or labels)
        noise = Cholesky(np.linalg.cholesky(self.noise_cov))
        self._set(_form=SquareRootForm.from_cov(centre, self.cov), _noise=noise)

    @property
    def labels(self) -> Mapping[str, Sequence[Hashable]]:
        """The column names, as the coordinates of μ."""
        return {} if self.columns is None else {"mu": self.columns}

    def validate(self, *, y: ArrayLike) -> dict[str, Array]:
        """The observations as a finite array shaped (N, D), in the order of ``columns``."""
        table, labels = tables.as_matrix("y", y, len(self.mean))
        rows = tables.dense("y", table, tables.column_order("y", labels, self.columns))
        return {"y": check.rows("y", rows, len(self.mean))}

    def summarize(self, *, y: ArrayLike) -> Moments:
        """The count, mean and scatter of the rows."""
        return self._aligned(summarize_rows(y, len(self.mean)))

    def absorb(self, summary: Moments) -> Self:
        """The posterior after the data behind a summary."""
        if (summary := self._aligned(summary)).count == 0:
            return self
        form, _ = self._condition(summary)
        mean, cov = check.frozen(form.mean), check.frozen(form.spread.cov())
        return self._replace(mean=mean, cov=cov, columns=summary.columns, _form=form)

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with μ integrated out."""
        summary = self.summarize(y=y)
        form, misfit = self._condition(summary)
        within = float(np.square(self._noise.whiten(summary.factor)).sum())
        whitened = self._form.log_evidence(form, summary.count * summary.width, misfit) - within / 2
        return whitened - summary.count * self._noise.log_scale

    def mle(self, *, y: ArrayLike) -> dict[str, Array]:
        """The mean of the rows."""
        summary = self.summarize(y=y)
        if summary.count == 0:
            raise ValueError("the MLE of mu does not exist: y has no rows")
        return {"mu": summary.mean}

    def predictive(self) -> OneVector:
        """The multivariate normal distribution of one new row."""
        return OneVector(Gaussian("y", self.mean, self.joint_predictive(size=1).spread), self.columns)

    def plug_in(self, point: Mapping[str, ArrayLike]) -> OneVector:
        """The distribution of one new row if ``point`` were the truth."""
        mu = check.vector("mu", pick(all_in_order(point, self.columns), "mu"))
        check.same_length(mu=mu, mean=self.mean)
        return OneVector(Gaussian("y", mu, self._noise), self.columns)

    def joint_predictive(self, *, size: int) -> Gaussian:
        """``size`` new rows, which are correlated through the μ that they share."""
        repeats = (replicate_count(size), 1)
        shared = np.tile(self._form.loadings(np.eye(len(self.mean))), repeats)
        return Gaussian("y", np.tile(self.mean, repeats), Replicates(self._noise, shared))

    def misreadings(self) -> dict[str, "MvGaussianMean"]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        noise_root = self._noise.whiten(np.eye(len(self.mean)))
        cov, noise_cov = self._form.root.T @ self._form.root, noise_root @ noise_root.T
        wrong = {
            "the prior covariance passed as a precision": (cov, self.noise_cov),
            "the noise covariance passed as a precision": (self.cov, noise_cov),
        }
        return {
            mistake: MvGaussianMean(mean=self.mean, cov=cov, noise_cov=noise_cov)._replace(
                columns=self.columns
            )
            for mistake, (cov, noise_cov) in wrong.items()
        }

    def _aligned(self, summary: Moments) -> Moments:
        return require_summary(summary, Moments).aligned(len(self.mean), self.columns)

    def _condition(self, summary: Moments) -> tuple[SquareRootForm, float]:
        design = np.sqrt(summary.count) * self._noise.whiten(np.eye(summary.width)).T
        form, misfit = self._form.condition(design, lambda mu: design @ summary.deviation(mu))
        return form.identified("mu", summary.columns), misfit

    def _reference(self, point: Mapping[str, ArrayLike]) -> Gaussian:
        return Gaussian("mu", self.mean, self._form.spread)

    def _describe(self, latex: bool) -> list[str]:
        noise = law("y | mu", "Normal", latex, mean=symbol("mu", latex), cov=show(self.noise_cov, latex))
        columns = [] if self.columns is None else [words(f"columns {listing(self.columns)}", latex)]
        return [self._reference({}).describe(latex), noise, *columns]
