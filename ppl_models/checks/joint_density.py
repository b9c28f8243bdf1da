"""A PyMC model's joint log density at many points, evaluated by NumPy so that nothing is compiled."""

from contextlib import redirect_stderr
from io import StringIO
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.basic import conditional_logp
from pymc.logprob.utils import local_check_parameter_to_ninf_switch, replace_rvs_by_values
from pytensor.compile import Mode, SharedVariable, optdb
from pytensor.graph import Constant, FunctionGraph, graph_replace, vectorize_graph
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.traversal import ancestors, graph_inputs
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Sum
from pytensor.tensor.shape import SpecifyShape

from .conditioning import magnification, value_of
from .points import jitter
from .reference import Array, Draws

# Points are taken a few at a time, so that no intermediate array has many more elements than this.
ELEMENTS_AT_ONCE = 2**20
POINTS_AT_ONCE = 64


class JointDensity:
    """log p(parameters, data) with no Jacobians, as a function of the model's free variables.

    It holds the data that the model has now, and is not meant to outlive one check.
    """

    def __init__(self, model: pm.Model, stabilize: bool = False) -> None:
        values = {rv: pt.tensor(dtype=rv.dtype, shape=rv.type.shape) for rv in model.free_RVs}
        terms = _terms(model, values)
        sizes = [_size(term).sum() for term in terms]
        for index, rv in enumerate(model.basic_RVs):
            sizes[index] *= magnification(rv, model)
        outputs = [
            pt.add(0.0, *(term.sum(dtype="float64") for term in terms)),
            pt.add(0.0, *sizes),
        ]
        self.epsilon = np.finfo("float32" if any(map(_is_single, ancestors(terms))) else "float64").eps
        leaves = [leaf for leaf in graph_inputs(outputs) if isinstance(leaf, Constant | SharedVariable)]
        held = {leaf: value_of(leaf) for leaf in leaves}
        # Data become inputs, so that the rounding estimate can move them by their last digit.
        self.data = {leaf.type(): array for leaf, array in held.items() if _is_rounded(array)}
        rounded = [leaf for leaf, array in held.items() if _is_rounded(array)]
        outputs = graph_replace(outputs, dict(zip(rounded, self.data, strict=True)))
        self.inputs = {
            rv.name: pt.tensor(dtype=value.dtype, shape=(None, *value.type.shape))
            for rv, value in values.items()
        }
        outputs = vectorize_graph(outputs, dict(zip(values.values(), self.inputs.values(), strict=True)))
        self.mode = Mode("py", "stabilize" if stabilize else "merge")
        with self._in_python():
            self.function = pytensor.function(
                [*self.inputs.values(), *self.data], outputs, mode=self.mode, on_unused_input="ignore"
            )
        self.largest = max(
            (np.size(array) for array in held.values() if isinstance(array, np.ndarray)), default=1
        )

    def _in_python(self) -> Any:
        """Ops with a graph of their own compile it in the default mode, on their first call."""
        return pytensor.config.change_flags(mode="FAST_COMPILE", cxx="")

    def __call__(self, points: Draws, jittered: bool = False) -> tuple[Array, Array]:
        """The log density at each point, and the rounding error of the sums that gave it."""
        columns = [points[name].astype(value.dtype) for name, value in self.inputs.items()]
        data = [jitter(array) if jittered else array for array in self.data.values()]
        largest = max(self.largest, *(column[0].size for column in columns))
        count, step = len(columns[0]), int(np.clip(ELEMENTS_AT_ONCE // largest, 1, POINTS_AT_ONCE))
        density, size = np.empty((2, count))
        with self._in_python(), np.errstate(all="ignore"):
            for start in range(0, count, step):
                batch = slice(start, start + step)
                density[batch], size[batch] = self.function(*(column[batch] for column in columns), *data)
        return np.where(np.isnan(density), -np.inf, density), self.epsilon * np.nan_to_num(size, posinf=0)


def _is_rounded(array: Any) -> bool:
    return getattr(array, "dtype", None) == np.float64 and bool(np.any(array != array.astype(np.float32)))


def _is_single(variable: Any) -> bool:
    """Whether it is rounded to single precision, as ``pt.sqrt(2)`` is."""
    scalar_op = getattr(variable.owner.op, "scalar_op", None) if variable.owner else None
    exact = isinstance(
        scalar_op, ps.Switch | ps.Cast | ps.Second | ps.Neg | ps.Abs | ps.Sign | ps.Add | ps.Sub | ps.Mul
    )
    return scalar_op is not None and not exact and variable.dtype in ("float16", "float32")


def _terms(model: pm.Model, values: dict[Any, Any]) -> list[Any]:
    """The log density of each variable and potential, with -inf for an invalid parameter."""
    values = {rv: rv.type.filter_variable(value) for rv, value in values.items()}
    all_values = values | {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
    # A transform can restrict a variable, as "ordered" does. It then has no image outside its range.
    fences = [
        pt.switch(pt.isnan(transform.forward(values[rv], *rv.owner.inputs)).any(), -np.inf, 0.0)
        for rv in model.free_RVs
        if (transform := model.rvs_to_transforms[rv]) is not None
    ]
    others = replace_rvs_by_values([*model.potentials, *fences], rvs_to_values=all_values)
    # PyTensor's rewrite of ``tau=tau / array`` prints tracebacks, and then changes nothing.
    with pytensor.config.change_flags(on_opt_error="ignore"), redirect_stderr(StringIO()):
        densities = conditional_logp(all_values)
    # PyTensor cannot evaluate a vector's density on no rows.
    empty = [rv for rv in model.observed_RVs if 0 in all_values[rv].type.shape]
    terms = [*(pt.zeros(()) if rv in empty else densities[all_values[rv]] for rv in model.basic_RVs), *others]
    graph = FunctionGraph(
        outputs=[pt.as_tensor(term, allow_xtensor_conversion=True) for term in terms], copy_inputs=False
    )
    # Variables from pymc.dims have named axes, and must become plain tensors to be evaluated.
    optdb.query("+lower_xtensor").rewrite(graph)
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    return list(graph.outputs)


def _size(term: Any) -> Any:
    """The sum of the absolute values of what a term adds up, which sets its rounding error."""
    op, inputs = (term.owner.op, term.owner.inputs) if term.owner else (None, [])
    scalar_op = getattr(op, "scalar_op", None)
    if isinstance(op, Sum | Alloc | DimShuffle | SpecifyShape):
        return op(_size(inputs[0]), *inputs[1:])
    if isinstance(op, Elemwise) and isinstance(scalar_op, ps.Add | ps.Sub | ps.Neg):
        return pt.add(*map(_size, inputs))
    if isinstance(scalar_op, ps.Switch):
        return pt.switch(inputs[0], _size(inputs[1]), _size(inputs[2]))
    return abs(term.astype("float64"))
