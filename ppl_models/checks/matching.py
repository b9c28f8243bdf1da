"""Match a reference's variables to a model's free ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.scalar as ps
import xarray as xr
from pytensor.compile import ViewOp

from .labels import element_order, reference_labels
from .reference import Array, Draws, Reference, Shapes, shapes_of
from .samples import as_dataset, read_run


@dataclass(frozen=True)
class Link:
    """A reference's variable that is a free variable, or its exponential, with its elements in ``order``."""

    name: str
    free: str
    exponential: bool
    order: Array


def model_shapes(model: pm.Model) -> Shapes:
    """The shape of each free variable, and of each Deterministic that is the exponential of one."""
    shapes = {rv.name: rv.type.shape for rv in model.free_RVs}
    if any(None in shape for shape in shapes.values()):
        evaluated = model.eval_rv_shapes()
        shapes = {name: tuple(map(int, evaluated[name])) for name in shapes}
    return shapes | {name: shapes[free] for name, free in _exponentials(model).items()}


def _exponentials(model: pm.Model) -> dict[str, str]:
    found = {}
    for deterministic in model.deterministics:
        node = deterministic.owner
        while node and (
            isinstance(node.op, ViewOp) or isinstance(getattr(node.op, "scalar_op", None), ps.Identity)
        ):
            node = node.inputs[0].owner
        if (
            node
            and isinstance(getattr(node.op, "scalar_op", None), ps.Exp)
            and node.inputs[0] in model.free_RVs
        ):
            found[deterministic.name] = node.inputs[0].name
    return found


def match(model: pm.Model, reference: Reference, shapes: Shapes) -> list[Link]:
    """One link for each free variable, or a ValueError that says which names or shapes differ."""
    wanted, exponentials = shapes_of(reference), _exponentials(model)
    free = [rv.name for rv in model.free_RVs]
    if sorted(exponentials.get(name, name) for name in wanted) != sorted(free):
        raise ValueError(
            f"the reference is about {list(wanted)}, but the model's free variables are {free}: "
            "each must have the same name in both"
        )
    links = []
    for name, shape in wanted.items():
        if shape != shapes[name]:
            raise ValueError(f"{name!r} has shape {shape} in the reference, but {shapes[name]} in the model")
        dims = model.named_vars_to_dims.get(name) or [None] * len(shape)
        labels = reference_labels(reference, name, shape)
        order = element_order(name, shape, labels, [model.coords.get(dim) for dim in dims])
        links.append(Link(name, exponentials.get(name, name), name in exponentials, order))
    return links


def to_model(links: Sequence[Link], points: Draws) -> tuple[Draws, Array]:
    """The points as values of the free variables, and log |d free / d point| at each."""
    values, log_jacobian = {}, np.zeros(())
    for link in links:
        given = points[link.name]
        flat = given.reshape(len(given), -1)[:, np.argsort(link.order)]
        if link.exponential:
            with np.errstate(all="ignore"):
                flat = np.log(flat)
            log_jacobian = log_jacobian - np.where(np.isfinite(flat), flat, np.inf).sum(1)
        values[link.free] = flat.reshape(given.shape)
    return values, log_jacobian


def free_draws(model: pm.Model, reference: Reference, samples: xr.DataTree) -> xr.DataTree:
    """Posterior draws of a reference's variables as the model's free ones, in the model's order."""
    posterior = samples["posterior"].to_dataset()
    run = read_run(posterior, shapes_of(reference), reference)
    flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in run.draws.items()}
    values, _ = to_model(match(model, reference, model_shapes(model)), flat)
    draws = {name: each.reshape(*run.size, *each.shape[1:]) for name, each in values.items()}
    labels = {dim: posterior.indexes[dim] for dim in ("chain", "draw") if dim in posterior.indexes}
    return xr.DataTree(children={"posterior": xr.DataTree(as_dataset(draws).assign_coords(labels))})
