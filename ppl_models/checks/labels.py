"""Name the elements of a variable, and line labelled elements up with the reference's."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from .reference import Array, Reference

type Coordinates = Sequence[Sequence[Any] | None]


def _joined(axes: Coordinates, shape: tuple[int, ...]) -> list[str]:
    """One label an element, from the labels of each axis. An axis without any is numbered."""
    filled = [range(size) if axis is None else axis for axis, size in zip(axes, shape, strict=True)]
    return [", ".join(map(str, parts)) for parts in product(*filled)]


def reference_labels(reference: Reference, name: str, shape: tuple[int, ...]) -> list[str] | None:
    """The reference's label for each element of a variable, if it has any."""
    labels = getattr(reference, "labels", {}).get(name)
    if labels is None or not shape:
        return None
    if len(labels) == np.prod(shape):
        nested = len(shape) > 1
        return [", ".join(map(str, one)) if nested and isinstance(one, tuple) else str(one) for one in labels]
    return _joined([labels] * len(shape), shape) if set(shape) == {len(labels)} else None


def element_names(
    name: str, shape: tuple[int, ...], labels: list[str] | None, axes: Coordinates
) -> list[str]:
    """``w[slope]`` and the like, for each element."""
    return [f"{name}[{label}]" for label in labels or _joined(axes, shape)] if shape else [name]


def element_order(name: str, shape: tuple[int, ...], wanted: list[str] | None, axes: Coordinates) -> Array:
    """Where each of the reference's elements is among those that ``axes`` label."""
    as_given = np.arange(int(np.prod(shape)))
    if wanted is None or all(axis is None for axis in axes):
        return as_given
    given = _joined(axes, shape)
    if given == wanted:
        return as_given
    if len(set(given)) == len(given) and set(given) == set(wanted):
        position = {label: index for index, label in enumerate(given)}
        return np.array([position[label] for label in wanted])
    numberings = [_joined([range(start, start + size) for size in shape], shape) for start in (0, 1)]
    if given in numberings or wanted == numberings[0]:
        return as_given
    raise ValueError(
        f"the elements of {name!r} are labelled {given[:8]}, but the reference's are {wanted[:8]}: "
        "give both the same labels"
    )
