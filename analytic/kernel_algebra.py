"""What a kernel is to a Gaussian process: sums, products, and any callable made into one."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import validation
from .belief import Array

type KernelFunction = Callable[[Array, Array], ArrayLike]

_DIAGONAL_BLOCK = 64


def as_inputs(name: str, value: ArrayLike, width: int | None = None) -> Array:
    """Inputs shaped (N, width). A vector is one column."""
    array = validation.finite(name, value)
    if array.ndim == 1 and (len(array) or width is None):
        array = array[:, None]
    return validation.rows(name, array, width)


class Kernel:
    """k(A, B) = basis(A) basis(B)ᵀ + rest(A, B).

    The two parts are kept apart because a linear trend in timestamps is 1e18 times the rest, which
    adding them would erase.
    """

    def __call__(self, A: ArrayLike, B: ArrayLike) -> Array:
        """The covariance of each row of A with each row of B."""
        A = as_inputs("A", A)
        B = as_inputs("B", B, A.shape[1])
        return self.rest(A, B) + self.basis(A) @ self.basis(B).T

    def basis(self, X: Array) -> Array:
        """Features whose weights are independent standard normals."""
        return np.empty((len(X), 0))

    def rest(self, A: Array, B: Array) -> Array:
        """The covariance that the basis does not account for."""
        return np.zeros((len(A), len(B)))

    def rest_diagonal(self, X: Array) -> Array:
        """The diagonal of ``rest(X, X)``."""
        return np.zeros(len(X))

    def diagonal(self, X: Array) -> Array:
        """The prior variance of the function at each row."""
        return self.rest_diagonal(X) + (self.basis(X) ** 2).sum(axis=1)

    def white(self, X: Array) -> Array:
        """The variance of any noise that the kernel adds to each observation."""
        return np.zeros(len(X))

    def __add__(self, other: KernelFunction) -> "Sum":
        return Sum(self, as_kernel(other))

    def __mul__(self, other: KernelFunction) -> "Product":
        return Product(self, as_kernel(other))


@dataclass(frozen=True, repr=False)
class Sum(Kernel):
    """The covariance of the sum of two independent functions."""

    left: Kernel
    right: Kernel

    def basis(self, X: Array) -> Array:
        return np.hstack([self.left.basis(X), self.right.basis(X)])

    def rest(self, A: Array, B: Array) -> Array:
        return self.left.rest(A, B) + self.right.rest(A, B)

    def rest_diagonal(self, X: Array) -> Array:
        return self.left.rest_diagonal(X) + self.right.rest_diagonal(X)

    def white(self, X: Array) -> Array:
        return self.left.white(X) + self.right.white(X)

    def __repr__(self) -> str:
        return f"{self.left!r} + {self.right!r}"


@dataclass(frozen=True, repr=False)
class Product(Kernel):
    """The covariance of the product of two independent functions."""

    left: Kernel
    right: Kernel

    def rest(self, A: Array, B: Array) -> Array:
        return self.left(A, B) * self.right(A, B)

    def rest_diagonal(self, X: Array) -> Array:
        return self.left.diagonal(X) * self.right.diagonal(X)

    def white(self, X: Array) -> Array:
        left, right = self.left.white(X), self.right.white(X)
        return left * (self.right.diagonal(X) + right) + self.left.diagonal(X) * right

    def __repr__(self) -> str:
        return " * ".join(f"({k!r})" if isinstance(k, Sum) else repr(k) for k in (self.left, self.right))


@dataclass(frozen=True, repr=False)
class Function(Kernel):
    """Any callable ``function(A, B)``, checked at each call."""

    function: KernelFunction

    def rest(self, A: Array, B: Array) -> Array:
        if not len(A) or not len(B):
            return super().rest(A, B)
        values = validation.finite("kernel(A, B)", self.function(A, B))
        if values.shape != (len(A), len(B)):
            raise ValueError(f"kernel(A, B) must have shape {(len(A), len(B))}, but has shape {values.shape}")
        # The function may hand out an array that it keeps.
        return values.copy()

    def rest_diagonal(self, X: Array) -> Array:
        blocks = np.array_split(X, len(X) // _DIAGONAL_BLOCK + 1)
        return np.concatenate([self.rest(block, block).diagonal().copy() for block in blocks])

    def white(self, X: Array) -> Array:
        """scikit-learn's ``WhiteKernel`` is in ``k(X)`` and ``k.diag(X)``, and is zero in ``k(X, X)``."""
        if not hasattr(self.function, "diag") or not len(X):
            return super().white(X)
        total = validation.finite("kernel.diag(X)", self.function.diag(X))
        excess = total - self.rest_diagonal(X)
        return np.where(excess > 16 * np.finfo(float).eps * total, excess, 0)

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", None) or repr(self.function)


def as_kernel(kernel: KernelFunction) -> Kernel:
    """The kernel itself, or a private copy of a callable made into one."""
    if isinstance(kernel, Kernel):
        return kernel
    if not callable(kernel) or isinstance(kernel, type):
        raise ValueError(f"kernel must be a callable kernel(A, B), such as kernels.RBF(), but is {kernel!r}")
    return Function(deepcopy(kernel))
