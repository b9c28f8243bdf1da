"""A fit as text and as HTML. Names come from users' files, so both escape them."""

import re
import textwrap
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analytic.printing import words

if TYPE_CHECKING:
    from .result import Fit

STYLE = """<style>
.ppl-fit { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; overflow-wrap: anywhere }
.ppl-fit table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
.ppl-fit th, .ppl-fit td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #8884 }
.ppl-fit div { max-height: 32em; overflow: auto }
.ppl-fit td { white-space: nowrap }
.ppl-fit th:first-child { text-align: left }
</style>"""


def text(fit: "Fit", predictions: pd.DataFrame | None = None) -> str:
    """The fit for a terminal."""
    blocks = []
    for part in _parts(fit, predictions):
        if isinstance(part, str):
            blocks.append(textwrap.fill(words(part, latex=False), 100, break_on_hyphens=False))
            continue
        rows = [[words(name, latex=False), *cells] for name, *cells in part]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
        blocks.append("\n" + "\n".join(lines) + "\n")
    return "\n".join([words(fit.formula, latex=False), *blocks]).rstrip()


def html(fit: "Fit", predictions: pd.DataFrame | None = None) -> str:
    """The fit for a notebook, which is told not to read dollar signs as mathematics."""
    blocks = [f"<h2>{escape(fit.formula)}</h2>"]
    for part in _parts(fit, predictions):
        if isinstance(part, str):
            blocks.append(f"<p>{escape(part)}</p>")
            continue
        header, *rows = part
        blocks.append("<div><table><tr>" + "".join(f"<th>{cell}</th>" for cell in header) + "</tr>")
        for name, *cells in rows:
            blocks.append(f"<tr><th>{escape(name)}</th>" + "".join(f"<td>{c}</td>" for c in cells) + "</tr>")
        blocks.append("</table></div>")
    return (
        f'{STYLE}<section class="ppl-fit tex2jax_ignore mathjax_ignore">' + "\n".join(blocks) + "</section>"
    )


def page(fit: "Fit", predictions: pd.DataFrame | None) -> str:
    """The fit at the top of its report's page, or alone on one."""
    if fit.report is not None:
        around = fit.report.to_html()
    else:
        around = (
            '<!doctype html><html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(fit.formula)}</title></head><body></body></html>"
        )
    return re.sub(r"<body[^>]*>", lambda body: body[0] + html(fit, predictions), around, count=1)


def _parts(fit: "Fit", predictions: pd.DataFrame | None) -> Iterator[str | list[list[str]]]:
    """Paragraphs and tables, in order."""
    source = (
        "Posterior estimated from the draws" if fit.posterior is None else f"Exact posterior ({fit.method})"
    )
    yield f"{source} after {len(fit.design.y):,} rows."
    yield f"Prior: {fit.prior}"
    yield _cells(pd.concat([fit.coefficients, fit.sigma.to_frame().T]), "", fit.level)
    yield from fit.notes
    if predictions is not None:
        yield "Predictions of one new response at each row, noise included:"
        yield _cells(predictions, "row", fit.level)


def _cells(table: pd.DataFrame, corner: str, level: float) -> list[list[str]]:
    header = [corner, "mean", "sd", f"{50 * (1 - level):.6g}%", f"{50 * (1 + level):.6g}%"]
    return [header] + [
        [str(name), *(_rounded(value, upper - lower) for value in (mean, sd, lower, upper))]
        for name, mean, sd, lower, upper in table.itertuples()
    ]


def _rounded(value: float, width: float) -> str:
    """Down to the fourth digit of the interval's width, however large the value is."""
    if not np.isfinite(value):
        return "-" if np.isnan(value) else "inf"
    if not 0 < width < np.inf:
        return f"{value:.5g}"
    decimals = 3 - int(np.floor(np.log10(width)))
    if -6 <= decimals <= 9:
        return f"{value:.{max(decimals, 0)}f}"
    return f"{value:.{int(np.clip(np.log10(abs(value) or width) + decimals, 3, 16))}e}"
