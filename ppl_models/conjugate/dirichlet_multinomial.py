"""Counts over several categories."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import NDArray


def dirichlet_multinomial(*, alpha: NDArray, y: NDArray, columns: Sequence) -> pm.Model:
    """Each row y ~ Multinomial(its total, θ), with θ ~ Dirichlet(alpha)."""
    counts = y.astype("int64")
    with pm.Model(coords={"obs": range(len(y)), "category": columns}) as model:
        theta = pm.Dirichlet("theta", a=alpha, dims="category")
        pm.Multinomial("y", n=counts.sum(axis=1), p=theta, observed=counts, dims=("obs", "category"))
    return model
