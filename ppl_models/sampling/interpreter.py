"""Run a PyTensor graph on NumPy, for one point or for all draws at once, without compiling it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.compile import SharedVariable
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import Apply, Constant, Variable, vectorize_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import RandomType

from ppl_models.structure.evaluation import apply

FIRST_CHUNK = 4
CHUNK_ELEMENTS = 2**24


class Interpreter:
    """The values of a graph's variables, found on demand.

    Variables in ``stacked`` have one more axis in front, of length ``count``, as has all that depends on
    them or is random.
    """

    def __init__(
        self,
        given: Mapping[Variable, Any] | None = None,
        stacked: Sequence[Variable] = (),
        count: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        self.values = dict(given or {})
        self.stacked = set(stacked)
        self.count = count
        self.rng = np.random.default_rng(rng)

    def __call__(self, outputs: Sequence[Variable]) -> list[Any]:
        with np.errstate(all="ignore"):
            for node in toposort(outputs, blockers=list(self.values)):
                for output, value in zip(node.outputs, self._run(node), strict=True):
                    self.values.setdefault(output, value)
        return [self._value(output) for output in outputs]

    def _value(self, variable: Variable) -> Any:
        if variable in self.values:
            return self.values[variable]
        if isinstance(variable.type, RandomType):
            return self.rng
        return variable.get_value(borrow=True) if isinstance(variable, SharedVariable) else variable.data

    def _run(self, node: Apply) -> list[Any]:
        inputs = [self._value(variable) for variable in node.inputs]
        if isinstance(node.op, OpFromGraph):
            return self._run_inner_graph(node, inputs)
        if self.count is None or not (_is_random(node) or self.stacked.intersection(node.inputs)):
            return self._perform(node, inputs)
        if _draws_in_batches(node.op) and node.inputs[1] not in self.stacked:
            return self._draw_batch(node, inputs, self.count)
        if not _is_random(node) and not any(isinstance(x, list) for x in inputs):
            try:
                return self._run_vectorized(node, inputs, self.count)
            except NotImplementedError:
                pass
        return self._run_each(node, inputs, self.count)

    def _perform(self, node: Apply, inputs: list[Any]) -> list[Any]:
        inputs = [self.rng.spawn(1)[0] if isinstance(x, np.random.Generator) else x for x in inputs]
        return apply(_detached(node), inputs)

    def _run_inner_graph(self, node: Apply, inputs: list[Any]) -> list[Any]:
        names, outputs = node.op.inner_inputs, node.op.inner_outputs
        stacked = [name for name, outer in zip(names, node.inputs, strict=True) if outer in self.stacked]
        inner = Interpreter(dict(zip(names, inputs, strict=True)), stacked, self.count, self.rng)
        results = inner(outputs)
        self.stacked.update(
            outer for outer, v in zip(node.outputs, outputs, strict=True) if v in inner.stacked
        )
        return results

    def _draw_batch(self, node: Apply, inputs: list[Any], count: int) -> list[Any]:
        _, size, *values = inputs
        parameters = [
            x if v in self.stacked else x[None] for v, x in zip(node.inputs[2:], values, strict=True)
        ]
        if size is None:
            cores = zip(parameters, node.op.ndims_params, strict=True)
            size = np.broadcast_shapes(*(x.shape[1 : x.ndim - core] for x, core in cores))
        draws = node.op.rng_fn(self.rng, *parameters, (count, *map(int, size)))
        self.stacked.add(node.outputs[1])
        return [self.rng, np.asarray(draws, node.outputs[1].dtype)]

    def _run_vectorized(self, node: Apply, inputs: list[Any], count: int) -> list[Any]:
        copy = _detached(node)
        names = copy.inputs
        batches = {
            name: pt.tensor(dtype=v.dtype, shape=(count, *v.type.shape))
            for name, v in zip(names, node.inputs, strict=True)
            if v in self.stacked
        }
        outputs = vectorize_graph(copy.outputs, batches)
        results = Interpreter({batches.get(v, v): x for v, x in zip(names, inputs, strict=True)})(outputs)
        for i, (old, new) in enumerate(zip(node.outputs, outputs, strict=True)):
            if new.type.ndim > old.type.ndim:
                self.stacked.add(old)
                results[i] = np.broadcast_to(results[i], (count, *results[i].shape[1:]))
        return results

    def _run_each(self, node: Apply, inputs: list[Any], count: int) -> list[Any]:
        def row(variable: Variable, value: Any, i: int) -> Any:
            if variable not in self.stacked:
                return value
            is_array = isinstance(variable.type, pt.TensorType) and not isinstance(value, list)
            return value[i, ...] if is_array else value[i]

        rows = [
            self._perform(node, [row(v, x, i) for v, x in zip(node.inputs, inputs, strict=True)])
            for i in range(count)
        ]
        self.stacked.update(v for v in node.outputs if not isinstance(v.type, RandomType))
        columns = zip(node.outputs, zip(*rows, strict=True), strict=True)
        return [_stacked(column) if v in self.stacked else self.rng for v, column in columns]


def evaluate_draws(
    outputs: Sequence[Variable],
    draws: Mapping[Variable, NDArray],
    count: int,
    rng: np.random.Generator | None = None,
    fixed: Mapping[Variable, Any] | None = None,
) -> list[NDArray]:
    """Each output at ``count`` draws, in chunks that keep the intermediate arrays small."""
    results: list[NDArray] = []
    start, chunk = 0, FIRST_CHUNK
    while start < count:
        stop = min(start + chunk, count)
        given = {**(fixed or {}), **{v: x[start:stop] for v, x in draws.items()}}
        run = Interpreter(given, list(draws), stop - start, rng)
        values = [x if v in run.stacked else x[None] for v, x in zip(outputs, run(outputs), strict=True)]
        results = results or [np.empty((count, *x.shape[1:]), x.dtype) for x in values]
        for result, value in zip(results, values, strict=True):
            result[start:stop] = value
        elements = sum(getattr(run.values[v], "size", 0) for v in run.stacked)
        start, chunk = stop, max(1, CHUNK_ELEMENTS * (stop - start) // max(elements, 1))
    return results


def _stacked(values: Sequence[Any]) -> NDArray | list[Any]:
    """One array, or a list if the shapes differ by draw, as they do inside a rejection sampler."""
    return np.stack(values) if len({np.shape(value) for value in values}) == 1 else list(values)


def _detached(node: Apply) -> Apply:
    """A copy on its own. Running a node writes to it, and the original may be the caller's."""
    inputs = [v if isinstance(v, Constant) else v.type() for v in node.inputs]
    return Apply(node.op, inputs, [v.type() for v in node.outputs])


def _is_random(node: Apply) -> bool:
    return any(isinstance(variable.type, RandomType) for variable in node.inputs)


def _draws_in_batches(op: Any) -> bool:
    """Whether the op is known to broadcast its parameters. A user's own generator need not."""
    if not isinstance(op, RandomVariable):
        return False
    module = type(op).__module__
    univariate = module in ("pymc.distributions.continuous", "pymc.distributions.discrete")
    return module.startswith("pytensor.") or (univariate and not any(op.ndims_params))
