"""Tables of data: their shape, their column labels, and their rows a block at a time.

Nothing here converts or copies a whole array, so that memory does not grow with the number of rows.
"""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from . import validation as check
from .belief import Array
from .printing import listing

type Labels = tuple[Hashable, ...] | None
# An array of any type, a pandas or Polars object, or a Dask array: it has a shape and its rows slice.
type Table = Any

MAX_COLUMNS = 5000


def require_width(name: str, width: int) -> None:
    """Refuse a number of columns before anything of its square is allocated."""
    if not 0 < width <= MAX_COLUMNS:
        raise ValueError(f"{name} must have from 1 to {MAX_COLUMNS} columns, but has {width}")


def as_table(name: str, value: Any) -> Table:
    if hasattr(value, "to_dask_array"):
        value = value.to_dask_array(lengths=True)
    if hasattr(value, "compute_chunk_sizes") and np.isnan(value.shape).any():
        return value.copy().compute_chunk_sizes()
    sliceable = getattr(value, "shape", ()) and not hasattr(value, "toarray")
    return value if sliceable else np.atleast_1d(check.numbers(name, value))


def as_column(name: str, value: Any) -> Table:
    """A table shaped (N,) or (N, 1)."""
    table = as_table(name, value)
    if table.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have shape (N,) or (N, 1), but has shape {table.shape}")
    return table


def as_matrix(name: str, value: Any, width: int | None, count: int | None = None) -> tuple[Table, Labels]:
    """A table of rows, and its labels. A vector is one row or one column, where only one of them fits."""
    table, labels = as_table(name, value), labels_of(name, value)
    if len(table.shape) == 1:
        length = table.shape[0]
        if length == 0:
            return np.empty((0, width or 1)), None
        if width == 1 or (width is None and count == length):
            return table, None
        if count in (1, None) and (width == length or (width is None and count == 1)):
            table = check.numbers(name, table)[None]
    if len(table.shape) != 2 or (labels is None and width not in (None, table.shape[1])):
        raise ValueError(f"{name} must have shape (N, {width or 'D'}), but has shape {table.shape}")
    require_width(name, table.shape[1])
    return table, labels


def width_of(table: Table) -> int:
    return table.shape[1] if len(table.shape) == 2 else 1


def labels_of(name: str, value: Any) -> Labels:
    """A frame's column names, or the index of a Series that is indexed by names."""
    if hasattr(value, "columns"):
        labels = tuple(value.columns)
    elif hasattr(value, "iloc") and len(value) <= MAX_COLUMNS and value.index.inferred_type == "string":
        labels = tuple(value.index)
    else:
        return None
    if len(set(labels)) < len(labels):
        raise ValueError(f"{name} must have distinct column names, but has {listing(labels)}")
    return labels


def column_order(name: str, given: Labels, wanted: Labels) -> list[int] | None:
    """Where each wanted column is among those given, or None if there is nothing to reorder."""
    if given is None or wanted is None or given == wanted:
        return None
    if set(given) != set(wanted):
        missing = listing([label for label in wanted if label not in given]) or "none"
        unknown = listing([label for label in given if label not in wanted]) or "none"
        raise ValueError(f"{name} must have the columns seen before: missing {missing}; unknown {unknown}")
    position = {label: j for j, label in enumerate(given)}
    return [position[label] for label in wanted]


def require_paired(X: Table, y: Table) -> None:
    """Raise unless the rows of X and y belong together in the order that they have."""
    check.same_length(X=X, y=y)
    indexed = hasattr(X, "iloc") and hasattr(y, "iloc")
    if indexed and not X.index.equals(y.index) and X.index.isin(y.index).all():
        raise ValueError("X and y have the same index in different orders: align them, or pass arrays")


def slices(count: int, length: int) -> Iterator[slice]:
    return (slice(start, min(start + length, count)) for start in range(0, count, length))


def block(name: str, table: Table, rows: slice) -> Array:
    """Some rows as a float64 matrix, not yet checked for NaN."""
    values = check.numbers(name, table.iloc[rows] if hasattr(table, "iloc") else table[rows])
    return values if values.ndim == 2 else values[:, None]


def require_finite(name: str, values: Array, first_row: int) -> Array:
    """The same block, or an error that gives its first bad row's place in the whole table."""
    if not (good := np.isfinite(values)).all():
        row, column = np.argwhere(~good)[0]
        place = f"row {first_row + row}" + (f", column {column}" if values.shape[1] > 1 else "")
        raise ValueError(f"{name} must be finite (no NaN or infinity), but {place} is {values[row, column]}")
    return values


def dense(name: str, table: Table, order: list[int] | None = None, rows: slice | None = None) -> Array:
    """Rows, by default all, as a finite float64 matrix with its columns in the given order."""
    rows = rows or slice(0, table.shape[0])
    values = require_finite(name, block(name, table, rows), rows.start)
    return values if order is None else values[:, order]
