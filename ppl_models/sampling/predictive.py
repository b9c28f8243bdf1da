"""Forward draws from a model at posterior draws."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from numpy.typing import NDArray
from pytensor.compile import optdb
from pytensor.graph import FunctionGraph, Variable, clone_replace
from pytensor.graph.traversal import ancestors
from pytensor.xtensor.type import XTensorType, as_xtensor

from .interpreter import evaluate_draws
from .trace import dataset


def sample_predictive(
    model: pm.Model,
    samples: xr.DataTree,
    names: Sequence[str] | None = None,
    seed: int | np.random.Generator | None = None,
) -> xr.Dataset:
    """Draw the observed variables once for each posterior draw: ỹ ~ p(ỹ | θ), θ ~ p(θ | y).

    The model's own random graph is run on all draws at once, and nothing is compiled.

    Parameters
    ----------
    model : pymc.Model
        The fitted model, or one with other inputs.
    samples : xarray.DataTree
        Each free variable that its ``posterior`` names is held at those draws, whatever the data are.
        The others are drawn given them.
    names : sequence of str, optional
        The variables to return. By default, the observed ones.
    seed : int or numpy.random.Generator, optional

    Returns
    -------
    xarray.Dataset
        Each variable by chain and draw, with the model's dims.

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = pm.Normal("y", pm.Normal("mu"), 0.5, observed=[0.3, 0.9, 1.2])
    >>> posterior = xr.Dataset({"mu": (("chain", "draw"), np.ones((2, 50)))})
    >>> sample_predictive(model, xr.DataTree.from_dict({"posterior": posterior}), seed=1)["y"].shape
    (2, 50, 3)
    """
    if "posterior" not in samples:
        raise ValueError("samples has no posterior group")
    posterior = samples["posterior"].to_dataset()
    names = [v.name for v in model.observed_RVs] if names is None else known_names(model, names, "names")
    outputs = [model.named_vars[name] for name in names]
    lead = (posterior.sizes["chain"], posterior.sizes["draw"])
    count = lead[0] * lead[1]
    fixed = {}
    for variable in model.free_RVs:
        if variable.name in posterior:
            draws = posterior[variable.name].transpose("chain", "draw", ...).to_numpy()
            fixed[variable] = draws.reshape(count, *draws.shape[2:]).astype(variable.dtype, copy=False)
    needed = set(ancestors(outputs, blockers=fixed))
    fixed = {variable: draws for variable, draws in fixed.items() if variable in needed}
    for variable, draws in fixed.items():
        declared, found = variable.type.shape, draws.shape[1:]
        if len(declared) != len(found) or any(
            a not in (None, b) for a, b in zip(declared, found, strict=True)
        ):
            raise ValueError(
                f"samples has {variable.name!r} with shape {found}, but the model has {declared}"
            )
    try:
        values = evaluate_draws(*_in_plain_tensors(outputs, fixed), count, np.random.default_rng(seed))
    except NotImplementedError as error:
        forward = [variable.name for variable in model.basic_RVs if variable in needed - set(fixed)]
        raise ValueError(f"samples lacks {forward}, and not all can be drawn forward: {error}") from error
    arrays = {name: x.reshape(lead + x.shape[1:]) for name, x in zip(names, values, strict=True)}
    labels = {dim: posterior.indexes[dim] for dim in ("chain", "draw") if dim in posterior.indexes}
    return dataset(model, arrays).assign_coords(labels)


def _in_plain_tensors(
    outputs: list[Variable], fixed: dict[Variable, NDArray]
) -> tuple[list[Variable], dict[Variable, NDArray]]:
    """The operations of ``pymc.dims`` cannot be run until they are translated."""
    if not any(isinstance(variable.type, XTensorType) for variable in ancestors(outputs)):
        return outputs, fixed
    symbols = {variable: pt.tensor(dtype=variable.dtype, shape=variable.type.shape) for variable in fixed}
    labelled = {
        variable: as_xtensor(symbol, variable.type.dims) if isinstance(variable.type, XTensorType) else symbol
        for variable, symbol in symbols.items()
    }
    plain = [pt.as_tensor(output, allow_xtensor_conversion=True) for output in outputs]
    graph = FunctionGraph(outputs=clone_replace(plain, labelled), copy_inputs=False)
    optdb.query("+lower_xtensor").rewrite(graph)
    return graph.outputs, {symbols[variable]: draws for variable, draws in fixed.items()}


def known_names(model: pm.Model, names: Sequence[str], argument: str) -> list[str]:
    """The names as a list without repeats, or a ValueError for one that the model lacks."""
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    if unknown := [name for name in names if name not in model.named_vars]:
        raise ValueError(f"{argument} has {unknown}, but the model's variables are {list(model.named_vars)}")
    return names
