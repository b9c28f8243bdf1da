"""Feature maps, which turn inputs into the design matrix of a regression.

A feature map is any callable from N inputs to N rows of numbers. `stack` joins several, such as an
intercept and a trained network's last layer, and checks what each returns.

>>> phi = stack(Polynomial(degree=1), np.sin)
>>> phi([0.0, 2.0]).round(3)
array([[1.   , 0.   , 0.   ],
       [1.   , 2.   , 0.909]])
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import validation
from .belief import Array
from .kernel_algebra import as_inputs
from .kernels import RBF
from .tables import MAX_COLUMNS

__all__ = ["Polynomial", "RadialBasis", "stack"]

type FeatureMap = Callable[[Any], ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Polynomial:
    """Every product of up to ``degree`` columns of (X - centre) / scale, lowest degree first.

    Nothing is learned from X, so new inputs get the same features as old ones.

    Parameters
    ----------
    degree : int
        The highest total degree. The first column, of degree 0, is the intercept.
    centre, scale : float or array_like, default 0 and 1
        One number, or one for each column. Centre years and timestamps: their raw powers are all
        but collinear.

    Examples
    --------
    >>> Polynomial(degree=2, centre=2000, scale=10)([1990, 2020])
    array([[ 1., -1.,  1.],
           [ 1.,  2.,  4.]])
    """

    degree: int
    centre: ArrayLike = 0.0
    scale: ArrayLike = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.degree, int | np.integer) or self.degree < 0:
            raise ValueError(f"degree must be a whole number that is not negative, but is {self.degree!r}")
        centre, scale = validation.vector("centre", self.centre), validation.vector("scale", self.scale)
        validation.require("scale", scale, scale > 0, "positive")
        object.__setattr__(self, "degree", int(self.degree))
        object.__setattr__(self, "centre", tuple(centre.tolist()))
        object.__setattr__(self, "scale", tuple(scale.tolist()))

    def __call__(self, X: ArrayLike) -> Array:
        X = as_inputs("X", X)
        width = X.shape[1]
        if not {np.size(self.centre), np.size(self.scale)} <= {1, width}:
            raise ValueError(f"centre and scale must each be one number, or one for each of {width} columns")
        if (count := comb(width + self.degree, width)) > MAX_COLUMNS:
            raise ValueError(
                f"degree {self.degree} makes {count:,} columns, and the limit is {MAX_COLUMNS:,}"
            )
        X = (X - np.asarray(self.centre)) / np.asarray(self.scale)
        terms = (t for d in range(self.degree + 1) for t in combinations_with_replacement(range(width), d))
        return np.column_stack([X[:, list(term)].prod(axis=1) for term in terms])


class RadialBasis:
    """One Gaussian bump, exp(-|(x - c) / length|² / 2), for each centre c. There is no intercept.

    Parameters
    ----------
    centres : array_like, shape (K,) or (K, D)
    length : float or array_like
        The width of the bumps: one number, or one for each column.

    Examples
    --------
    >>> RadialBasis(centres=[0, 2], length=2)([0]).round(4)
    array([[1.    , 0.6065]])
    """

    def __init__(self, *, centres: ArrayLike, length: ArrayLike) -> None:
        self.centres = validation.frozen(as_inputs("centres", centres))
        self.length = RBF(length=length).length

    def __call__(self, X: ArrayLike) -> Array:
        return RBF(length=self.length).rest(as_inputs("X", X, self.centres.shape[1]), self.centres)

    def __repr__(self) -> str:
        return f"RadialBasis({len(self.centres)} centres, length={self.length!r})"


def stack(*maps: FeatureMap) -> Callable[[Any], Array]:
    """The feature map whose columns are those of each given map in turn. Each sees X as it is passed."""
    if not maps or not all(map(callable, maps)):
        raise ValueError("stack takes one or more callables")
    return partial(_side_by_side, maps)


def _side_by_side(maps: tuple[FeatureMap, ...], X: Any) -> Array:
    blocks = [as_inputs(f"the output of feature map {index}", each(X)) for index, each in enumerate(maps)]
    for index, block in enumerate(blocks):
        if len(block) != len(X):
            raise ValueError(f"feature map {index} must give {len(X)} rows, as in X, but gives {len(block)}")
    return np.hstack(blocks)
