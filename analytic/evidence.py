"""MLE-II: the regression prior under which the data are most probable."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from .linear_regression import LinearRegression
from .printing import listing
from .relevance import best_ratios
from .ridge_profile import NEGLIGIBLE, Problem, best_ratio
from .summaries import RegressionSummary, summarize_regression
from .triangular import EPSILON, lengths, triangularize, unit_columns

# Above this reciprocal condition number of [X y] there is no rank to judge and nothing to refine.
WELL_CONDITIONED = 1e-5


def maximize_evidence(
    *, X: ArrayLike, y: ArrayLike, flat: Sequence[Hashable] = (), relevance: bool = False
) -> LinearRegression:
    """The zero-mean `LinearRegression` prior whose λ and β maximise p(y given X).

    The data are read once. Given the ratio β/λ the best β has a closed form, so the search is over
    that ratio alone, covers its whole range, and does not depend on the units of y.

    Parameters
    ----------
    X, y : array_like
        As for `LinearRegression.update`.
    flat : sequence
        Columns whose weights are not shrunk, by name or position: ``flat=[0]`` for an intercept in
        the first column. The evidence is then that of what those columns cannot explain.
    relevance : bool
        Give each column its own λ (automatic relevance determination). That search is local, from
        several starts, and its evidence is never below that of one shared λ.

    Returns
    -------
    LinearRegression
        Where the optimum is a limit, λ or β is large enough to act as infinite, and ``boundary``
        says so in words.

    Examples
    --------
    >>> prior = maximize_evidence(X=[[1], [1], [1]], y=[3, 5, 7])
    >>> round(prior.noise_precision, 9), prior.boundary
    (0.25, ())
    >>> maximize_evidence(X=[[1], [1], [1]], y=[3, 1, -4]).boundary
    ('the evidence is highest at an infinite precision: the weights are held at zero',)
    """
    summary = summarize_regression(X, y)
    fixed = _positions(flat, summary)
    shrunk = [j for j in range(summary.width) if j not in fixed]
    problem = _reduce(summary, fixed, shrunk)
    optimum = best_ratio(problem)
    if relevance:
        optimum = best_ratios(problem, optimum)

    # Where nothing is left to explain there is no scale but the rounding of y.
    misfit = optimum.misfit or EPSILON * float(lengths(summary.rows)[-1] or 1)
    noise_precision = problem.n_rows / misfit / misfit
    ratio, boundary = optimum.ratio, []
    if shrunk and np.count_nonzero(ratio) < np.size(ratio):
        sizes = lengths(problem.design) if relevance else lengths(problem.design).max()
        names = summary.columns or range(summary.width)
        which = (
            f" of columns {listing([names[j] for j in np.compress(ratio == 0, shrunk)])}" if relevance else ""
        )
        boundary.append(
            f"the evidence is highest at an infinite precision: the weights{which} are held at zero"
        )
        ratio = np.where(ratio == 0, NEGLIGIBLE / np.where(sizes > 0, sizes, 1) ** 2, ratio)
    if optimum.noise_free:
        boundary.append("the evidence is highest at an infinite noise precision: the data are fitted exactly")
    precision = noise_precision / ratio if shrunk else 0.0
    if fixed:
        precision, values = np.zeros(summary.width), precision
        precision[shrunk] = values
    prior = LinearRegression(precision=precision, noise_precision=noise_precision)
    return prior._replace(
        _form=prior._sized(summary.width), columns=summary.columns, boundary=tuple(boundary)
    )


def _positions(flat: Sequence[Hashable], summary: RegressionSummary) -> list[int]:
    if isinstance(flat, str) or not np.iterable(flat) or any(isinstance(c, bool | np.bool_) for c in flat):
        raise ValueError(f"flat must be a list of column names or positions, such as [0], but is {flat!r}")
    known: dict[Hashable, int] = {j: j % summary.width for j in range(-summary.width, summary.width)}
    known |= {label: j for j, label in enumerate(summary.columns or ())}
    if unknown := [column for column in flat if column not in known]:
        raise ValueError(f"flat must name columns of X, which has no {listing(unknown)}")
    return sorted({known[column] for column in flat})


def _reduce(summary: RegressionSummary, fixed: list[int], shrunk: list[int]) -> Problem:
    """The problem that is left once the flat columns have taken what they can explain."""
    if summary.count <= len(fixed):
        raise ValueError(f"y must have more rows than the {len(fixed)} flat columns, but has {summary.count}")
    if fixed:
        labels = summary.columns or range(summary.width)
        summary.select(fixed).least_squares()[0].identified("w", [labels[j] for j in fixed])
        summary = summary.select(fixed + shrunk)
    count, skip = summary.count - len(fixed), len(fixed)
    if summary.count > summary.width:
        plain = triangularize(summary.rows.copy(order="F"))
        if lapack.dtrcon(unit_columns(plain))[0] > WELL_CONDITIONED:
            return Problem(plain[skip:-1, skip:-1], plain[skip:-1, -1], abs(plain[-1, -1]), count)
    fit, misfit = summary.least_squares()
    rows = np.column_stack([fit.root, fit.root @ fit.origin + fit.offset])
    if fixed:
        noise = np.append(EPSILON * 16 * lengths(fit.root), summary.rounding(fit))[skip:]
        rows = triangularize(rows)[skip:, skip:]
        rows[:, lengths(rows) <= noise] = 0
    return Problem(rows[:, :-1], rows[:, -1], misfit, count)
