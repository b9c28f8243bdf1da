"""Gaussian process regression. It avoids ``pm.gp``, which adds jitter to the kernel matrix."""

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray


def gaussian_process(*, mean: NDArray, cov: NDArray, noise_precision: NDArray, y: NDArray) -> pm.Model:
    """f ~ N(mean, cov) at every input, and y ~ N(f, 1/noise_precision) at the last ``len(y)`` of them."""
    with pm.Model(coords={"input": range(len(mean)), "obs": range(len(y))}) as model:
        f = pm.MvNormal("f", mu=mean, cov=cov, dims="input")
        pm.Normal("y", mu=f[len(mean) - len(y) :], tau=noise_precision, observed=y, dims="obs")
    return model


def gaussian_process_forecast(
    *, mean: NDArray, cov: NDArray, noise_precision: NDArray, y: NDArray
) -> pm.Model:
    """The same process, with f at the earlier inputs only, and y given f at the last ``len(y)``."""
    old, new = slice(len(mean) - len(y)), slice(len(mean) - len(y), None)
    with pm.Model(coords={"input": range(len(mean) - len(y)), "obs": range(len(y))}) as model:
        f = pm.MvNormal("f", mu=mean[old], cov=cov[old, old], dims="input")
        gain = pt.linalg.solve(cov[old, old], cov[old, new], assume_a="pos").T
        spread = cov[new, new] - gain @ cov[old, new] + pt.diag(1 / noise_precision)
        pm.MvNormal("y", mu=mean[new] + gain @ (f - mean[old]), cov=spread, observed=y, dims="obs")
    return model
