"""Reports as HTML: a fragment for a notebook, and a self-contained page to share."""

import platform
import warnings
from base64 import b64encode
from collections.abc import Iterable
from importlib.metadata import distributions
from io import BytesIO
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ppl_models.files.output import write_whole

from .findings import Outcome
from .report import Report
from .wording import printable, sections, settings

NOTEBOOK_ROWS = 12
PAGE_ROWS = 500
PACKAGES = ("ppl-models", "pymc", "pytensor", "nutpie", "numpyro", "arviz-stats", "numpy", "scipy")
TEMPLATES = Environment(
    loader=PackageLoader("ppl_models.checks"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def reports_to_html(reports: Iterable[Report], path: str | PathLike[str] | None = None) -> str:
    """One self-contained page for several reports, with their figures, seeds and library versions.

    Parameters
    ----------
    reports : iterable of Report
    path : path, optional
        Where to write the page too. It is written whole or not at all.

    Returns
    -------
    str
        The page.
    """
    views = [_view(report, PAGE_ROWS, with_figures=True) for report in reports]
    if not views:
        raise ValueError("reports must hold at least one report")
    installed = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    versions = {"Python": platform.python_version(), **installed}
    page = TEMPLATES.get_template("page.html").render(reports=views, versions=versions)
    if path is not None:
        with write_whole(path) as partial:
            partial.write_text(page, encoding="utf-8")
    return page


def as_fragment(report: Report) -> str:
    """The report without figures, styled so as to suit a light or a dark notebook."""
    return TEMPLATES.get_template("fragment.html").render(
        report=_view(report, NOTEBOOK_ROWS, with_figures=False)
    )


def _view(report: Report, most_rows: int, with_figures: bool) -> dict[str, Any]:
    figures = [
        _figure(outcome) if with_figures and outcome.has_figure else None for outcome in report.outcomes
    ]
    return {
        "title": printable(report.title),
        "verdict": report.verdict,
        "headline": report.headline,
        "suspect": printable(report.suspect or ""),
        "sections": list(zip(sections(report, most_rows), figures, strict=True)),
        "notes": [*map(printable, report.notes)],
        "settings": settings(report),
    }


def _figure(outcome: Outcome) -> str:
    """A check's figure as base-64 SVG."""
    import matplotlib
    from matplotlib.figure import Figure

    from .figures import draw

    image = BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ppl-models"}),
        warnings.catch_warnings(),
    ):
        # The browser draws the text, with fonts that Matplotlib does not have.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = draw(outcome, None, Figure)[0].get_figure(root=True)
        figure.savefig(
            image, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return b64encode(image.getvalue()).decode()
