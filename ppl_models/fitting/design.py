"""From a table and a formula to finite numbers, encoded the same way for new rows."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser.types import Factor
from formulaic.utils.layered_mapping import LayeredMapping
from formulaic.utils.stateful_transforms import stateful_eval

from ppl_models.files.columns import Kind, Table

from .formulas import FUNCTIONS, columns_read, factors, first_line, parse

MOST_COLUMNS = 1000
MOST_CELLS = 250_000_000


@dataclass(frozen=True)
class Encoding:
    """What the training data fixed: which columns are read and how, their categories, centres and knots.

    `not_row_wise` names design columns, such as ``I(x - x.mean())``, that new rows would redefine.
    """

    spec: ModelSpec
    kinds: Mapping[str, Kind]
    not_row_wise: tuple[str, ...] = ()

    @property
    def categories(self) -> dict[str, list[Any]]:
        """The categories of each factor that has them."""
        states = self.spec.encoder_state.items()
        return {name: state["categories"] for name, (_, state) in states if "categories" in state}

    def apply(self, table: Table, drop_missing: bool) -> tuple[pd.DataFrame, np.ndarray]:
        """The design for the complete rows of a new table, and which rows those are."""
        if self.not_row_wise:
            raise ValueError(
                f"Cannot predict, since {self.not_row_wise[0]!r} depends on the other rows of its table. "
                "Use center() or scale(), which remember the training data."
            )
        inputs, complete = _complete_rows(table, self.kinds, drop_missing)
        rows = table.frame.index[complete]
        for name, known in self.categories.items():
            if name in inputs or (column := name[2:-1].split(",")[0].strip("`")) in inputs:
                key = name if name in inputs else column
                inputs[key] = _spelled_as(inputs[key], known)
        for factor in factors(self.spec.formula):
            if (seen := self.categories.get(factor.expr)) is not None:
                values = pd.Series(np.asarray(_evaluate(factor, inputs, self.spec)[0]), index=rows)
                if len(unseen := values[~values.isin(seen)]):
                    raise ValueError(
                        f"Row {unseen.index[0]} has a category of {factor.expr!r} that the training data "
                        f"lack: {_some(unseen.drop_duplicates().tolist())}. They have {_some(seen)}."
                    )
        return _finite(_materialize(self.spec, inputs), inputs, rows), complete


@dataclass(frozen=True)
class Design:
    """A regression's numbers, and the rows that were left out for a missing value."""

    X: pd.DataFrame
    y: np.ndarray
    encoding: Encoding
    dropped: pd.Index


def build_design(table: Table, formula: str, drop_missing: bool = False) -> Design:
    """Evaluate a formula on a table."""
    left, right = parse(formula, table.names)
    response = columns_read(left)
    if left[0].factors[0].eval_method is Factor.EvalMethod.LOOKUP:
        response = dict.fromkeys(response, "numbers")
    predictors = columns_read(right)
    inputs, complete = _complete_rows(table, predictors | response, drop_missing)
    rows = table.frame.index[complete]

    if any(_evaluate(factor, inputs)[1] for factor in factors(left)):
        raise ValueError(f"The response {left} must be numbers, not categories.")
    y = _finite(_materialize(ModelSpec.from_spec(left, **_OPTIONS), inputs), inputs, rows)
    if y.shape[1] != 1:
        raise ValueError(f"The response {left} must be one column, but is {y.shape[1]}.")
    _refuse_too_large(right, inputs)
    matrix = _materialize(ModelSpec.from_spec(right, **_OPTIONS), inputs)
    spec, X = matrix.model_spec, _finite(matrix, inputs, rows)
    if len(spec.column_names) != X.shape[1]:
        twice = pd.Series(spec.column_names).mode()[0]
        raise ValueError(f"Two coefficients would be named {twice!r}. Rename that column.")

    kinds: dict[str, Kind] = {
        name: "categories" if inputs[name].dtype == "category" or kind == "categories" else "numbers"
        for name, kind in predictors.items()
    }
    encoding = Encoding(spec, kinds)
    encoding = replace(encoding, not_row_wise=_not_row_wise(spec, inputs, X))
    return Design(X, y.to_numpy(copy=True)[:, 0], encoding, table.frame.index[~complete])


_OPTIONS = {"output": "pandas", "na_action": "ignore"}


def _complete_rows(table: Table, kinds: Mapping[str, Kind], drop: bool) -> tuple[pd.DataFrame, np.ndarray]:
    index = pd.RangeIndex(len(table.frame))
    columns = {name: table.column(name, kind).set_axis(index) for name, kind in kinds.items()}
    if index.empty:
        raise ValueError("The table has no rows.")
    inputs = pd.DataFrame(columns, index=index, copy=False)
    complete = np.ones(len(inputs), dtype=bool)
    for values in columns.values():
        complete &= values.notna().to_numpy()
    if not complete.any():
        emptiest = inputs.count().idxmin()
        count = inputs[emptiest].count()
        raise ValueError(f"No row has all its values. Column {emptiest!r} has the fewest: {count}.")
    if not complete.all():
        first = int(np.argmin(complete))
        if not drop:
            name = inputs.iloc[first].isna().idxmax()
            could_be_category = inputs[name].dtype == "category" and not table.typed
            raise ValueError(
                f"Row {table.frame.index[first]}, column {name!r} has no value. --drop-missing leaves out "
                f"every such row, here {np.sum(~complete):,} of {len(complete):,}."
                + (' If a word such as NA is a real category, use --missing "".' * could_be_category)
            )
        inputs = inputs[complete].reset_index(drop=True)
    return pd.DataFrame(
        {name: _for_formulas(inputs[name], kind) for name, kind in kinds.items()}, inputs.index, copy=False
    ), complete


def _for_formulas(values: pd.Series, kind: Kind) -> pd.Series:
    if values.dtype == "category":
        return values.cat.remove_unused_categories()
    if kind != "categories":
        return values.astype(float)  # Products of integers would overflow without a word.
    whole = values.dtype.kind == "f" and values.abs().max() < 2**53 and (values % 1 == 0).all()
    return values.astype(int) if whole else values


def _spelled_as(values: pd.Series, known: list[Any]) -> pd.Series:
    """A few new rows may hold only the category "2", which is then read as a number, or the reverse."""

    def key(value: object) -> object:
        text = str(value)
        number = pd.to_numeric({"true": 1, "false": 0}.get(text.lower(), text), errors="coerce")
        return text if pd.isna(number) else number

    by_key = {key(category): category for category in known}
    distinct = values.drop_duplicates().tolist()
    if len(by_key) < len(known) or all(value in known for value in distinct):
        return values
    return values.astype(object).map({v: by_key.get(key(v), v) for v in distinct})


@contextmanager
def _explained() -> Iterator[None]:
    """Non-finite values pass here, so that `_finite` can name their row."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except DataMismatchWarning:
        raise ValueError("The data hold a category that the formula's levels= lacks.") from None
    except (FormulaicError, ArithmeticError, AttributeError, LookupError, NameError, TypeError) as error:
        raise ValueError(f"Cannot evaluate the formula: {first_line(error)}") from None


def _evaluate(factor: Factor, inputs: pd.DataFrame, spec: ModelSpec | None = None) -> tuple[Any, bool]:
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


def _materialize(spec: ModelSpec, inputs: pd.DataFrame) -> Any:
    with _explained():
        return spec.get_model_matrix(inputs, context=FUNCTIONS)


def _finite(matrix: Any, inputs: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    with _explained():
        values = matrix.to_numpy(dtype=float)
    if not (finite := np.isfinite(values)).all():
        row, column = np.argwhere(~finite)[0]
        name = matrix.columns[column]
        term = next(part.term for part in matrix.model_spec.structure if name in part.columns)
        sources = [f"{key} = {inputs[key].iloc[row]}" for key in columns_read(SimpleFormula([term]))]
        raise ValueError(
            f"Row {rows[row]}: {name!r} is {values[row, column]}, from {', '.join(sources)}. "
            "Every value must be finite: change the formula or the row."
        )
    return pd.DataFrame(values, columns=list(matrix.columns), copy=False)


def _refuse_too_large(formula: SimpleFormula, inputs: pd.DataFrame) -> None:
    """Count the columns before any is made. The first category of a factor may or may not get one."""
    widths, levels = {}, {}
    for factor in factors(formula):
        values, categorical = _evaluate(factor, inputs)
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


def _not_row_wise(spec: ModelSpec, inputs: pd.DataFrame, X: pd.DataFrame) -> tuple[str, ...]:
    """The columns that come out differently when a row is encoded alone."""
    if all(factor.eval_method is Factor.EvalMethod.LOOKUP for factor in factors(spec.formula)):
        return ()
    differs = np.zeros(X.shape[1], dtype=bool)
    computed = [name for factor in factors(spec.formula) for name in factor.required_variables & set(inputs)]
    extremes = [int(inputs[name].argmax()) for name in computed if inputs[name].dtype.kind == "f"]
    for row in {0, len(X) - 1, *extremes[:4]}:
        try:
            alone = _materialize(spec, inputs.iloc[[row]].reset_index(drop=True)).to_numpy(dtype=float)[0]
        except ValueError:
            return (str(spec.formula),)
        differs |= ~np.isclose(alone, X.iloc[row], rtol=1e-9, atol=1e-12 * np.abs(X.iloc[row]).min())
    return tuple(X.columns[differs])


def _some(values: list[Any]) -> str:
    return ", ".join(map(repr, values[:8])) + f" and {len(values) - 8:,} more" * (len(values) > 8)
