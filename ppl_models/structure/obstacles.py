"""What makes a variable's density differ from that of its distribution and parameters."""

from collections.abc import Iterable
from typing import Any

import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.transforms import _default_transform
from pymc.logprob.transforms import ChainedTransform, IntervalTransform
from pytensor.graph import Variable
from pytensor.graph.basic import equal_computations
from pytensor.graph.traversal import ancestors

from .folding import is_random


def constraint(variable: Variable, transform: Any) -> str | None:
    """The name of a transform that may keep a free variable to a part of its support."""
    if transform is None:
        return None
    default = _default_transform(variable.owner.op, variable)
    if isinstance(transform, IntervalTransform) and isinstance(default, IntervalTransform):
        if equal_computations(_bounds(transform, variable), _bounds(default, variable)):
            return None
    elif type(transform) is type(default):
        return None
    return (transform.transform_list[-1] if isinstance(transform, ChainedTransform) else transform).name


def _bounds(transform: IntervalTransform, variable: Variable) -> list[Variable]:
    bounds = zip(transform.args_fn(*variable.owner.inputs), (-float("inf"), float("inf")), strict=True)
    return [pt.as_tensor(default if bound is None else bound) for bound, default in bounds]


def has_stray_draw(op: Any, params: Iterable[Variable]) -> bool:
    """Whether folded parameters hold a random variable that the model does not know of."""
    for param in params:
        if isinstance(op, SymbolicRandomVariable) and is_random(param):
            # The component of a mixture, or the distribution that is censored.
            if has_stray_draw(param.owner.op, param.owner.inputs):
                return True
        elif any(is_random(each) for each in ancestors([param])):
            return True
    return False
