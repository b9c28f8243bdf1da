"""Turn what users pass into float64 arrays, or say what is wrong with it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .belief import Array


def numbers(name: str, value: ArrayLike) -> Array:
    """A float64 view or copy. Masked entries become NaN, so that they cannot pass as data."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    try:
        array = np.asarray(value)
        # NumPy would drop an imaginary part, and read a missing date as -9e18.
        if array.dtype.kind in "cmM":
            raise TypeError(f"it has {array.dtype} values")
        if np.ma.isMaskedArray(value):
            return np.ma.filled(np.ma.asarray(value, dtype=float), np.nan)
        return np.asarray(value if array.dtype == object else array, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None


def require(name: str, values: Array, good: NDArray[np.bool_], rule: str) -> None:
    """Raise for the first row of ``values`` where ``good`` is false."""
    if np.all(good):
        return
    if values.ndim == 0:
        raise ValueError(f"{name} must be {rule}, but is {values}")
    index = tuple(np.argwhere(~good)[0])
    place = f"row {index[0]}" + (f", column {index[1]}" if len(index) > 1 else "")
    raise ValueError(f"{name} must be {rule}, but {place} is {values[index]}")


def finite(name: str, value: ArrayLike) -> Array:
    """An array of any shape with no NaN or infinity."""
    array = numbers(name, value)
    require(name, array, np.isfinite(array), "finite (no NaN or infinity)")
    return array


def scalar(name: str, value: ArrayLike) -> float:
    """One finite number."""
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    array = finite(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number, but has shape {array.shape}")
    return float(array)


def positive(name: str, value: ArrayLike, *, or_zero: bool = False) -> float:
    """One positive number."""
    number = scalar(name, value)
    if number < 0 or (number == 0 and not or_zero):
        raise ValueError(f"{name} must be positive{' or zero' if or_zero else ''}, but is {number}")
    return number


def vector(name: str, value: ArrayLike) -> Array:
    """Finite values shaped (N,). A single column or a single number counts as that."""
    array = finite(name, value)
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] != 1):
        raise ValueError(f"{name} must have shape (N,) or (N, 1), but has shape {array.shape}")
    return array.reshape(-1)


def rows(name: str, value: ArrayLike, width: int | None = None) -> Array:
    """Finite values shaped (N, width)."""
    array = finite(name, value)
    if array.shape == (0,) and width is not None:
        return array.reshape(0, width)
    if array.ndim != 2 or width not in (None, array.shape[1]):
        raise ValueError(f"{name} must have shape (N, {width or 'D'}), but has shape {array.shape}")
    return array


def counts(name: str, array: Array) -> Array:
    """The same array, once it is known to hold whole numbers that are not negative."""
    require(name, array, array >= 0, "counts, which are not negative")
    require(name, array, array == np.floor(array), "counts, which are whole numbers")
    return array


def same_length(**arrays: Array) -> None:
    """Raise unless all arrays have the same number of rows."""
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"the numbers of rows differ: {lengths}")


def symmetric(name: str, value: ArrayLike, size: int | None = None) -> Array:
    """A symmetric matrix, judged on the scale of its own diagonal."""
    matrix = finite(name, value)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or size not in (None, len(matrix)):
        wanted = "square" if size is None else f"{size} x {size}"
        raise ValueError(f"{name} must be a {wanted} matrix, but has shape {matrix.shape}")
    scale = np.sqrt(np.abs(np.diag(matrix)))
    if np.any(np.abs(matrix - matrix.T) > 1e-8 * np.outer(scale, scale)):
        raise ValueError(f"{name} must be symmetric")
    return (matrix + matrix.T) / 2


def positive_definite(name: str, value: ArrayLike, size: int | None = None) -> Array:
    """A symmetric positive definite matrix."""
    matrix = symmetric(name, value, size)
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be symmetric positive definite") from None
    return matrix


def frozen(array: ArrayLike) -> Array:
    """A read-only copy, for a belief to keep."""
    copy = np.array(array, dtype=float)
    copy.flags.writeable = False
    return copy
