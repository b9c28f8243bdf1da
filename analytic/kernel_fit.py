"""The linear algebra of conditioning a Gaussian process on noisy observations."""

import numpy as np
from scipy.linalg import blas, lapack

from . import validation
from .belief import Array
from .kernel_algebra import Kernel
from .triangular import solve, triangularize

MAX_ROWS = 15_000
_BLOCK_VALUES = 2**17
# Subtraction leaves a variance this far below the kernel's with three digits at best.
RESOLUTION = 1000 * np.finfo(float).eps


def limit_rows(count: int) -> None:
    """Refuse a kernel matrix of more than 1.8 GB before it is allocated."""
    if count > MAX_ROWS:
        raise ValueError(
            f"a Gaussian process takes at most {MAX_ROWS:,} rows together, but X makes {count:,}: "
            "use LinearRegression on radial basis features"
        )


class KernelFit:
    """y = Φw + g + noise, where w ~ N(0, I) weighs the kernel's basis and g has the rest of it.

    With LLᵀ = rest(X, X) + noise, multiplying by L⁻¹ leaves a ridge regression for w, solved by QR.
    """

    def __init__(self, kernel: Kernel, X: Array, y: Array, noise: Array) -> None:
        self.kernel, self.X = kernel, X
        self.root = _noisy_root(kernel, X, noise)
        whitened = self._whiten(np.column_stack([kernel.basis(X), y]))
        self.basis = whitened[:, :-1]
        size = self.basis.shape[1]
        triangle = triangularize(np.vstack([whitened, np.eye(size, size + 1)]))
        self.weight_root = triangle[:size, :size]
        self.weights = solve(self.weight_root, triangle[:size, size])
        self.residual = whitened[:, -1] - self.basis @ self.weights
        self.misfit = float(np.sum(triangle[size:, size] ** 2))
        pivots = np.append(self.root.diagonal(), self.weight_root.diagonal())
        self.log_normalizer = float(-np.log(np.abs(pivots)).sum() - len(y) * np.log(2 * np.pi) / 2)
        self.log_evidence = self.log_normalizer - self.misfit / 2

    def moments(self, X: Array) -> tuple[Array, Array]:
        """The mean and variance of the function at each row, a block of rows at a time."""
        mean, variance = np.empty(len(X)), np.empty(len(X))
        step = max(512, _BLOCK_VALUES // max(len(self.X), 1))
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            mean[rows], explained, trend = self._project(X[rows])
            prior = self.kernel.rest_diagonal(X[rows])
            left = prior - np.einsum("ij,ij->j", explained, explained)
            if np.any(left < -1e-6 * np.abs(prior)):
                raise ValueError("kernel must be positive semi-definite, but gives a negative variance at X")
            variance[rows] = np.maximum(left, 0) + np.einsum("ij,ij->j", trend, trend)
        return mean, variance

    def joint(self, X: Array) -> tuple[Array, Array, Array]:
        """The function at all rows together: its mean, and C and T in its covariance C + TᵀT."""
        limit_rows(len(X))
        if not len(X):
            raise ValueError("X must have at least one row")
        mean, explained, trend = self._project(X)
        prior = validation.symmetric("kernel(X, X)", self.kernel.rest(X, X))
        return mean, prior - explained.T @ explained, trend

    def held_out(self) -> tuple[Array, Array]:
        """Each y's error and variance when predicted from the others: (C⁻¹y)ᵢ / C⁻¹ᵢᵢ and 1 / C⁻¹ᵢᵢ."""
        inverse = lapack.dtrtri(self.root, lower=True)[0]
        directions = solve(self.weight_root, self.basis.T, transposed=True)
        # The whole least-squares residual of each column, as a difference of squares would cancel.
        weights = solve(self.weight_root, directions @ inverse)
        error = self.residual @ inverse
        inverse -= self.basis @ weights
        precision = np.einsum("ij,ij->j", inverse, inverse) + (weights**2).sum(axis=0)
        return error / precision, 1 / precision

    def _project(self, X: Array) -> tuple[Array, Array, Array]:
        """The mean, and the factors of the variance that the data explain and that the weights add."""
        explained, basis = self._whiten(self.kernel.rest(self.X, X)), self.kernel.basis(X)
        # NumPy and SciPy each bring a BLAS, and taking turns between their threads halves the speed.
        seen = blas.dgemm(1, explained.T, np.column_stack([self.basis, self.residual]))
        trend = solve(self.weight_root, (basis - seen[:, :-1]).T, transposed=True)
        return seen[:, -1] + np.einsum("ij,j->i", basis, self.weights), explained, trend

    def _whiten(self, columns: Array) -> Array:
        """L⁻¹ times the columns, in place: transposed, they are in the order that BLAS wants."""
        if not columns.size:
            return columns
        return blas.dtrsm(1, self.root, columns.T, side=1, lower=1, trans_a=1, overwrite_b=1).T


def _noisy_root(kernel: Kernel, X: Array, noise: Array) -> Array:
    """The Cholesky factor, in place, of a matrix of which only one triangle is ever computed."""
    matrix = np.zeros((len(X), len(X)))
    step = max(64, _BLOCK_VALUES // 4 // max(len(X), 1))
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        matrix[rows, start:] = kernel.rest(X[rows], X[start:])
        validation.symmetric("kernel(X, X)", matrix[rows, rows])
    rounding = RESOLUTION * np.abs(matrix.diagonal())
    np.fill_diagonal(matrix, matrix.diagonal() + noise)
    root, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    # A squared pivot is a y's variance given those before it, which cannot be less than its noise.
    if failed or np.any(root.diagonal() ** 2 < np.maximum(rounding, noise * (1 - 1e-9) - rounding)):
        raise ValueError(
            "kernel(X, X) + I / noise_precision cannot be factored accurately: either the kernel is not "
            "positive semi-definite, or the noise is lost in its rounding. No jitter is added: lower "
            "noise_precision, add kernels.Nugget, or use kernels.Linear and kernels.Constant for a trend"
        )
    return root
