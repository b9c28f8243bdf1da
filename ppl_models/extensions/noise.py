"""Regression whose noise is not one Gaussian."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import ArrayLike

from .design import observations, positive, regression


def student_t_regression(
    *,
    X: ArrayLike,
    y: ArrayLike,
    nu: float,
    weight_sd: ArrayLike,
    noise_scale: float,
    columns: Sequence | None = None,
) -> pm.Model:
    """y ~ StudentT(ν, Xw, σ): heavy tails let an outlier be one. σ ~ HalfNormal(noise_scale)."""
    positive(nu=nu, weight_sd=weight_sd, noise_scale=noise_scale)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        sigma = pm.HalfNormal("sigma", sigma=noise_scale)
        pm.StudentT("y", nu=nu, mu=design @ w, sigma=sigma, observed=y, shape=design.shape[0], dims="obs")
    return model


def laplace_noise_regression(
    *, X: ArrayLike, y: ArrayLike, weight_sd: ArrayLike, noise_scale: float, columns: Sequence | None = None
) -> pm.Model:
    """y ~ Laplace(Xw, b), the Bayesian form of least absolute deviations. b ~ HalfNormal(noise_scale)."""
    positive(weight_sd=weight_sd, noise_scale=noise_scale)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        b = pm.HalfNormal("b", sigma=noise_scale)
        pm.Laplace("y", mu=design @ w, b=b, observed=y, shape=design.shape[0], dims="obs")
    return model


def heteroscedastic_regression(
    *,
    X: ArrayLike,
    y: ArrayLike,
    weight_sd: ArrayLike,
    noise_weight_sd: ArrayLike,
    columns: Sequence | None = None,
) -> pm.Model:
    """y ~ N(Xw, σ²) with log σ = Xv, so that the noise depends on the input."""
    positive(weight_sd=weight_sd, noise_weight_sd=noise_weight_sd)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        v = pm.Normal("v", mu=0, sigma=noise_weight_sd, dims="feature")
        sigma = pm.math.exp(design @ v)
        pm.Normal("y", mu=design @ w, sigma=sigma, observed=y, shape=design.shape[0], dims="obs")
    return model
