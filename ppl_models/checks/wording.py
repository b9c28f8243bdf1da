"""The words and numbers of a report, shared by the terminal and the page."""

from dataclasses import dataclass
from math import floor, isfinite, log10
from typing import Any

import numpy as np
import pandas as pd

from .findings import Outcome
from .report import Report

HEADINGS = {
    "density": "Model density",
    "evidence": "Log evidence",
    "posterior": "Posterior draws",
    "predictive": "Predictive draws",
}
HEADER = ("quantity", "exact mean", "sampled mean", "exact sd", "sampled sd", "ESS", "R-hat")


@dataclass(frozen=True)
class Section:
    """One check, ready to lay out."""

    heading: str
    verdict: str
    sentences: list[str]
    header: list[str]
    rows: list[list[str]]
    footnotes: list[str]


def printable(text: object) -> str:
    r"""Text with its control characters spelt out, so that a name cannot steer a terminal.

    >>> printable("größe\x1b[2J")
    'größe\\x1b[2J'
    """
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def number(value: float, spread: float) -> str:
    """A value with digits down to a hundredth of ``spread``.

    >>> number(1e9 + 0.256, 0.5), number(1.23456e-12, 2e-14), number(-0.0001, 1.0)
    ('1000000000.256', '1.2346e-12', '0.00')
    """
    if not isfinite(value):
        return "-" if np.isnan(value) else str(value)
    if not (isfinite(spread) and spread > 0):
        return f"{value:.12g}"
    last = floor(log10(spread)) - 2
    if last >= -7 and last < 5 and abs(value) < 1e15:
        return f"{value:z.{max(-last, 0)}f}"
    digits = floor(log10(abs(value))) - last if value else 0
    return f"{value:.{min(max(digits, 0), 16)}e}"


def sections(report: Report, most_rows: int) -> list[Section]:
    """Each check, with at most this many quantities in its table."""
    culprit = next((one.subject for one in report.outcomes if one.verdict == "fail"), None)
    return [_section(outcome, most_rows, culprit) for outcome in report.outcomes]


def _section(outcome: Outcome, most_rows: int, culprit: str | None) -> Section:
    sentences = list(outcome.reasons)
    if outcome.verdict == "fail" and culprit in ("density", "posterior") and culprit != outcome.subject:
        cause = "a wrong model" if culprit == "density" else "wrong posterior draws"
        sentences.insert(0, f"This is to be expected from {cause}.")
    header, rows, footnotes = [], [], []
    if outcome.quantities is not None and outcome.run is not None:
        table = outcome.quantities
        shown = table.iloc[np.sort(worst_first(table)[:most_rows])]
        kept = [0, 1, 2, 3, 4, 5, 6] if table["exact_mean"].notna().any() else [0, 2, 4, 5, 6]
        header = [HEADER[column] for column in kept]
        rows = [[cells[column] for column in kept] for cells in map(_cells, shown.to_dict("records"))]
        if len(shown) < len(table):
            footnotes.append(
                f"The {len(shown)} worst of {len(table):,} quantities; report.quantities has all."
            )
        if shown["by_quantiles"].any():
            footnotes.append("* No exact variance: the median, and half the width of the central 68%.")
        if outcome.verdict == "fail" and len(table) > 1:
            footnotes.append("Each quantity is tested given others, so one fault can show in several.")
        footnotes.append(_diagnostics(outcome, table, *outcome.run.size))
    return Section(
        HEADINGS[outcome.subject], outcome.verdict, [*map(printable, sentences)], header, rows, footnotes
    )


def worst_first(table: pd.DataFrame) -> np.ndarray:
    """Positions of the quantities, by how far sampled is from exact or else by how slowly they mix."""
    if table["exact_mean"].isna().all():
        return np.argsort(table["ess"].fillna(0).to_numpy(), kind="stable")
    gap = (table["sampled_mean"] - table["exact_mean"]).abs() + (
        table["sampled_sd"] - table["exact_sd"]
    ).abs()
    relative = (gap / table["exact_sd"]).mask(gap == 0, 0).fillna(np.inf)
    return np.argsort(-relative.to_numpy(), kind="stable")


def _cells(row: dict[Any, Any]) -> list[str]:
    spread = row["exact_sd"] if row["exact_sd"] > 0 else row["sampled_sd"]
    return [
        printable(row["quantity"]) + " *" * row["by_quantiles"],
        *(number(row[column], spread) for column in ("exact_mean", "sampled_mean")),
        *(number(row[column], max(spread, row[column] / 100)) for column in ("exact_sd", "sampled_sd")),
        number(row["ess"], 100),
        _r_hat(row["r_hat"]),
    ]


def _r_hat(value: float) -> str:
    return number(value, max(0.1, value / 100))


def _diagnostics(outcome: Outcome, table: pd.DataFrame, chains: int, length: int) -> str:
    parts = [f"{chains} chain{'s' * (chains > 1)} of {length:,} draws"]
    if table["ess"].notna().any():
        parts.append(f"smallest ESS {table['ess'].min():,.0f}")
    if table["r_hat"].notna().any():
        parts.append(f"largest R-hat {_r_hat(table['r_hat'].max())}")
    if outcome.divergences is not None:
        parts.append(f"{outcome.divergences:,} divergence{'s' * (outcome.divergences != 1)}")
    return ", ".join(parts) + "."


def settings(report: Report) -> dict[str, str]:
    """What repeats the run."""
    rate = {"false alarms": f"at most {100 * report.false_alarm:.3g}%"} if report.false_alarm else {}
    given = {
        printable(key): printable(value) for key, value in report.provenance.items() if value is not None
    }
    return given | rate
