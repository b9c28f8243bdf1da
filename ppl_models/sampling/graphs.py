"""PyMC's own log density of a model, built so that its data and hyperparameters stay recognisable."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymc as pm
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.graph import Apply, Variable
from pytensor.graph.basic import clone_get_equiv
from pytensor.graph.traversal import graph_inputs, toposort, walk
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.sharedvar import TensorSharedVariable
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor


def log_terms(
    model: pm.Model, variables: Sequence[Variable], potentials: Sequence[Variable]
) -> list[Variable]:
    """The log density of each variable, with Jacobians, and then each potential, in the value variables.

    PyMC would fold a model's constants into its formulas, and the graph would change with their values.
    So each is first swapped for a shared variable that holds the same array.
    """
    roots = [*variables, *(model.rvs_to_values[variable] for variable in variables), *potentials]
    held = {
        constant: TensorSharedVariable(type=constant.type, value=constant.data, strict=False, name=None)
        for constant in dict.fromkeys(_user_constants(roots, model))
    }
    try:
        return _log_terms(model, variables, potentials, roots, held)
    except Exception:
        # A few distributions, and some derived ones, have a log density only for constant parameters.
        # Each refuses in its own way. Any other fault is raised again here.
        return _log_terms(model, variables, potentials, roots, {})


def _log_terms(
    model: pm.Model,
    variables: Sequence[Variable],
    potentials: Sequence[Variable],
    roots: Sequence[Variable],
    held: dict[Variable, Variable],
) -> list[Variable]:
    inputs = list(graph_inputs(roots))
    copy = clone_get_equiv(inputs, roots, copy_inputs=False, copy_orphans=False, memo=dict(held))
    values = {copy[variable]: copy[model.rvs_to_values[variable]] for variable in variables}
    transforms = {copy[variable]: model.rvs_to_transforms[variable] for variable in variables}
    terms = transformed_conditional_logp(list(values), rvs_to_values=values, rvs_to_transforms=transforms)
    if potentials:
        terms += replace_rvs_by_values(
            [copy[potential] for potential in potentials], rvs_to_values=values, rvs_to_transforms=transforms
        )
    return terms


def _user_constants(roots: Sequence[Variable], model: pm.Model) -> Iterator[Variable]:
    operands = [operand for node in toposort(roots) for operand in _numeric_operands(node)]
    operands += [model.rvs_to_values[variable] for variable in model.observed_RVs]
    for constant in walk(operands, _sources):
        # An infinite bound selects a different formula.
        if isinstance(constant, pt.TensorConstant) and (
            constant.data.size != 1 or np.isfinite(constant.data)
        ):
            yield constant


def _sources(quantity: Variable) -> list[Variable]:
    """What a quantity is made of, through the steps that `_numeric_operands` passes over."""
    node = quantity.owner
    if node and isinstance(node.op, DimShuffle | Alloc | Subtensor | AdvancedSubtensor):
        return node.inputs[:1]
    if node and isinstance(node.op, Elemwise):
        is_arithmetic = not _is_float(quantity) and not isinstance(node.op.scalar_op, ps.Pow)
        return node.inputs if is_arithmetic else []
    return []


def _numeric_operands(node: Apply) -> list[Variable]:
    """The inputs that are quantities, and neither shapes nor part of a formula that PyTensor recognises."""
    if isinstance(node.op, RandomVariable):
        return list(node.op.dist_params(node))
    if isinstance(node.op, DimShuffle):
        return []
    if not (isinstance(node.op, Elemwise) and _is_float(node.outputs[0])):
        return [operand for operand in node.inputs if _is_float(operand)]
    if isinstance(node.op.scalar_op, ps.Pow):
        return node.inputs[:1]
    if _is_near_exponential(node):
        return [operand for operand in node.inputs if not _is_one(_unwrapped(operand))]
    return node.inputs


def _is_near_exponential(node: Apply) -> bool:
    """Whether a 1 here may belong to 1 - sigmoid(x), 1 / (1 + exp(x)) or another with a stable form."""
    return any(
        isinstance(inner.op, Elemwise) and isinstance(inner.op.scalar_op, ps.Exp | ps.Sigmoid | ps.Erf)
        for operand in node.inputs
        for variable in (operand, *(operand.owner.inputs if operand.owner else ()))
        if (inner := variable.owner)
    )


def _unwrapped(variable: Variable) -> Variable:
    while variable.owner and isinstance(variable.owner.op, DimShuffle):
        variable = variable.owner.inputs[0]
    return variable


def _is_one(variable: Variable) -> bool:
    return isinstance(variable, pt.TensorConstant) and variable.data.size == 1 and variable.data.item() == 1


def _is_float(variable: Variable) -> bool:
    return isinstance(variable.type, pt.TensorType) and variable.dtype.startswith("float")
