"""Priors that expect most weights to be near zero."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import ArrayLike

from .design import observations, positive, regression


def lasso_regression(
    *, X: ArrayLike, y: ArrayLike, weight_scale: ArrayLike, noise_sd: float, columns: Sequence | None = None
) -> pm.Model:
    """w ~ Laplace(0, weight_scale), whose MAP is the lasso."""
    positive(weight_scale=weight_scale, noise_sd=noise_sd)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        w = pm.Laplace("w", mu=0, b=weight_scale, dims="feature")
        pm.Normal("y", mu=design @ w, sigma=noise_sd, observed=y, shape=design.shape[0], dims="obs")
    return model


def horseshoe_regression(
    *,
    X: ArrayLike,
    y: ArrayLike,
    global_scale: float,
    noise_sd: float,
    slab_sd: float | None = None,
    columns: Sequence | None = None,
) -> pm.Model:
    """wⱼ ~ N(0, (overall · localⱼ)²), with half-Cauchy scales.

    It is written as w = overall · local · z, because NUTS cannot enter the funnel of the direct form. It
    still diverges now and then where a scale is huge. ``slab_sd`` caps the scales softly, which mends that:
    the regularised horseshoe of Piironen and Vehtari (2017).
    """
    positive(global_scale=global_scale, noise_sd=noise_sd)
    if slab_sd is not None:
        positive(slab_sd=slab_sd)
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        scale = pm.HalfCauchy("overall", beta=global_scale) * pm.HalfCauchy("local", beta=1, dims="feature")
        if slab_sd is not None:
            scale = scale / pm.math.sqrt(1 + (scale / slab_sd) ** 2)
        w = pm.Deterministic("w", scale * pm.Normal("z", dims="feature"), dims="feature")
        pm.Normal("y", mu=design @ w, sigma=noise_sd, observed=y, shape=design.shape[0], dims="obs")
    return model


def spike_and_slab_regression(
    *,
    X: ArrayLike,
    y: ArrayLike,
    inclusion: float,
    slab_sd: float,
    noise_sd: float,
    columns: Sequence | None = None,
) -> pm.Model:
    """Each weight is N(0, slab_sd²) with probability ``inclusion``, and exactly zero otherwise."""
    positive(slab_sd=slab_sd, noise_sd=noise_sd)
    if not 0 < inclusion < 1:
        raise ValueError(f"inclusion must lie between 0 and 1, but is {inclusion}")
    y = observations("y", y)
    with regression(X, y, columns) as (model, design):
        included = pm.Bernoulli("included", p=inclusion, dims="feature")
        slab = pm.Normal("slab", mu=0, sigma=slab_sd, dims="feature")
        w = pm.Deterministic("w", included * slab, dims="feature")
        pm.Normal("y", mu=design @ w, sigma=noise_sd, observed=y, shape=design.shape[0], dims="obs")
    return model
