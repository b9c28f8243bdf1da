"""Positive values, such as waiting times, with an unknown rate."""

import pymc as pm
from numpy.typing import NDArray


def gamma_gamma(*, shape: float, rate: float, known_shape: float, y: NDArray) -> pm.Model:
    """y ~ Gamma(known_shape, λ), with λ ~ Gamma(shape, rate). Both are in terms of the rate."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        pm.Gamma("y", alpha=known_shape, beta=lam, observed=y, dims="obs")
    return model
