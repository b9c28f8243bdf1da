"""Copy a model's graph into a plain form that is easy to reason about."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.logprob.abstract import MeasurableOp
from pytensor.assumptions.specify import SpecifyAssumptions
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.ops import ViewOp
from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import toposort
from pytensor.scalar import Second
from pytensor.tensor import TensorType
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.exceptions import ShapeError
from pytensor.tensor.random.op import RNGConsumerOp
from pytensor.tensor.shape import Shape, Shape_i

from .evaluation import apply, constant


def is_random(variable: Variable) -> bool:
    """Whether a variable is a draw from a distribution."""
    return variable.owner is not None and isinstance(variable.owner.op, RNGConsumerOp | MeasurableOp)


class Folder:
    """Copies expressions, with some variables replaced and all that is then known worked out.

    In a copy, whatever depends on no unknown is one constant. That includes shapes, so an expression
    depends on a symbol only if its values do. Deterministics and composite operations are opened up.
    """

    def __init__(self, replacements: Mapping[Variable, Variable]) -> None:
        self.copies = dict(replacements)

    def __call__(self, expression: Variable) -> Variable:
        for node in toposort([expression], blockers=self.copies):
            outputs = self._copy(node, [self.copies.get(each, each) for each in node.inputs])
            for output, copy in zip(node.outputs, outputs, strict=True):
                self.copies.setdefault(output, copy)
        return self.copies.get(expression, expression)

    def _copy(self, node: Apply, inputs: list[Variable]) -> Sequence[Variable]:
        op = node.op
        if is_random(node.outputs[0]):
            return op.make_node(*inputs).outputs
        if isinstance(op, ViewOp | SpecifyAssumptions):
            return inputs
        if isinstance(op, OpFromGraph):
            inner = Folder(dict(zip(op.inner_inputs, inputs, strict=True)))
            return [inner(output) for output in op.inner_outputs]
        if isinstance(op, Shape | Shape_i) and (shape := shape_of(inputs[0])) is not None:
            return [constant(np.array(shape[op.i] if isinstance(op, Shape_i) else shape, dtype="int64"))]
        if isinstance(op, Elemwise) and isinstance(op.scalar_op, Second):
            # Second(a, b) is b in the shape of a. PyMC uses it to broadcast a mean against a covariance.
            shapes = [shape_of(each) for each in inputs]
            if shapes[0] is not None and shapes[1] is not None:
                return [broadcast(inputs[1], np.broadcast_shapes(shapes[0], shapes[1]))]
        copy = op.make_node(*inputs)
        if isinstance(op, HasInnerGraph) or not all(isinstance(each, Constant) for each in copy.inputs):
            return copy.outputs
        values = apply(copy, [each.data for each in copy.inputs])
        results = [as_constant(output, value) for output, value in zip(copy.outputs, values, strict=True)]
        results[0].name = inputs[0].name if isinstance(op, DimShuffle) else None
        return results


def as_constant(variable: Variable, value: Any, name: str | None = None) -> Constant:
    """A constant to stand in for a variable."""
    if isinstance(variable.type, TensorType) and not hasattr(value, "toarray"):
        return constant(np.asarray(value, dtype=variable.dtype), name)
    return variable.type.make_constant(value, name)


def broadcast(expression: Variable, shape: tuple[int, ...]) -> Variable:
    """An expression broadcast to a shape; a constant stays a constant."""
    if expression.type.shape == shape:
        return expression
    if isinstance(expression, Constant):
        return constant(np.broadcast_to(expression.data, shape))
    return pt.alloc(expression, *shape)


def shape_of(expression: Variable) -> tuple[int, ...] | None:
    """The shape of a folded expression, or None if it depends on the value of an unknown."""
    if None not in expression.type.shape:
        return tuple(expression.type.shape)
    if isinstance(expression, Constant):
        return tuple(expression.data.shape)
    if not hasattr(expression.tag, "folded_shape"):
        pending = [expression]
        while pending:
            inputs = pending[-1].owner.inputs if pending[-1].owner else []
            if unknown := [each for each in inputs if _lacks_shape(each)]:
                pending += unknown
            else:
                last = pending.pop()
                last.tag.folded_shape = _infer_shape(last)
    return expression.tag.folded_shape


def _lacks_shape(variable: Variable) -> bool:
    if not isinstance(variable.type, TensorType) or variable.owner is None:
        return False
    return None in variable.type.shape and not hasattr(variable.tag, "folded_shape")


def _infer_shape(expression: Variable) -> tuple[int, ...] | None:
    node = expression.owner
    if node is None or not hasattr(node.op, "infer_shape"):
        return None
    tensors = [each for each in node.inputs if isinstance(each.type, TensorType)]
    shapes = {each: shape for each in tensors if (shape := shape_of(each)) is not None}
    if not all(each in shapes for each in tensors):
        return None
    given = [tuple(constant(np.int64(n)) for n in shapes[i]) if i in shapes else None for i in node.inputs]
    try:
        lengths = node.op.infer_shape(node, given)[expression.index]
    except (ShapeError, NotImplementedError):
        return None
    fold = Folder({each: each for each in [*node.inputs, *node.outputs]})
    expression.tag.folded_shape = None  # Some operations answer with the shape of their own output.
    lengths = [fold(pt.as_tensor(length)) for length in lengths]
    if not all(isinstance(length, Constant) for length in lengths):
        return None
    return tuple(int(length.data) for length in lengths)
