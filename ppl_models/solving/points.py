"""Values of a model's variables, under any leading axes."""

from collections.abc import Mapping
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from analytic.belief import Draws


def flatten(
    given: Mapping[str, ArrayLike], shapes: Mapping[str, tuple[int, ...]]
) -> tuple[tuple[int, ...], Draws]:
    """The leading axes that the values share, and each value with those axes made one."""
    if set(given) != set(shapes):
        raise ValueError(f"values are needed for {list(shapes)}, but were given for {list(given)}")
    arrays, leads = {name: np.asarray(given[name], dtype=float) for name in shapes}, []
    for name, shape in shapes.items():
        leads.append(arrays[name].shape[: arrays[name].ndim - len(shape)])
        if arrays[name].shape != leads[-1] + shape:
            raise ValueError(f"{name} must end in shape {shape}, but has shape {arrays[name].shape}")
    lead = np.broadcast_shapes(*leads)
    return lead, {
        name: np.broadcast_to(arrays[name], lead + shape).reshape(prod(lead), *shape)
        for name, shape in shapes.items()
    }
