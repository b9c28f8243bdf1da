"""A model's log density as a function of one unconstrained vector."""

import ctypes
from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike, NDArray
from pymc.initial_point import make_initial_point_expression
from pytensor.graph import Variable, clone_replace
from pytensor.tensor.type import discrete_dtypes

from .graphs import log_terms
from .interpreter import Interpreter, evaluate_draws
from .native import address_table, compiled
from .program import lift

_STARTS = 100
_C_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)


# A value variable is shift + scale · (what the vector holds). Both depend only on variables left unchanged,
# but for a shift, which may use the changed ones before it. The Jacobian is thus triangular.
type Changes = Mapping[Variable, tuple[Variable, Variable]]


class Coordinates(NamedTuple):
    """x = centre + scale · z, with z[block] first replaced by mixing @ z[block]."""

    centre: NDArray
    scale: NDArray
    block: NDArray
    mixing: NDArray


class LogDensity:
    """The log density of a model's free variables, transformed to the real line, Jacobians included.

    Make one with `log_density`.

    Attributes
    ----------
    size : int
        The length of the vector: the free variables in the model's order, each transformed and flattened.
    initial_point : ndarray
        PyMC's starting point, without jitter.
    """

    def __init__(
        self,
        model: pm.Model,
        terms: Sequence[Variable],
        start: Sequence[NDArray],
        changes: Changes | None = None,
    ) -> None:
        """``terms`` add up to the log density, and ``start`` has an array for each value variable."""
        self._model = model
        self._data = {data: data.get_value(borrow=True) for data in model.data_vars}
        self._changes: dict[Variable, tuple[Variable, Variable]] = {}
        for variable, (shift, scale) in (changes or {}).items():
            self._changes[variable] = clone_replace(shift, self._changed()), scale
        self._shapes = [value.shape for value in start]
        self.initial_point = np.concatenate([value.ravel() for value in start])
        self.size = len(self.initial_point)
        self.starts = self.initial_point[None]
        logp = pt.add(*(term.sum() for term in terms))
        if changes:
            logp = clone_replace(logp, self._changed())
            logp += self._log_jacobian()
        program, self._arrays = lift(logp, model.value_vars)
        self.data_size = sum(array.size for array in self._arrays)
        self.function = compiled(program)
        self._call = _C_CALL(self.function.address)
        self._use(Coordinates(np.zeros(self.size), np.ones(self.size), np.empty(0, int), np.empty((0, 0))))

    def logp_and_grad(self, vector: ArrayLike) -> tuple[float, NDArray]:
        """The log density and its gradient. Where either is not finite, the log density is -inf."""
        vector = np.ascontiguousarray(vector, np.float64)
        if vector.shape != (self.size,):
            raise ValueError(f"vector must have shape ({self.size},), but has {vector.shape}")
        out = np.zeros(self.size + 1)
        address = out.ctypes.data
        failed = self._call(self.size, vector.ctypes.data, address + 8, address, self._table_address)
        return -np.inf if failed else float(out[0]), out[1:]

    def constrain(self, vectors: ArrayLike, names: Sequence[str] | None = None) -> dict[str, NDArray]:
        """The free variables and Deterministics (or ``names``) at vectors shaped (chain, draw, size)."""
        vectors = np.asarray(vectors, np.float64)
        if vectors.shape[-1:] != (self.size,) or not vectors.size:
            raise ValueError(f"vectors must have shape (chain, draw, {self.size}), but have {vectors.shape}")
        model, flat = self._model, vectors.reshape(-1, self.size)
        if names is None:
            names = [variable.name for variable in model.free_RVs + model.deterministics]
        outputs = model.replace_rvs_by_values([model.named_vars[name] for name in names])
        values = evaluate_draws(outputs, self.values(flat), len(flat), fixed=self._data)
        return {n: x.reshape(vectors.shape[:-1] + x.shape[1:]) for n, x in zip(names, values, strict=True)}

    def values(self, vectors: NDArray) -> dict[Variable, NDArray]:
        """PyMC's value variables at vectors shaped (count, size)."""
        held = self._unchanged(vectors)
        values = evaluate_draws(list(self._changed().values()), held, len(vectors), fixed=self._data)
        return held | dict(zip(self._changes, values, strict=True))

    def log_jacobians(self, vectors: NDArray) -> NDArray:
        """What the changes add to the model's own log density at those vectors."""
        return evaluate_draws([self._log_jacobian()], self._unchanged(vectors), len(vectors))[0]

    def _changed(self) -> dict[Variable, Variable]:
        return {variable: shift + scale * variable for variable, (shift, scale) in self._changes.items()}

    def _log_jacobian(self) -> Variable:
        return sum((pt.log(scale).sum() for _, scale in self._changes.values()), pt.zeros(()))

    def _unchanged(self, vectors: NDArray) -> dict[Variable, NDArray]:
        centre, scale, block, mixing = self._coordinates
        mixed = vectors.copy()
        mixed[:, block] = vectors[:, block] @ mixing.T
        points = centre + scale * mixed
        return {variable: points[:, positions] for variable, positions in self.positions().items()}

    def positions(self) -> dict[Variable, NDArray]:
        """Where in the vector each element of each value variable lies."""
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        pieces = zip(
            self._model.value_vars, np.split(np.arange(self.size), ends[:-1]), self._shapes, strict=True
        )
        return {variable: piece.reshape(shape) for variable, piece, shape in pieces}

    def in_coordinates(self, coordinates: Coordinates, starts: NDArray) -> Self:
        """The same density in z, whose constant Jacobian is left out. Chains begin near one of ``starts``."""
        moved = copy(self)
        moved.initial_point, moved.starts = starts[0], starts
        moved._use(coordinates)
        return moved

    def halt(self) -> None:
        """Reject every point from now on, which ends a trajectory at its next step."""
        self.table[0] = 1

    def _use(self, coordinates: Coordinates) -> None:
        dtypes = (np.float64, np.float64, np.int64, np.float64)
        self._coordinates = Coordinates(
            *(np.array(x, t, order="C") for x, t in zip(coordinates, dtypes, strict=True))
        )
        self.table = address_table(self._shapes, [*self._arrays, *self._coordinates])
        self._table_address = self.table.ctypes.data


def log_density(model: pm.Model) -> LogDensity:
    """The model's log density and gradient, for use in a sampler of your own.

    It is the model as written, with its present data. Models of one structure share the compiled code.

    Parameters
    ----------
    model : pymc.Model
        Its free variables must all be continuous.

    Returns
    -------
    LogDensity
        With ``size``, ``initial_point``, ``logp_and_grad(vector)`` and ``constrain(vectors)``.

    Examples
    --------
    >>> density = log_density(model)  # doctest: +SKIP
    >>> logp, gradient = density.logp_and_grad(density.initial_point)  # doctest: +SKIP
    """
    try:
        return as_written(model, initial_values(model, np.random.default_rng(0)))
    except NotImplementedError as error:
        raise ValueError(f"model has no differentiable log density here: {error}") from error


def as_written(model: pm.Model, start: Sequence[NDArray]) -> LogDensity:
    """The model's own log density. Raises NotImplementedError where it cannot be compiled for NUTS."""
    terms = log_terms(model, model.basic_RVs, model.potentials)
    values = term_values(model, terms, start)
    density = LogDensity(model, terms, start)
    jitters = np.random.default_rng(0).uniform(-1, 1, (_STARTS, density.size))
    if not any(np.isfinite(density.logp_and_grad(density.initial_point + z)[0]) for z in jitters):
        named = zip(model.basic_RVs + model.potentials, values, strict=True)
        culprits = [variable.name for variable, value in named if not np.all(np.isfinite(value))]
        lacking = f"log density for {culprits}" if culprits else "gradient"
        raise ValueError(
            f"model has no finite {lacking} near its initial point: look for NaN, data outside a "
            "distribution's support or an invalid parameter, or set initval"
        )
    return density


def term_values(model: pm.Model, terms: Sequence[Variable], point: Sequence[NDArray]) -> list[NDArray]:
    """The terms at one point, by NumPy, which also checks the indices that compiled code takes on trust."""
    try:
        return Interpreter(dict(zip(model.value_vars, point, strict=True)))(terms)
    except IndexError as error:
        raise ValueError(f"model has an index out of range: {error}") from error


def initial_values(model: pm.Model, rng: np.random.Generator) -> list[NDArray]:
    """PyMC's starting value for each value variable."""
    if not model.free_RVs:
        raise ValueError("model has no free variables to sample")
    for variable, value in zip(model.free_RVs, model.value_vars, strict=True):
        if not isinstance(value.type, pt.TensorType) or value.dtype != "float64":
            kind = "discrete" if value.dtype in discrete_dtypes else "no float64 tensor"
            raise NotImplementedError(f"{variable.name!r} is {kind}")
    expressions = make_initial_point_expression(
        free_rvs=model.free_RVs,
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values,
        return_transformed=True,
    )
    return [np.array(value, np.float64) for value in Interpreter(rng=rng)(expressions)]
