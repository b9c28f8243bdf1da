"""What ``fit`` returns."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ppl_models.files.format import LAYOUT, TableFormat
from ppl_models.files.output import PathLike, write_whole
from ppl_models.files.tables import read_table

from . import display
from .design import Design
from .posteriors import STATISTICS, GaussianNoise, StudentNoise

if TYPE_CHECKING:
    from ppl_models.checks import Report


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit:
    """A fitted regression.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        The posterior's `mean`, `sd`, `lower` and `upper` for each coefficient, by name.
    sigma : pandas.Series
        The same for the noise's standard deviation, or its scale if it is Student-t.
    report : Report or None
        The sampler's draws checked against the exact posterior, unless sampling was skipped.
    prior : str
        The prior in words.
    """

    formula: str
    prior: str
    level: float
    notes: tuple[str, ...]
    report: "Report | None"
    design: Design
    answer: GaussianNoise | StudentNoise
    form: TableFormat
    coefficients: pd.DataFrame = field(init=False)
    sigma: pd.Series = field(init=False)

    def __post_init__(self) -> None:
        table = pd.DataFrame(self.answer.coefficients(self.level), self.design.X.columns, STATISTICS)
        object.__setattr__(self, "coefficients", table)
        object.__setattr__(self, "sigma", pd.Series(self.answer.sigma(self.level), STATISTICS, name="sigma"))

    @property
    def posterior(self) -> Any:
        """The exact posterior, as a belief from ``analytic`` or a solution. None if there is none."""
        return self.answer.exact

    @property
    def method(self) -> str:
        """Where the tables come from: "closed form", "quadrature" or "sampling"."""
        return "sampling" if self.posterior is None else getattr(self.posterior, "method", "closed form")

    def check(self, draws: int = 2000, seed: int | None = None) -> "Fit":
        """This fit with a `report`: the same model sampled in PyMC, and checked against the exact answer."""
        from ppl_models.comparison import compare

        if isinstance(self.answer, StudentNoise):
            raise ValueError("A fit with Student-t noise is sampled already: see its report.")
        report = compare(
            self.answer.prior, X=self.design.X, y=self.design.y, rewrite=True, draws=draws, seed=seed
        )
        return replace(self, report=replace(report, title=self.formula))

    def predict(self, new: Any, *, drop_missing: bool = False, **reading: Any) -> pd.DataFrame:
        """The predictive distribution of one new response at each row, noise included.

        Parameters
        ----------
        new : path, or pandas or Polars frame
            It is encoded with the training data's categories, centres and knots.
        drop_missing : bool
            Give NaN for a row with a missing value, rather than refuse it.
        **reading
            As for ``fit``. The marks, encoding and missing words default to the training file's.
        """
        form = replace(self.form, **{name: getattr(TableFormat, name) for name in LAYOUT} | reading)
        table = read_table(new, form)
        X, complete = self.design.encoding.apply(table, drop_missing)
        values = np.full((len(complete), len(STATISTICS)), np.nan)
        values[complete] = self.answer.predict(X, self.level)
        return pd.DataFrame(values, table.frame.index, STATISTICS)

    def to_dict(self, predictions: pd.DataFrame | None = None) -> dict[str, Any]:
        """The results as strict JSON values, with None for a moment that does not exist."""
        results = {
            "formula": self.formula,
            "rows": len(self.design.y),
            "dropped_rows": len(self.design.dropped),
            "prior": self.prior,
            "method": self.method,
            "level": self.level,
            "coefficients": _strict(self.coefficients).to_dict("index"),
            "sigma": _strict(self.sigma).to_dict(),
            "notes": list(self.notes),
        }
        if predictions is not None:
            results["predictions"] = _strict(predictions).to_dict("records")
        return results if self.report is None else results | {"report": self.report.to_dict()}

    def to_html(self, path: PathLike | None = None, predictions: pd.DataFrame | None = None) -> str:
        """One self-contained page, which is also written to `path` if that is given."""
        page = display.page(self, predictions)
        if path is not None:
            with write_whole(path) as partial:
                partial.write_text(page, encoding="utf-8")
        return page

    def __repr__(self) -> str:
        return display.text(self) + ("" if self.report is None else f"\n\n{self.report}")

    def _repr_html_(self) -> str:
        return display.html(self) + ("" if self.report is None else self.report._repr_html_())


def _strict(table: Any) -> Any:
    return table.astype(object).where(np.isfinite(table), None)
