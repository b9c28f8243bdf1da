"""Read draws from arrays, a Dataset or a DataTree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from analytic.validation import numbers

from .labels import Coordinates, element_names, element_order, reference_labels
from .reference import Array, Draws, Reference, Shapes

type Samples = xr.DataTree | xr.Dataset | Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    """A copy of the draws, each shaped (chain, draw, ...), with a name for every element."""

    draws: Draws
    names: dict[str, list[str]]

    @property
    def size(self) -> tuple[int, ...]:
        """The numbers of chains and of draws in each."""
        return next(iter(self.draws.values())).shape[:2]

    @property
    def quantities(self) -> list[str]:
        return [element for elements in self.names.values() for element in elements]


def stack(draws: Draws) -> Array:
    """All elements of all variables, shaped (element, chain, draw)."""
    flat = [np.moveaxis(values.reshape(*values.shape[:2], -1), -1, 0) for values in draws.values()]
    return np.ascontiguousarray(np.concatenate(flat), dtype=float)


def variables_of(samples: Samples, group: str) -> Mapping[Any, Any]:
    """The variables in ``samples``, by name."""
    if isinstance(samples, xr.DataTree):
        if group in samples.children:
            return samples.children[group].to_dataset()
        if samples.children:
            raise ValueError(f"samples has no group {group!r}, only {list(samples.children)}")
        return samples.to_dataset()
    if not isinstance(samples, Mapping):
        raise ValueError(
            "samples must be a DataTree, a Dataset or a dict from names to arrays shaped "
            f"(chain, draw, ...), but is {type(samples).__name__}"
        )
    return samples


def drawn_at(samples: Samples, variables: Mapping[Any, Any], names: Sequence[str]) -> Mapping[Any, Any]:
    """The variables, with the named posterior draws that have the same chain and draw."""
    if not names or not isinstance(samples, xr.DataTree) or not isinstance(variables, xr.Dataset):
        return variables
    posterior: Any = variables_of(samples, "posterior")
    shared = [dim for dim in ("chain", "draw") if dim in variables.indexes and dim in posterior.indexes]
    if any(not variables.indexes[dim].isin(posterior.indexes[dim]).all() for dim in shared):
        raise ValueError("each prediction must have the chain and draw of the posterior draw behind it")
    posterior = posterior.sel({dim: variables.indexes[dim] for dim in shared})
    return {**variables, **{name: posterior[name] for name in names if name in posterior}}


def element_shapes(variables: Mapping[Any, Any]) -> Shapes:
    """Each variable's shape without its chains and draws."""
    return {
        name: tuple(size for dim, size in values.sizes.items() if dim not in ("chain", "draw"))
        if isinstance(values, xr.DataArray)
        else np.shape(values if hasattr(values, "shape") else np.array(values, dtype=object))[2:]
        for name, values in variables.items()
    }


def read_run(variables: Mapping[Any, Any], shapes: Shapes, reference: Reference | None = None) -> Run:
    """The variables that ``shapes`` names, with their elements in the reference's order."""
    if missing := [name for name in shapes if name not in variables]:
        raise ValueError(f"samples has no variable {missing[0]!r}, only {list(variables)}")
    draws, names = {}, {}
    for name, shape in shapes.items():
        values, axes = _read_variable(name, variables[name], shape)
        labels = None if reference is None else reference_labels(reference, name, shape)
        order = element_order(name, shape, labels, axes)
        draws[name] = values.reshape(*values.shape[:2], -1).take(order, axis=-1).reshape(values.shape)
        names[name] = element_names(name, shape, labels, axes)
    if len({values.shape[:2] for values in draws.values()}) > 1:
        sizes = ", ".join(f"{name!r} has {values.shape[:2]}" for name, values in draws.items())
        raise ValueError(f"the numbers of chains and draws differ: {sizes}")
    return Run(draws, names)


def _read_variable(name: str, values: Any, shape: tuple[int, ...]) -> tuple[Array, Coordinates]:
    axes: Coordinates = [None] * len(shape)
    if isinstance(values, xr.DataArray):
        if not {"chain", "draw"} <= set(values.dims):
            raise ValueError(f"{name!r} must have the dimensions chain and draw, but has {values.dims}")
        values = values.transpose("chain", "draw", ...)
        axes = [_axis_labels(values, dim) for dim in values.dims[2:]]
    # Single precision is kept, since how a draw was rounded matters at the edge of the support.
    single = getattr(values, "dtype", None) == np.float32 and not np.ma.isMaskedArray(values)
    array = np.asarray(values) if single else numbers(f"the draws of {name!r}", values)
    if array.ndim < 2 or array.shape[2:] != shape:
        wanted = ", ".join(["chain", "draw", *map(str, shape)])
        raise ValueError(f"the draws of {name!r} must have shape ({wanted}), but have shape {array.shape}")
    if array.size == 0:
        raise ValueError(f"there are no draws of {name!r}: its shape is {array.shape}")
    return array, axes


def _axis_labels(values: xr.DataArray, dim: Any) -> list[Any] | None:
    if dim not in values.indexes:
        return None
    labels = list(values.indexes[dim])
    numbered_by_arviz = str(dim).startswith(f"{values.name}_dim_") and labels == list(range(len(labels)))
    return None if numbered_by_arviz else labels


def count_divergences(samples: Samples) -> int | None:
    """How many transitions diverged, if the sampler says."""
    if not isinstance(samples, xr.DataTree) or "sample_stats" not in samples.children:
        return None
    statistics = samples.children["sample_stats"].to_dataset()
    return int(np.count_nonzero(statistics["diverging"].values)) if "diverging" in statistics else None


def as_dataset(draws: Draws) -> xr.Dataset:
    """Arrays shaped (chain, draw, ...), with ArviZ's default names for their dimensions."""
    variables = {
        name: (["chain", "draw", *(f"{name}_dim_{axis}" for axis in range(values.ndim - 2))], values)
        for name, values in draws.items()
    }
    chains, length = next(iter(draws.values())).shape[:2]
    return xr.Dataset(variables, {"chain": np.arange(chains), "draw": np.arange(length)})


def as_tree(samples: Samples, run: Run, group: str) -> xr.DataTree:
    """The samples as ArviZ takes them."""
    if isinstance(samples, xr.DataTree) and samples.children:
        return samples
    if isinstance(samples, xr.DataTree | xr.Dataset):
        dataset = xr.Dataset(samples.data_vars).copy(deep=True)
    else:
        dataset = as_dataset(run.draws)
    # A DataTree reads a slash as a path, so it becomes the division sign that looks like it.
    slashed = {name: str(name).replace("/", "∕") for name in dataset.variables if "/" in str(name)}
    return xr.DataTree(children={group: xr.DataTree(dataset.rename(slashed))})
