"""The variables that quadrature runs over: which they are, and where each element may lie."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Ordered, _default_transform
from pymc.logprob import transforms
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors

from analytic.belief import Array, Draws

from ...structure import Factor, Structure, evaluate, symbols_in
from ...structure.obstacles import constraint
from ..errors import NoReference
from .axis import Axis

_FIXED_BOUNDS = {
    transforms.LogTransform: (0.0, np.inf),
    pm.distributions.transforms.LogExpM1: (0.0, np.inf),
    transforms.LogOddsTransform: (0.0, 1.0),
    transforms.CircularTransform: (-np.pi, np.pi),
}
_LANDMARKS_PER_ARRAY = 200


class Layout:
    """Several variables, flattened and laid end to end."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = list(factors)
        self.symbols = [factor.value for factor in factors]
        ends = np.cumsum([0, *(factor.size for factor in factors)]).tolist()
        self.size = ends[-1]
        self.slices = {factor.name: slice(*ends[k : k + 2]) for k, factor in enumerate(factors)}

    def split(self, flat: Array) -> Draws:
        """The variables by name, from an array whose last axis holds them all."""
        return {
            f.name: flat[..., self.slices[f.name]].reshape(flat.shape[:-1] + f.shape) for f in self.factors
        }

    def join(self, values: Mapping[str, Array], count: int) -> Array:
        """The inverse of `split`, for ``count`` points."""
        columns = [values[f.name].reshape(count, f.size) for f in self.factors]
        return np.concatenate([np.empty((count, 0)), *columns], axis=1)


def read_axes(model: pm.Model, factor: Factor) -> list[Axis]:
    """The support of each element, as far as it is fixed. The density itself enforces the rest."""
    low, high = np.full(factor.shape, 0.0 if factor.positive else -np.inf), np.full(factor.shape, np.inf)
    default = _default_transform(factor.dist.owner.op, factor.dist)
    for transform in (*_links(default), *_links(model.rvs_to_transforms[model[factor.name]])):
        below, above = _bounds(transform, factor)
        low, high = np.maximum(low, below), np.minimum(high, above)
    names = [f"{factor.name}{list(index)}" if index else factor.name for index in np.ndindex(factor.shape)]
    return [Axis(*each) for each in zip(names, low.ravel().tolist(), high.ravel().tolist(), strict=True)]


def fence(model: pm.Model, factor: Factor) -> Variable:
    """Minus infinity where a transform such as ``ordered`` keeps the variable from going, and else zero."""
    transform = model.rvs_to_transforms[model[factor.name]]
    if not constraint(model[factor.name], transform):
        return pt.constant(0.0, dtype="float64")
    outside = pt.isnan(transform.forward(factor.value, *factor.dist.owner.inputs)).any()
    return pt.switch(outside, np.float64(-np.inf), 0.0)


def landmarks(structure: Structure) -> Array:
    """The numbers that the model mentions. A mode too narrow to be found by chance is usually at one."""
    factors = structure.factors.values()
    roots = [*(p for f in factors for p in f.params.values()), *(f.value for f in structure.observed)]
    arrays = [each.data for each in ancestors(roots) if isinstance(each, pt.TensorConstant)]
    picks = [array.flat[:: array.size // _LANDMARKS_PER_ARRAY + 1].astype(float) for array in arrays]
    values = np.unique(np.concatenate([[0.0], *picks]))
    return values[np.isfinite(values)]


def _links(transform: Any) -> list[Any]:
    if isinstance(transform, transforms.ChainedTransform):
        return [transform.transform_list[0], *(t for t in transform.transform_list[1:] if t.ndim_supp)]
    return [] if transform is None else [transform]


def _bounds(transform: Any, factor: Factor) -> Sequence[Any]:
    if isinstance(transform, Ordered):
        return 0.0 if transform.positive else -np.inf, np.inf
    if isinstance(transform, transforms.IntervalTransform):
        given = zip(transform.args_fn(*factor.dist.owner.inputs), (-np.inf, np.inf), strict=True)
        return [
            far if bound is None or symbols_in([pt.as_tensor(bound)]) else evaluate([pt.as_tensor(bound)])[0]
            for bound, far in given
        ]
    if type(transform) not in _FIXED_BOUNDS:
        raise NoReference(
            f"`{factor.name}` has the transform `{transform.name}`, and quadrature runs only over scalars "
            "that each have an interval of their own."
        )
    return _FIXED_BOUNDS[type(transform)]
