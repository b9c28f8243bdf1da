"""A Gaussian with unknown mean vector and precision matrix."""

from collections.abc import Sequence

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray


def normal_wishart(
    *, mean: NDArray, kappa: float, df: float, scale: NDArray, y: NDArray, columns: Sequence
) -> pm.Model:
    """Each row y ~ N(μ, Λ⁻¹), with μ given Λ ~ N(mean, (κΛ)⁻¹), Λ ~ Wishart(df, scale). κ = 0: μ flat."""
    with pm.Model(coords={"obs": range(len(y)), "axis": columns, "other_axis": columns}) as model:
        # PyMC rounds a plain number of degrees of freedom down, but leaves a tensor alone.
        precision = pm.Wishart("precision", nu=pt.constant(df), V=scale, dims=("axis", "other_axis"))
        if kappa > 0:
            mu = pm.MvNormal("mu", mu=mean, tau=kappa * precision, dims="axis")
        else:
            mu = pm.Flat("mu", dims="axis")
        pm.MvNormal("y", mu=mu, tau=precision, observed=y, dims=("obs", "axis"))
    return model
