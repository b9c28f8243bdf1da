"""The operations that are known to be linear, and in which of their inputs."""

from collections.abc import Sequence

import pytensor.scalar as ps
from pytensor.graph import Apply, Op
from pytensor.raise_op import CheckAndRaise
from pytensor.sparse import math as sparse
from pytensor.tensor.basic import Alloc, ExtractDiag, Join, MakeVector, Split
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.extra_ops import CumOp, Repeat
from pytensor.tensor.linalg.solvers.core import SolveBase
from pytensor.tensor.math import Dot, Sum
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, SpecifyShape
from pytensor.tensor.subtensor import AdvancedIncSubtensor, AdvancedSubtensor, IncSubtensor, Subtensor

REARRANGE = (
    *(DimShuffle, Reshape, JoinDims, SplitDims, SpecifyShape, CheckAndRaise, ps.Identity),
    *(Subtensor, AdvancedSubtensor, ExtractDiag, Split, Alloc, Repeat),
)
PRODUCTS = (ps.Mul, Dot, sparse.Dot, sparse.StructuredDot)


def core(node: Apply) -> Op:
    """A node's operation without its broadcasting wrapper."""
    if isinstance(node.op, Elemwise):
        return node.op.scalar_op
    return node.op.core_op if isinstance(node.op, Blockwise) else node.op


def _rounds(node: Apply) -> bool:
    return not getattr(node.outputs[0].type, "dtype", "").startswith("float")


def moved_inputs(node: Apply) -> Sequence[int]:
    """The inputs whose elements a node only picks, repeats or rearranges; none if it computes."""
    op = core(node)
    if _rounds(node):
        return []
    if isinstance(op, REARRANGE) or (isinstance(op, ps.Cast) and node.outputs[0].dtype == "float64"):
        return [0]
    if isinstance(op, Join | MakeVector):
        return range(len(node.inputs))
    if isinstance(op, IncSubtensor | AdvancedIncSubtensor) and op.set_instead_of_inc:
        return [0, 1]
    return [1, 2] if isinstance(op, ps.Switch) else []


def linear_inputs(node: Apply, varying: Sequence[int]) -> Sequence[int]:
    """Inputs in which a node is jointly linear. It is affine in ``varying`` if they are all among them."""
    op = core(node)
    if _rounds(node):
        return []
    if isinstance(op, PRODUCTS):
        return varying[:1]
    if isinstance(op, ps.Add | ps.Sub | ps.Neg | Sum) or (isinstance(op, CumOp) and op.mode == "add"):
        return range(len(node.inputs))
    if isinstance(op, IncSubtensor | AdvancedIncSubtensor):
        return [0, 1]
    if isinstance(op, ps.TrueDiv):
        return [0]
    return [1] if isinstance(op, SolveBase) else moved_inputs(node)
