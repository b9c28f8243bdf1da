"""Linear regression with known noise."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import NDArray

from .priors import gaussian_weights


def linear_regression(
    *,
    mean: NDArray,
    precision: NDArray,
    noise_precision: float,
    X: NDArray,
    y: NDArray,
    columns: Sequence,
    directions: NDArray | None = None,
) -> pm.Model:
    """y ~ N(Xw, 1/noise_precision), with w ~ N(mean, precision⁻¹)."""
    with pm.Model(coords={"obs": range(len(y)), "feature": columns}) as model:
        design = pm.Data("X", X, dims=("obs", "feature"))
        w = gaussian_weights(mean, precision, directions)
        pm.Normal("y", mu=design @ w, tau=noise_precision, observed=y, shape=design.shape[0], dims="obs")
    return model
