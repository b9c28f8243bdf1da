"""Recognise a covariance that is a multiple of the inverse of a Wishart matrix."""

import numpy as np
import pytensor.scalar as ps
from pytensor.graph import Constant, Variable
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.linalg import Cholesky, MatrixInverse
from pytensor.tensor.math import Dot

from .factors import Factor
from .operations import core


def inverse_multiple(covariance: Variable, precision: Factor) -> float | None:
    """The c for which the covariance is c times the inverse of the precision, or None."""
    multiple, power, current = 1.0, 1, covariance
    while current is not precision.value:
        if current.owner is None:
            return None
        op, inputs = core(current.owner), current.owner.inputs
        unknown = [each for each in inputs if not isinstance(each, Constant)]
        numbers = [np.unique(each.data) for each in inputs if isinstance(each, Constant)]
        if isinstance(op, Dot) and (square := _factored(*inputs)) is not None:
            current = square
            continue
        if len(unknown) != 1 or any(len(values) != 1 or values[0] <= 0 for values in numbers):
            return None
        if isinstance(op, ps.Mul):
            multiple *= float(np.prod(numbers)) ** power
        elif isinstance(op, ps.TrueDiv) and unknown[0] is inputs[0]:
            multiple /= float(numbers[0][0]) ** power
        elif isinstance(op, MatrixInverse):
            power = -power
        elif not (isinstance(op, DimShuffle) and (op.is_left_expand_dims or op.is_matrix_transpose)):
            return None
        current = unknown[0]
    return multiple if power == -1 else None


def _factored(left: Variable, right: Variable) -> Variable | None:
    """The matrix A, if the product is cholesky(A) times its transpose."""
    if left.owner is None or right.owner is None or right.owner.inputs[0] is not left:
        return None
    factor, flip = core(left.owner), right.owner.op
    is_square = isinstance(factor, Cholesky) and isinstance(flip, DimShuffle) and flip.is_matrix_transpose
    return left.owner.inputs[0] if is_square and factor.lower else None
