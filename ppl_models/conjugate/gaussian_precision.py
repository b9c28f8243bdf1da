"""The precision of a Gaussian with a known mean."""

import pymc as pm
from numpy.typing import NDArray

from .priors import gamma_precision


def gaussian_precision(*, shape: float, rate: float, known_mean: float, y: NDArray) -> pm.Model:
    """y ~ N(known_mean, 1/τ), with τ ~ Gamma(shape, rate)."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        tau = gamma_precision(shape, rate)
        pm.Normal("y", mu=known_mean, tau=tau, observed=y, dims="obs")
    return model
