"""Regression with a kernel in place of features."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import tables, validation
from .belief import Array, Belief, Distribution, Draws, Seed, show
from .distributions import normal
from .gaussian import Gaussian
from .gaussian_family import misread_precisions
from .kernel_algebra import Function, Kernel, KernelFunction, as_kernel
from .kernel_fit import KernelFit, limit_rows
from .kernel_spreads import latent_spread, principal_factor
from .points import require_name
from .printing import law, listing, words
from .spreads import Independent, Replicates


@dataclass(frozen=True, init=False, repr=False, eq=False)
class GaussianProcess(Belief):
    """An unknown function, seen through Gaussian noise.

    With K = k(X, X) over the rows seen, C = K + I/β and k* = k(X, x)::

        model       yᵢ ~ N(f(xᵢ), 1/β),  f ~ GP(0, k)
        update      f(x) has mean k*ᵀC⁻¹y and variance k(x, x) - k*ᵀC⁻¹k*
        predictive  the same mean, with 1/β added to the variance
        evidence    N(y; 0, C)

    The parameter ``f`` is the function at the rows seen, ``X``, and `latent` gives it anywhere. Nothing
    is centred and no jitter is added. It takes at most 15,000 rows, and predicts at any number.

    Parameters
    ----------
    kernel : callable
        k: one from `analytic.kernels`, or any ``kernel(A, B)`` that gives the covariance of each row of
        A with each row of B. scikit-learn's work, and its ``WhiteKernel`` counts as more noise.
    noise_precision : float
        β.

    Examples
    --------
    >>> from analytic.kernels import RBF
    >>> prior = GaussianProcess(kernel=RBF(length=2, variance=3), noise_precision=4)
    >>> posterior = prior.update(X=[[0], [1], [4]], y=[1, 2, 0.5])
    >>> posterior.predictive(X=[[2], [50]]).var().round(2)
    array([0.7 , 3.25])
    """

    kernel: KernelFunction
    noise_precision: float
    X: Array | None
    y: Array | None
    columns: tables.Labels
    boundary: tuple[str, ...]
    _kernel: Kernel
    _fit: KernelFit | None

    def __init__(self, *, kernel: KernelFunction, noise_precision: float) -> None:
        own, precision = as_kernel(kernel), validation.positive("noise_precision", noise_precision)
        vars(self).update(kernel=own.function if isinstance(own, Function) else own, _kernel=own, _fit=None)
        vars(self).update(noise_precision=precision, X=None, y=None, columns=None, boundary=())

    def validate(self, *, X: ArrayLike, y: ArrayLike) -> dict[str, Array]:
        """X shaped (N, D), in the order of ``columns``, and y shaped (N,)."""
        response = tables.as_column("y", y)
        limit_rows(len(response) + (0 if self.y is None else len(self.y)))
        inputs = self._inputs(X, len(response))
        tables.require_paired(X if hasattr(X, "columns") else inputs, response)
        return {"X": inputs, "y": tables.dense("y", response)[:, 0]}

    def update(self, *, X: ArrayLike, y: ArrayLike) -> Self:
        """The posterior, which keeps these rows with any seen before."""
        inputs, response = self.validate(X=X, y=y).values()
        if not len(response):
            return self
        if self.X is not None and self.y is not None:
            inputs, response = np.vstack([self.X, inputs]), np.append(self.y, response)
        inputs, response = validation.frozen(inputs), validation.frozen(response)
        fit = KernelFit(self._kernel, inputs, response, self._noise(inputs))
        columns = self.columns or (tables.labels_of("X", X) if np.ndim(X) == 2 else None)
        return self._replace(X=inputs, y=response, columns=columns, _fit=fit)

    def log_evidence(self, *, X: ArrayLike, y: ArrayLike) -> float:
        """log p(y) at X, given any rows seen before."""
        before, after = (
            0.0 if p._fit is None else p._fit.log_evidence for p in (self, self.update(X=X, y=y))
        )
        return after - before

    def loo(self, *, X: ArrayLike, y: ArrayLike) -> Array:
        """log p(yᵢ given all the other rows) for each row, exactly. Call it on the prior."""
        fit = self.update(X=X, y=y)._fit
        if fit is None:
            return np.empty(0)
        error, variance = fit.held_out()
        return stats.norm.logpdf(error, scale=np.sqrt(variance))[0 if self.y is None else len(self.y) :]

    def noise_variance(self, *, X: ArrayLike) -> Array:
        """The variance of y given f at each row: 1/β, plus that of any ``WhiteKernel``."""
        return self._noise(self._inputs(X))

    def predictive(self, *, X: ArrayLike) -> Distribution:
        """The normal distribution of one new observation at each row."""
        inputs = self._inputs(X)
        mean, variance = self._given(inputs).moments(inputs)
        return normal(mean, np.sqrt(variance + self._noise(inputs)))

    def joint_predictive(self, *, X: ArrayLike) -> Gaussian:
        """New observations at all rows together, which share one function."""
        inputs = self._inputs(X)
        mean, rest, trend = self._given(inputs).joint(inputs)
        shared = np.hstack([principal_factor(rest), trend.T])
        return Gaussian("y", mean, Replicates(Independent(np.sqrt(self._noise(inputs))), shared))

    def latent(self, *, X: ArrayLike) -> Gaussian:
        """``f`` at all rows together. At close rows it is singular: it has draws, but no density."""
        inputs = self._inputs(X)
        mean, rest, trend = self._given(inputs).joint(inputs)
        return Gaussian("f", mean, latent_spread(rest, trend, self._kernel.rest_diagonal(inputs)))

    def next_input(self, *, X: ArrayLike) -> int:
        """The position of the candidate row whose observation would teach most about the function."""
        inputs = self._inputs(X)
        if not len(inputs):
            raise ValueError("X must have at least one candidate row")
        return int(np.argmax(self._given(inputs).moments(inputs)[1] / self._noise(inputs)))

    @property
    def mean(self) -> Array:
        """The mean of ``f`` at the rows seen."""
        return self.marginal("f").mean()

    @property
    def cov(self) -> Array:
        """The covariance of ``f`` at the rows seen."""
        return self._reference().cov

    def mode(self) -> Draws:
        """The MAP of ``f`` at the rows seen, which is its mean."""
        return {"f": self.mean}

    def marginal(self, name: str) -> Distribution:
        """The normal distribution of ``"f"`` at each row seen."""
        require_name(name, "f")
        mean, variance = self._seen().moments(self._seen().X)
        return normal(mean, np.sqrt(np.maximum(variance, np.finfo(float).tiny)))

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``f`` at the rows seen."""
        return self._reference().sample(size, rng)

    def logpdf(self, *, f: ArrayLike) -> Array:
        """The log density of ``f`` at the rows seen, over any leading axes."""
        return self._reference().logpdf(f=f)

    def standardize(self, rng: Seed = None, /, *, f: ArrayLike) -> Draws:
        """Draws of ``f`` at the rows seen as independent standard normals."""
        return self._reference().standardize(f=f)

    def rivals(self) -> dict[str, Any]:
        """Wrong answers that a faulty sampler might give, by the mistake in words."""
        return self._reference().rivals()

    def misreadings(self) -> dict[str, "GaussianProcess"]:
        """The prior process with its noise on the wrong scale, by the mistake in words."""
        # An update refits every row, and the mistake would reach only the new ones.
        wrong = {} if self._fit else misread_precisions("noise", self.noise_precision)
        return {mistake: self._replace(noise_precision=float(value)) for mistake, value in wrong.items()}

    def _inputs(self, X: ArrayLike, count: int | None = None) -> Array:
        width = None if self.X is None else self.X.shape[1]
        table = tables.as_table("X", X)
        table, labels = tables.as_matrix(
            "X", table, width, len(table) if count is None and not width else count
        )
        return validation.rows(
            "X", tables.dense("X", table, tables.column_order("X", labels, self.columns)), width
        )

    def _noise(self, inputs: Array) -> Array:
        return 1 / self.noise_precision + self._kernel.white(inputs)

    def _given(self, inputs: Array) -> KernelFit:
        return self._fit or KernelFit(self._kernel, inputs[:0], np.empty(0), np.empty(0))

    def _seen(self) -> KernelFit:
        if self._fit is None:
            raise ValueError("f is the function at the rows seen, and there are none: use latent(X=...)")
        return self._fit

    def _reference(self) -> Gaussian:
        return self.latent(X=self._seen().X)

    def _replace(self, **attributes: Any) -> Self:
        other = copy.copy(self)
        vars(other).update(attributes)
        return other

    def _describe(self, latex: bool) -> list[str]:
        notes = [] if self.y is None else [f"given {len(self.y)} rows"]
        notes += [] if self.columns is None else [f"columns {listing(self.columns)}"]
        return [
            law("f", "GP", latex, kernel=words(repr(self._kernel), latex)),
            law("y | f", "Normal", latex, mean="f", precision=show(self.noise_precision, latex)),
            *(words(note, latex) for note in (*notes, *self.boundary)),
        ]
