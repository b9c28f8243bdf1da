"""The outcome of one check: a row for each test, and what was concluded from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from .reference import Array, Reference
from .samples import Run

type Verdict = Literal["pass", "fail", "inconclusive"]
type Subject = Literal["density", "evidence", "posterior", "predictive"]
# Columns of equal length, or single values that hold for every row.
type Rows = dict[str, Any]

COLUMNS = ("quantity", "test", "error", "limit", "unit", "ess", "trusted", "reading")
# Scores made from all the others. Their failures are listed after those that name a quantity.
SUMMARIES = ("the sum of all", "the distance from the centre")
_NO_ROWS: Rows = dict.fromkeys(COLUMNS, "") | {
    "error": np.empty(0),
    "limit": 0.0,
    "ess": 0.0,
    "trusted": True,
}


def tabulate(groups: Iterable[Rows]) -> pd.DataFrame:
    """The findings, worst first.

    A test has ``failed`` if its ``error`` is beyond its ``limit`` and that limit can be ``trusted``.
    ``reading`` says in words what an error beyond the limit means.
    """
    parts = [_NO_ROWS, *({"ess": np.nan, "trusted": True} | rows for rows in groups)]
    shapes = [np.shape(rows["error"]) for rows in parts]
    table = {
        key: np.concatenate(
            [np.full(shape, rows[key]) for shape, rows in zip(shapes, parts, strict=True)], None
        )
        for key in COLUMNS
    }
    beyond = np.abs(table["error"]) > table["limit"]
    table["reading"] = np.where(beyond, table["reading"], "")
    table["failed"] = beyond & table["trusted"]
    order = np.lexsort(
        (
            -np.abs(table["error"]) / np.maximum(table["limit"], 1e-30),
            np.isin(table["quantity"], SUMMARIES) & table["failed"],
            ~table["failed"],
        )
    )
    return pd.DataFrame({key: column[order] for key, column in table.items()})


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one check found. A report holds one or several."""

    subject: Subject
    verdict: Verdict
    reasons: tuple[str, ...]
    findings: pd.DataFrame = field(default_factory=lambda: tabulate([]))
    suspect: str | None = None
    # The density check's.
    tolerance: float | None = None
    # For each point: how far out it lies in log density, the error there, and its limit.
    gaps: Array | None = None
    # The draws check's.
    quantities: pd.DataFrame | None = None
    ess: float | None = None
    divergences: int | None = None
    resolution: float | None = None
    draws_needed: int | None = None
    false_alarm: float = 0.0
    run: Run | None = None
    reference: Reference | None = None

    @property
    def has_figure(self) -> bool:
        return self.run is not None or self.gaps is not None
