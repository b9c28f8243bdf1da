"""Compile a program to the C function that nutpie calls, once in a process and once on disk.

The function finds its arrays in a table of addresses and lengths, so one function serves all data.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from hashlib import sha256
from itertools import count
from typing import Any

import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
from numba import types
from numpy.typing import NDArray
from nutpie.compile_pymc import address_as_void_pointer
from pytensor.compile.aliasing import add_supervisor_to_fgraph
from pytensor.compile.mode import get_mode
from pytensor.graph import FunctionGraph, Variable, rewrite_graph
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_and_cache_key

from .logistic import shorter_logistic
from .program import Argument, Call, Program

KEPT_PROGRAMS = 64
# Numba's limit on the length of a tuple.
MAX_ARGUMENTS = 1000
_VECTOR = types.CPointer(types.double)

# The program sees centre + scale * z, with z[block] first mixed by a matrix. A result of 1 rejects the point.
_LOG_DENSITY = """
def log_density(size, z, gradient, logp, table):
    if table[0]:
        return 1
    size = np.int64(size)
    centre, scale, block, mixing = {coordinates}
    x = np.empty(size + len(block))
    for i in range(size):
        x[i] = centre[i] + scale[i] * z[i]
    for i in range(len(block)):
        x[size + i] = z[block[i]]
    for i in range(len(block)):
        mixed = 0.0
        for j in range(len(block)):
            mixed += mixing[i, j] * x[size + j]
        x[block[i]] = centre[block[i]] + scale[block[i]] * mixed
    start = np.int64(x.ctypes.data)
    arguments = ({arguments},)
    try:
        value, slope = program(*arguments)
    except Exception:
        return 1
    logp[0] = value.item()
    finite = np.isfinite(logp[0])
    for i in range(size):
        gradient[i] = scale[i] * slope[i]
        finite &= np.isfinite(gradient[i])
    for i in range(len(block)):
        x[size + i] = 0.0
    for i in range(len(block)):
        pull = gradient[block[i]]
        for j in range(len(block)):
            x[size + j] += mixing[i, j] * pull
    for i in range(len(block)):
        gradient[block[i]] = x[size + i]
    # Reading x keeps it alive while the program holds its address.
    return 0 if finite and np.isfinite(x[0]) else 1
"""

_KEEP_DRAW = """
def keep_draw(size, kept, z, out, table):
    for i in range(size):
        out[i] = z[i]
    return 0
"""


def compiled(program: Program) -> Any:
    """The C function of a program's value and gradient."""
    if sum(isinstance(step, Argument) for step in program.steps) > MAX_ARGUMENTS:
        raise NotImplementedError(f"it has more than {MAX_ARGUMENTS} variables and constants")
    modules = (type(step.op).__module__ for step in program.steps if isinstance(step, Call))
    if all(module.startswith(("pytensor.", "pymc.")) for module in modules):
        return compile_program(program)
    # A user's own op may hold numbers that change while the op stays equal to itself.
    return compile_program.__wrapped__(program)


def address_table(shapes: Sequence[tuple[int, ...]], arrays: Sequence[NDArray]) -> NDArray:
    """A flag to reject all points, each variable's offset and shape, each array's address and shape."""
    offsets = 8 * np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes)])
    rows = [(offset, *shape) for offset, shape in zip(offsets[:-1], shapes, strict=True)]
    rows += [(array.ctypes.data, *array.shape) for array in arrays]
    return np.array([0, *(entry for row in rows for entry in row)], np.int64)


@lru_cache(maxsize=KEPT_PROGRAMS)
def compile_program(program: Program) -> Any:
    arguments, logp = program.graph()
    function, key = numba_funcify_and_cache_key(_with_gradient(arguments, program.n_free, logp))
    slots = count(1)

    def view(dtype: str, ndim: int, base: str = "") -> str:
        address = f"pointer({base}table[{next(slots)}])"
        shape = "".join(f"table[{next(slots)}], " for _ in range(ndim))
        return f"carray({address}, ({shape}), np.{dtype.replace('bool', 'bool_')})"

    views = [view(v.dtype, v.ndim, "start + " * (i < program.n_free)) for i, v in enumerate(arguments)]
    coordinates = [view("float64", 1), view("float64", 1), view("int64", 1), view("float64", 2)]
    source = _LOG_DENSITY.format(arguments=", ".join(views), coordinates=", ".join(coordinates))
    signature = types.int64(types.uint64, _VECTOR, _VECTOR, _VECTOR, types.CPointer(types.int64))
    return _c_function(source, "log_density", signature, key, program=function)


@cache
def keep_draw() -> Any:
    """The C function with which nutpie stores a draw: the vector as it is."""
    signature = types.int64(types.uint64, types.uint64, _VECTOR, _VECTOR, types.voidptr)
    return _c_function(_KEEP_DRAW, "keep_draw", signature, "")


def _with_gradient(arguments: list[Variable], n_free: int, logp: Variable) -> FunctionGraph:
    # Stable forms must be in place before differentiation, which would hide their patterns.
    logp = rewrite_graph(logp, include=["canonicalize", "stabilize"])
    logp = rewrite_graph(logp, include=[], custom_rewrite=shorter_logistic)
    slopes = pt.grad(logp, arguments[:n_free], disconnected_inputs="ignore")
    graph = FunctionGraph(arguments, [logp, pt.concatenate([slope.ravel() for slope in slopes])])
    add_supervisor_to_fgraph(graph, [pytensor.In(argument) for argument in graph.inputs])
    mode = get_mode("NUMBA").including("local_check_parameter_to_ninf_switch")
    with pytensor.config.change_flags(mode=mode):
        mode.optimizer.rewrite(graph)
    return graph


def _c_function(source: str, name: str, signature: Any, key: str | None, **names: Any) -> Any:
    """Compile through PyTensor's disk cache. ``key`` is PyTensor's own for what the source calls."""
    if key is not None:
        key = sha256(f"{key} {source} {signature} {pytensor.config.numba__fastmath}".encode()).hexdigest()
    names |= {"__name__": __name__, "np": np, "carray": numba.carray, "pointer": address_as_void_pointer}
    function = compile_numba_function_src(source, name, names, cache_key=key)
    on_disk = key is not None and pytensor.config.numba__cache
    return numba.cfunc(signature, cache=on_disk, fastmath={"reassoc", "contract"})(function)
