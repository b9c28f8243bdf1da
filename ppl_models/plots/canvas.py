"""The caller's axes, or new ones."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray


def one_axes(ax: Axes | None) -> Axes:
    """``ax``, or the axes of a new figure."""
    return plt.subplots(figsize=(7, 4), layout="constrained")[1] if ax is None else ax


def axes_grid(axes: Any, shape: tuple[int, ...], size: tuple[float, float]) -> NDArray[Any]:
    """``axes`` as an array of this shape, or the axes of a new figure of this size."""
    if axes is None:
        rows, columns = (1, *shape)[-2:]
        axes = plt.subplots(rows, columns, figsize=size, layout="constrained")[1]
    if np.size(axes) != np.prod(shape):
        raise ValueError(f"axes must have shape {shape}, but has shape {np.shape(axes)}")
    return np.reshape(axes, shape)
