"""Prove that an expression is affine in some variables, and take it apart."""

from collections.abc import Iterable, Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, Variable, vectorize_graph
from pytensor.graph.traversal import toposort
from pytensor.scalar import Add, Sub
from pytensor.tensor import TensorVariable
from pytensor.tensor.math import Dot

from analytic.belief import Array

from .evaluation import constant, evaluate
from .factors import Factor, symbols_in
from .folding import Folder, broadcast, shape_of
from .operations import core, linear_inputs


def first_nonlinearity(expression: TensorVariable, variables: Iterable[Factor]) -> Apply | None:
    """The first step that is not known to be affine in the variables jointly, all others held fixed."""
    varying = {variable.value for variable in variables}
    for node in toposort([expression]):
        if positions := [i for i, each in enumerate(node.inputs) if each in varying]:
            if not set(positions) <= set(linear_inputs(node, positions)):
                return node
            varying.update(node.outputs)
    return None


def is_affine(expression: TensorVariable, variables: Iterable[Factor]) -> bool:
    """Whether the graph proves an expression affine in the variables jointly, all others held fixed."""
    return first_nonlinearity(expression, variables) is None


def affine_form(
    expression: TensorVariable, variables: Sequence[Factor], shape: tuple[int, ...]
) -> tuple[TensorVariable, TensorVariable]:
    """The design A and offset b for which an affine expression equals A w + b.

    Here w is the variables, each flattened, end to end. The expression is broadcast to ``shape`` and
    flattened, so A is (N, D) and b is (N,). Both are expressions in the symbols of the other variables.
    A comes from the graph with its constant terms removed, so a large offset costs it no digits.
    """
    blocks = [_columns(expression, variable, shape, np.eye(variable.size)) for variable in variables]
    offset = _offset(expression, variables, shape)
    return (pt.concatenate(blocks).T if blocks else pt.zeros((int(np.prod(shape)), 0))), offset


def affine_images(
    expression: TensorVariable, variables: Sequence[Factor], shape: tuple[int, ...], directions: Array
) -> TensorVariable:
    """The design of `affine_form` times each row of ``directions``, as columns, without forming it."""
    parts = np.split(directions, np.cumsum([variable.size for variable in variables])[:-1], axis=1)
    images = [_columns(expression, each, shape, part) for each, part in zip(variables, parts, strict=True)]
    return sum(images[1:], images[0]).T


def affine_arrays(
    expression: TensorVariable, variables: Sequence[Factor], shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """`affine_form` as arrays, for an expression that depends on no other variable. Do not write to them.

    >>> import pymc as pm
    >>> from ppl_models.structure import Structure
    >>> with pm.Model() as model:
    ...     line = 1e9 + pm.Normal("a") + pm.Normal("b") * np.array([0.1, 0.2])
    ...     _ = pm.Normal("y", line, observed=[1.0, 3.0])
    >>> structure = Structure(model)
    >>> design, offset = affine_arrays(structure["y"].params["mu"], [structure["a"], structure["b"]], (2,))
    >>> design.tolist(), offset.tolist()
    ([[1.0, 0.1], [1.0, 0.2]], [1000000000.0, 1000000000.0])
    """
    symbols = symbols_in([expression])
    used = [variable for variable in variables if variable.value in symbols]
    design, offset = evaluate(affine_form(expression, used, shape))
    if len(used) < len(variables):
        present = np.repeat([each.value in symbols for each in variables], [each.size for each in variables])
        columns, design = design, np.zeros((len(design), len(present)))
        design[:, present] = columns
    return design, np.asarray(offset, dtype=float)


def _zeros(variable: Variable) -> Variable:
    shape = shape_of(variable)
    return pt.zeros_like(variable) if shape is None else constant(np.zeros(shape, variable.dtype))


def _offset(expression: TensorVariable, variables: Sequence[Factor], shape: tuple[int, ...]) -> Variable:
    at_zero = Folder({variable.value: _zeros(variable.value) for variable in variables})(expression)
    return broadcast(at_zero, shape).ravel()


def _columns(
    expression: TensorVariable, variable: Factor, shape: tuple[int, ...], directions: Array
) -> Variable:
    """Where the design sends each of some values of one variable, as rows."""
    rows, count = int(np.prod(shape)), len(directions)
    images = {variable.value: constant(directions.reshape(count, *variable.shape))}
    for node in toposort([expression]):
        if varying := {i: images[each] for i, each in enumerate(node.inputs) if each in images}:
            images.update(zip(node.outputs, _images(node, varying), strict=True))
    if expression not in images:
        return constant(np.broadcast_to(0.0, (count, rows)))
    columns = pt.expand_dims(images[expression], tuple(range(1, 1 + len(shape) - expression.ndim)))
    return broadcast(columns, (count, *shape)).reshape((count, rows))


def _is_identity(columns: Variable) -> bool:
    """Whether a batch of one-column matrices holds the unit vectors in order."""
    size = columns.type.shape[0]
    if size is None or columns.type.shape != (size, size, 1) or symbols_in([columns]):
        return False
    return np.array_equal(evaluate([columns])[0][..., 0], np.eye(size))


def _images(node: Apply, varying: dict[int, Variable]) -> list[Variable]:
    """Where a node's linear part sends a batch of values for each of its varying inputs."""
    op = core(node)
    # Short cuts for the nodes that hold a long design: no adding of zeros, and one product at most.
    if isinstance(op, Add | Sub) and len(varying) == 1:
        [(position, image)] = varying.items()
        if shape_of(node.inputs[position]) == shape_of(node.outputs[0]) is not None:
            return [-image if isinstance(op, Sub) and position == 1 else image]
    if isinstance(op, Dot) and 1 in varying and node.outputs[0].ndim == 2:
        if _is_identity(varying[1]):
            return [pt.expand_dims(node.inputs[0].T, 2)]
        return [pt.tensordot(varying[1], node.inputs[0], axes=(1, 1)).mT]
    inputs = list(node.inputs)
    for i in linear_inputs(node, list(varying)):
        inputs[i] = inputs[i].type() if i in varying else _zeros(inputs[i])
    return vectorize_graph(node.op.make_node(*inputs).outputs, {inputs[i]: varying[i] for i in varying})
