"""A Gaussian with unknown mean and precision."""

import pymc as pm
from numpy.typing import NDArray

from .priors import gamma_precision


def normal_gamma(*, mean: float, kappa: float, shape: float, rate: float, y: NDArray) -> pm.Model:
    """y ~ N(μ, 1/τ), with μ given τ ~ N(mean, 1/(κτ)) and τ ~ Gamma(shape, rate). κ = 0 makes μ flat."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        tau = gamma_precision(shape, rate)
        mu = pm.Normal("mu", mu=mean, tau=kappa * tau) if kappa > 0 else pm.Flat("mu")
        pm.Normal("y", mu=mu, tau=tau, observed=y, dims="obs")
    return model
