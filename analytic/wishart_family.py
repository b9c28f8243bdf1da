"""What `WishartPrecision` and `NormalWishart` share."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import tables, validation
from .belief import Array, Distribution, show
from .distributions import inverse_root_gamma
from .gaussian import Gaussian, StudentT
from .gaussian_family import GaussianFamily, replicate_count, require_summary
from .matrix_t import MatrixT, OneVector
from .moments import Moments, summarize_rows
from .points import all_in_order, pick, require_name
from .printing import law, listing, words
from .spreads import Cholesky, PrecisionRoot
from .triangular import EPSILON, lengths
from .wishart import Wishart, invert_lower, lower_root
from .wishart_elements import covariance_elements, precision_elements

WISHART_NAMES = ("precision", "covariance", "sigma")


class WishartFamily(GaussianFamily):
    """Rows y ~ N(μ, Λ⁻¹), with Λ ~ Wishart(df, scale) and μ ~ N(centre, (κΛ)⁻¹). An infinite κ fixes μ."""

    df: float
    scale: Array
    columns: tables.Labels
    _wishart: Wishart

    def __init__(self, name: str, centre: ArrayLike, df: float, scale: ArrayLike) -> None:
        vector = validation.frozen(validation.vector(name, centre))
        tables.require_width(name, len(vector))
        df = validation.scalar("df", df)
        if df <= len(vector) - 1:
            raise ValueError(f"df must be above {len(vector) - 1}, the dimension less 1, but is {df}")
        columns = tables.labels_of(name, centre) if np.ndim(centre) == 1 else None
        matrix, labels = (
            validation.positive_definite("scale", scale, len(vector)),
            tables.labels_of("scale", scale),
        )
        if order := tables.column_order("scale", labels, columns):
            matrix = matrix[order][:, order]
        self._set(**{name: vector}, df=df, scale=validation.frozen(matrix), columns=columns or labels)
        self._set(_wishart=Wishart.from_scale(df, matrix))

    @abstractmethod
    def _location(self) -> tuple[Array, float]:
        """The centre of μ and κ, or an error if μ is flat."""

    def validate(self, *, y: ArrayLike) -> dict[str, Array]:
        """The observations as a finite array shaped (N, D), in the order of ``columns``."""
        table, labels = tables.as_matrix("y", y, len(self.scale))
        order = tables.column_order("y", labels, self.columns)
        return {"y": validation.rows("y", tables.dense("y", table, order), len(self.scale))}

    def summarize(self, *, y: ArrayLike) -> Moments:
        """The count, mean and scatter of the rows."""
        return self._aligned(summarize_rows(y, len(self.scale)))

    def log_evidence(self, *, y: ArrayLike) -> float:
        """log p(y), with every parameter integrated out."""
        self._require_evidence()
        summary, (centre, kappa) = self.summarize(y=y), self._location()
        rows = deviations(summary, centre, kappa)
        widening = summary.width * np.log1p(summary.count / kappa) / 2
        return float(self._wishart.log_evidence(rows, summary.count) - widening)

    def marginal(self, name: str) -> Distribution:
        """Each element of ``"precision"``, of its inverse ``"covariance"``, or of the sds ``"sigma"``."""
        require_name(name, *WISHART_NAMES)
        root = self._wishart.root
        if name == "sigma":
            return inverse_root_gamma(self._wishart.dfs[-1] / 2, scale=lengths(root) / np.sqrt(2))
        if name == "covariance":
            return covariance_elements(self.df, root.T @ root)
        return precision_elements(self.df, self.scale)

    def predictive(self) -> OneVector:
        """The multivariate Student t distribution of one new row."""
        centre, kappa = self._location()
        return OneVector(self._student("y", centre, 1 + 1 / kappa), self.columns)

    def joint_predictive(self, *, size: int) -> MatrixT:
        """``size`` new rows that share one draw of the parameters."""
        return MatrixT(self._wishart, *self._location(), replicate_count(size))

    def misreadings(self) -> dict[str, Self]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        readings = self._wishart.misreadings()
        return {f"in the prior, {mistake}": self._with(wrong) for mistake, wrong in readings.items()}

    def _aligned(self, summary: Moments) -> Moments:
        return require_summary(summary, Moments).aligned(len(self.scale), self.columns)

    def _with(self, wishart: Wishart, **others: object) -> Self:
        scale = validation.frozen(wishart.scale)
        return self._replace(df=float(wishart.dfs[0]), scale=scale, _wishart=wishart, **others)

    def _student(self, name: str, centre: Array, factor: float) -> StudentT:
        """N(centre, factor · Λ⁻¹) with Λ integrated out."""
        df = self._wishart.dfs[-1]
        lower = np.linalg.qr(self._wishart.root, mode="r").T
        return StudentT(Gaussian(name, centre, Cholesky(lower * np.sqrt(factor / df))), df)

    def _at(self, mean: Array, point: Mapping[str, ArrayLike]) -> OneVector:
        point = all_in_order(point, self.columns)
        precision = validation.positive_definite("precision", pick(point, "precision"), len(self.scale))
        return OneVector(Gaussian("y", mean, PrecisionRoot(np.linalg.cholesky(precision).T)), self.columns)

    def _peak(self, spent: int) -> Array:
        """(df - spent) · scale."""
        if self.df <= spent:
            raise ValueError(f"the mode does not exist: df must be above {spent}, but is {self.df}")
        return (self.df - spent) * self.scale

    def _describe_precision(self, latex: bool) -> list[str]:
        line = law("precision", "Wishart", latex, df=show(self.df, latex, 50), scale=show(self.scale, latex))
        return [line, *([] if self.columns is None else [words(f"columns {listing(self.columns)}", latex)])]


def deviations(summary: Moments, centre: Array, kappa: float) -> Array:
    """Rows whose scatter is S + κN / (κ + N) · (ȳ - centre)(ȳ - centre)ᵀ."""
    weight = summary.count / (1 + summary.count / kappa) if kappa else 0
    return np.vstack([summary.factor, np.sqrt(weight) * summary.deviation(centre)])


def most_likely_precision_matrix(summary: Moments, rows: Array) -> Array:
    """N (rowsᵀ rows)⁻¹, unless the rows are dependent to within the rounding of the data."""
    spread = lengths(rows)
    if len(rows) >= summary.width and spread.all():
        rounding = 8 * EPSILON * np.linalg.norm(1 + np.sqrt(summary.count) * np.abs(summary.mean) / spread)
        if np.linalg.svdvals(rows / spread)[-1] > rounding:
            factor = invert_lower(lower_root(rows))
            return summary.count * factor @ factor.T
    raise ValueError("the MLE does not exist: y has too few rows, or its columns are linearly dependent")
