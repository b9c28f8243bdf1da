"""Write a term of a model as its author might have typed it."""

from collections.abc import Iterable

import numpy as np
import pytensor.scalar as ps
from pytensor.graph import Constant, Variable
from pytensor.tensor.basic import Alloc, ScalarFromTensor
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.math import Dot
from pytensor.tensor.shape import Reshape, SpecifyShape
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor

from .factors import Factor
from .operations import core

_INFIX = {
    ps.Add: ("+", 1),
    ps.Sub: ("-", 1),
    ps.Mul: ("*", 2),
    ps.TrueDiv: ("/", 2),
    Dot: ("@", 2),
    ps.Pow: ("**", 3),
}
_SILENT = (DimShuffle, Alloc, Reshape, SpecifyShape, ps.Cast, ps.Identity, ScalarFromTensor)
_MOST_LEVELS = 6


def names(variables: Iterable[Factor]) -> str:
    """A list in words: "`a`, `b` and `c`"."""
    return listing([f"`{variable.name}`" for variable in variables])


def a_kind(factor: Factor) -> str:
    """The name of a factor's distribution with its article: "an Exponential"."""
    return f"{'an' if factor.kind.startswith(('A', 'E', 'I', 'O', 'Mv')) else 'a'} {factor.kind}"


def listing(items: list[str]) -> str:
    """Items joined with commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def formula(term: Variable, binding: int = 0, level: int = 0) -> str:
    """A folded expression as text, in brackets if it binds less tightly than its surroundings."""
    if isinstance(term, Constant):
        is_number = isinstance(term.data, np.ndarray | np.number) and term.data.size == 1
        return term.name or (f"{term.data.item():.4g}" if is_number else "[...]")
    if term.owner is None:
        return str(term.name)
    op, inputs = core(term.owner), term.owner.inputs
    if isinstance(op, _SILENT):
        return formula(inputs[0], binding, level)
    if level == _MOST_LEVELS:
        return "..."
    if isinstance(op, Subtensor | AdvancedSubtensor):
        index = formula(inputs[1], 0, level + 1) if len(op.idx_list) == len(inputs) - 1 == 1 else "..."
        is_plain = index != "[...]" and not isinstance(op.idx_list[0], slice)
        return f"{formula(inputs[0], 4, level + 1)}[{index if is_plain else '...'}]"
    if isinstance(op, ps.Mul) and inputs[-1].owner and isinstance(core(inputs[-1].owner), ps.Sign):
        root = inputs[0].owner
        if root and isinstance(core(root), ps.Pow) and formula(root.inputs[1]) == "-0.5":
            # How PyMC turns `tau=` into an sd.
            return f"1 / sqrt({formula(inputs[-1].owner.inputs[0], 0, level + 1)})"
    if isinstance(op, ps.Reciprocal):
        text, strength = f"1 / {formula(inputs[0], 3, level + 1)}", 2
    elif type(op) in _INFIX:
        sign, strength = _INFIX[type(op)]
        tighter = isinstance(op, ps.Sub | ps.TrueDiv | ps.Pow)
        parts = [formula(each, strength + (tighter and i > 0), level + 1) for i, each in enumerate(inputs)]
        text = f" {sign} ".join(parts)
    else:
        arguments = [formula(each, 0, level + 1) for each in inputs[:4]] + ["..."] * (len(inputs) > 4)
        return f"{type(op).__name__.lower()}({', '.join(arguments)})"
    return f"({text})" if strength < binding else text
