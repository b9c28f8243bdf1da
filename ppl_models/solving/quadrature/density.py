"""A model's log density as a function of its scalars, with its Gaussian variables integrated out."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.graph import FunctionGraph, Variable, rewrite_graph
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.traversal import toposort
from pytensor.tensor.special import Softmax

from analytic.belief import Array, Draws
from analytic.square_root_form import RANK_TOLERANCE
from analytic.triangular import lengths

from ...structure import GAUSSIAN, Factor, Structure, affine_form, affine_images, symbols_in
from ...structure.operations import core
from ..errors import NoReference
from .compression import whiten
from .elimination import Elimination, GivenScalars
from .groups import FEWEST_GROUPS, GroupedElimination, Groups
from .program import Program
from .scalars import Layout, fence, read_axes
from .target import Target, batches

_MOST_DESIGN_ENTRIES = 2e7


class Density:
    """log p(scalars, data) = log ∫ p(scalars, w, data) dw, where w is the variables in ``gaussians``."""

    def __init__(
        self, model: pm.Model, structure: Structure, gaussians: Sequence[Factor], by_groups: bool
    ) -> None:
        self.structure, self.gaussians = structure, Layout(gaussians)
        self.scalars = Layout([factor for factor in structure.free if factor not in gaussians])
        axes = [axis for factor in self.scalars.factors for axis in read_axes(model, factor)]
        self.fences = [fence(model, factor) for factor in self.scalars.factors]

        terms, plain, linear = list(self.fences), [], []
        for factor in structure.factors.values():
            coupled = factor in gaussians or not factor.parents.isdisjoint(self.gaussians.symbols)
            if factor.kind in GAUSSIAN and (coupled or (factor.is_observed and factor.kind == "Normal")):
                for term in whiten(factor, self.scalars.factors):
                    terms.append(term.log_peak)
                    if coupled:
                        linear.append(term)
                    else:
                        terms.append(-pt.sqr(term.residuals).sum() / 2)
            elif not coupled:
                plain.append(factor)
        rest, residuals = pt.add(*terms, _log_density(plain)), [term.residuals for term in linear]
        rows, columns = sum(term.rows for term in linear), self.gaussians.size
        if columns:
            if rows < columns:
                raise self._unidentified(np.ones(columns, dtype=bool))
            if rows * columns > _MOST_DESIGN_ENTRIES:
                raise NoReference(
                    f"Integrating out {columns:,} Gaussian elements against {rows:,} rows at every node of a "
                    "quadrature would take too long."
                )
        symbols = self.scalars.symbols, self.gaussians.symbols
        designs = [affine_form(term.residuals, gaussians, (term.rows,))[0] for term in linear]
        self._program = Program([rest, *designs, *residuals] if columns else [rest], *symbols)
        self.origin = np.zeros(columns)
        self._groups: Groups | None = None

        probes = np.column_stack(
            [axis.to_natural(np.array([0.31, -0.23, 0.77]) + k / 7) for k, axis in enumerate(axes)]
        )
        cost = 0.0
        if columns:
            cost = 1000 + rows * (columns + 1) * (12 + columns / 10)
            with np.errstate(all="ignore"):
                probes, design = self._identified(probes)
                groups = Groups(design != 0) if by_groups else None
                if groups is not None and len(groups.columns) >= FEWEST_GROUPS:
                    directions, self._groups = groups.directions, groups
                    images = [affine_images(t.residuals, gaussians, (t.rows,), directions) for t in linear]
                    self._program = Program([rest, *images, *residuals], *symbols)
                    cost = 1000 + rows * len(directions) * (20 + len(directions) / 10) + columns**2 / 20
                self._centre(probes)
        self.target = Target(self._marginal, axes, cost + self._program.cost(*self.arguments(probes)))

    def conditionals(self, points: Array) -> Iterator[tuple[slice, GivenScalars]]:
        """The Gaussian variables given each point, a batch of points at a time."""
        for rows in batches(len(points) if self.gaussians.size else 0, self.target.batch):
            yield rows, self._eliminate(points[rows])[1]

    def joint(self, values: Draws) -> Array:
        """log p(all variables, data) at each of a batch of values, from the factors as they are written."""
        count = len(next(iter(values.values())))
        size = sum(factor.size for factor in self.structure.factors.values())
        result = np.empty(count)
        for rows in batches(count, max(200_000 // size, 1)):
            [result[rows]] = self._joint(*(values[factor.name][rows] for factor in self.structure.free))
        return np.where(np.isnan(result), -np.inf, result)

    @cached_property
    def _joint(self) -> Program:
        total = pt.add(_log_density(list(self.structure.factors.values())), *self.fences)
        return Program([total], [factor.value for factor in self.structure.free])

    def arguments(self, points: Array) -> list[Array]:
        """The inputs of a `Program` in the scalars, with the Gaussian variables at the origin."""
        return [*self.scalars.split(points).values(), *self.gaussians.split(self.origin).values()]

    def _evaluate(self, points: Array) -> tuple[Array, Array, Array]:
        """The terms outside the least squares problem, its design, and its residuals at the origin."""
        rest, *linear = self._program(*self.arguments(points))
        linear = [np.broadcast_to(each, (len(points), *each.shape[1:])) for each in linear]
        half = len(linear) // 2
        return rest, np.concatenate(linear[:half], axis=1), np.concatenate(linear[half:], axis=1)

    def _marginal(self, points: Array) -> Array:
        if not self.gaussians.size:
            return self._program(*self.arguments(points))[0]
        rest, fit = self._eliminate(points)
        return rest + fit.log_integral

    def _eliminate(self, points: Array) -> tuple[Array, GivenScalars]:
        rest, design, residuals = self._evaluate(points)
        if self._groups is None:
            return rest, Elimination(design, residuals, self.origin)
        return rest, GroupedElimination(self._groups, design, residuals, self.origin)

    def _identified(self, probes: Array) -> tuple[Array, Array]:
        """The probes with a usable one first, and the design there, if it settles every flat variable."""
        _, designs, residuals = self._evaluate(probes)
        usable = np.isfinite(designs).all(axis=(1, 2)) & np.isfinite(residuals).all(axis=1)
        design = designs[usable.argmax()]
        if usable.any() and any(factor.kind == "Flat" for factor in self.gaussians.factors):
            # Rank does not depend on how the rows are weighted, so no weak prior is mistaken for none.
            scaled = design / np.maximum(lengths(design), 1e-300)
            _, strengths, directions = np.linalg.svd(scaled, full_matrices=False)
            if (weak := strengths < RANK_TOLERANCE).any():
                raise self._unidentified(lengths(directions[weak]) > 1e-6)
        return np.roll(probes, -usable.argmax(), axis=0), design

    def _centre(self, probes: Array) -> None:
        """Move the origin to any Gaussian variables that lie far out.

        Otherwise a mean near 1e9 would cancel afresh at every node, and leave noise that never settles.
        """
        _, fit = self._eliminate(probes[:1])
        self.origin = np.where(np.abs(fit.shift[0]) > 1e4 * fit.sds[0], fit.shift[0], 0)

    def _unidentified(self, involved: np.ndarray) -> NoReference:
        names = [name for name, where in self.gaussians.slices.items() if involved[where].any()]
        return NoReference(
            f"The posterior is improper: a flat prior leaves a combination of {', '.join(names)} free, and "
            "the data do not settle it."
        )


def _log_density(factors: Sequence[Factor]) -> Variable:
    """The sum of PyMC's own log densities, with minus infinity for an invalid parameter."""
    try:
        terms = [factor.logp().sum(dtype="float64") for factor in factors]
    except NotImplementedError as error:
        raise NoReference(f"PyMC has no log density for a variable of this model: {error}") from None
    total = pt.add(np.float64(0), *terms)
    graph = FunctionGraph(list(symbols_in([total])), [total], copy_inputs=False)
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    # As written, log(1 - sigmoid(x)) and the like reach minus infinity long before they should.
    if any(isinstance(core(node), ps.Sigmoid | Softmax) for node in toposort(graph.outputs)):
        return rewrite_graph(graph, include=("canonicalize", "stabilize")).outputs[0]
    return graph.outputs[0]
