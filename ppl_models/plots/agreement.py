"""Sampled drawn over exact. Each function takes plain arrays, draws on one axes and returns it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import stats

from .style import EXACT, GREY, INK, PALE, PALETTE, SAMPLED, VERMILION, add_legend, label_axes, shorten

type Array = NDArray[Any]

INTERVAL_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
CONTOUR_MASSES = np.array([0.99, 0.9, 0.5])
MOST_DOTS = 1500
MOST_BARS = 60


def view_range(deciles: Array, extremes: Array) -> tuple[float, float]:
    """From one extreme quantile to the other, unless heavy tails would squeeze the bulk out of sight."""
    reach = 1.5 * (deciles[1] - deciles[0]) or np.inf
    return max(extremes[0], deciles[0] - reach), min(extremes[1], deciles[1] + reach)


def plot_marginal(ax: Axes, name: str, draws: Array, marginal: Any = None, legend: bool = True) -> Axes:
    """A histogram of finite draws over the exact density, or over the exact probabilities of a count."""
    levels = np.array([[0.1, 0.9], [0.0005, 0.9995]])
    ranges = [view_range(*np.quantile(draws, levels))] if draws.size else []
    if marginal is not None:
        ranges.append(view_range(*marginal.ppf(levels.ravel()).reshape(2, 2)))
    low, high = (np.min(ranges), np.max(ranges)) if ranges else (0, 1)
    counts = hasattr(marginal, "pmf")
    if counts:
        step = np.ceil((high - low + 1) / MOST_BARS)
        edges = np.arange(np.floor(low) - 0.5, high + step, step)
    else:
        pad = 0 if high > low else max(abs(low) * 1e-6, 0.5)
        edges = np.unique(np.linspace(low - pad, high + pad, 41))
    heights = np.histogram(draws, edges)[0] / np.diff(edges) / max(draws.size, 1)
    ax.stairs(heights, edges, fill=True, color=SAMPLED, alpha=0.65, label="sampled")
    if counts:
        centres = (edges[1:] + edges[:-1]) / 2
        ax.plot(
            centres, np.diff(marginal.cdf(np.floor(edges))) / step, "o", ms=3.5, color=EXACT, label="exact"
        )
        ax.locator_params("x", integer=True)
    elif marginal is not None:
        grid = np.union1d(np.linspace(low, high, 100), np.linspace(*ranges[-1], 150))
        density = marginal.pdf(grid)
        ax.plot(grid, density, color=EXACT, lw=2, label="exact")
        # A density that is infinite at a boundary must not flatten all the rest.
        bulk = marginal.pdf(marginal.ppf(np.linspace(0.3, 0.7, 5)))
        ax.set_ylim(0, 1.15 * max(heights.max(), min(density.max(), 2 * np.median(bulk))))
    ax.set_yticks([])
    ax.locator_params("x", nbins=4)
    label_axes(ax, shorten(name), "probability" if counts else "density")
    if legend:
        add_legend(ax, "upper right")
    return ax


def plot_intervals(ax: Axes, names: Sequence[str], sampled: Array, exact: Array | None) -> Axes:
    """Central 50% and 90% intervals of many quantities, from quantiles at ``INTERVAL_LEVELS``.

    Each row is centred and scaled by its exact interval, so that quantities of any size share one axis.
    """
    unit = sampled if exact is None else exact
    centre, half = unit[:, [2]], (unit[:, [4]] - unit[:, [0]]) / 2
    scale = np.where(half > 0, half, 1) / stats.norm.ppf(INTERVAL_LEVELS[-1])
    rows = np.arange(len(names))
    ax.use_sticky_edges = False
    if exact is not None:
        low, lower, _, upper, high = ((exact - centre) / scale).T
        ax.barh(rows, high - low, 0.8, low, color=EXACT, alpha=0.2, label="exact 90%")
        ax.barh(rows, upper - lower, 0.8, lower, color=EXACT, alpha=0.4, label="exact 50%")
    low, lower, median, upper, high = ((sampled - centre) / scale).T
    ax.hlines(rows, low, high, color=VERMILION, lw=1, label="sampled 90%")
    ax.hlines(rows, lower, upper, color=VERMILION, lw=3, label="sampled 50%")
    ax.plot(median, rows, "|", color=INK, ms=6)
    ax.set_yticks(rows, [shorten(name, 28) for name in names], parse_math=False, fontsize=8)
    ax.set_ylim(len(names) - 0.3, -1.5 - len(names) / 20)
    label_axes(ax, f"distance from the {'sampled' if exact is None else 'exact'} median, in about sds")
    add_legend(ax, "upper center", columns=2)
    return ax


def ecdf_band(levels: Array, ess: float, curves: int, probability: float = 0.95) -> Array:
    """Limits on ECDF - CDF that hold at all levels and for all curves at once, by Bonferroni's rule."""
    count = max(round(ess), 1)
    miss = (1 - probability) / (len(levels) * curves)
    return np.array(stats.binom.interval(1 - miss, count, levels)) / count - levels


def plot_ecdf_difference(ax: Axes, names: Sequence[str], probabilities: Array, ess: float) -> Axes:
    """ECDF - CDF for each row of exact cumulative probabilities. The worst few are named."""
    levels = np.linspace(0, 1, 51)
    below = np.array([np.searchsorted(np.sort(row), levels[1:-1], side="right") for row in probabilities])
    gaps = np.pad(below / probabilities.shape[1] - levels[1:-1], [(0, 0), (1, 1)])
    low, high = np.pad(ecdf_band(levels[1:-1], ess, len(names)), [(0, 0), (1, 1)])
    ax.fill_between(levels, low, high, color=PALE, label="95% simultaneous band")
    worst = np.argsort(-np.abs(gaps).max(1))
    if len(worst) > 3:
        ax.plot(levels, gaps[worst[3:]].T, color=GREY, lw=0.5, alpha=0.5)
    named = np.sort(worst[:3])
    for index, colour, line in zip(named, (VERMILION, *PALETTE[0:3:2]), ("-", "--", "-."), strict=False):
        # Matplotlib leaves out of a legend any label that starts with an underscore.
        ax.plot(levels, gaps[index], line, color=colour, lw=1.4, label=f" {shorten(names[index], 22)}")
    bottom, top = min(gaps.min(), low.min()), max(gaps.max(), high.max())
    ax.set(xlim=(0, 1), ylim=(bottom - 0.05 * (top - bottom), top + 0.35 * (top - bottom)))
    ax.locator_params("y", nbins=5)
    label_axes(ax, "exact cumulative probability", "sampled ECDF − exact CDF")
    if len(names) > 1:
        ax.set_title("each given others", loc="right", fontsize="small")
    add_legend(ax, "upper left", columns=1 if len(names) == 1 else 2)
    return ax


def plot_pair(ax: Axes, names: Sequence[str], draws: Array, grid: Array, mass: Array) -> Axes:
    """Draws (2, N) on the contours that hold 50%, 90% and 99% of ``mass``, on an even grid (2, G, G)."""
    ranked = np.sort(mass, axis=None)[::-1]
    levels = np.unique(ranked[np.searchsorted(np.cumsum(ranked) / ranked.sum(), CONTOUR_MASSES)])
    x, y = draws[:, :: -(-draws.shape[1] // MOST_DOTS)]
    ax.scatter(x, y, s=5, color=SAMPLED, alpha=0.55, lw=0, rasterized=True)
    contours = ax.contour(*grid, mass, levels=levels, colors=EXACT, linewidths=1.3)
    outline = np.concatenate([path.vertices for path in contours.get_paths()])
    for axis, values, exact in zip(("xlim", "ylim"), (x, y), outline.T, strict=True):
        seen = np.append(exact, np.nanquantile(values, [0.01, 0.99]))
        ax.set(**{axis: (seen.min() - 0.08 * np.ptp(seen), seen.max() + 0.08 * np.ptp(seen))})
    ax.locator_params(nbins=5)
    label_axes(ax, shorten(names[0]), shorten(names[1]))
    ax.set_title("exact 50%, 90%, 99%", loc="right", fontsize="small", color=EXACT)
    return ax


def plot_density_gap(ax: Axes, drop: Array, error: Array, limit: Array) -> Axes:
    """At each point, how far a model's log density is from the exact one, and what rounding allows."""
    size, order = np.abs(error), np.argsort(drop)
    finite = np.isfinite(size)
    top = 10 * max(limit.max(), size[finite].max(initial=0))
    ax.plot(1 + drop[order], limit[order], color=EXACT, label="tolerance")
    ax.plot(1 + drop[finite], np.maximum(size[finite], 1e-17), "o", ms=4, color=SAMPLED, label="difference")
    if not finite.all():
        ax.plot(
            1 + drop[~finite], np.full(np.sum(~finite), top), "^", color=VERMILION, label="supports differ"
        )
    ax.set(xscale="log", yscale="log")
    label_axes(ax, "1 + distance from the bulk, in log density", "|model − exact − constant|")
    add_legend(ax)
    return ax
