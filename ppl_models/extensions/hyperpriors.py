"""Priors whose own scales are unknown."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from .design import observations, positive, regression


def hyperprior_regression(
    *,
    X: ArrayLike,
    y: ArrayLike,
    shape: float,
    rate: float,
    noise_shape: float,
    noise_rate: float,
    columns: Sequence | None = None,
) -> pm.Model:
    """w ~ N(0, 1/λ) and y ~ N(Xw, 1/β), with Gamma priors on λ and β, where MLE-II would optimise them."""
    positive(shape=shape, rate=rate, noise_shape=noise_shape, noise_rate=noise_rate)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        beta = pm.Gamma("beta", alpha=noise_shape, beta=noise_rate)
        w = pm.Normal("w", mu=0, tau=lam, dims="feature")
        pm.Normal("y", mu=design @ w, tau=beta, observed=y, shape=design.shape[0], dims="obs")
    return model


def feature_precision_regression(
    *, X: ArrayLike, y: ArrayLike, shape: float, rate: float, noise_sd: float, columns: Sequence | None = None
) -> pm.Model:
    """wⱼ ~ N(0, 1/λⱼ), with a Gamma prior on each λⱼ: relevance determination."""
    positive(shape=shape, rate=rate, noise_sd=noise_sd)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        lam = pm.Gamma("lam", alpha=shape, beta=rate, dims="feature")
        w = pm.Normal("w", mu=0, tau=lam, dims="feature")
        pm.Normal("y", mu=design @ w, sigma=noise_sd, observed=y, shape=design.shape[0], dims="obs")
    return model


def hierarchical_means(
    *, group: ArrayLike, y: ArrayLike, mean: float, sd: float, spread_scale: float, noise_sd: ArrayLike
) -> pm.Model:
    """y ~ N(θ of its group, noise_sd²), θ ~ N(μ, spread²), μ ~ N(mean, sd²), spread ~ HalfNormal.

    It is written as θ = μ + spread · z, because NUTS cannot enter the funnel of the direct form.
    """
    positive(sd=sd, spread_scale=spread_scale, noise_sd=noise_sd)
    y = observations("y", y)
    names, index = np.unique(np.ravel(group), return_inverse=True)
    if len(index) != len(y):
        raise ValueError(f"the numbers of rows differ: group has {len(index)} and y has {len(y)}")
    with pm.Model(coords={"obs": range(len(y)), "group": names}) as model:
        mu = pm.Normal("mu", mu=mean, sigma=sd)
        spread = pm.HalfNormal("spread", sigma=spread_scale)
        theta = pm.Deterministic("theta", mu + spread * pm.Normal("z", dims="group"), dims="group")
        pm.Normal("y", mu=theta[index], sigma=noise_sd, observed=y, dims="obs")
    return model
