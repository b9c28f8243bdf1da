"""The rounding in a model's known matrices, which PyMC factors before any point is given."""

from typing import Any

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph import Constant
from pytensor.graph.traversal import ancestors
from pytensor.tensor.linalg import MatrixInverse

from .reference import Array


def value_of(leaf: Constant | SharedVariable) -> Any:
    """What a constant or a ``pm.Data`` holds now."""
    return leaf.data if isinstance(leaf, Constant) else leaf.get_value(borrow=True)


def magnification(rv: Any, model: pm.Model) -> float:
    """By how much a variable's covariance or precision matrix magnifies rounding in its log density."""
    graph = list(ancestors(rv.owner.inputs, blockers=model.basic_RVs))
    operations = [getattr(one.owner.op, "core_op", one.owner.op) for one in graph if one.owner]
    inverted = any(isinstance(op, MatrixInverse) for op in operations)
    arrays = [value_of(one) for one in graph if isinstance(one, Constant | SharedVariable)]
    return max([1.0, *(_loss(array, inverted) for array in arrays if _is_symmetric(array))])


def _is_symmetric(array: Any) -> bool:
    square = isinstance(array, np.ndarray) and array.ndim == 2 and 1 < len(array) == array.shape[1]
    return square and bool(np.all(array.diagonal() > 0)) and np.allclose(array, array.T)


def _loss(matrix: Array, inverted: bool) -> float:
    """About the condition number. ``tau=`` factors a computed inverse, which can lose its square."""
    try:
        inverse = np.linalg.inv(matrix)
        root = np.linalg.cholesky(inverse)
    except np.linalg.LinAlgError:
        return 1.0
    condition = float(np.max(inverse.diagonal() * matrix.diagonal()))
    error = np.abs(root.T @ matrix @ root - np.eye(len(matrix))).max() if inverted else 0.0
    return max(condition, error / np.finfo(float).eps)
