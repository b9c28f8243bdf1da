"""Successes in a known number of trials."""

import pymc as pm
from numpy.typing import NDArray


def beta_binomial(*, alpha: float, beta: float, y: NDArray, trials: NDArray) -> pm.Model:
    """y ~ Binomial(trials, θ), with θ ~ Beta(alpha, beta)."""
    with pm.Model(coords={"obs": range(len(y))}) as model:
        theta = pm.Beta("theta", alpha=alpha, beta=beta)
        pm.Binomial("y", n=trials.astype("int64"), p=theta, observed=y, dims="obs")
    return model
