"""Read a regression's ``mean`` and ``precision``, each a number, a vector or a matrix."""

from typing import Any

import numpy as np

from . import tables
from . import validation as check
from .belief import Array
from .square_root_form import SquareRootForm
from .tables import Labels
from .triangular import EPSILON


def read_prior(mean: Any, precision: Any) -> tuple[Array | float, Array | float, Labels]:
    """Copies of both, in one order of columns, and the labels if either has any."""
    if isinstance(mean, float) and isinstance(precision, float):
        return check.scalar("mean", mean), check.positive("precision", precision, or_zero=True), None
    centre, strength = check.finite("mean", mean), check.numbers("precision", precision)
    if centre.ndim:
        centre = check.vector("mean", centre)
        tables.require_width("mean", len(centre))
    if strength.ndim:
        tables.require_width("precision", len(strength))
    if strength.ndim > 1:
        rows = tables.column_order(
            "precision", _row_labels(precision), tables.labels_of("precision", precision)
        )
        strength = check.symmetric("precision", strength if rows is None else strength[rows])
    else:
        check.require("precision", check.finite("precision", strength), strength >= 0, "positive or zero")
    if centre.ndim and strength.ndim and len(centre) != len(strength):
        raise ValueError(f"mean has {len(centre)} weights, but precision has {len(strength)}")
    named = None if hasattr(mean, "columns") else tables.labels_of("mean", mean)
    labels = tables.labels_of("precision", precision) or named
    if order := tables.column_order("mean", named, labels):
        centre = centre[order]
    return _kept(centre), _kept(strength), labels


def prior_form(mean: Array | float, precision: Array | float, size: int) -> SquareRootForm:
    """N(mean, precision⁻¹) over ``size`` weights, flat wherever the precision is zero."""
    if np.ndim(precision) == 2:
        return SquareRootForm.centred(np.full(size, mean), _matrix_root(np.asarray(precision)))
    roots = np.sqrt(np.full(size, precision))
    return SquareRootForm.centred(np.full(size, mean), np.diag(roots)[roots > 0])


def _matrix_root(precision: Array) -> Array:
    """A root with one row for each direction that is not flat, judged on the scale of the diagonal."""
    scale = np.sqrt(np.abs(precision.diagonal()))
    divisor = np.where(scale > 0, scale, 1)
    strengths, directions = np.linalg.eigh(precision / divisor / divisor[:, None])
    rounding = 4 * len(scale) * EPSILON * max(strengths[-1], 1)
    if strengths[0] < -1e3 * rounding or precision[scale == 0].any():
        raise ValueError("precision must be symmetric positive semi-definite")
    kept = strengths > rounding
    if kept.all():
        return np.linalg.cholesky(precision).T
    return (directions[:, kept] * np.sqrt(strengths[kept])).T * scale


def _row_labels(frame: Any) -> Labels:
    return tables.labels_of("precision", frame.iloc[:, 0]) if hasattr(frame, "iloc") else None


def _kept(array: Array) -> Array | float:
    return check.frozen(array) if array.ndim else float(array)
