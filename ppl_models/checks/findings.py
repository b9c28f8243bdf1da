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


def tabulate(groups: Iterable[Rows]) -> pd.DataFrame:
    """The findings, worst first.

    A test has ``failed`` if its ``error`` is beyond its ``limit`` and that limit can be ``trusted``.
    ``reading`` says in words what an error beyond the limit means.
    """
    defaults = {"ess": np.nan, "trusted": True}
    parts = [np.broadcast_arrays(*(np.ravel((defaults | rows)[key]) for key in COLUMNS)) for rows in groups]
    if not parts:
        return pd.DataFrame(columns=[*COLUMNS, "failed"]).astype(
            {"error": float, "limit": float, "failed": bool}
        )
    table = {
        key: np.concatenate(column) for key, column in zip(COLUMNS, zip(*parts, strict=True), strict=True)
    }
    beyond = np.abs(table["error"]) > table["limit"]
    table["reading"] = np.where(beyond, table["reading"], "")
    table["failed"] = beyond & table["trusted"]
    order = np.lexsort((-np.abs(table["error"]) / np.maximum(table["limit"], 1e-30), ~table["failed"]))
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
