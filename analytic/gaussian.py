"""The multivariate normal and Student t, as references for one named variable."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from . import validation as check
from .belief import Array, Distribution, Draws, Seed, show
from .gamma_noise import GammaNoise
from .points import pick, require_name
from .printing import law
from .spreads import Cholesky, Independent, Replicates, Spread
from .student_scores import student_scores

PLUG_IN = "a plug-in predictive, which ignores the uncertainty in the parameters"


class Gaussian:
    """A normal distribution N(mean, cov) for the variable ``name``, held as a factor of ``cov``.

    Parameters
    ----------
    name : str
        The key of its draws.
    mean : array_like
        Of any shape, which is the shape of one draw.
    cov : array_like or Spread
        The positive definite covariance of the flattened variable, or a factor of it.

    Examples
    --------
    >>> z = Gaussian("z", mean=[1, 2], cov=[[4, 2], [2, 10]])
    >>> z.standardize(z=[3, 9])
    {'z': array([1., 2.])}
    """

    def __init__(self, name: str, mean: ArrayLike, cov: ArrayLike | Spread) -> None:
        self.name = name
        self.mean = check.frozen(check.finite("mean", mean))
        if not isinstance(cov, Spread):
            matrix = check.positive_definite("cov", np.atleast_2d(check.finite("cov", cov)), self.mean.size)
            cov = Cholesky(np.linalg.cholesky(matrix))
        self.spread = cov

    @property
    def cov(self) -> Array:
        """The covariance of the flattened variable."""
        return self.spread.cov()

    @property
    def sd(self) -> Array:
        """The standard deviation of each element."""
        return self.spread.sd().reshape(self.mean.shape)

    def marginal(self, name: str) -> Distribution:
        """The frozen SciPy distribution of each element."""
        require_name(name, self.name)
        return stats.norm(self.mean[()], self.sd[()])

    def mode(self) -> Draws:
        """The most probable value."""
        return {self.name: self.mean.copy()[()]}

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws, shaped (size, *mean.shape)."""
        return {self.name: self.colour(np.random.default_rng(rng).normal(size=(size, self.mean.size)))}

    def logpdf(self, **point: ArrayLike) -> Array:
        """The log density, over any leading axes."""
        return self.log_peak - self.distance(point) / 2

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Draws as independent standard normals."""
        return self.as_scores(self.whiten(draws))

    def rivals(self) -> dict[str, Any]:
        """Wrong answers that a faulty sampler might give, by the mistake in words."""
        spreads: dict[str, Spread] = {}
        if isinstance(self.spread, Replicates):
            spreads[PLUG_IN] = Replicates(self.spread.noise, np.empty((self.mean.size, 0)))
        if self.mean.size > 1:
            spreads["lost correlations"] = Independent(self.sd)
        spreads["its variance used as an sd"] = Independent(self.sd**2)
        return {mistake: Gaussian(self.name, self.mean, spread) for mistake, spread in spreads.items()}

    @property
    def log_peak(self) -> float:
        """The log density at the mean."""
        return -self.spread.log_scale - self.mean.size * np.log(2 * np.pi) / 2

    def whiten(self, draws: Mapping[str, ArrayLike]) -> Array:
        """L⁻¹(x - mean), shaped (*lead, size). A draw that is not finite becomes NaN."""
        values = pick(draws, self.name)
        lead = values.shape[: values.ndim - self.mean.ndim]
        if values.shape != lead + self.mean.shape:
            raise ValueError(f"{self.name} must end in shape {self.mean.shape}, but has shape {values.shape}")
        deviations = (values - self.mean).reshape(-1, self.mean.size)
        deviations[~np.isfinite(deviations).all(axis=1)] = np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            return self.spread.whiten(deviations).reshape(*lead, self.mean.size)

    def colour(self, normals: Array) -> Array:
        """mean + Lu, for each row u."""
        return self.mean + self.spread.colour(normals).reshape(len(normals), *self.mean.shape)

    def distance(self, point: Mapping[str, ArrayLike]) -> Array:
        """The squared Mahalanobis distance from the mean, infinite for a point that is not finite."""
        with np.errstate(over="ignore"):
            squares = np.square(self.whiten(point)).sum(axis=-1)
        return np.where(np.isnan(squares), np.inf, squares)[()]

    def as_scores(self, scores: Array) -> Draws:
        """Scores by name, with a scalar's last axis dropped."""
        return {self.name: scores if self.mean.ndim else scores[..., 0]}

    def describe(self, latex: bool) -> str:
        """The distribution in one line."""
        mean = show(self.mean, latex, self.sd)
        if self.mean.ndim == 1 and self.mean.size <= 6:
            return law(self.name, "Normal", latex, mean=mean, cov=show(self.cov, latex))
        family = "Normal" if self.mean.ndim == 0 else "MultivariateNormal"
        return law(self.name, family, latex, mean=mean, sd=show(self.sd, latex))

    def __repr__(self) -> str:
        return self.describe(latex=False)

    def _repr_latex_(self) -> str:
        return f"$${self.describe(latex=True)}$$"


class StudentT:
    """The multivariate t with ``df`` degrees of freedom, whose location and scale are a Gaussian's.

    It is that Gaussian with its precision multiplied by one draw of Gamma(df/2, df/2).

    Examples
    --------
    >>> StudentT(Gaussian("y", mean=[1, 2], cov=[[4, 2], [2, 10]]), df=4).marginal("y").var()
    array([ 8., 20.])
    """

    def __init__(self, gaussian: Gaussian, df: float) -> None:
        self.gaussian, self.name, self.df = gaussian, gaussian.name, check.positive("df", df)
        self._mixing = GammaNoise(self.df / 2, self.df / 2)

    @property
    def mean(self) -> Array:
        """The centre, which is the mean where df > 1."""
        return self.gaussian.mean

    @property
    def cov(self) -> Array:
        """The covariance of the flattened variable."""
        return self._mixing.mean_variance() * self.gaussian.cov

    def marginal(self, name: str) -> Distribution:
        """The frozen SciPy distribution of each element."""
        require_name(name, self.name)
        return stats.t(self.df, self.mean[()], self.gaussian.sd[()])

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws, shaped (size, *mean.shape)."""
        generator = np.random.default_rng(rng)
        scale = self._mixing.sample(size, generator)["tau"][:, None] ** -0.5
        return {self.name: self.gaussian.colour(scale * generator.normal(size=(size, self.mean.size)))}

    def logpdf(self, **point: ArrayLike) -> Array:
        """The log density, over any leading axes."""
        distance = self.gaussian.distance(point)
        finite = np.isfinite(distance)
        mixed = self._mixing.log_expectation(self.mean.size, np.where(finite, distance, 0))
        return np.where(finite, self.gaussian.log_peak + mixed, -np.inf)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Draws as independent standard normals: what replicates share first, then their common scale."""
        spread = self.gaussian.spread
        leading = spread.n_shared if isinstance(spread, Replicates) else spread.size
        return self.gaussian.as_scores(student_scores(self.gaussian.whiten(draws), self.df, leading))

    def rivals(self) -> dict[str, Any]:
        """Wrong answers that a faulty sampler might give, by the mistake in words."""
        return self.gaussian.rivals() | {"normal tails in place of Student's": self.gaussian}

    def __repr__(self) -> str:
        scale = self.gaussian.sd
        location = show(self.mean, False, scale)
        return law(self.name, "StudentT", False, df=show(self.df), location=location, scale=show(scale))
