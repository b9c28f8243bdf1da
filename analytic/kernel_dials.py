"""A kernel's hyperparameters as a vector of logarithms, with ranges that come from the inputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .belief import Array
from .kernel_algebra import Function, Kernel, Product, Sum
from .kernels import Constant

# From the dials' values and a factor for the whole covariance.
type Builder = Callable[[Array, float], Kernel]

# Variances are relative to the noise. A dense matrix holds ten digits of that, and a basis far more.
_WEAKEST, _STRONGEST, _STRONGEST_BASIS = 1e-8, 1e10, 1e24


@dataclass(frozen=True)
class Dial:
    """One hyperparameter: its limits, what reaching each means, and the range that searches start in."""

    name: str
    limits: tuple[float, float]
    meanings: tuple[str, str]
    starts: tuple[float, float] | None = None


class Dials:
    """The tunable numbers in a kernel."""

    def __init__(self, form: Kernel, X: Array) -> None:
        self._X = X
        self._dials: list[Dial] = []
        self._build = self._visit(form, scaled=True)
        self.bounds = np.log([dial.limits for dial in self._dials])

    def kernel(self, point: Array, factor: float = 1.0) -> Kernel:
        """The kernel at a point, times a factor."""
        return self._build(np.exp(point), factor)

    def start(self, reach: float, log_strength: float) -> Array:
        """A point with each length ``reach`` of the way through its starts, and all variances alike."""
        point = [
            log_strength if dial.starts is None else np.interp(reach, [0, 1], np.log(dial.starts))
            for dial in self._dials
        ]
        return np.array(point)

    def limits_reached(self, point: Array) -> tuple[str, ...]:
        """A sentence for each dial that stands at a limit."""
        return tuple(
            f"the evidence is highest at the {side} limit of {dial.name}: {meaning}"
            for dial, value, bounds in zip(self._dials, point, self.bounds, strict=True)
            for side, bound, meaning in zip(("lower", "upper"), bounds, dial.meanings, strict=True)
            if abs(value - bound) < 1e-6
        )

    def _add(self, dial: Dial) -> int:
        self._dials.append(dial)
        return len(self._dials) - 1

    def _visit(self, form: Kernel, scaled: bool, dense: bool = False) -> Builder:
        """A product needs one variance only, so its right factor has no dial for its first."""
        if isinstance(form, Sum):
            left, right = self._visit(form.left, scaled, dense), self._visit(form.right, True, dense)
            return lambda values, factor: Sum(left(values, factor), right(values, factor))
        if isinstance(form, Product):
            left, right = self._visit(form.left, scaled, True), self._visit(form.right, False, True)
            return lambda values, factor: Product(left(values, factor), right(values, 1))
        shape = self._callable(form) if isinstance(form, Function) else self._own(form)
        size = float(shape(np.exp(self.start(0.5, 0)), 1).diagonal(self._X).mean()) or 1.0
        if not scaled:
            return lambda values, factor: shape(values, factor / size)
        top = _STRONGEST if dense or not form.basis(self._X).size else _STRONGEST_BASIS
        meanings = "it explains nothing", "the noise is negligible beside it"
        name = "kernel's" if isinstance(form, Function) else type(form).__name__
        index = self._add(Dial(f"the {name} variance", (_WEAKEST, top), meanings))
        return lambda values, factor: shape(values, factor * values[index] / size)

    def _own(self, form: Any) -> Builder:
        if not hasattr(form, "length"):
            return lambda values, variance: replace(form, variance=variance)
        name, width = f"the {type(form).__name__} length", self._X.shape[1]
        if np.ndim(form.length) == 0:
            index: Any = self._add(_length_dial(name, self._X))
        elif len(form.length) == width:
            index = [self._add(_length_dial(f"{name} of column {j}", self._X[:, [j]])) for j in range(width)]
        else:
            raise ValueError(f"length has {len(form.length)} values, but X has {width} columns")
        return lambda values, variance: replace(form, variance=variance, length=values[index])

    def _callable(self, form: Function) -> Builder:
        function: Any = form.function
        if not hasattr(function, "clone_with_theta"):
            return lambda values, variance: Constant(variance=variance) * form
        free = [h.name for h in function.hyperparameters if not h.fixed for _ in range(h.n_elements)]
        meanings = ("widen the kernel's bounds if that is not expected",) * 2
        indices = [
            self._add(Dial(name, tuple(limits), meanings, tuple(np.clip([value / 30, value * 30], *limits))))
            for name, limits, value in zip(free, np.exp(function.bounds), np.exp(function.theta), strict=True)
        ]
        return lambda values, variance: (
            Constant(variance=variance) * function.clone_with_theta(np.log(values[indices]))
        )


def _length_dial(name: str, X: Array) -> Dial:
    extent = float(np.linalg.norm(np.ptp(X, axis=0))) or 1.0
    finest = min(np.diff(np.unique(column)).min(initial=extent) for column in X.T)
    meanings = "distinct inputs are unrelated", "the function hardly changes over it"
    return Dial(name, (finest / 20, 1e5 * extent), meanings, (max(extent / len(X), finest), 2 * extent))
