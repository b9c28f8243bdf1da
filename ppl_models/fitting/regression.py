"""``fit``: the exact posterior of a regression, then a sampler's answer checked against it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from analytic.validation import scalar
from ppl_models.files.format import TableFormat
from ppl_models.files.tables import read_table

from .design import Design, build_design
from .posteriors import GaussianNoise, StudentNoise
from .priors import (
    NoPosterior,
    PerCoefficient,
    PriorOptions,
    conjugate_prior,
    least_squares,
    student_t_prior,
    update,
)
from .result import Fit


def fit(
    data: Any,
    formula: str,
    *,
    prior: Any = "reference",
    prior_mean: PerCoefficient | None = None,
    prior_sd: PerCoefficient | None = None,
    noise_sd: float | None = None,
    noise_df: float | None = None,
    student_t: float | None = None,
    level: float = 0.95,
    drop_missing: bool = False,
    exact_only: bool = False,
    draws: int = 2000,
    seed: int | None = None,
    **reading: Any,
) -> Fit:
    """Fit y = Xw + noise to a table. Under the default prior, p ∝ 1/σ, the intervals are least squares'.

    Parameters
    ----------
    data : path, or pandas or Polars frame
        A file may be CSV, Parquet or Excel.
    formula : str
        Such as ``"y ~ x + log(z) + C(group)"``. It is run as Python code; the table's cells never are.
    prior : "reference", "mle-ii", or a regression prior from ``analytic``
        MLE-II picks the sd of a zero-mean prior, and σ, that maximise the evidence.
    prior_mean, prior_sd : float, or dict by coefficient
        A Gaussian prior. One number covers all but the intercept. A coefficient with no sd stays flat.
    noise_sd, noise_df : float
        σ, taken as known, or with `noise_df` as a guess that is worth that many observations.
    student_t : float
        Degrees of freedom of Student-t noise, which lets an outlier be one. It has no closed form.
    level : float
        The probability of each interval.
    drop_missing : bool
        Leave out rows with a missing value in a column that the formula reads, rather than refuse them.
    exact_only : bool
        Skip sampling and its checks, and never import PyMC.
    draws, seed : int
        Draws in each of four chains, and the seed that repeats them.
    **reading
        `decimal`, `thousands`, `encoding`, `missing`, `skip_rows`, `skip_units`, `skip_footer` and `sheet`,
        as in :class:`ppl_models.files.format.TableFormat`.

    Examples
    --------
    >>> result = fit({"x": [0, 1, 2, 3], "y": [1, 4, 5, 8]}, "y ~ x", exact_only=True)
    >>> result.coefficients["mean"].round(3).to_dict()
    {'Intercept': 1.2, 'x': 2.2}
    """
    options = PriorOptions(
        prior=prior,
        prior_mean=prior_mean,
        prior_sd=prior_sd,
        noise_sd=noise_sd,
        noise_df=noise_df,
        student_t=student_t,
    )
    if not 0 < scalar("--level", level) < 1:
        raise ValueError(f"--level must lie between 0 and 1, as 0.95 does, but is {level:g}.")
    if exact_only and student_t is not None:
        raise ValueError("Student-t noise has no closed form, so --student-t cannot go with --exact-only.")
    form = TableFormat(**reading)
    design = build_design(read_table(data, form), formula, drop_missing)
    if student_t is None:
        belief, words = conjugate_prior(design, options)
        answer: GaussianNoise | StudentNoise = GaussianNoise(belief, update(belief, design))
        report = None
    else:
        arguments, words = student_t_prior(design, options)
        answer, report = _sample_student_t(design, arguments, draws, seed)
    result = Fit(
        formula=formula,
        prior=words,
        level=level,
        notes=tuple(_notes(design, options)),
        report=report and replace(report, title=formula),
        design=design,
        answer=answer,
        form=form,
    )
    return result if exact_only or report is not None else result.check(draws=draws, seed=seed)


def _sample_student_t(
    design: Design, arguments: dict[str, Any], draws: int, seed: int | None
) -> tuple[StudentNoise, Any]:
    from ppl_models.comparison import compare
    from ppl_models.comparison.problem import from_model
    from ppl_models.extensions import student_t_regression

    problem = from_model("", student_t_regression(X=design.X, y=design.y, **arguments), new_data=None)
    exact = problem.posterior.reference
    report: Any = compare(problem, rewrite=True, draws=draws, seed=seed)
    posterior = report.samples["posterior"]
    w = posterior["w"].to_numpy().reshape(-1, design.X.shape[1])
    return StudentNoise(arguments["nu"], w, posterior["sigma"].to_numpy().ravel(), exact), report


def _notes(design: Design, options: PriorOptions) -> Iterator[str]:
    if count := len(design.dropped):
        rows = ", ".join(map(str, design.dropped[:10])) + ", ..." * (count > 10)
        yield f"Left out for a missing value: {count:,} of {count + len(design.y):,} rows ({rows})."
    for name, categories in design.encoding.categories.items():
        if len(categories) == 1:
            yield f"{name} has one category only, {categories[0]}, so its effect cannot be estimated."
        else:
            shown = ", ".join(map(str, categories[:10])) + ", ..." * (len(categories) > 10)
            yield f"{name} has {len(categories)} categories: {shown}."
    if options.prior != "reference" or options.prior_sd is not None:
        try:
            least_squares(design)
        except NoPosterior as error:
            yield f"The result rests on the prior. Without it: {error.args[0]}"
