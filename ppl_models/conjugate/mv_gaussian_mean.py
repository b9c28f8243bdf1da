"""The mean vector of a Gaussian with known covariance."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import NDArray


def mv_gaussian_mean(
    *, mean: NDArray, cov: NDArray, noise_cov: NDArray, y: NDArray, columns: Sequence
) -> pm.Model:
    """Each row y ~ N(μ, noise_cov), with μ ~ N(mean, cov)."""
    with pm.Model(coords={"obs": range(len(y)), "axis": columns}) as model:
        mu = pm.MvNormal("mu", mu=mean, cov=cov, dims="axis")
        pm.MvNormal("y", mu=mu, cov=noise_cov, observed=y, dims=("obs", "axis"))
    return model
