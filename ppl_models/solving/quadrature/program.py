"""Run a graph on many values of the scalars at once in NumPy. Compiling would take longer than solving."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Apply, Constant, Variable, vectorize_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.basic import Join
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise

from analytic.belief import Array

from ...structure.folding import Folder

# PyTensor runs these one element at a time in Python.
_FAST: dict[type, Callable[[Array], Array]] = {
    ps.Identity: np.asarray,
    ps.Softplus: lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    ps.Log1mexp: lambda x: np.where(x < -np.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x))),
}
# What one pass of a loop in Python costs, in array elements.
_PYTHON_CALL = 8000
# What one element of a special function costs.
_SLOW_CALL = 25
_SLOW = (ps.GammaLn, ps.Erf, ps.Erfc, ps.Erfcx, ps.GammaInc, ps.GammaIncC, ps.BetaInc)


class Program:
    """Expressions as a function of a batch of values for ``symbols``, and of one value for each of ``fixed``.

    Every result has a leading axis, of length one if the result is the same for the whole batch.
    """

    def __init__(
        self, outputs: Sequence[Variable], symbols: Sequence[Variable], fixed: Sequence[Variable] = ()
    ) -> None:
        batches = [pt.tensor(dtype=symbol.dtype, shape=(None, *symbol.type.shape)) for symbol in symbols]
        fold = Folder({})
        vectorized = vectorize_graph(
            [fold(each) for each in outputs], dict(zip(symbols, batches, strict=True))
        )
        self.outputs = [
            fold(pt.atleast_Nd(new, n=old.ndim + 1)) for new, old in zip(vectorized, outputs, strict=True)
        ]
        self.inputs = [*batches, *fixed]
        self.nodes = list(toposort(self.outputs))
        variables = {*self.inputs, *self.outputs, *(v for n in self.nodes for v in n.inputs + n.outputs)}
        self.constants = {v: v.data for v in variables if isinstance(v, Constant)}
        self.storage: dict[Variable, list[Any]] = {v: [self.constants.get(v)] for v in variables}
        self.steps = [self._step(node) for node in self.nodes]

    def __call__(self, *values: Array) -> list[Array]:
        self._run(values)
        results = [self.storage[output][0] for output in self.outputs]
        self._clear()
        return results

    def cost(self, *values: Array) -> float:
        """About how many array elements one member of this batch takes to compute."""
        self._run(values)
        count, total = len(values[0]), 0.0
        for node in self.nodes:
            result = self.storage[node.outputs[0]][0]
            if np.ndim(result) and len(result) == count and not isinstance(node.op, pt.elemwise.DimShuffle):
                slow = isinstance(getattr(node.op, "scalar_op", None), _SLOW)
                size = result.size / count
                total += size * (_SLOW_CALL if slow else 1)
                if _is_looped(node):
                    total += _PYTHON_CALL + size**1.5 / 10
        self._clear()
        return total

    def _run(self, values: Sequence[Array]) -> None:
        for symbol, value in zip(self.inputs, values, strict=True):
            self.storage[symbol][0] = np.asarray(value, dtype=symbol.dtype)
        # An operation with a graph of its own, such as a scan, compiles it in the default mode.
        with np.errstate(all="ignore"), pytensor.config.change_flags(mode="FAST_COMPILE"):
            for step in self.steps:
                step()

    def _clear(self) -> None:
        for variable, cell in self.storage.items():
            cell[0] = self.constants.get(variable)

    def _step(self, node: Apply) -> Callable[[], None]:
        if function := _shortcut(node):
            sources = [self.storage[each] for each in node.inputs]
            return partial(_assign, function, sources, self.storage[node.outputs[0]])
        computed: Mapping[Variable, list[bool]] = {v: [True] for v in node.inputs + node.outputs}
        with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
            return node.op.make_thunk(node, self.storage, computed, [], impl="py")


def _shortcut(node: Apply) -> Callable[..., Array] | None:
    """One NumPy call for an operation that PyTensor would loop over."""
    if isinstance(node.op, Elemwise):
        return _FAST.get(type(node.op.scalar_op))
    if isinstance(node.op, Blockwise) and isinstance(node.op.core_op, Join):
        return partial(_join, node.op.batch_ndim(node), node.op.core_op.axis)
    return None


def _join(batch_ndim: int, axis: int, *parts: Array) -> Array:
    batch = np.broadcast_shapes(*(part.shape[:batch_ndim] for part in parts))
    whole = [np.broadcast_to(part, (*batch, *part.shape[batch_ndim:])) for part in parts]
    return np.concatenate(whole, axis=batch_ndim + axis)


def _is_looped(node: Apply) -> bool:
    if not isinstance(node.op, Blockwise) or _shortcut(node):
        return False
    return not (node.op.gufunc_spec or hasattr(node.op.core_op, "gufunc_spec"))


def _assign(function: Callable[..., Array], sources: list[list[Any]], destination: list[Any]) -> None:
    destination[0] = function(*(source[0] for source in sources))
