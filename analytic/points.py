"""Look up variables by name in a point or a set of draws."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from . import validation as check
from .belief import Array


def pick(point: Mapping[str, ArrayLike], name: str) -> Array:
    """One variable of a point or of a set of draws."""
    if name not in point:
        raise ValueError(f"a value for {name!r} is needed, but there are only {list(point)}")
    return check.numbers(name, point[name])


def require_name(name: str, *known: str) -> None:
    """Raise unless ``name`` is one of ``known``."""
    if name not in known:
        raise ValueError(f"name must be one of {list(known)}, but is {name!r}")
