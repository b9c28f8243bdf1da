"""The precision matrix of a Gaussian with a known mean."""

from collections.abc import Sequence

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray


def wishart_precision(
    *, df: float, scale: NDArray, known_mean: NDArray, y: NDArray, columns: Sequence
) -> pm.Model:
    """Each row y ~ N(known_mean, Λ⁻¹), with Λ ~ Wishart(df, scale)."""
    with pm.Model(coords={"obs": range(len(y)), "axis": columns, "other_axis": columns}) as model:
        # PyMC rounds a plain number of degrees of freedom down, but leaves a tensor alone.
        precision = pm.Wishart("precision", nu=pt.constant(df), V=scale, dims=("axis", "other_axis"))
        pm.MvNormal("y", mu=known_mean, tau=precision, observed=y, dims=("obs", "axis"))
    return model
