"""Two natural priors for a Gaussian's spread that just miss being conjugate."""

import pymc as pm
from numpy.typing import ArrayLike

from .design import observations, positive


def independent_mean_and_precision(
    *, y: ArrayLike, mean: float, sd: float, shape: float, rate: float
) -> pm.Model:
    """μ ~ N(mean, sd²) and τ ~ Gamma(shape, rate). Conjugacy would need μ's prior to scale with τ."""
    positive(sd=sd, shape=shape, rate=rate)
    y = observations("y", y)
    with pm.Model(coords={"obs": range(len(y))}) as model:
        mu = pm.Normal("mu", mu=mean, sigma=sd)
        tau = pm.Gamma("tau", alpha=shape, beta=rate)
        pm.Normal("y", mu=mu, tau=tau, observed=y, dims="obs")
    return model


def gamma_on_variance(*, y: ArrayLike, known_mean: float, shape: float, rate: float) -> pm.Model:
    """σ² ~ Gamma(shape, rate). The conjugate prior is a Gamma on 1/σ²."""
    positive(shape=shape, rate=rate)
    y = observations("y", y)
    with pm.Model(coords={"obs": range(len(y))}) as model:
        variance = pm.Gamma("variance", alpha=shape, beta=rate)
        pm.Normal("y", mu=known_mean, sigma=pm.math.sqrt(variance), observed=y, dims="obs")
    return model
