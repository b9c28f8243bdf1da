"""New Gaussian rows that share one Wishart precision, and perhaps one uncertain mean."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from .belief import Array, Distribution, Draws, Seed
from .distributions import Elementwise
from .gaussian import PLUG_IN, Gaussian, StudentT
from .points import in_order, require_name
from .student_scores import student_scores
from .tables import Labels
from .totals import shaped
from .wishart import Wishart, invert_lower, lower_root

# With this many degrees of freedom a Wishart is its mean.
_CERTAIN = 1e15


@dataclass(frozen=True, eq=False)
class MatrixT:
    """M rows y ~ N(μ, Λ⁻¹) with μ ~ N(mean, (κΛ)⁻¹) and Λ ~ Wishart: a reference for ``y``.

    An infinite κ is a known mean.
    """

    wishart: Wishart
    mean: Array
    kappa: float
    size: int

    def marginal(self, name: str) -> Distribution:
        """The Student-t distribution of each value by itself."""
        df = self.wishart.dfs[-1]
        scale = np.linalg.norm(self.wishart.root, axis=0) * np.sqrt((1 + 1 / self.kappa) / df)
        require_name(name, "y")
        return stats.t(df, np.tile(self.mean, (self.size, 1)), scale)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Draws shaped (size, M, D)."""
        rng = np.random.default_rng(rng)
        noise = rng.standard_normal((size, self.size, len(self.mean)))
        noise += rng.standard_normal((size, 1, len(self.mean))) / np.sqrt(self.kappa)
        return {"y": self.mean + noise @ invert_lower(self.wishart.sample_factors(size, rng))}

    def logpdf(self, *, y: ArrayLike) -> Array:
        """The log density of all M rows together."""
        rows, finite = self._independent_rows(y)
        jacobian = -len(self.mean) * np.log1p(self.size / self.kappa) / 2
        return np.where(finite, self.wishart.log_evidence(rows, self.size) + jacobian, -np.inf)[()]

    def standardize(self, rng: Seed = None, /, *, y: ArrayLike) -> Draws:
        """M D scores: the rows' mean first if μ is uncertain, then their scatter, then the rest."""
        rows, finite = self._independent_rows(y)
        wishart, scores = self.wishart, []
        for block in np.split(rows, [1], axis=-2) if self.kappa < np.inf else [rows]:
            scores += _scores(block @ invert_lower(wishart.root), wishart.dfs[-1])
            wishart = wishart.given(block, block.shape[-2])
        return {"y": np.where(finite[..., None], np.concatenate(scores, axis=-1), np.nan)}

    def rivals(self) -> dict[str, Self]:
        """The predictive that forgets the uncertainty in the parameters."""
        df = self.wishart.dfs[0]
        certain = Wishart(self.wishart.dfs - df + _CERTAIN, self.wishart.root * np.sqrt(_CERTAIN / df))
        plug_in = replace(self, wishart=certain, kappa=np.inf)
        return {PLUG_IN: plug_in}

    def _independent_rows(self, y: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """The scaled mean and M - 1 contrasts, each N(0, Λ⁻¹) given Λ, and which draws are finite."""
        rows = shaped("y", y, (self.size, len(self.mean))) - self.mean
        finite = np.asarray(np.isfinite(rows).all(axis=(-2, -1)))
        rows = _reflect(np.where(finite[..., None, None], rows, 1), np.ones((self.size, 1)))
        rows[..., 0, :] /= -np.sqrt(1 + self.size / self.kappa)
        return rows, finite


def _reflect(rows: Array, column: Array) -> Array:
    """The rows after the Householder reflection that sends ``column`` to the first axis."""
    normal = column.copy()
    normal[..., 0, :] += np.copysign(np.linalg.norm(column, axis=-2), column[..., 0, :])
    squared = np.maximum(normal.mT @ normal, np.finfo(float).tiny)
    return rows - 2 * normal * (normal.mT @ rows / squared)


def _scores(rows: Array, df: float) -> list[Array]:
    """Scores of rows from N(0, Λ⁻¹), where Λ ~ Wishart(df + D - 1, I), one column at a time.

    Column j is a regression on those before it, with standard normal coefficients in units of its
    noise, whose precision is χ²(df + j). QR parts it into a fit and a residual, together a Student t.
    """
    rows, (count, width) = rows.copy(), rows.shape[-2:]
    spreads, fits, directions = [], [], []
    for j in range(width):
        known = min(j, count)
        identity = np.broadcast_to(np.eye(known), (*rows.shape[:-2], known, known))
        root = lower_root(np.concatenate([identity, rows[..., :known, :j].mT], axis=-2))
        fit, residual = np.vecmat(rows[..., :known, j], invert_lower(root)), rows[..., known:, j]
        scores = student_scores(np.sqrt(df + j) * np.concatenate([fit, residual], axis=-1), df + j, known)
        fits.append(scores[..., :known])
        spreads.append(scores[..., known : known + 1])
        directions.append(scores[..., known + 1 :])
        if j < count:
            rows[..., j:, j:] = _reflect(rows[..., j:, j:], residual[..., None])
    return spreads + fits + directions


class OneVector(Elementwise):
    """One new row of a Gaussian or Student t ``reference``.

    As in SciPy's multivariate distributions, ``pdf``, ``logpdf`` and ``rvs`` are about whole rows. The
    moments, ``cdf``, ``ppf`` and ``interval`` are about each column by itself.
    """

    def __init__(self, reference: Gaussian | StudentT, columns: Labels) -> None:
        super().__init__(reference.marginal("y"))
        self.reference, self._columns = reference, columns

    def cov(self) -> Array:
        """The covariance of the columns."""
        return self.reference.cov

    def logpdf(self, y: ArrayLike) -> Array:
        """The log density of each row."""
        return self.reference.logpdf(y=in_order("y", y, self._columns))

    def pdf(self, y: ArrayLike) -> Array:
        """The density of each row."""
        return np.exp(self.logpdf(y))

    def rvs(self, size: int | tuple[int, ...] = (), random_state: Seed = None) -> Array:
        """Independent rows, shaped (*size, D)."""
        rows = self.reference.sample(int(np.prod(size)), random_state)["y"]
        return rows.reshape(*np.broadcast_shapes(size), rows.shape[-1])
