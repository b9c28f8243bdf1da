"""The inputs and named dimensions that every regression here starts from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike, NDArray
from pytensor.tensor import TensorVariable


def observations(name: str, values: ArrayLike, ndim: int = 1) -> NDArray:
    """A copy that PyMC cannot misread: it would impute a NaN, and broadcast an (N, 1) response."""
    array = np.array(values, dtype=float)
    if ndim == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), but has shape {array.shape}")
    refuse_rows(name, ~np.isfinite(array), "finite (no NaN or infinity)")
    return array


def whole_numbers(name: str, values: ArrayLike, largest: float = np.inf) -> NDArray:
    """Counts or class numbers. PyMC would round a fraction down, and cut an integer to 32 bits."""
    array = observations(name, values)
    rule = "whole numbers from 0" + (f" to {largest}" if largest < np.inf else " up")
    refuse_rows(name, (array < 0) | (array > largest) | (array != np.floor(array)), rule)
    return array


def refuse_rows(name: str, bad: NDArray, rule: str) -> None:
    """Raise for the first row where ``bad`` is true."""
    if bad.any():
        raise ValueError(f"{name} must be {rule}, but row {np.argwhere(bad)[0, 0]} is not")


def positive(**scales: ArrayLike) -> None:
    """Raise for a scale that PyMC would only turn into a density of minus infinity."""
    for name, value in scales.items():
        if not np.all(np.isfinite(value) & np.greater(value, 0)):
            raise ValueError(f"{name} must be positive and finite, but is {value!s}")


@contextmanager
def regression(
    X: ArrayLike, y: NDArray, columns: Sequence | None
) -> Iterator[tuple[pm.Model, TensorVariable]]:
    """Open a model with the dimensions ``obs`` and ``feature``, and X as its data."""
    design = observations("X", X, ndim=2)
    if len(design) != len(y):
        raise ValueError(f"the numbers of rows differ: X has {len(design)} and y has {len(y)}")
    features = getattr(X, "columns", range(design.shape[1])) if columns is None else columns
    with pm.Model(coords={"obs": range(len(y)), "feature": list(features)}) as model:
        yield model, pm.Data("X", design, dims=("obs", "feature"))
