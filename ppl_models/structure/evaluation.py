"""Evaluate a PyTensor graph node by node in NumPy, which needs no compiler."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pytensor.graph import Apply, Constant, Variable, vectorize_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor import TensorConstant, TensorType, TensorVariable


def constant(value: Any, name: str | None = None) -> TensorConstant:
    """An array as a graph constant, without a copy."""
    array = np.asarray(value)
    return TensorConstant(TensorType(array.dtype.name, array.shape), array, name)


def apply(node: Apply, inputs: Sequence[Any]) -> list[Any]:
    """The values of one node's outputs, given those of its inputs."""
    storage = {variable: [value] for variable, value in zip(node.inputs, inputs, strict=True)}
    storage |= {variable: [None] for variable in node.outputs}
    computed = {variable: [variable not in node.outputs] for variable in storage}
    with np.errstate(all="ignore"):
        node.op.make_thunk(node, storage, computed, [], impl="py")()
    return [storage[variable][0] for variable in node.outputs]


def evaluate(outputs: Sequence[Variable], values: Mapping[Variable, Any] | None = None) -> list[Any]:
    """The values of ``outputs``, given a value for each symbol that they depend on.

    The results may share memory with the graph's constants, so do not write to them.

    >>> import pytensor.tensor as pt
    >>> x = pt.dvector("x")
    >>> evaluate([2 * x.cumsum()], {x: [1, 2]})
    [array([2., 6.])]
    """
    known = {symbol: np.asarray(value, dtype=symbol.dtype) for symbol, value in (values or {}).items()}

    def value_of(variable: Variable) -> Any:
        return variable.data if isinstance(variable, Constant) else known[variable]

    for node in toposort(outputs, blockers=list(known)):
        known.update(zip(node.outputs, apply(node, [value_of(each) for each in node.inputs]), strict=True))
    return [value_of(output) for output in outputs]


def evaluate_batch(outputs: Sequence[TensorVariable], values: Mapping[Variable, Any]) -> list[Any]:
    """As `evaluate`, where every value has one more leading axis, and so has every result."""
    batches = {symbol: constant(np.asarray(value, dtype=symbol.dtype)) for symbol, value in values.items()}
    size = len(next(iter(batches.values())).data)
    results = evaluate(vectorize_graph(list(outputs), batches))
    return [
        np.broadcast_to(result, (size, *result.shape[result.ndim - output.ndim :]))
        for result, output in zip(results, outputs, strict=True)
    ]
