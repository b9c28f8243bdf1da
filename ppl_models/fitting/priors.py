"""Turn what a user says about coefficients and noise into a prior, and back into words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import analytic as an
from analytic.belief import Array
from analytic.validation import finite, positive

from .design import Design

type PerCoefficient = float | Mapping[str, float]
INTERCEPT = "Intercept"


class NoPosterior(ValueError):
    """The data leave a flat prior open. The arguments are the cause and the remedy."""

    def __str__(self) -> str:
        return " ".join(self.args)


@dataclass(frozen=True, kw_only=True)
class PriorOptions:
    """The arguments of `fit` that say what is believed before the data."""

    prior: Any = "reference"
    prior_mean: PerCoefficient | None = None
    prior_sd: PerCoefficient | None = None
    noise_sd: float | None = None
    noise_df: float | None = None
    student_t: float | None = None

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value is not None} - {"prior"}
        families = (an.LinearRegression, an.NormalGammaRegression)
        if not isinstance(self.prior, families) and self.prior not in ("reference", "mle-ii"):
            raise ValueError("prior must be 'reference', 'mle-ii' or a regression prior from analytic.")
        if self.prior != "reference" and given:
            raise ValueError(f"--prior settles the whole prior, so it cannot go with {_flag(min(given))}.")
        if self.student_t is not None and (extra := given & {"prior_mean", "noise_sd", "noise_df"}):
            raise ValueError(f"--student-t takes --prior-sd, but not {_flag(min(extra))}.")
        for name, needed in (("prior_mean", "prior_sd"), ("noise_df", "noise_sd")):
            if name in given and needed not in given:
                raise ValueError(f"{_flag(name)} needs {_flag(needed)}.")
        for name in given & {"noise_sd", "noise_df", "student_t"}:
            _require_scale(_flag(name), getattr(self, name))


def conjugate_prior(design: Design, options: PriorOptions) -> tuple[Any, str]:
    """The prior for Gaussian noise, and a sentence that states it."""
    if not isinstance(options.prior, str):
        _refuse_redefined_columns(design, options.prior)
        return options.prior, repr(options.prior)
    if options.prior == "mle-ii":
        prior = an.maximize_evidence(X=design.X, y=design.y)
        common_sd = prior.precision**-0.5
        return prior, (
            f"MLE-II. Every coefficient, any intercept included, is Normal(0, sd {common_sd:.4g}). "
            "That sd and sigma maximise the evidence, and are then taken as known."
            + "".join(f" This is a limit, as {limit}." for limit in prior.boundary)
        )
    if options.prior_sd is None and options.noise_sd is None:
        return an.NormalGammaRegression.flat(), "reference, so the intervals are those of least squares."

    mean, sd = _per_coefficient(design.X.columns, options)
    words = _in_words(design.X.columns, mean, sd)
    if options.noise_sd is not None and options.noise_df is None:
        known = an.LinearRegression(mean=mean, precision=sd**-2.0, noise_precision=options.noise_sd**-2.0)
        return known, f"{words}; sigma is known."
    # The conjugate prior's sds are multiples of sigma, so the stated ones hold at one value of it.
    guess, df = options.noise_sd or least_squares(design)[1], options.noise_df or 1
    noise = (
        f"a guess with {df:g} degrees of freedom"
        if options.noise_df
        else "the residual sd, a guess worth one row"
    )
    unknown = an.NormalGammaRegression(
        mean=mean, precision=(guess / sd) ** 2, shape=df / 2, rate=df * guess**2 / 2
    )
    return unknown, f"{words}. The sds scale with sigma, and are as stated at sigma = {guess:.4g}, {noise}."


def _refuse_redefined_columns(design: Design, prior: Any) -> None:
    """A prior that names its columns means those of earlier data, from which a term may have learnt."""
    if prior.columns is None:
        return
    encoding = design.encoding
    unfixed = [name for name in encoding.categories if not re.search(r"levels\s*=", name)]
    if learnt := [*encoding.spec.transform_state, *encoding.not_row_wise, *unfixed]:
        raise ValueError(
            f"{learnt[0]!r} takes its meaning from this table, which may not be the prior's. Use terms with "
            "fixed meanings, such as I(x - 3) or C(g, levels=['a', 'b']), or fit all the rows together."
        )


def student_t_prior(design: Design, options: PriorOptions) -> tuple[dict[str, Any], str]:
    """Arguments for ``student_t_regression``. What the user leaves open is wide on the data's own scale."""
    try:
        coefficients, residual_sd = least_squares(design)
    except NoPosterior as error:
        raise NoPosterior(error.args[0], "With --student-t, drop a term.") from None
    _, stated = _per_coefficient(design.X.columns, options)
    low, high = coefficients.interval(0.5)
    wide = 10 * (np.abs(low + high) / 2 + np.sqrt(len(design.y)) * (high - low))
    sd = np.where(np.isfinite(stated), stated, wide)
    arguments = {"nu": options.student_t, "weight_sd": sd, "noise_scale": 5 * residual_sd}
    return arguments, (
        f"{_in_words(design.X.columns, np.zeros_like(sd), sd)}; sigma ~ HalfNormal({5 * residual_sd:.4g}), "
        f"the scale of Student-t noise with {options.student_t:g} degrees of freedom."
    )


def update(prior: Any, design: Design) -> Any:
    """The posterior, or `NoPosterior`."""
    posterior = prior.update(X=design.X, y=design.y)
    rows, columns = design.X.shape
    try:
        posterior.mean  # noqa: B018
    except ValueError as error:
        too_few = f"{rows} rows are too few for {columns} coefficients"
        cause = f"{too_few if rows < columns else 'Columns are collinear'}: {error}."
        raise NoPosterior(cause, "Drop a term, or give --prior-sd and --noise-sd.") from None
    if not posterior.is_proper:
        raise NoPosterior(
            "The formula fits every row exactly, so sigma cannot be learnt.", "Give --noise-sd."
        )
    return posterior


def least_squares(design: Design) -> tuple[Any, float]:
    """The coefficients' marginals under the reference prior, and the residual sd."""
    posterior = update(an.NormalGammaRegression.flat(), design)
    return posterior.marginal("w"), float(posterior.marginal("tau").mean() ** -0.5)


def _per_coefficient(names: pd.Index, options: PriorOptions) -> tuple[Array, Array]:
    """Means and sds. An sd of infinity is a flat prior."""
    mean = _spread("--prior-mean", options.prior_mean, names, default=0.0)
    sd = _spread("--prior-sd", options.prior_sd, names, default=np.inf)
    for stated in sd[np.isfinite(sd)]:
        _require_scale("--prior-sd", stated)
    if isinstance(options.prior_mean, Mapping):
        for name in options.prior_mean:
            if np.isinf(sd[names.get_loc(name)]):
                raise ValueError(f"{name!r} has a --prior-mean but no --prior-sd. Give it one by name.")
    return np.where(np.isfinite(sd), mean, 0), sd


def _spread(flag: str, given: PerCoefficient | None, names: pd.Index, default: float) -> Array:
    """One number covers all but the intercept, whose size depends on where the columns' zeros lie."""
    values = pd.Series(default, index=names)
    if isinstance(given, Mapping):
        for name, value in given.items():
            if name not in names:
                raise ValueError(f"{flag} names {name!r}, but the coefficients are {list(names)}.")
            values[name] = float(finite(flag, value))
    elif given is not None:
        if np.ndim(given):
            raise ValueError(f"{flag} must be one number, or a dict by coefficient.")
        values[(names != INTERCEPT) | (len(names) == 1)] = float(finite(flag, given))
    return values.to_numpy()


def _in_words(names: pd.Index, mean: Array, sd: Array) -> str:
    groups: dict[str, list[str]] = {}
    for name, centre, spread in zip(names, mean, sd, strict=True):
        law = f"~ Normal({centre:.10g}, sd {spread:.4g})" if np.isfinite(spread) else "flat"
        groups.setdefault(law, []).append(name)
    return "; ".join(f"{', '.join(members)} {law}" for law, members in groups.items())


def _require_scale(flag: str, value: float) -> None:
    if not 1e-50 <= positive(flag, value) <= 1e50:
        raise ValueError(f"{flag} must lie between 1e-50 and 1e50, but is {value:g}.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
