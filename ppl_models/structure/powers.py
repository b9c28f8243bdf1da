"""Prove that each entry of an expression is a constant times a power of one element of one variable."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytensor.scalar as ps
from numpy.typing import NDArray
from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.tensor import TensorVariable
from pytensor.tensor.linalg import Cholesky, MatrixInverse
from pytensor.tensor.math import Dot

from analytic.belief import Array

from .evaluation import apply
from .factors import Factor
from .operations import core, moved_inputs


class Base(IntEnum):
    """What is raised to the power, for an element x."""

    POSITIVE = 0  # x, known to be positive
    SIGNED = 1  # x, of either sign
    EXP = 2  # exp(x)
    COMPLEMENT = 3  # 1 - x


class Powers(NamedTuple):
    """Entry by entry, coefficient * base(x) ** exponent, with x = the variables' elements[element].

    Elements are counted through the flattened variables, end to end. A constant entry has element -1,
    exponent 0 and base POSITIVE.
    """

    coefficient: Array
    exponent: Array
    element: NDArray
    base: NDArray

    def broadcast_to(self, shape: tuple[int, ...]) -> "Powers":
        """The same entries, broadcast."""
        return Powers(*(np.broadcast_to(field, shape) for field in self))


def powers(expression: TensorVariable, variables: Sequence[Factor]) -> Powers | None:
    """An expression as `Powers` of the variables, or None if the graph does not prove it one."""
    known: dict[Variable, Powers] = {}
    start = 0
    for variable in variables:
        elements = start + np.arange(variable.size).reshape(variable.shape)
        known[variable.value] = _tidy(1.0, 1.0, elements, Base.POSITIVE if variable.positive else Base.SIGNED)
        start += variable.size
    with np.errstate(all="ignore"):
        for node in toposort([expression]):
            result = _step(node, known) if len(node.outputs) == 1 else None
            if result is None:
                return None
            known[node.outputs[0]] = result
    result = _read(expression, known)
    return result and result._replace(element=result.element.astype(int), base=result.base.astype(int))


def shared_power(form: Powers) -> tuple[float, int, int] | None:
    """The (exponent, element, base) that all nonzero entries have in common, if they do."""
    present = form.coefficient != 0
    fields = [field[present] for field in form[1:]]
    if not present.any():
        return 0.0, -1, Base.POSITIVE
    if any(np.any(field != field[0]) for field in fields):
        return None
    return float(fields[0][0]), int(fields[1][0]), int(fields[2][0])


def _tidy(*fields: object) -> Powers:
    coefficient, exponent, element, base = np.broadcast_arrays(*(np.asarray(each, float) for each in fields))
    fixed = (exponent == 0) | (coefficient == 0)
    return Powers(
        coefficient,
        np.where(fixed, 0.0, exponent),
        np.where(fixed, -1.0, element),
        np.where(fixed, 0.0, base),
    )


def _read(variable: Variable, known: dict[Variable, Powers]) -> Powers | None:
    if isinstance(variable, Constant) and isinstance(variable.data, np.ndarray):
        return _tidy(variable.data, 0, -1, 0)
    return known.get(variable)


def _step(node: Apply, known: dict[Variable, Powers]) -> Powers | None:
    moved = moved_inputs(node)
    forms = {i: form for i in moved or range(len(node.inputs)) if (form := _read(node.inputs[i], known))}
    if not all(i in forms or isinstance(each, Constant) for i, each in enumerate(node.inputs)):
        return None
    if not moved:
        return _arithmetic(node, list(forms.values())) if len(forms) == len(node.inputs) else None
    fields = [
        apply(node, [forms[i][field] if i in forms else each.data for i, each in enumerate(node.inputs)])[0]
        for field in range(4)
    ]
    return _tidy(*fields)


def _arithmetic(node: Apply, forms: list[Powers]) -> Powers | None:
    op, first = core(node), forms[0]
    if isinstance(op, ps.Mul | ps.Add):
        result: Powers | None = first
        for form in forms[1:]:
            result = result and (_product if isinstance(op, ps.Mul) else _sum)(result, form)
        return result
    if isinstance(op, ps.Sub):
        return _sum(first, forms[1]._replace(coefficient=-forms[1].coefficient))
    if isinstance(op, ps.Neg):
        return first._replace(coefficient=-first.coefficient)
    if isinstance(op, ps.TrueDiv):
        return (inverse := _raised(forms[1], -1.0)) and _product(first, inverse)
    if isinstance(op, ps.Pow):
        return _raised(first, forms[1].coefficient) if np.all(forms[1].element < 0) else None
    if type(op) in (fixed := {ps.Sqrt: 0.5, ps.Sqr: 2.0, ps.Reciprocal: -1.0}):
        return _raised(first, fixed[type(op)])
    if isinstance(op, ps.Abs) and _is_positive(first):
        return first._replace(coefficient=np.abs(first.coefficient))
    if isinstance(op, ps.Sign) and _is_positive(first):
        return _tidy(np.sign(first.coefficient), 0, -1, 0)
    if isinstance(op, ps.Exp) and np.all(
        (first.element < 0) | ((first.exponent == 1) & (first.base <= Base.SIGNED))
    ):
        varies = first.element >= 0
        return _tidy(
            np.where(varies, 1, np.exp(first.coefficient)),
            varies * first.coefficient,
            first.element,
            Base.EXP,
        )
    return _matrix(node, forms) if isinstance(op, Dot | MatrixInverse | Cholesky) else None


def _is_positive(form: Powers) -> bool:
    return bool(np.all((form.base == Base.POSITIVE) | (form.base == Base.EXP)))


def _raised(form: Powers, power: Array | float) -> Powers | None:
    if not _is_positive(form):
        return None
    return _tidy(form.coefficient**power, form.exponent * power, form.element, form.base)


def _product(a: Powers, b: Powers) -> Powers | None:
    if np.any((a.element >= 0) & (b.element >= 0) & ((a.element != b.element) | (a.base != b.base))):
        return None
    element, base = np.maximum(a.element, b.element), np.maximum(a.base, b.base)
    return _tidy(a.coefficient * b.coefficient, a.exponent + b.exponent, element, base)


def _sum(a: Powers, b: Powers) -> Powers | None:
    alike = (a.element == b.element) & (a.exponent == b.exponent) & (a.base == b.base)
    if np.all(alike | (a.coefficient == 0) | (b.coefficient == 0)):
        rest = (np.where(a.coefficient == 0, y, x) for x, y in zip(a[1:], b[1:], strict=True))
        return _tidy(a.coefficient + b.coefficient, *rest)
    if np.all(
        (a.element < 0) & (b.exponent == 1) & (b.base <= Base.SIGNED) & (b.coefficient == -a.coefficient)
    ):
        return _tidy(a.coefficient, 1, b.element, Base.COMPLEMENT)
    return None


def _matrix(node: Apply, forms: list[Powers]) -> Powers | None:
    """Products, inverses and factors of matrices that are each a constant times one power."""
    op, shared = core(node), [power for form in forms if (power := shared_power(form))]
    if isinstance(op, Dot) and len(shared) < 2:
        return _selection(node, *forms)
    if len(shared) < len(forms):
        return None
    scalars = [_tidy(1, *power) for power in shared]
    if isinstance(op, Dot):
        scalar = _product(*scalars)
    else:
        scalar = _raised(scalars[0], -1.0 if isinstance(op, MatrixInverse) else 0.5)
    return scalar and _tidy(apply(node, [form.coefficient for form in forms])[0], *scalar[1:])


def _selection(node: Apply, a: Powers, b: Powers) -> Powers | None:
    """A matrix of indicators times a vector picks its elements, as indexing does."""
    picks = (a.coefficient != 0).astype(float)
    if np.any(a.element >= 0) or np.any(picks.sum(axis=-1) > 1):
        return None
    return _tidy(
        apply(node, [a.coefficient, b.coefficient])[0], *(apply(node, [picks, each])[0] for each in b[1:])
    )
