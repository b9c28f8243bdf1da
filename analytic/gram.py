"""The quick route to a regression's summary: the Cholesky factor of [X y]ᵀ[X y], where that is safe."""

import numpy as np

from . import tables
from .belief import Array
from .tables import Table

BLOCK_VALUES = 2**18
# Rounding the Gram matrix costs a relative error of about 1e-16 times the sum of the variance
# inflation factors of [X y]. Past this sum the route is refused.
MAX_INFLATION = 1e6


def gram_factor(X: Table, y: Table) -> Array | None:
    """A triangular R with RᵀR = [X y]ᵀ[X y], or None where QR should be used.

    That is where QR is cheap anyway, or the columns of [X y] are near dependent, or a value is not finite.
    A sample of the rows is tried first, so that a pass over the data is seldom wasted.
    """
    count, width = len(X), tables.width_of(X)
    sample_size = 500 + 3 * width
    if count < 4 * sample_size:
        return None
    with np.errstate(all="ignore"):
        sample = _gram(X, y, slice(0, count, count // sample_size))
        # A rare dummy variable may be all zeros in the sample, which says nothing against it.
        seen = sample.diagonal() != 0
        if _safe_factor(sample[seen][:, seen], 2 * MAX_INFLATION) is None:
            return None
        total = np.zeros_like(sample)
        for rows in tables.slices(count, max(BLOCK_VALUES // width, 16 * width)):
            total += _gram(X, y, rows)
        return _safe_factor(total, MAX_INFLATION)


def _gram(X: Table, y: Table, rows: slice) -> Array:
    design, response = tables.block("X", X, rows), tables.block("y", y, rows)[:, 0]
    gram = np.empty((design.shape[1] + 1,) * 2)
    gram[:-1, :-1] = design.T @ design
    gram[-1, :-1] = gram[:-1, -1] = response @ design
    gram[-1, -1] = response @ response
    return gram


def _safe_factor(gram: Array, max_inflation: float) -> Array | None:
    scale = np.sqrt(gram.diagonal())
    # Below this scale the squares have begun to underflow.
    if not (np.isfinite(gram).all() and (scale > 1e-140).all()):
        return None
    try:
        lower = np.linalg.cholesky(gram / scale / scale[:, None])
    except np.linalg.LinAlgError:
        return None
    inflation = np.square(np.linalg.solve(lower, np.eye(len(lower)))).sum()
    return lower.T * scale if inflation <= max_inflation else None
