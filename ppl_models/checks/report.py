"""The result of one or more checks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from . import verdicts
from .findings import Outcome, Verdict

FINDINGS_IN_DICT = 20


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A verdict, the tests behind it and, for a fail, where the fault lies.

    It prints as text, and shows as a table in a notebook.

    Attributes
    ----------
    outcomes : tuple
        What each check found, in the order density, evidence, posterior, predictive.
    title : str
    samples : DataTree or None
        The draws that were judged, ready for ArviZ.
    notes : tuple of str
    provenance : dict
        What repeats the run: the seed, the sampler, the route.

    Examples
    --------
    >>> from scipy import stats
    >>> from ppl_models.checks import check_draws
    >>> draws = {"x": np.random.default_rng(0).normal(0, 1.2, size=(4, 1000))}
    >>> report = check_draws(draws, {"x": stats.norm()})
    >>> report.verdict, report.fault
    ('fail', 'the sampler')
    >>> report.findings.loc[0, "reading"]
    'too wide'
    """

    outcomes: tuple[Outcome, ...]
    title: str = ""
    samples: xr.DataTree | None = None
    notes: tuple[str, ...] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def combine(
        cls,
        reports: Iterable["Report"],
        *,
        title: str = "",
        samples: xr.DataTree | None = None,
        notes: Sequence[str] = (),
        provenance: Mapping[str, Any] | None = None,
    ) -> Self:
        """One report from the checks of one model. Their false-alarm rates add up."""
        parts = list(reports)
        if not parts:
            raise ValueError("reports must hold at least one report")
        outcomes = verdicts.reconcile([outcome for part in parts for outcome in part.outcomes])
        if samples is None:
            samples = next((part.samples for part in parts if part.samples is not None), None)
        earlier = {key: value for part in parts for key, value in part.provenance.items()}
        all_notes = (*(note for part in parts for note in part.notes), *notes)
        return cls(outcomes, title, samples, all_notes, {**earlier, **(provenance or {})})

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return verdicts.overall(self.outcomes)

    @property
    def headline(self) -> str:
        """The verdict in a sentence."""
        return verdicts.headline(self.outcomes)

    @property
    def fault(self) -> str | None:
        """For a fail, one of "the model", "the evidence constant", "the sampler", "the predictive code"."""
        culprit = verdicts.blamed(self.outcomes)
        return verdicts.PLACES[culprit.subject] if culprit else None

    @property
    def suspect(self) -> str | None:
        """The likely mistake in words, if a rival answer fits."""
        culprit = verdicts.blamed(self.outcomes)
        return culprit.suspect if culprit else None

    @property
    def resolution(self) -> float | None:
        """The smallest shift, in exact standard deviations, that the run would catch 95 times in 100.

        It is None without draws, or where they mix too slowly for error bars.
        """
        return next((outcome.resolution for outcome in self.outcomes if outcome.run is not None), None)

    @property
    def tolerance(self) -> float | None:
        """What the density check allowed for rounding in the bulk, in units of log density."""
        return next((outcome.tolerance for outcome in self.outcomes if outcome.tolerance is not None), None)

    @property
    def draws_needed(self) -> int | None:
        """About how many draws a chain would settle a run that is too short."""
        return max((outcome.draws_needed for outcome in self.outcomes if outcome.draws_needed), default=None)

    @property
    def false_alarm(self) -> float:
        """The most that a right model and sampler fail."""
        return sum(outcome.false_alarm for outcome in self.outcomes)

    @property
    def findings(self) -> pd.DataFrame:
        """One row a test, worst first within each check."""
        return _by_check([(outcome.subject, outcome.findings) for outcome in self.outcomes])

    @property
    def quantities(self) -> pd.DataFrame:
        """Exact beside sampled for each quantity, with ArviZ's bulk ESS and R-hat."""
        return _by_check(
            [(one.subject, one.quantities) for one in self.outcomes if one.quantities is not None]
        )

    def assert_passed(self) -> None:
        """Raise an AssertionError that holds the report, unless the verdict is a pass."""
        __tracebackhide__ = True
        if self.verdict != "pass":
            raise AssertionError(str(self))

    def to_dict(self) -> dict[str, Any]:
        """The results as strict JSON, with each check's worst findings. NaN and infinity become None."""
        checks = [
            {
                "check": outcome.subject,
                **_attributes(outcome, "verdict reasons suspect tolerance ess divergences resolution"),
                "quantities": [] if outcome.quantities is None else outcome.quantities.to_dict("records"),
                "findings": outcome.findings.head(FINDINGS_IN_DICT).to_dict("records"),
            }
            for outcome in self.outcomes
        ]
        summary = _attributes(
            self, "title verdict headline fault suspect resolution draws_needed false_alarm notes"
        )
        text = json.dumps(
            {**summary, "provenance": dict(self.provenance), "checks": checks},
            default=lambda value: (
                value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
            ),
        )
        return dict(json.loads(text, parse_constant=lambda _: None))

    def plot(self, axes: Any = None, *, check: str | None = None) -> np.ndarray:
        """Draw sampled over exact, the ECDF difference with its band, and a pair on its exact contours.

        Parameters
        ----------
        axes : sequence of Axes, optional
            One for each panel. By default a new figure is made.
        check : {"posterior", "predictive", "density"}, optional
            Which check to draw. By default it is the first that has draws.

        Returns
        -------
        array of Axes
        """
        from matplotlib import pyplot

        from .figures import draw

        drawable = sorted((one for one in self.outcomes if one.has_figure), key=lambda one: one.run is None)
        for outcome in drawable:
            if check in (None, outcome.subject):
                return draw(outcome, axes, pyplot.figure)
        raise ValueError(f"check must be one of {[one.subject for one in drawable]}, but is {check!r}")

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page with the verdict, tables and figures, also written to any ``path``."""
        from .page import reports_to_html

        return reports_to_html([self], path)

    def _repr_html_(self) -> str:
        from .page import as_fragment

        return as_fragment(self)

    def __repr__(self) -> str:
        from .terminal import as_text

        return as_text(self)

    def __rich__(self) -> Any:
        from .terminal import as_rich

        return as_rich(self)


def _attributes(source: object, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}


def _by_check(tables: Sequence[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    labelled = [table.assign(check=subject)[["check", *table.columns]] for subject, table in tables]
    filled = [table for table in labelled if len(table)] or labelled[:1]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
