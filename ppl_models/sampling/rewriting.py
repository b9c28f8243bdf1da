"""Compress and whiten a model, and prove on each call that its posterior is unchanged."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.graph import Variable, graph_replace

from ppl_models.structure import Factor, Structure

from .compression import Regression, regressions
from .density import LogDensity, as_written, term_values
from .graphs import log_terms
from .interpreter import evaluate_draws
from .locating import Location
from .weights import find_weights, multipliers
from .whitening import MAX_WEIGHTS, locate, whitened

AS_WRITTEN = "NUTS on the model as written"
# s · z is sampled in place of z where the data pin it down this many times more tightly than s is large.
PINNED = 5.0
CHECKED_POINTS = 3


def rewritten(model: pm.Model, start: Sequence[NDArray]) -> tuple[LogDensity, str]:
    """The fastest density that agrees with the model's own, and its route in words."""
    rewrite = _Rewrite(model, start)
    compressible = [regression for regression in rewrite.regressions if regression.compresses]
    refused = False
    for compressed in [compressible, []] if compressible else [[]]:
        if not (compressed or rewrite.weights):
            break
        density, changes, terms = rewrite.build(compressed)
        if not changes:
            break
        if _agrees(model, density, terms):
            return density, f"NUTS with {' and '.join(changes)}, verified against the model's log density"
        refused = True
    reason = ", since its rewritten log density differed from the model's" if refused else ""
    return as_written(model, start), AS_WRITTEN + reason


def _agrees(model: pm.Model, density: LogDensity, terms: Sequence[Variable]) -> bool:
    """Compare with the model's own terms on all its rows, from the bulk out to the tails."""
    spreads = np.arange(1, CHECKED_POINTS + 1)[:, None] / 2
    vectors = density.initial_point + spreads * np.random.default_rng(0).uniform(
        -1, 1, (len(spreads), density.size)
    )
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
        self.structure = Structure(model)
        self.regressions = list(regressions(self.structure))
        self.weights, self.nonlinear = find_weights(model, self.structure)
        if not 0 < sum(weight.size for weight in self.weights) <= MAX_WEIGHTS:
            self.weights = []
        self.multipliers = multipliers(self.structure, self.weights)

    def build(self, compressed: Sequence[Regression]) -> tuple[LogDensity, list[str], list[Variable]]:
        """The new density, what was changed, and the model's own terms."""
        model = self.model
        extras = [*(regression.log_likelihood() for regression in compressed), *self.multipliers.values()]
        terms = log_terms(model, model.basic_RVs, [*model.potentials, *self._in_model(extras)])
        own, extras = terms[: len(terms) - len(extras)], terms[len(terms) - len(extras) :]
        term_values(model, own, self.start)
        dropped = {regression.factor.name for regression in compressed}
        named = zip(model.basic_RVs + model.potentials, own, strict=True)
        kept = [term for variable, term in named if variable.name not in dropped] + extras[: len(compressed)]
        scales = dict(zip(self.multipliers, extras[len(compressed) :], strict=True))
        changes = [
            f"{r.factor.name!r} compressed from {r.factor.size:,} rows to {len(r.rows)}" for r in compressed
        ]
        density = self._density(kept, scales, {weight: np.ones(weight.shape, bool) for weight in scales})
        block = self._positions(density, self.weights)
        locations = locate(density, block, self._least_squares(density, block)) if self.weights else []
        if scales and locations:
            locations = self._partly_centred(locations, kept, scales)
        if locations:
            density = whitened(locations, self._positions(density, self.nonlinear))
            changes.append(f"{', '.join(repr(weight.name) for weight in self.weights)} centred and whitened")
        elif scales:
            density = LogDensity(model, kept, self.start)
        return density, changes, own

    def _density(
        self, terms: list[Variable], scales: dict[Factor, Variable], centred: dict[Factor, NDArray]
    ) -> LogDensity:
        divisors = {
            self._value(weight): pt.switch(
                pytensor.shared(centred[weight], shape=weight.shape), abs(scale), 1
            )
            for weight, scale in scales.items()
        }
        return LogDensity(self.model, terms, self.start, divisors)

    def _partly_centred(
        self, locations: list[Location], terms: list[Variable], scales: dict[Factor, Variable]
    ) -> list[Location]:
        """Go back to the non-centred form for each weight that the data do not pin down."""
        best = locations[0]
        density, block = best.density, best.block
        points = np.array([location.point for location in locations])
        # How tightly each weight is held when the others are fixed.
        precision = np.zeros(density.size)
        precision[block] = np.linalg.norm(np.linalg.inv(best.basis), axis=0)
        sizes = evaluate_draws(list(scales.values()), density.values(points), len(points))
        divisors, centred = np.ones_like(points), {}
        for weight, size in zip(scales, map(np.abs, sizes), strict=True):
            positions = density.positions()[self._value(weight)]
            centred[weight] = np.asarray(precision[positions] * size[0] > PINNED)
            divisors[:, positions] = np.where(centred[weight], 1, size)
        density = self._density(terms, scales, centred)
        return [
            Location(density, location.point / divisor, block, location.basis / divisor[block, None])
            for location, divisor in zip(locations, divisors, strict=True)
        ]

    def _least_squares(self, density: LogDensity, block: NDArray) -> NDArray | None:
        """The initial point, with the weights that fit the data best whatever their prior is."""
        if not self.regressions:
            return None
        points = np.tile(density.initial_point, (len(block) + 1, 1))
        points[1:, block] += np.eye(len(block))
        free = self.structure.free
        values = density.constrain(points, [factor.name for factor in free])
        symbols = {factor.value: values[factor.name] for factor in free}
        features = evaluate_draws([r.features for r in self.regressions], symbols, len(points))
        pairs = list(zip((regression.rows for regression in self.regressions), features, strict=True))
        design = np.vstack([rows[:, :-1] @ (f[1:] - f[0]).T for rows, f in pairs])
        residuals = np.concatenate([rows[:, -1] - rows[:, :-1] @ f[0] for rows, f in pairs])
        if not (np.isfinite(design).all() and np.isfinite(residuals).all()):
            return None
        lengths = np.where(design.any(axis=0), np.linalg.norm(design, axis=0), 1)
        points[0, block] += np.linalg.lstsq(design / lengths, residuals)[0] / lengths
        return points[0]

    def _in_model(self, expressions: list[Variable]) -> list[Variable]:
        """Expressions in the structure's symbols, rewritten in the model's own variables."""
        variables = {f.value: pt.specify_shape(self.model[f.name], f.shape) for f in self.structure.free}
        return graph_replace(expressions, variables, strict=False) if expressions else []

    def _value(self, factor: Factor) -> Variable:
        return self.model.rvs_to_values[self.model[factor.name]]

    def _positions(self, density: LogDensity, factors: Sequence[Factor]) -> NDArray:
        positions = density.positions()
        return np.array([i for factor in factors for i in positions[self._value(factor)].flat], int)
