"""Counts of events at one rate."""

import pymc as pm
from numpy.typing import NDArray


def gamma_poisson(*, shape: float, rate: float, y: NDArray, exposure: NDArray) -> pm.Model:
    """y ~ Poisson(λ · exposure), with λ ~ Gamma(shape, rate)."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        pm.Poisson("y", mu=lam * exposure, observed=y, dims="obs")
    return model
