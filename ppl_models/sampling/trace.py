"""Arrange draws as ``pm.sample`` does."""

from collections.abc import Mapping
from typing import Any

import pymc as pm
import xarray as xr
from arviz_base import dict_to_dataset
from numpy.typing import NDArray
from pymc.backends.arviz import coords_and_dims_for_inferencedata, find_constants, find_observations

from .nuts import Run


def dataset(model: pm.Model, arrays: Mapping[str, NDArray], **options: Any) -> xr.Dataset:
    """Arrays with the model's dims and coords."""
    coords, dims = coords_and_dims_for_inferencedata(model)
    return dict_to_dataset(
        arrays, coords=coords, dims=dims, inference_library=pm, check_conventions=False, **options
    )


def data_tree(model: pm.Model, draws: Mapping[str, NDArray], run: Run) -> xr.DataTree:
    """The posterior, the sampler's statistics, and copies of the model's data."""
    observed = {name: values.copy() for name, values in find_observations(model).items()}
    groups = {
        "posterior": dataset(model, draws).assign_attrs(run.attrs),
        "observed_data": dataset(model, observed, sample_dims=[]),
        "constant_data": dataset(model, find_constants(model), sample_dims=[]),
    }
    labels = {dim: groups["posterior"][dim] for dim in ("chain", "draw")}
    statistics = {name: (tuple(labels), values) for name, values in run.statistics.items()}
    groups["sample_stats"] = xr.Dataset(statistics, labels, run.attrs)
    return xr.DataTree.from_dict(groups)
