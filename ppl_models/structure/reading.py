"""Read a PyMC model into factors."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike
from pymc.distributions.shape_utils import change_dist_size
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors, graph_inputs, toposort
from pytensor.tensor import TensorConstant, TensorType, TensorVariable
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.subtensor import AdvancedSubtensor

from analytic.validation import finite

from .evaluation import constant, evaluate
from .factors import KINDS, Factor
from .folding import Folder, as_constant, is_random, shape_of
from .obstacles import constraint, has_stray_draw


class Structure:
    """A snapshot of a model as factors. Later changes to the model or its data do not reach it.

    One that is used at once and not kept can save time with ``copy_data=False``.

    Attributes
    ----------
    factors
        Every prior, likelihood and Potential by name, parents before children.
    dims, coords
        The model's dimension names by variable, and its labels by dimension.

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = pm.Normal("y", pm.Normal("mu", 0, 2), 0.5, observed=[1.0, 3.0])
    >>> structure = Structure(model)
    >>> structure.free, structure.observed, structure["y"].params["sigma"].data
    ([mu ~ Normal], [y ~ Normal], array([0.5]))
    """

    def __init__(self, model: pm.Model, copy_data: bool = True) -> None:
        if not isinstance(model, pm.Model):
            raise ValueError(f"model must be a pymc.Model, but is a {type(model).__name__}")
        self.dims = {name: tuple(dims) for name, dims in model.named_vars_to_dims.items()}
        self.coords = {dim: labels for dim, labels in model.coords.items() if labels is not None}
        self._transforms = {variable: model.rvs_to_transforms[variable] for variable in model.free_RVs}
        self._observations = {variable: model.rvs_to_values[variable] for variable in model.observed_RVs}
        self._potentials, self._deterministics = list(model.potentials), list(model.deterministics)
        declared = [each for each in model.named_vars.values() if each in model.rvs_to_values]
        order = {node: rank for rank, node in enumerate(toposort(reversed(declared)))}
        self._variables = sorted(declared, key=lambda each: order[each.owner])
        self._containers = {variable.name: variable for variable in model.data_vars}
        self._lengths = dict(model.dim_lengths)
        outputs = [*model.named_vars.values(), *self._observations.values(), *self._lengths.values()]
        roots = list(graph_inputs(outputs))
        self._known = {
            root: as_constant(root, root.get_value(borrow=not copy_data), root.name)
            for root in roots
            if isinstance(root, SharedVariable) and not isinstance(root.type, RandomType)
        }
        # A constant may share its memory with the array that it was made from.
        self._known |= {
            root: constant(root.data.copy() if copy_data else root.data, root.name)
            for root in roots
            if type(root) is TensorConstant
        }
        self._read(original=None)

    def __getitem__(self, name: str) -> Factor:
        return self.factors[name]

    @property
    def free(self) -> list[Factor]:
        """The priors of the unknowns."""
        return [factor for factor in self.factors.values() if factor.is_free]

    @property
    def observed(self) -> list[Factor]:
        """The likelihoods."""
        return [factor for factor in self.factors.values() if factor.is_observed]

    @property
    def data(self) -> dict[str, Any]:
        """The value of each ``pm.Data`` that is a dense array."""
        values = {name: self._fold(variable).data for name, variable in self._containers.items()}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    @cached_property
    def deterministics(self) -> dict[str, TensorVariable]:
        """Each Deterministic that is a function of the model's own variables, in the symbols."""
        folded = {variable.name: self._fold(variable) for variable in self._deterministics}
        return {name: term for name, term in folded.items() if not has_stray_draw(None, [term])}

    @property
    def chains_observations(self) -> bool:
        """Whether an observed variable is a parameter of another, where its data now stand in for it."""
        params = [each for variable in self._observations for each in variable.owner.inputs]
        return any(each in self._observations for each in ancestors(params, blockers=self._transforms))

    def children(self, factor: Factor) -> list[Factor]:
        """The factors whose parameters depend on a free variable."""
        return [other for other in self.factors.values() if factor.value in other.parents]

    def with_data(self, new_data: Mapping[str, ArrayLike] | None) -> Self:
        """The same model, in the same symbols, with new values for some of its ``pm.Data``.

        It is meant for prediction. A likelihood takes the shape of its new parameters, whether or not its
        observations were replaced too; where they no longer fit, its ``data`` are zeros.
        """
        if not new_data:
            return self
        other = object.__new__(type(self))
        other.__dict__ = {key: value for key, value in vars(self).items() if key != "deterministics"}
        other._known, other.coords = dict(self._known), dict(self.coords)
        for name, values in new_data.items():
            array = self._checked(name, values)
            other._known[self._containers[name]] = constant(array)
            for dim, length in zip(self.dims.get(name, ()), array.shape, strict=False):
                if dim is not None and length != self._fold(self._lengths[dim]).data:
                    other._known[self._lengths[dim]] = constant(np.int64(length))
                    other.coords.pop(dim, None)
        try:
            other._read(original=self)
            other._try_indices()
        except (ValueError, IndexError, TypeError, AssertionError) as error:
            raise ValueError(f"new_data does not fit the model: {error}") from None
        return other

    def _try_indices(self) -> None:
        """Raise an IndexError for a group that has no effect of its own."""
        values = {factor.value: np.ones(factor.shape) for factor in self.free}
        params = [param for factor in self.observed for param in factor.params.values()]
        lookups = [
            one for one in ancestors(params) if one.owner and isinstance(one.owner.op, AdvancedSubtensor)
        ]
        with suppress(np.linalg.LinAlgError):
            evaluate(lookups, values)

    def _checked(self, name: str, values: ArrayLike) -> Any:
        if name not in self._containers:
            known = ", ".join(map(repr, self._containers)) or "none"
            raise ValueError(f"new_data names {name!r}, which is no pm.Data of the model (it has {known})")
        container, array = self._containers[name], finite(f"new_data[{name!r}]", values)
        if array.ndim != container.ndim:
            raise ValueError(f"new_data[{name!r}] must have {container.ndim} axes, but has {array.ndim}")
        if container.dtype[0] != "f" and np.any(array != array.astype(container.dtype)):
            raise ValueError(f"new_data[{name!r}] must hold whole numbers, as the model's {name!r} does")
        return array.astype(container.dtype)

    def _read(self, original: "Structure | None") -> None:
        self._fold = Folder(self._known)
        self.factors: dict[str, Factor] = {}
        for variable in self._variables:
            factor = self._factor(variable)
            if original is None:
                factor = replace(factor, obstacle=factor.obstacle or self._obstacle(variable, factor))
            else:
                factor = _resized(factor, original[factor.name])
            self.factors[factor.name] = factor
            self._fold.copies[variable] = factor.value
        for potential in self._potentials:
            obstacle = f"`{potential.name}` is a Potential, which may add anything to the log density."
            term = {"term": self._fold(potential)}
            self.factors[potential.name] = Factor(
                potential.name, "Potential", term, None, (), None, obstacle=obstacle
            )

    def _factor(self, variable: Variable) -> Factor:
        name, dist = variable.name, self._fold(variable)
        op = dist.owner.op
        # Only a signature tells the parameters from the size and the generators, and a Truncated has none.
        signed = hasattr(op, "dist_params") and getattr(op, "extended_signature", True)
        inputs = op.dist_params(dist.owner) if signed else dist.owner.inputs
        # A CustomDist may take any name, so the operation must come from the libraries themselves.
        builtin = type(op).__module__.startswith(("pymc.distributions", "pytensor.tensor.random"))
        fallback = (getattr(op, "_print_name", [type(op).__name__])[0].lstrip("_"), "other", ())
        kind, support, names = KINDS.get(type(op).__name__, fallback) if builtin else ("custom", "other", ())
        params = dict(zip(names or map(str, range(len(inputs))), inputs, strict=False))
        if variable in self._observations:
            value = self._fold(self._observations[variable])
            if not isinstance(value, Constant):
                value = constant(np.zeros(shape_of(value) or ()))
                obstacle = f"`{name}` is observed in minibatches, so its log density is random."
                return Factor(name, kind, params, value, value.data.shape, dist, obstacle=obstacle)
            shape = shape_of(dist) or value.data.shape
        else:
            shape = shape_of(dist) or (tuple(dist.shape.eval(mode="FAST_COMPILE")) if dist.ndim else ())
            value = TensorType(variable.dtype, shape)(name)
        return Factor(name, kind, params, value, shape, dist, support == "positive")

    def _obstacle(self, variable: Variable, factor: Factor) -> str | None:
        name = factor.name
        if type(variable.owner.op).__name__ == "MinibatchRandomVariable":
            return f"`{name}` has a `total_size`, which rescales its log density."
        if not is_random(variable) or not isinstance(variable.type, TensorType):
            return f"`{name}` is declared in a form that cannot be read, such as that of `pymc.dims`."
        if transform := constraint(variable, self._transforms.get(variable)):
            return (
                f"`{name}` has the transform `{transform}`, which keeps it to a part of its prior's support."
            )
        if has_stray_draw(factor.dist.owner.op, factor.params.values()):
            return (
                f"`{name}` depends on a random variable that is not in the model, such as a bare `.dist()`."
            )
        if factor.is_observed and (shape := _broadcast_shape(factor)) != factor.data.shape:
            return (
                f"`{name}` has data of shape {factor.data.shape}, which its parameters broadcast to {shape}, "
                "so each observation counts many times. That is almost always a mistake."
            )
        return None


def _parameter_shape(factor: Factor) -> tuple[int, ...]:
    """The shape that a variable's parameters alone would give it, but for the axes of one draw."""
    op = factor.dist.owner.op
    cores = getattr(op, "ndims_params", None) or [None] * len(factor.params)
    shapes = [
        shape[: len(shape) - core]
        for param, core in zip(factor.params.values(), cores, strict=False)
        if core is not None and isinstance(param.type, TensorType) and (shape := shape_of(param)) is not None
    ]
    return np.broadcast_shapes(*shapes)


def _core_axes(factor: Factor) -> int:
    return getattr(factor.dist.owner.op, "ndim_supp", 0) or 0


def _broadcast_shape(factor: Factor) -> tuple[int, ...]:
    return np.broadcast_shapes(factor.data.shape, _parameter_shape(factor) + (1,) * _core_axes(factor))


def _resized(factor: Factor, original: Factor) -> Factor:
    """A factor read at new data, tied to the symbol or sized after the parameters that it now has."""
    if factor.is_free:
        if factor.shape != original.shape:
            raise ValueError(
                f"it changes the shape of {factor.name!r} from {original.shape} to {factor.shape}"
            )
        return replace(factor, value=original.value, obstacle=original.obstacle)
    new, old = _parameter_shape(factor), _parameter_shape(original)
    batch = list(factor.shape[: len(factor.shape) - _core_axes(factor)])
    for axis in range(-min(len(new), len(old), len(batch)), 0):
        if new[axis] != old[axis]:
            batch[axis] = new[axis]
    np.broadcast_shapes(tuple(batch), new)
    shape = (*batch, *factor.shape[len(batch) :])
    dist = factor.dist if shape == factor.shape else change_dist_size(factor.dist, tuple(batch))
    value = factor.value if shape == factor.data.shape else constant(np.zeros(shape, factor.value.dtype))
    return replace(factor, shape=shape, dist=dist, value=value, obstacle=original.obstacle)
