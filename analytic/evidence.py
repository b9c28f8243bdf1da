"""MLE-II: the regression prior under which the data are most probable."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .linear_regression import LinearRegression
from .printing import listing
from .relevance import best_ratios
from .ridge_profile import NEGLIGIBLE, Problem, best_ratio
from .summaries import RegressionSummary, summarize_regression
from .triangular import EPSILON, lengths, triangularize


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
    pruned = np.equal(optimum.ratio, 0)
    sizes = lengths(problem.design) if relevance else lengths(problem.design).max(initial=0)
    precision = noise_precision / np.where(
        pruned, NEGLIGIBLE / np.where(sizes > 0, sizes, 1) ** 2, optimum.ratio
    )
    if fixed:
        precision, values = np.zeros(summary.width), precision
        precision[shrunk] = values

    boundary = []
    if shrunk and pruned.any():
        labels = summary.columns or range(summary.width)
        which = (
            f" of columns {listing([labels[j] for j in np.compress(pruned, shrunk)])}" if relevance else ""
        )
        boundary.append(
            f"the evidence is highest at an infinite precision: the weights{which} are held at zero"
        )
    if optimum.noise_free:
        boundary.append("the evidence is highest at an infinite noise precision: the data are fitted exactly")
    prior = LinearRegression(precision=precision, noise_precision=noise_precision).with_columns(summary.width)
    return prior._replace(columns=summary.columns, boundary=tuple(boundary))


def _positions(flat: Sequence[Hashable], summary: RegressionSummary) -> list[int]:
    if isinstance(flat, str) or np.ndim(flat) == 0 or any(isinstance(c, bool | np.bool_) for c in flat):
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
    fit, misfit = summary.least_squares()
    rows = np.column_stack([fit.root, fit.root @ fit.origin + fit.offset])
    if fixed:
        noise = np.append(EPSILON * 16 * lengths(fit.root), summary.rounding(fit))[len(fixed) :]
        rows = triangularize(rows)[len(fixed) :, len(fixed) :]
        rows[:, lengths(rows) <= noise] = 0
    return Problem(rows[:, :-1], rows[:, -1], misfit, summary.count - len(fixed))
