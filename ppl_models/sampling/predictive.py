"""Forward draws from a model at posterior draws."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.graph.traversal import ancestors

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
        values = evaluate_draws(outputs, fixed, count, np.random.default_rng(seed))
    except NotImplementedError as error:
        forward = [variable.name for variable in model.basic_RVs if variable in needed - set(fixed)]
        raise ValueError(f"samples lacks {forward}, and not all can be drawn forward: {error}") from error
    arrays = {name: x.reshape(lead + x.shape[1:]) for name, x in zip(names, values, strict=True)}
    labels = {dim: posterior.indexes[dim] for dim in ("chain", "draw") if dim in posterior.indexes}
    return dataset(model, arrays).assign_coords(labels)


def known_names(model: pm.Model, names: Sequence[str], argument: str) -> list[str]:
    """The names as a list without repeats, or a ValueError for one that the model lacks."""
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    if unknown := [name for name in names if name not in model.named_vars]:
        raise ValueError(f"{argument} has {unknown}, but the model's variables are {list(model.named_vars)}")
    return names
