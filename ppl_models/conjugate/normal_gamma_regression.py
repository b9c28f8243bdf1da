"""Linear regression with unknown noise."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import NDArray

from .priors import gamma_precision, gaussian_weights


def normal_gamma_regression(
    *,
    mean: NDArray,
    precision: NDArray,
    shape: float,
    rate: float,
    X: NDArray,
    y: NDArray,
    columns: Sequence,
    directions: NDArray | None = None,
) -> pm.Model:
    """y ~ N(Xw, 1/τ), with w given τ ~ N(mean, (τ · precision)⁻¹) and τ ~ Gamma(shape, rate)."""
    with pm.Model(coords={"obs": range(len(y)), "feature": columns}) as model:
        design = pm.Data("X", X, dims=("obs", "feature"))
        tau = gamma_precision(shape, rate)
        w = gaussian_weights(mean, tau * precision, directions)
        pm.Normal("y", mu=design @ w, tau=tau, observed=y, shape=design.shape[0], dims="obs")
    return model
