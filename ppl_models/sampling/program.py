"""Split a log density into its structure and its numbers.

The structure, a ``Program``, is both the key of the compile cache and all that the compiler is given.
Whatever is missing from the key is thus missing from the code, and an entry cannot be stale.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.compile import SharedVariable
from pytensor.compile.builders import SymbolicOp
from pytensor.graph import Apply, Constant, Op, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.basic import Alloc, AllocEmpty, MakeVector, Split
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Reshape, SpecifyShape
from pytensor.tensor.type import discrete_dtypes
from scipy.sparse import issparse

from .interpreter import Interpreter

type Shape = tuple[int | None, ...]


class Argument(NamedTuple):
    """An array that arrives at run time: a free variable, data or a hyperparameter."""

    number: int
    dtype: str
    shape: Shape


class Literal(NamedTuple):
    """A constant of the formula itself, such as the 2 of a square."""

    type: Any
    value: Hashable


@dataclass(frozen=True)
class Call:
    """An op, its inputs as (step, output) pairs, and the shapes to insist on before and after it."""

    identity: Hashable
    inputs: tuple[tuple[int, int], ...]
    input_shapes: tuple[Shape | None, ...]
    output_shapes: tuple[Shape | None, ...]
    op: Op = field(compare=False)


class Program(NamedTuple):
    """Steps in order. The first ``n_free`` are the free variables."""

    steps: tuple[Argument | Literal | Call, ...]
    n_free: int
    result: tuple[int, int]

    def graph(self) -> tuple[list[Variable], Variable]:
        """The arguments and the result as a new graph, in which lengths other than 1 are unknown."""
        arguments: list[Variable] = []
        made: list[list[Variable]] = []
        for step in self.steps:
            if isinstance(step, Argument):
                arguments.append(pt.tensor(dtype=step.dtype, shape=step.shape))
                made.append(arguments[-1:])
            elif isinstance(step, Literal):
                made.append([step.type.make_constant(_literal_data(step))])
            else:
                inputs = map(_with_shape, (made[i][j] for i, j in step.inputs), step.input_shapes)
                if isinstance(step.op, SymbolicOp):
                    outputs = step.op(*inputs, return_list=True)
                else:
                    outputs = step.op.make_node(*inputs).outputs
                made.append(list(map(_with_shape, outputs, step.output_shapes)))
        return arguments, made[self.result[0]][self.result[1]]


def lift(result: Variable, free: Sequence[Variable]) -> tuple[Program, list[NDArray]]:
    """The program of ``result``, and the arrays for its arguments after the free variables.

    All that does not depend on a free variable is computed here, once, and passed in.
    """
    lifter = _Lifter(free)
    for node in toposort([result]):
        lifter.visit(node)
    if result not in lifter.places:
        result = result + 0 * free[0].sum()
        return lift(result, free)
    return Program(tuple(lifter.steps), len(free), lifter.places[result]), lifter.arrays


class _Lifter:
    def __init__(self, free: Sequence[Variable]) -> None:
        self.n_free = len(free)
        self.steps: dict[Argument | Literal | Call, int] = {}
        self.places = {v: (self._add(Argument(i, v.dtype, _loose(v))), 0) for i, v in enumerate(free)}
        self.arrays: list[NDArray] = []
        self.evaluate = Interpreter()
        self.from_data: set[Variable] = set()
        # Equal expressions of the same data share one argument, so that what follows them is merged.
        self.twins: dict[Hashable, Variable] = {}
        self.first: dict[Variable, Variable] = {}
        self.lifted: dict[Hashable, int] = {}

    def visit(self, node: Apply) -> None:
        if any(isinstance(v.type, RandomType) for v in node.inputs):
            raise ValueError(
                "model has a random log density, which MCMC cannot sample: look for a Minibatch, a "
                "Simulator or a bare .dist()"
            )
        if not any(v in self.places for v in node.inputs):
            self._note_fixed(node)
        elif isinstance(node.op, SpecifyShape):
            shapes = (_loose(node.outputs[0]),)
            op = pt.basic.tensor_copy
            call = Call(op, (self.places[node.inputs[0]],), (None,), shapes, op)
            self.places[node.outputs[0]] = (self._add(call), 0)
        else:
            inputs = tuple(self.places.get(v) or (self._fixed(v, node), 0) for v in node.inputs)
            outputs = tuple(map(_loose, node.outputs))
            step = self._add(Call(_identity(node.op), inputs, _required_shapes(node), outputs, node.op))
            self.places.update({output: (step, i) for i, output in enumerate(node.outputs)})

    def _add(self, step: Argument | Literal | Call) -> int:
        return self.steps.setdefault(step, len(self.steps))

    def _is_data(self, variable: Variable) -> bool:
        return isinstance(variable, SharedVariable) or variable in self.from_data

    def _note_fixed(self, node: Apply) -> None:
        if any(map(self._is_data, node.inputs)):
            self.from_data.update(node.outputs)
        inputs = tuple(
            v.signature() if isinstance(v, Constant) and np.size(v.data) == 1 else self.first.get(v, v)
            for v in node.inputs
        )
        for i, output in enumerate(node.outputs):
            self.first[output] = self.twins.setdefault((node.op, inputs, i), output)

    def _fixed(self, variable: Variable, user: Apply) -> int:
        """The step that supplies a value which no free variable affects."""
        [value] = self.evaluate([self.first.get(variable, variable)])
        if value is None or isinstance(value, slice):
            return self._add(Literal(variable.type, value))
        if issparse(value) or not isinstance(variable.type, pt.TensorType | ps.ScalarType):
            raise NotImplementedError(f"it holds a {variable.type}, which is no dense array")
        value = np.asarray(value, variable.dtype)
        is_condition = isinstance(user.op, CheckAndRaise) and variable is not user.inputs[0]
        if value.size == 1 and (is_condition or not (self._is_data(variable) or _is_length(value, user))):
            return self._add(Literal(variable.type, value.tobytes()))
        dtype = "float64" if _is_used_as_float(variable, user) else variable.dtype
        key = (self.first.get(variable, variable) if not _is_length(value, user) else object(), dtype)
        if key not in self.lifted:
            self.lifted[key] = self._add(
                Argument(self.n_free + len(self.arrays), dtype, _loose(variable) or ())
            )
            self.arrays.append(np.asarray(value, dtype, order="C"))
        if isinstance(variable.type, ps.ScalarType):
            op = pt.scalar_from_tensor
            return self._add(Call(op, ((self.lifted[key], 0),), (None,), (None,), op))
        return self.lifted[key]


def _identity(op: Op) -> Hashable:
    # A symbolic op is equal only to one for the same shapes, although it rebuilds itself for others.
    if isinstance(op, SymbolicOp):
        return type(op), tuple(getattr(op, name) for name in getattr(op, "__props__", ()))  # type: ignore[return-value]
    return op


def _required_shapes(node: Apply) -> tuple[Shape | None, ...]:
    shapes = [v.type.shape if isinstance(v.type, pt.TensorType) else None for v in node.inputs]
    if isinstance(node.op, HasInnerGraph) and not isinstance(node.op, SymbolicOp):
        return tuple(shapes)
    if isinstance(node.op, Reshape | Split):
        return (None, *shapes[1:])
    return (None,) * len(shapes)


def _is_length(value: NDArray, user: Apply) -> bool:
    if value.dtype.kind not in "iu" or value.size != 1 or value.item() <= 1:
        return False
    if isinstance(user.op, Elemwise):
        return all(v.dtype in discrete_dtypes for v in user.inputs)
    return isinstance(user.op, Alloc | AllocEmpty | MakeVector | Reshape)


def _is_used_as_float(variable: Variable, user: Apply) -> bool:
    """Whether it would be promoted anyway, so that a hyperparameter of 2 can share code with 2.5."""
    if not isinstance(user.op, Elemwise) or variable.dtype == "bool":
        return False
    promoted = user.inputs if isinstance(user.op.scalar_op, ps.LogicalComparison) else user.outputs
    return any(v.dtype == "float64" for v in promoted)


def _loose(variable: Variable) -> Any:
    if not isinstance(variable.type, pt.TensorType):
        return None
    return tuple(1 if length == 1 else None for length in variable.type.shape)


def _with_shape(variable: Variable, shape: Shape | None) -> Variable:
    if shape is None or all(new in (None, old) for new, old in zip(shape, variable.type.shape, strict=True)):
        return variable
    return pt.specify_shape(variable, shape)


def _literal_data(literal: Literal) -> Any:
    if not isinstance(literal.value, bytes):
        return literal.value
    return np.frombuffer(literal.value, literal.type.dtype).reshape((1,) * literal.type.ndim).copy()[()]
