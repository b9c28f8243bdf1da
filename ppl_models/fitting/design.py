"""From a table and a formula to finite numbers, encoded the same way for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.parser.types import Factor

from ppl_models.files.columns import Kind, Table

from .formulas import columns_read, factors, parse
from .matrices import evaluate, finite, materialize, refuse_too_large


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
                values = pd.Series(np.asarray(evaluate(factor, inputs, self.spec)[0]), index=rows)
                if len(unseen := values[~values.isin(seen)]):
                    raise ValueError(
                        f"Row {unseen.index[0]} has a category of {factor.expr!r} that the training data "
                        f"lack: {_some(unseen.drop_duplicates().tolist())}. They have {_some(seen)}."
                    )
        return finite(materialize(self.spec, inputs), inputs, rows), complete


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

    if any(evaluate(factor, inputs)[1] for factor in factors(left)):
        raise ValueError(f"The response {left} must be numbers, not categories.")
    y = finite(materialize(left, inputs), inputs, rows)
    if y.shape[1] != 1:
        raise ValueError(f"The response {left} must be one column, but is {y.shape[1]}.")
    refuse_too_large(right, inputs)
    matrix = materialize(right, inputs)
    spec, X = matrix.model_spec, finite(matrix, inputs, rows)
    if len(spec.column_names) != X.shape[1]:
        twice = pd.Series(spec.column_names).mode()[0]
        raise ValueError(f"Two coefficients would be named {twice!r}. Rename that column.")

    kinds: dict[str, Kind] = {
        name: "categories" if inputs[name].dtype == "category" or kind == "categories" else "numbers"
        for name, kind in predictors.items()
    }
    encoding = Encoding(spec, kinds)
    encoding = replace(encoding, not_row_wise=_not_row_wise(spec, inputs, X))
    return Design(X, y.to_numpy()[:, 0], encoding, table.frame.index[~complete])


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


def _not_row_wise(spec: ModelSpec, inputs: pd.DataFrame, X: pd.DataFrame) -> tuple[str, ...]:
    """The columns that come out differently when a row is encoded alone."""
    if all(factor.eval_method is Factor.EvalMethod.LOOKUP for factor in factors(spec.formula)):
        return ()
    differs = np.zeros(X.shape[1], dtype=bool)
    computed = [name for factor in factors(spec.formula) for name in factor.required_variables & set(inputs)]
    extremes = [int(inputs[name].argmax()) for name in computed if inputs[name].dtype.kind == "f"]
    for row in {0, len(X) - 1, *extremes[:4]}:
        try:
            alone = materialize(spec, inputs.iloc[[row]].reset_index(drop=True)).to_numpy(dtype=float)[0]
        except ValueError:
            return (str(spec.formula),)
        differs |= ~np.isclose(alone, X.iloc[row], rtol=1e-9, atol=1e-12 * np.abs(X.iloc[row]).min())
    return tuple(X.columns[differs])


def _some(values: list[Any]) -> str:
    return ", ".join(map(repr, values[:8])) + f" and {len(values) - 8:,} more" * (len(values) > 8)
