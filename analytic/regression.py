"""What the two regressions share: a Gaussian belief about the weights w of y = Xw + noise."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import tables
from . import validation as check
from .belief import Array, Distribution
from .gaussian import Gaussian
from .gaussian_family import GaussianFamily, misread_precisions, require_summary
from .moments import BLOCK_VALUES
from .points import all_in_order, pick
from .printing import listing, words
from .square_root_form import SquareRootForm
from .summaries import RegressionSummary, regression_tables, summarize_regression
from .tables import Labels
from .triangular import lengths
from .weight_priors import prior_form, read_prior

# Leaving a row out by formula subtracts. Where less than this share remains, the row is refitted.
MIN_REMAINDER = 1e-4


class Regression(GaussianFamily):
    """A belief about weights. Where ``mean`` and ``precision`` are numbers, the data say how many."""

    columns: Labels
    _given: tuple[Array | float, Array | float] | None
    _form: SquareRootForm | None

    def __init__(self, mean: ArrayLike, precision: ArrayLike) -> None:
        centre, strength, columns = read_prior(mean, precision)
        shape = np.shape(centre) or np.shape(strength)
        form = prior_form(centre, strength, shape[0]) if shape else None
        self._set(columns=columns, _given=(centre, strength), _form=form)

    @abstractmethod
    def _leave_one_out(self, residuals: Array, remainders: Array) -> tuple[Array, Array]:
        """From a posterior's residuals and 1 - leverage: each row's log density, and the share left."""

    @abstractmethod
    def _noise_scale(self) -> float:
        """The noise's sd, in the units in which ``precision`` is given."""

    @property
    def mean(self) -> Any:
        """The mean of w: as given for a prior, and a vector after an update."""
        return self._given[0] if self._given else check.frozen(self._identified().mean)

    @property
    def precision(self) -> Any:
        """The precision of w: as given for a prior, and a matrix after an update."""
        if self._given:
            return self._given[1]
        root = self._sized().root
        return check.frozen(root.T @ root)

    @property
    def n_columns(self) -> int | None:
        """The number of weights, once it is known."""
        return None if self._form is None else self._form.size

    @property
    def labels(self) -> Mapping[str, Sequence[Hashable]]:
        """The column names, as the coordinates of w."""
        return {} if self.columns is None else {"w": self.columns}

    @property
    def is_proper(self) -> bool:
        """Whether the density integrates to one."""
        return self._sized(self.n_columns or 1).is_proper

    def with_columns(self, n_columns: int) -> Self:
        """The same belief, about this many weights."""
        return self._replace(_form=self._sized(n_columns))

    def root_form(self, n_columns: int) -> tuple[Array, Array]:
        """(R, z) with p(w) ∝ exp(-|Rw - z|²/2), and one row for each direction that is not flat."""
        form = self._sized(n_columns)
        return form.root.copy(), form.root @ form.origin + form.offset

    def validate(self, *, X: ArrayLike, y: ArrayLike) -> dict[str, Array]:
        """X shaped (N, D), in the order of ``columns``, and y shaped (N,), both finite."""
        design, response, labels = regression_tables(X, y, self.n_columns)
        order = self._order(design, labels)
        return {"X": tables.dense("X", design, order), "y": tables.dense("y", response)[:, 0]}

    def summarize(self, *, X: ArrayLike, y: ArrayLike) -> RegressionSummary:
        """The sufficient statistics of the data, which may be Dask arrays."""
        return self._aligned(summarize_regression(X, y, self.n_columns))

    def marginal(self, name: str) -> Distribution:
        """One parameter's frozen SciPy distribution. With ``tau`` there are ``sigma`` and ``variance``."""
        return self.with_columns(self.n_columns or 1)._reference({}).marginal(name)

    def loo(self, *, X: ArrayLike, y: ArrayLike) -> Array:
        """log p(yᵢ given all the other rows) for each row, exactly. Call it on the prior.

        Their sum is the ``elpd`` that ArviZ's ``loo`` estimates from draws.
        """
        posterior, data = self.update(X=X, y=y), self.validate(X=X, y=y)
        design, response = data["X"], data["y"]
        means, spreads = posterior._moments(design)
        remainders = 1 - (spreads / self._noise_scale()) ** 2
        densities, left = posterior._leave_one_out(
            response - means, np.maximum(remainders, MIN_REMAINDER / 2)
        )
        prior = self._replace(columns=posterior.columns)
        for row in np.flatnonzero(left < MIN_REMAINDER):
            others = prior.summarize(X=design[:row], y=response[:row])
            others += prior.summarize(X=design[row + 1 :], y=response[row + 1 :])
            try:
                densities[row] = prior.absorb(others).predictive(X=design[[row]]).logpdf(response[row])[0]
            except ValueError as error:
                raise ValueError(f"without row {row}, {error}") from None
        return densities

    def next_input(self, *, X: ArrayLike) -> int:
        """The position of the candidate row with the largest predictive variance, which teaches most."""
        _, spreads = self._moments(X)
        if len(spreads) == 0:
            raise ValueError("X must have at least one candidate row")
        return int(np.argmax(spreads))

    def _sized(self, n_columns: int | None = None) -> SquareRootForm:
        if self._form is None:
            if n_columns is None or self._given is None:
                raise ValueError("the number of weights is not known yet: update, or call with_columns(n)")
            tables.require_width("X", n_columns)
            return prior_form(*self._given, n_columns)
        if n_columns not in (None, self._form.size):
            raise ValueError(f"there are {self._form.size} weights, but {n_columns} columns were given")
        return self._form

    def _identified(self, n_columns: int | None = None) -> SquareRootForm:
        return self._sized(n_columns).identified("w", self.columns)

    def _weights(self, point: Mapping[str, ArrayLike]) -> Gaussian:
        shape = np.shape(point["w"]) if self._form is None and "w" in point else ()
        form = self._identified(shape[-1] if shape else None)
        return Gaussian("w", form.mean, form.spread)

    def _unit_cov(self) -> Any:
        cov = self._identified(self.n_columns or 1).spread.cov()
        return cov if self.n_columns else cov.item()

    def _aligned(self, summary: RegressionSummary) -> RegressionSummary:
        return require_summary(summary, RegressionSummary).aligned(self.n_columns, self.columns)

    def _least_squares(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, int, float]:
        """The MLE of the weights, the number of rows, and the length of the residuals."""
        summary = self.summarize(X=X, y=y)
        fit, misfit = summary.least_squares()
        try:
            return fit.identified("w", summary.columns).mean, summary.count, misfit
        except ValueError as error:
            raise ValueError(f"the MLE does not exist, since {str(error).rpartition(':')[0]}") from None

    def _order(self, design: tables.Table, labels: Labels) -> list[int] | None:
        order = tables.column_order("X", labels, self.columns)
        if self.n_columns not in (None, tables.width_of(design)):
            raise ValueError(f"X must have {self.n_columns} columns, but has {tables.width_of(design)}")
        return order

    def _inputs(self, X: ArrayLike) -> tuple[int, Iterator[Array]]:
        """The number of columns of new inputs, and their rows in blocks."""
        design, labels = tables.as_matrix("X", X, self.n_columns)
        order, width = self._order(design, labels), tables.width_of(design)
        pieces = list(tables.slices(len(design), max(BLOCK_VALUES // width, width))) or [slice(0, 0)]
        return width, (tables.dense("X", design, order, rows) for rows in pieces)

    def _moments(self, X: ArrayLike) -> tuple[Array, Array]:
        """The mean and the sd of each row's xᵀw."""
        width, blocks = self._inputs(X)
        form = self._identified(width)
        parts = [(rows @ form.mean, lengths(form.loadings(rows).T)) for rows in blocks]
        means, spreads = map(np.concatenate, zip(*parts, strict=True))
        return means, spreads

    def _joint_moments(self, X: ArrayLike) -> tuple[Array, Array]:
        """The mean of Xw, and a factor of its covariance."""
        width, blocks = self._inputs(X)
        form, design = self._identified(width), np.concatenate(list(blocks))
        if len(design) == 0:
            raise ValueError("X must have at least one row")
        return design @ form.mean, form.loadings(design)

    def _line_at(self, point: Mapping[str, ArrayLike], X: ArrayLike) -> Array:
        point = all_in_order(point, self.columns or tables.labels_of("X", X))
        w, (width, blocks) = check.vector("w", pick(point, "w")), self._inputs(X)
        if len(w) != width:
            raise ValueError(f"w has {len(w)} weights, but X has {width} columns")
        return np.concatenate([rows @ w for rows in blocks])

    def _misread_weights(self) -> dict[str, Self]:
        if self._given is None or np.ndim(self.precision) == 2:
            return {}
        size = self.n_columns
        return {
            mistake: self._replace(
                _given=(self.mean, value), _form=size and prior_form(self.mean, value, size)
            )
            for mistake, value in misread_precisions("prior", self.precision).items()
        }

    def _describe_columns(self, latex: bool) -> list[str]:
        return [] if self.columns is None else [words(f"columns {listing(self.columns)}", latex)]

    def _describe_open(self, latex: bool) -> str:
        form = self._sized()
        return words(
            f"w is not yet identified, with {form.size - form.rank} of {form.size} directions flat", latex
        )
