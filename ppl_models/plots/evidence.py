"""The evidence of a regression over its two precisions."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from analytic import LinearRegression, maximize_evidence
from analytic import validation as check
from analytic.belief import Array

from .canvas import one_axes
from .style import INK, VERMILION, add_legend, label_axes

DROPS = np.array([-16, -8, -4, -2, -1, -0.5, 0])
STEPS = 41


def plot_evidence(
    *,
    X: ArrayLike,
    y: ArrayLike,
    precisions: ArrayLike | None = None,
    noise_precisions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Contours of log p(y given λ, β) below its maximum, for w ~ N(0, 1/λ), with MLE-II marked.

    Parameters
    ----------
    X, y : array_like
        As for ``LinearRegression.update``.
    precisions, noise_precisions : array_like, optional
        The grids of λ and of β. By default they surround the maximum. If that is at an infinite λ or β,
        the title says so and nothing is marked.
    ax : Axes, optional

    Examples
    --------
    >>> plot_evidence(X=X, y=y)  # doctest: +SKIP
    """
    best = maximize_evidence(X=X, y=y)
    data = best.validate(X=X, y=y)
    count, width = data["X"].shape
    lam, beta = float(best.precision), best.noise_precision
    if best.boundary:
        # A limit is no place to look from. Here, the weights and the noise would each explain all of y.
        power = np.mean(data["y"] ** 2) or 1
        lam, beta = min(lam, (np.sum(data["X"] ** 2) or 1) / count / power), min(beta, 1e4 / power)
    lams = _grid("precisions", precisions, lam, 7 if best.boundary else _reach(best, data["X"]))
    betas = _grid("noise_precisions", noise_precisions, beta, 7 / np.sqrt(max(count - width, 2) / 2))

    # Rotating the rows leaves the evidence as it is, and leaves all but D + 1 of them zero.
    rows = np.linalg.qr(np.column_stack([data["X"], data["y"]]), mode="r")

    def log_evidence(precision: float, noise_precision: float) -> float:
        prior = LinearRegression(precision=precision, noise_precision=noise_precision)
        zero_rows = (count - len(rows)) * np.log(noise_precision / (2 * np.pi)) / 2
        return prior.log_evidence(X=rows[:, :-1], y=rows[:, -1]) + zero_rows

    surface = np.vectorize(log_evidence)(lams, betas[:, None])
    peak = surface.max() if best.boundary else log_evidence(lam, beta)
    ax = one_axes(ax)
    drop = np.minimum(surface - peak, 0)
    ax.contourf(
        lams, betas, drop, DROPS, colors=["#EEF5FA", "#D5E7F3", "#B3D5E9", "#8CC0DD", "#5CA5CE", "#2E8BC0"]
    )
    lines = ax.contour(lams, betas, drop, DROPS[:-1], colors=INK, linewidths=0.4, linestyles="solid")
    ax.set(xscale="log", yscale="log", xlim=lams[[0, -1]], ylim=betas[[0, -1]])
    for axis, grid in ((ax.xaxis, lams), (ax.yaxis, betas)):
        # Within a few decades, powers of ten are too few, and Matplotlib's labels between them collide.
        if grid[-1] < 200 * grid[0]:
            ticks = MaxNLocator(5) if grid[-1] < 10 * grid[0] else LogLocator(subs=(1, 2, 5))
            axis.set(major_locator=ticks, major_formatter="{x:g}", minor_locator=NullLocator())
    if not best.boundary:
        ax.plot(
            lam,
            beta,
            "*",
            color=VERMILION,
            mec="white",
            ms=14,
            label=f"MLE-II: λ = {lam:.3g}, β = {beta:.3g}",
        )
        add_legend(ax, "upper left")
    ax.clabel(lines, fmt="%g", fontsize="small")
    title = fill("; ".join(best.boundary), 48) or f"log evidence, less its maximum of {peak:.1f}"
    label_axes(ax, "weight precision λ", "noise precision β", title)
    return ax


def _reach(best: LinearRegression, X: Array) -> float:
    """How far to look in log λ, which the data fix as well as γ draws would fix a precision."""
    signal = best.noise_precision * np.linalg.svd(X, compute_uv=False) ** 2
    gamma = np.sum(signal / (signal + best.precision))
    return 8 / np.sqrt(max(gamma, 2) / 2)


def _grid(name: str, given: ArrayLike | None, centre: float, reach: float) -> Array:
    if given is None:
        return centre * np.exp(np.linspace(-reach, reach, STEPS))
    values = check.vector(name, given)
    check.require(name, values, values > 0, "positive")
    if len(np.unique(values)) < 2:
        raise ValueError(f"{name} must hold at least two different values")
    return np.unique(values)
