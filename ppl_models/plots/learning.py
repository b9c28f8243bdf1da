"""A straight line, learned one point at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from analytic import LinearRegression
from analytic import validation as check
from analytic.belief import Array, Seed

from .canvas import axes_grid
from .style import EXACT, GREEN, INK, VERMILION, label_axes

LINES = 8
# Odd, so that a grid about the mean holds the peak.
STEPS = 151


def plot_learning(
    prior: LinearRegression,
    *,
    x: ArrayLike,
    y: ArrayLike,
    counts: Sequence[int] = (0, 1, 2, 20),
    truth: ArrayLike | None = None,
    seed: Seed = 0,
    axes: Any = None,
) -> NDArray[Any]:
    """Likelihood, weight space and data space as the points of y = w₀ + w₁x + noise arrive.

    Each column is one count. From the top: the newest point's likelihood, the belief about (w₀, w₁) after
    all points so far, and lines drawn from that belief.

    Parameters
    ----------
    prior : LinearRegression
        A proper belief about the intercept and the slope, in that order.
    x, y : array_like
        The points, in their order of arrival.
    counts : sequence of int
        How many points each column has seen.
    truth : array_like, optional
        The true intercept and slope, to be marked.
    seed : int or Generator
        For the lines.
    axes : array of Axes, optional
        Shaped (3, len(counts)), as is the result.

    Examples
    --------
    >>> prior = LinearRegression(precision=2, noise_precision=25)
    >>> plot_learning(prior, x=x, y=y, truth=(-0.3, 0.5))  # doctest: +SKIP
    """
    x, y = check.vector("x", x), check.vector("y", y)
    check.same_length(x=x, y=y)
    if not isinstance(prior, LinearRegression) or not prior.is_proper or prior.n_columns not in (None, 2):
        raise ValueError("prior must be a proper LinearRegression, about an intercept and a slope")
    if not len(counts) or not all(isinstance(n, int | np.integer) and 0 <= n <= len(y) for n in counts):
        raise ValueError(
            f"counts must be whole numbers from 0 to the {len(y)} points given, but are {counts}"
        )
    line = None if truth is None else check.vector("truth", truth)
    if line is not None and line.shape != (2,):
        raise ValueError(f"truth must be an intercept and a slope, but has {line.size} values")

    X, prior = np.column_stack([np.ones(len(x)), x]), prior.with_columns(2)
    beliefs = [prior.update(X=X[:n], y=y[:n]) for n in counts]
    boxes = [_box(belief, 2.2) for belief in beliefs] + ([] if line is None else [line[None]])
    window = np.array([np.vstack(boxes).min(0), np.vstack(boxes).max(0)])
    span = np.array([x.min(), x.max()]) if len(np.unique(x)) > 1 else x[:1].sum() + np.array([-1, 1])
    ends = np.column_stack([np.ones(2), span + 0.08 * np.ptp(span) * np.array([-1, 1])])
    heights = np.append(y, beliefs[np.argmax(counts)].predictive(X=ends).interval(0.999))

    axes, rng = axes_grid(axes, (3, len(counts)), (2.4 * len(counts) + 0.4, 6.9)), np.random.default_rng(seed)
    for n, belief, (top, middle, bottom) in zip(counts, beliefs, axes.T, strict=True):
        if n:
            grid = _grid(window)
            _shade(top, grid, -prior.noise_precision * (y[n - 1] - grid @ X[n - 1]) ** 2 / 2, GREEN)
        else:
            top.text(0.5, 0.85, "no data yet", ha="center", va="center", transform=top.transAxes)
            top.legend(handles=_key(line is not None), loc="lower center", frameon=False, fontsize="small")
        grid = _grid(_box(belief, 3))
        _shade(middle, grid, belief.logpdf(w=grid), EXACT)
        bottom.plot(ends[:, 1], ends @ belief.sample(LINES, rng)["w"].T, color=EXACT, lw=1, alpha=0.65)
        bottom.scatter(x[:n], y[:n], s=22, color=INK, edgecolors="white", lw=0.6, zorder=3)
        bottom.scatter(x[:n][-1:], y[:n][-1:], s=90, color="none", edgecolors=GREEN, lw=1.8, zorder=4)
        bottom.set(xlim=ends[:, 1], ylim=(heights.min(), heights.max()))
        for ax in (top, middle):
            ax.set(xlim=window[:, 0], ylim=window[:, 1])
        if line is not None:
            bottom.plot(ends[:, 1], ends @ line, "--", color=VERMILION, lw=1.4, label="truth")
            for ax in (top, middle) if n else (middle,):
                ax.plot(*line, "+", color=INK, ms=8, mew=1.1, label="truth")
        label_axes(top, "intercept", "", f"{n} point{'s' * (n != 1)}")
        label_axes(middle, "intercept")
        label_axes(bottom, "x")
    rows = ("NEWEST LIKELIHOOD\nslope", "WEIGHT SPACE\nslope", "DATA SPACE\ny")
    for ax, row in zip(axes[:, 0], rows, strict=True):
        ax.set_ylabel(row)
    for ax in axes.flat:
        ax.locator_params(nbins=4)
    return axes


def _key(truth: bool) -> list[Line2D]:
    """What the marks mean, for the panel that has no likelihood to show."""
    marks = [
        Line2D([], [], color=EXACT, lw=1, label="plausible lines"),
        Line2D([], [], ls="", marker="o", mfc="none", mec=GREEN, mew=1.8, ms=9, label="newest point"),
        Line2D([], [], ls="", marker="+", color=INK, ms=8, label="true weights"),
        Line2D([], [], ls="--", color=VERMILION, label="true line"),
    ]
    return marks if truth else marks[:2]


def _box(belief: LinearRegression, sds: float) -> Array:
    """The lower and upper corner of the weights within so many sds of their mean."""
    return belief.mean + sds * np.outer([-1, 1], belief.marginal("w").std())


def _grid(box: Array) -> Array:
    return np.stack(np.meshgrid(*np.linspace(box[0], box[1], STEPS).T), axis=-1)


def _shade(ax: Axes, grid: Array, log_density: Array, colour: str) -> None:
    """Fill contours at equal steps of the density, relative to its peak."""
    shades = LinearSegmentedColormap.from_list("shades", ["white", colour])
    heights = np.exp(log_density - log_density.max())
    ax.contourf(grid[..., 0], grid[..., 1], heights, np.linspace(0.02, 1, 8), cmap=shades, vmin=-0.15)
