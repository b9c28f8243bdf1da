"""Parse a formula, and find which columns it reads and how. Only the formula is ever evaluated."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from analytic.printing import listing
from ppl_models.files.columns import Kind

# Formulaic's own exp10 raises x to the tenth power.
FUNCTIONS: dict[str, Any] = {
    **TRANSFORMS,
    **{name: getattr(np, name) for name in ("sqrt", "abs", "log1p", "sin", "cos", "tanh")},
    "exp10": lambda x: 10.0**x,
}


def parse(formula: str, names: Sequence[str]) -> tuple[SimpleFormula, SimpleFormula]:
    """The two sides of a formula. A ``.`` stands for those of `names` that are not on the left.

    Examples
    --------
    >>> parse("y ~ .", ["x", "y", "z"])
    (y, 1 + x + z)
    """
    try:
        tokens = list(tokenize(formula))
        parsed: Any = Formula.from_spec(
            formula, context={"__formulaic_variables_available__": [name for name in names if name]}
        )
    except (FormulaicError, SyntaxError) as error:
        raise ValueError(f"Cannot read the formula {formula!r}: {first_line(error)}") from None
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not isinstance(left, SimpleFormula) or not isinstance(right, SimpleFormula) or len(left) != 1:
        raise ValueError(f"The formula needs one response, a ~ and no |, as in 'y ~ x'. It is {formula!r}.")
    if not len(right) or tokens[-1].token == "~":
        raise ValueError("The formula has nothing on its right. For the mean alone, write 'y ~ 1'.")
    _refuse_traps(tokens, names)
    if left[0] in list(right):
        raise ValueError(f"The formula has {left[0]} on both sides.")
    return left, right


def factors(formula: SimpleFormula) -> list[Factor]:
    """Each distinct factor that is no literal number."""
    every = dict.fromkeys(factor for term in formula for factor in term.factors)
    return [factor for factor in every if factor.eval_method is not Factor.EvalMethod.LITERAL]


def columns_read(formula: SimpleFormula) -> dict[str, Kind]:
    """Each column that a formula reads: "categories" if only ever inside ``C()``, and otherwise "either"."""
    kinds: dict[str, Kind] = {}
    for factor in factors(formula):
        for name, kind in _uses(factor):
            kinds[name] = kind if kinds.get(name, kind) == kind else "either"
    return kinds


def first_line(error: Exception) -> str:
    """Formulaic follows its messages with the formula in terminal colours."""
    return str(error).partition("\n")[0]


def _refuse_traps(tokens: list[Token], names: Sequence[str]) -> None:
    """What Formulaic accepts, but reads otherwise than people mean it."""
    for before, after in pairwise(tokens):
        if after.token in ("^", "**") and before.kind in (Token.Kind.NAME, Token.Kind.PYTHON):
            raise ValueError(
                f"In a formula, {after.token} crosses terms, and leaves {before.token} as it is. "
                f"For a power, write I({before.token}**2)."
            )
        if ":" in (before.token, after.token) and Token.Kind.VALUE in (before.kind, after.kind):
            raise ValueError("To scale a column in a formula, write it as in I(2 * x).")
    if any(token.token == "." for token in tokens):
        for token in tokens:
            if token.kind is Token.Kind.NAME and token.token not in (".", *names):
                raise ValueError(f"There is no column {token.token!r}. The columns are {listing(names)}.")


def _uses(factor: Factor) -> Iterator[tuple[str, Kind]]:
    # Formulaic's `required_variables` loses columns inside center(), and those named like `scale` or `a.b`.
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        yield factor.expr, "either"
        return
    aliases: dict[str, str] = {}
    tree = ast.parse(sanitize_variable_names(factor.expr, {}, aliases), mode="eval")
    for parent in ast.walk(tree):
        called = getattr(getattr(parent, "func", None), "id", None)
        for node in ast.iter_child_nodes(parent):
            first_argument = isinstance(parent, ast.Call) and node in parent.args[:1]
            if called == "Q" and isinstance(node, ast.Constant):
                yield str(node.value), "either"
            if not isinstance(node, ast.Name) or node is getattr(parent, "func", None):
                continue
            name = aliases.get(node.id, node.id)
            if first_argument or isinstance(parent, ast.BinOp | ast.Compare | ast.UnaryOp):
                if not (
                    isinstance(getattr(parent, "func", None), ast.Attribute) and name in ("int", "float")
                ):
                    yield name, "categories" if called == "C" else "either"
            elif name not in FUNCTIONS and not hasattr(builtins, name):
                yield name, "either"
