"""Counts over several categories."""

from collections.abc import Sequence

import pymc as pm
from numpy.typing import NDArray


def dirichlet_multinomial(*, alpha: NDArray, y: NDArray, columns: Sequence) -> pm.Model:
    """Each row y ~ Multinomial(its total, θ), with θ ~ Dirichlet(alpha)."""
    with pm.Model(coords={"obs": range(len(y)), "category": columns}) as model:
        theta = pm.Dirichlet("theta", a=alpha, dims="category")
        pm.Multinomial("y", n=y.sum(axis=1).astype("int64"), p=theta, observed=y, dims=("obs", "category"))
    return model
