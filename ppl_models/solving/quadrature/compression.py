"""Write a Gaussian factor as independent standard normal residuals, as few as its data allow."""

from functools import reduce
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import toposort

from analytic.belief import Array
from analytic.summaries import summarize_regression
from analytic.triangular import triangularize

from ...structure import Factor, affine_arrays, is_affine, residual, spread, symbols_in
from ...structure.evaluation import constant
from ...structure.folding import Folder, broadcast, shape_of
from ...structure.operations import core
from ...structure.powers import Base, powers
from .groups import FEWEST_GROUPS, Groups

_MOST_SCALES = 12
_MOST_ENTRIES = 2e8

type _Group = tuple[slice | np.ndarray, Array, Variable]


class Whitened(NamedTuple):
    """A log density, as ``log_peak - |residuals|² / 2`` with ``rows`` residuals."""

    residuals: Variable
    rows: int
    log_peak: Variable


class _Part(NamedTuple):
    """Fixed columns times a short vector that may depend on any variable."""

    columns: Array
    weights: Variable


def whiten(factor: Factor, scalars: list[Factor]) -> list[Whitened]:
    """The terms of a Normal or MvNormal factor's log density."""
    constant_term = factor.size * np.log(2 * np.pi) / 2
    errors = broadcast(residual(factor), factor.shape)
    if factor.kind == "MvNormal":
        root = pt.linalg.cholesky(spread(factor))
        log_scales = broadcast(pt.log(pt.diagonal(root, axis1=-2, axis2=-1)), factor.shape)
        errors = pt.linalg.solve_triangular(root, errors, lower=True, b_ndim=1)
        return [Whitened(errors.reshape((factor.size,)), factor.size, -log_scales.sum() - constant_term)]
    sd = spread(factor).astype("float64")
    if compressed := _compress(factor, scalars):
        return compressed
    log_scale = pt.log(sd).mean() * factor.size
    return [Whitened((errors / sd).reshape((factor.size,)), factor.size, -log_scale - constant_term)]


def _compress(factor: Factor, scalars: list[Factor]) -> list[Whitened]:
    """One pass over the data leaves a few rows for each unknown scale; empty where that cannot be done."""
    if not factor.is_observed or factor.size < 8 or not (groups := _scale_groups(factor, scalars)):
        return []
    split = _parts(factor.params["mu"], factor)
    if split is None:
        return []
    parts, offset = split
    parts = parts or [_Part(np.zeros((factor.size, 1)), constant(np.zeros(1)))]
    design = parts[0].columns if len(parts) == 1 else np.hstack([part.columns for part in parts])
    if len(groups) * (design.shape[1] + 2) >= factor.size:
        return []
    weights, response = pt.concatenate([part.weights for part in parts]), factor.data.ravel() - offset
    terms = []
    for rows, known, unknown in groups:
        X, y = design[rows], response[rows]
        if known.min() <= 0:
            return []
        if (known != 1).any():
            X, y = X / known[:, None], y / known
        summary = _summary(X, y)
        errors = (constant(summary[:, :-1].copy()) @ weights - summary[:, -1]) / unknown
        log_peak = -len(y) * (pt.log(unknown) + np.log(2 * np.pi) / 2) - np.log(known).sum()
        terms.append(Whitened(errors, len(summary), log_peak))
    return terms


def _summary(X: Array, y: Array) -> Array:
    """A few rows with the sums of squares and products of [X y], in which group effects still share none."""
    if X.shape[1] < FEWEST_GROUPS or len((groups := Groups(X != 0)).columns) < FEWEST_GROUPS:
        return summarize_regression(X, y).rows
    entries = np.where(groups.owner < 0, 0, X[np.arange(len(X)), groups.columns[groups.owner]])
    rest, count = np.column_stack([X[:, groups.others], y]), len(groups.columns)
    [lengths], [along], [left] = groups.project(entries[None], rest[None])
    below = triangularize(left)
    rows = np.zeros((count + len(below), X.shape[1] + 1))
    rows[np.arange(count), groups.columns] = lengths
    rows[:, [*groups.others, -1]] = np.vstack([along, below])
    return rows


def _scale_groups(factor: Factor, scalars: list[Factor]) -> list[_Group]:
    """Sets of rows whose sds are known numbers times one shared expression."""
    sd = spread(factor)
    if _size(sd) == 1:
        return [(slice(None), np.ones(1), sd.reshape(()).astype("float64"))]
    if (form := powers(sd, scalars)) is None:
        return []
    known, *kinds = (field.ravel() for field in form.broadcast_to(factor.shape))
    elements = pt.concatenate([each.value.ravel() for each in scalars])
    groups: list[_Group] = []
    left = np.ones(factor.size, dtype=bool)
    while left.any():
        exponent, element, base = kind = [field[left.argmax()] for field in kinds]
        rows = np.all([field == value for field, value in zip(kinds, kind, strict=True)], axis=0)
        if len(groups) == _MOST_SCALES or base not in (Base.POSITIVE, Base.EXP):
            return []
        x = elements[int(element)]
        groups.append((rows, known[rows], pt.exp(exponent * x) if base == Base.EXP else x**exponent))
        left &= ~rows
    return groups


def _size(expression: Variable) -> float:
    shape = shape_of(expression)
    return np.inf if shape is None else prod(shape)


def _parts(mean: Variable, factor: Factor) -> tuple[list[_Part], Array | float] | None:
    """The mean as a sum of parts and a fixed offset, if the graph proves that it is one."""
    if isinstance(mean, Constant):
        return [], np.broadcast_to(mean.data, factor.shape).ravel()
    if (whole := _single_part(mean, factor)) is not None or mean.owner is None:
        return whole
    op, inputs = core(mean.owner), mean.owner.inputs
    if isinstance(op, ps.Add | ps.Sub):
        parts: list[_Part] = []
        offset: Array | float = 0.0
        for position, each in enumerate(inputs):
            if (split := _parts(each, factor)) is None:
                return None
            sign = -1 if isinstance(op, ps.Sub) and position else 1
            parts += [_Part(part.columns, sign * part.weights) for part in split[0]]
            offset = offset + sign * split[1]
        return parts, offset
    return _product_parts(inputs, factor) if isinstance(op, ps.Mul) else None


def _product_parts(inputs: list[Variable], factor: Factor) -> tuple[list[_Part], Array | float] | None:
    """The parts of one long vector times fixed values and single unknown ones."""
    varying = [each for each in inputs if not isinstance(each, Constant)]
    short, long = (
        [each for each in varying if _size(each) == 1],
        [each for each in varying if _size(each) > 1],
    )
    if len(long) != 1 or (split := _parts(long[0], factor)) is None:
        return None
    fixed = reduce(mul, (each.data for each in inputs if each not in varying), np.ones(factor.shape)).ravel()
    scale, offset = reduce(mul, short, constant(np.ones(1))).reshape((1,)), fixed * split[1]
    parts = [_Part(fixed[:, None] * part.columns, scale * part.weights) for part in split[0]]
    return parts + [_Part(offset[:, None], scale)] * bool(offset.any()), 0.0


def _single_part(mean: Variable, factor: Factor) -> tuple[list[_Part], Array] | None:
    """Cut the graph at its last short vectors. What follows must be affine in them alone."""
    varying = set(symbols_in([mean]))
    for node in toposort([mean]):
        if varying.intersection(node.inputs):
            varying.update(node.outputs)
    cut: dict[Variable, Factor] = {}
    pending, seen = [mean], set()
    while pending:
        if (each := pending.pop()) in seen or each not in varying:
            continue
        seen.add(each)
        if not isinstance(each.type, pt.TensorType):
            return None
        if _size(each) < factor.size and each.dtype == "float64":
            shape = shape_of(each) or ()
            cut[each] = Factor("cut", "Flat", {}, pt.tensor(shape=shape), shape, None)
        elif each.owner is None:
            return None
        else:
            pending += each.owner.inputs
    rest = Folder({each: stand_in.value for each, stand_in in cut.items()})(mean)
    width = sum(each.size for each in cut.values())
    if width >= factor.size or width * factor.size > _MOST_ENTRIES or not is_affine(rest, cut.values()):
        return None
    columns, offset = affine_arrays(rest, list(cut.values()), factor.shape)
    return [_Part(columns, pt.concatenate([each.reshape((cut[each].size,)) for each in cut]))], offset
