"""Rewrites that leave a logistic likelihood one exponential a row, and no branch on its outcome."""

import pytensor.tensor as pt
from pytensor.graph.rewriting.basic import PatternNodeRewriter, in2out

_ONE = {
    "pattern": "one",
    "constraint": lambda v: isinstance(v, pt.TensorConstant) and bool((v.data == 1).all()),
}

# A pattern is skipped wherever its replacement would have another shape or dtype.
shorter_logistic = in2out(
    PatternNodeRewriter(
        (pt.switch, "outcome", (pt.neg, (pt.softplus, "a")), (pt.neg, (pt.softplus, "b"))),
        (pt.neg, (pt.softplus, (pt.switch, "outcome", "a", "b"))),
        allow_multiple_clients=True,
    ),
    # PyMC checks that the probability is at most 1, which only NaN fails.
    PatternNodeRewriter((pt.le, (pt.sigmoid, "x"), _ONE), (pt.eq, "x", "x"), allow_multiple_clients=True),
)
