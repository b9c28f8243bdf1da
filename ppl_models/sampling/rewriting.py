"""Compress and whiten a model, and prove on each call that its posterior is unchanged."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.graph import Variable, graph_replace

from ppl_models.structure import Factor, Structure

from .compression import Regression, least_squares, regressions
from .density import LogDensity, as_written, term_values
from .funnels import Funnel, centred, straightened
from .graphs import log_terms
from .weights import (
    bounded_weights,
    find_weights,
    has_local_scales,
    has_moving_design,
    is_rugged,
    unknown_spreads,
)
from .whitening import MAX_WEIGHTS, locate, whitened

AS_WRITTEN = "NUTS on the model as written"
CHECKED_POINTS = 3
# Local scales and bounded weights bend the posterior, and NUTS diverges there at its usual step size.
BENT_TARGET = 0.95


class Route(NamedTuple):
    """A density to sample, how it was made, and the acceptance rate that suits it if the usual does not."""

    density: LogDensity
    words: str
    target_accept: float | None = None


def rewritten(model: pm.Model, start: Sequence[NDArray]) -> Route:
    """The fastest density that agrees with the model's own."""
    try:
        route = _verified(_Rewrite(model, start))
    except (ValueError, TypeError, IndexError, NotImplementedError) as error:
        # If the fault is the model's, sampling it as written says so in better words.
        route = f"{AS_WRITTEN}, since it could not be rewritten ({error})"
    return route if isinstance(route, Route) else Route(as_written(model, start), route)


def _verified(rewrite: "_Rewrite") -> Route | str:
    """The first rewrite that passes its check, or else the words for sampling the model as written."""
    compressible = [regression for regression in rewrite.regressions if regression.compresses]
    reason = ""
    for compressed in [compressible, []] if compressible else [[]]:
        if not (compressed or rewrite.choices):
            break
        density, changes, terms = rewrite.build(compressed)
        if not changes:
            break
        if _agrees(rewrite.model, density, terms):
            words = f"NUTS with {' and '.join(changes)}, verified against the model's log density"
            return Route(density, words, rewrite.target_accept)
        reason = ", since its rewritten log density differed from the model's"
    return AS_WRITTEN + reason


def _agrees(model: pm.Model, density: LogDensity, terms: Sequence[Variable]) -> bool:
    """Compare with the model's own terms on all its rows, at points ever further from the start."""
    jitters = np.random.default_rng(0).uniform(-1, 1, (CHECKED_POINTS, density.size))
    vectors = density.initial_point + jitters * np.linspace(0.5, 1.5, CHECKED_POINTS)[:, None]
    values, jacobians = density.values(vectors), density.log_jacobians(vectors)
    compared = 0
    for i, vector in enumerate(vectors):
        point = [values[variable][i, ...] for variable in model.value_vars]
        own = jacobians[i] + sum(term.sum() for term in term_values(model, terms, point))
        new = density.logp_and_grad(vector)[0]
        if np.isfinite(own) or np.isfinite(new):
            compared += 1
            # An error of 0.01 changes the density by 1%. Rounding in a long sum needs the relative part.
            if not np.isclose(new, own, rtol=1e-9, atol=0.01):
                return False
    return compared > 0


class _Rewrite:
    def __init__(self, model: pm.Model, start: Sequence[NDArray]) -> None:
        self.model, self.start = model, start
        self.structure = Structure(model, copy_data=False)
        self.regressions = list(regressions(self.structure))
        self.weights, self.nonlinear = find_weights(model, self.structure)
        bounded = bounded_weights(model, self.structure, self.weights)
        choices = [self.weights + bounded, self.weights] if bounded else [self.weights]
        # The sets of weights to try, of which the first that can be located is whitened.
        self.choices = [weights for weights in choices if 0 < sum(w.size for w in weights) <= MAX_WEIGHTS]
        self.spreads = unknown_spreads(self.structure, self.weights if self.choices else [])
        local = any(has_local_scales(scale) for _, *scales in self.spreads.values() for scale in scales)
        self.target_accept = BENT_TARGET if local or bounded else None

    def build(self, compressed: Sequence[Regression]) -> tuple[LogDensity, list[str], list[Variable]]:
        """The new density, what was changed, and the model's own terms."""
        model, start = self.model, self.start
        own, kept, funnels = self._terms(compressed)
        term_values(model, kept, start)
        changes = [
            f"{r.factor.name!r} compressed from {r.factor.size:,} rows to {len(r.rows)}" for r in compressed
        ]
        density = LogDensity(model, kept, start, centred(funnels))
        for weights in self.choices:
            block = self._positions(density, weights)
            guess = least_squares(self.structure, self.regressions, density, block)
            if locations := locate(density, block, guess, is_rugged(self.structure, weights)):
                break
        else:
            return LogDensity(model, kept, start), changes, own
        if funnels:
            locations = straightened(funnels, locations, lambda new: LogDensity(model, kept, start, new))
        changes.append(f"{', '.join(repr(weight.name) for weight in weights)} centred and whitened")
        moving = has_moving_design(self.structure, weights, self.spreads)
        return whitened(locations, self._positions(density, self.nonlinear), moving), changes, own

    def _terms(self, compressed: Sequence[Regression]) -> tuple[list[Variable], list[Variable], list[Funnel]]:
        """The model's own terms, the terms after compression, and the funnels, in the value variables."""
        model = self.model
        extras = [regression.log_likelihood() for regression in compressed]
        extras += [part for parts in self.spreads.values() for part in parts]
        variables = {f.value: pt.specify_shape(model[f.name], f.shape) for f in self.structure.free}
        extras = graph_replace(extras, variables, strict=False) if extras else []
        terms = iter(log_terms(model, model.basic_RVs, [*model.potentials, *extras]))
        own = {variable.name: next(terms) for variable in model.basic_RVs + model.potentials}
        kept = own | {regression.factor.name: next(terms) for regression in compressed}
        funnels = [Funnel(self._value(w), w.shape, *islice(terms, 3)) for w in self.spreads]
        return list(own.values()), list(kept.values()), funnels

    def _value(self, factor: Factor) -> Variable:
        return self.model.rvs_to_values[self.model[factor.name]]

    def _positions(self, density: LogDensity, factors: Sequence[Factor]) -> NDArray:
        positions = density.positions()
        return np.array([i for factor in factors for i in positions[self._value(factor)].flat], int)
