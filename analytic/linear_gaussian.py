"""The linear Gaussian model: a Gaussian seen through a linear map, with Gaussian noise."""

import numpy as np
from numpy.typing import ArrayLike

from . import validation as check
from .gaussian import Gaussian
from .spreads import Cholesky, Replicates
from .square_root_form import SquareRootForm


class LinearGaussian:
    """z ~ N(mean, cov), and x given z ~ N(Az + b, noise_cov).

    With Σ = ``cov`` and N = ``noise_cov``::

        x         ~ N(A mean + b, N + AΣAᵀ)
        z given x ~ N(S(Σ⁻¹ mean + AᵀN⁻¹(x - b)), S),  S = (Σ⁻¹ + AᵀN⁻¹A)⁻¹

    Parameters
    ----------
    mean, cov : array_like
        Shaped (D,) and (D, D).
    A, b, noise_cov : array_like
        Shaped (M, D), (M,) and (M, M). ``b`` may be one number.

    Examples
    --------
    >>> model = LinearGaussian(mean=[1], cov=[[4]], A=[[2]], b=3, noise_cov=[[9]])
    >>> model.marginal()
    x ~ Normal(mean=[5], cov=[[25]])
    >>> model.posterior(x=[10])
    z ~ Normal(mean=[2.6], cov=[[1.44]])
    """

    def __init__(
        self, *, mean: ArrayLike, cov: ArrayLike, A: ArrayLike, b: ArrayLike = 0.0, noise_cov: ArrayLike
    ) -> None:
        self.mean = check.frozen(check.vector("mean", mean))
        self.cov = check.frozen(check.positive_definite("cov", cov, len(self.mean)))
        self.A = check.frozen(check.rows("A", A, len(self.mean)))
        self.b = check.frozen(check.vector("b", np.full(len(self.A), b) if np.ndim(b) == 0 else b))
        check.same_length(A=self.A, b=self.b)
        self.noise_cov = check.frozen(check.positive_definite("noise_cov", noise_cov, len(self.A)))
        self._prior = SquareRootForm.from_cov(self.mean, self.cov)
        self._noise = Cholesky(np.linalg.cholesky(self.noise_cov))

    def marginal(self) -> Gaussian:
        """The distribution of x, with z integrated out."""
        spread = Replicates(self._noise, self._prior.loadings(self.A))
        return Gaussian("x", self.A @ self.mean + self.b, spread)

    def posterior(self, x: ArrayLike) -> Gaussian:
        """The distribution of z, given one observed x."""
        seen = check.vector("x", x)
        check.same_length(A=self.A, x=seen)
        whiten = self._noise.whiten
        form, _ = self._prior.condition(whiten(self.A.T).T, lambda z: whiten(seen - self.b - self.A @ z))
        return Gaussian("z", form.identified("z").mean, form.spread)

    def __repr__(self) -> str:
        return f"LinearGaussian: {Gaussian('z', self.mean, self.cov)}; {self.marginal()}"
