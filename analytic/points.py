"""Look up variables by name in a point or a set of draws."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from . import validation as check
from .belief import Array
from .tables import Labels, column_order, labels_of


def pick(point: Mapping[str, ArrayLike], name: str) -> Array:
    """One variable of a point or of a set of draws."""
    if name not in point:
        raise ValueError(f"a value for {name!r} is needed, but there are only {list(point)}")
    return check.numbers(name, point[name])


def in_order(name: str, value: ArrayLike, columns: Labels) -> ArrayLike:
    """A labelled vector, or a frame of them, in the order of ``columns``. An array goes by position."""
    if (order := column_order(name, labels_of(name, value), columns)) is None:
        return value
    ordered = check.numbers(name, value)[..., order]
    return ordered[order] if name == "precision" else ordered


def all_in_order(point: Mapping[str, ArrayLike], columns: Labels) -> dict[str, ArrayLike]:
    """The same for each variable of a point that has an element for each column."""
    return {name: value if name == "tau" else in_order(name, value, columns) for name, value in point.items()}


def require_name(name: str, *known: str) -> None:
    """Raise unless ``name`` is one of ``known``."""
    if name not in known:
        raise ValueError(f"name must be one of {list(known)}, but is {name!r}")
