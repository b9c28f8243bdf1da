"""Regression on outputs that are not real numbers: classes, counts and positive values."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import ArrayLike

from .design import observations, positive, refuse_rows, regression, whole_numbers


def logistic_regression(
    *, X: ArrayLike, y: ArrayLike, weight_sd: ArrayLike, columns: Sequence | None = None
) -> pm.Model:
    """y ~ Bernoulli(sigmoid(Xw)), for y of 0 or 1."""
    positive(weight_sd=weight_sd)
    y = whole_numbers("y", y, largest=1)
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        pm.Bernoulli("y", logit_p=design @ w, observed=y, shape=design.shape[0], dims="obs")
    return model


def softmax_regression(
    *, X: ArrayLike, y: ArrayLike, classes: int, weight_sd: ArrayLike, columns: Sequence | None = None
) -> pm.Model:
    """y ~ Categorical(softmax(0, Xw₁, Xw₂, ...)), for y from 0 to ``classes - 1``.

    Class 0 is the baseline: adding one vector to every class's weights would change nothing.
    """
    positive(weight_sd=weight_sd)
    y = whole_numbers("y", y, largest=classes - 1)
    with regression(X, y, columns) as (model, design):
        model.add_coord("class", range(1, classes))
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims=("class", "feature"))
        scores = pm.math.concatenate([pm.math.zeros((design.shape[0], 1)), design @ w.T], axis=1)
        pm.Categorical("y", logit_p=scores, observed=y, shape=design.shape[0], dims="obs")
    return model


def poisson_regression(
    *, X: ArrayLike, y: ArrayLike, weight_sd: ArrayLike, columns: Sequence | None = None
) -> pm.Model:
    """y ~ Poisson(exp(Xw))."""
    positive(weight_sd=weight_sd)
    y = whole_numbers("y", y)
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        pm.Poisson("y", mu=pm.math.exp(design @ w), observed=y, shape=design.shape[0], dims="obs")
    return model


def gamma_regression(
    *, X: ArrayLike, y: ArrayLike, known_shape: float, weight_sd: ArrayLike, columns: Sequence | None = None
) -> pm.Model:
    """y ~ Gamma with mean exp(Xw), whose sd is 1/√known_shape of that mean."""
    positive(known_shape=known_shape, weight_sd=weight_sd)
    y = observations("y", y)
    refuse_rows("y", y <= 0, "positive")
    with regression(X, y, columns) as (model, design):
        w = pm.Normal("w", mu=0, sigma=weight_sd, dims="feature")
        rate = known_shape * pm.math.exp(-design @ w)
        pm.Gamma("y", alpha=known_shape, beta=rate, observed=y, shape=design.shape[0], dims="obs")
    return model
