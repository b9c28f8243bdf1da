"""The few LAPACK calls on triangular factors that the Gaussian families are built from."""

import numpy as np
from scipy.linalg import lapack

from .belief import Array

EPSILON = float(np.finfo(float).eps)
TINY = float(np.finfo(float).tiny)


def panel_width(columns: int) -> int:
    """How many columns LAPACK should reflect at a time."""
    return min(columns, max(6, columns // 12), 32)


def triangularize(rows: Array) -> Array:
    """An upper triangular R with RᵀR = rowsᵀrows, and no more rows than columns. Overwrites ``rows``."""
    size = min(rows.shape)
    if size == 0:
        return rows[:0]
    return np.triu(lapack.dgeqrt(panel_width(size), rows, overwrite_a=True)[0][:size])


def solve(upper: Array, right: Array, *, transposed: bool = False) -> Array:
    """R⁻¹b, or R⁻ᵀb, for a vector or for columns b."""
    return lapack.dtrtrs(upper, right, trans=int(transposed))[0] if right.size else right


def lengths(matrix: Array) -> Array:
    """The length of each column, without squaring anything that could overflow."""
    if matrix.size < 200:
        # Quicker than the four passes below until there are many values.
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    largest = np.abs(matrix).max(axis=0, initial=TINY)
    return largest * np.sqrt(np.square(matrix / largest).sum(axis=0))


def unit_columns(matrix: Array) -> Array:
    """Each column scaled to length one. A column of zeros stays so."""
    return matrix / np.maximum(lengths(matrix), TINY)


def log_determinant(triangle: Array) -> float:
    """log |det|."""
    return float(np.log(np.abs(triangle.diagonal())).sum())
