"""Evaluate a formula's terms with Formulaic, within limits and with errors that name the row."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning
from formulaic.materializers import PandasMaterializer
from formulaic.parser.types import Factor
from formulaic.utils.layered_mapping import LayeredMapping
from formulaic.utils.stateful_transforms import stateful_eval
from interface_meta import override

from .formulas import FUNCTIONS, columns_read, factors, first_line

MOST_COLUMNS = 1000
MOST_CELLS = 250_000_000


class _Materializer(PandasMaterializer):
    """Formulaic copies a lone factor twice, which on a long table takes longer than the fit."""

    @override
    def _get_columns_for_term(
        self, factors: list[dict[str, Any]], spec: ModelSpec, scale: float = 1
    ) -> dict[str, Any]:
        if len(factors) > 1 or scale != 1:
            return super()._get_columns_for_term(factors, spec, scale)
        return {
            name: np.asarray(getattr(values, "__wrapped__", values)) for name, values in factors[0].items()
        }


@contextmanager
def _explained() -> Iterator[None]:
    """Non-finite values pass here, so that `finite` can name their row."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except DataMismatchWarning:
        raise ValueError("The data hold a category that the formula's levels= lacks.") from None
    except Exception as error:  # A formula is the user's own code, and may raise anything.
        hint = ". For a power, write ** and not ^." if "xor" in str(error) else ""
        raise ValueError(f"Cannot evaluate the formula: {first_line(error)}{hint}") from None


def evaluate(factor: Factor, inputs: pd.DataFrame, spec: ModelSpec | None = None) -> tuple[Any, bool]:
    """A factor's values before they are spread over columns, and whether they are categories."""
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        values = inputs[factor.expr]
    else:
        scope = LayeredMapping(LayeredMapping(dict(inputs.items()), name="data"), FUNCTIONS)
        with _explained():
            values = stateful_eval(factor.expr, scope, {}, dict(spec.transform_state) if spec else {}, spec)
    marked = getattr(getattr(values, "__formulaic_metadata__", None), "kind", None) is Factor.Kind.CATEGORICAL
    values = getattr(values, "__wrapped__", values)
    return values, marked or getattr(getattr(values, "dtype", None), "kind", "f") in "OU"


def materialize(spec: ModelSpec | SimpleFormula, inputs: pd.DataFrame) -> Any:
    """The model matrix. A formula learns its encodings from `inputs`, and a spec brings its own."""
    with _explained():
        return _Materializer(inputs, FUNCTIONS).get_model_matrix(spec, output="pandas", na_action="ignore")


def finite(matrix: Any, inputs: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """A model matrix as floats, or a ValueError that traces a value which is not finite to its cells."""
    with _explained():
        columns = {name: values.to_numpy(dtype=float) for name, values in matrix.items()}
    for name, values in columns.items():
        if not (good := np.isfinite(values)).all():
            row = good.argmin()
            term = next(part.term for part in matrix.model_spec.structure if name in part.columns)
            sources = [f"{key!r} = {inputs[key].iloc[row]}" for key in columns_read(SimpleFormula([term]))]
            raise ValueError(
                f"Row {rows[row]}: {name!r} is {values[row]}, from {', '.join(sources)}. "
                "Every value must be finite: change the formula or the row."
            )
    return pd.DataFrame(columns, index=inputs.index, copy=False)


def refuse_too_large(formula: SimpleFormula, inputs: pd.DataFrame) -> None:
    """Count the columns before any is made. The first category of a factor may or may not get one."""
    widths, levels = {}, {}
    for factor in factors(formula):
        values, categorical = evaluate(factor, inputs)
        if categorical:
            levels[factor] = pd.Series(values).nunique()
        else:
            widths[factor] = len(values) if isinstance(values, dict) else prod(np.shape(values)[1:])
    full = [prod((widths | levels).get(f, 1) for f in term.factors) for term in formula]
    reduced = [prod(levels[f] - 1 if f in levels else widths.get(f, 1) for f in t.factors) for t in formula]
    columns = max(*full, sum(reduced))
    if columns > MOST_COLUMNS or columns * len(inputs) > MOST_CELLS:
        widest = max(levels, key=levels.__getitem__, default=None)
        raise ValueError(
            f"The formula makes {columns:,} columns of {len(inputs):,} rows. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
            + (f" {widest.expr!r} has {levels[widest]:,} categories: is it an identifier?" if widest else "")
        )
