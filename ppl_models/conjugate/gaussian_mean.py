"""The mean of a Gaussian with known noise."""

import pymc as pm
from numpy.typing import NDArray


def gaussian_mean(*, mean: float, sd: float, noise_sd: float, y: NDArray) -> pm.Model:
    """y ~ N(μ, noise_sd²), with μ ~ N(mean, sd²). An infinite ``sd`` is a flat prior."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        mu = pm.Normal("mu", mu=mean, sigma=sd) if sd < float("inf") else pm.Flat("mu")
        pm.Normal("y", mu=mu, sigma=noise_sd, observed=y, dims="obs")
    return model
