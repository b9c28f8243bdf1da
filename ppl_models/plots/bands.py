"""Predictive bands along one input."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analytic import validation as check
from analytic.belief import Array

from .canvas import one_axes
from .style import EXACT, INK, SAMPLED, VERMILION, add_legend, label_axes

MOST_MARKERS = 25


def plot_predictive(
    x: ArrayLike,
    exact: Any,
    *,
    plug_in: Any = None,
    sampled: ArrayLike | None = None,
    data: tuple[ArrayLike, ArrayLike] | None = None,
    probability: float = 0.9,
    ax: Axes | None = None,
) -> Axes:
    """The posterior predictive's median and central band, beside a plug-in's and beside sampled ones.

    Parameters
    ----------
    x : array_like
        Where each of the M predictions lies along the horizontal axis, in any order.
    exact, plug_in : distribution
        Each of M values, as from ``posterior.predictive(X=...)`` and ``posterior.plug_in(point, X=...)``.
    sampled : array_like, optional
        Predictive draws, shaped (draw, M) or (chain, draw, M).
    data : (x, y), optional
        Observations. The names of pandas columns label the axes.
    probability : float
        What each band holds.
    ax : Axes, optional

    Examples
    --------
    >>> plot_predictive(x_new, posterior.predictive(X=X_new), data=(x, y))  # doctest: +SKIP
    """
    if not 0 < probability < 1:
        raise ValueError(f"probability must lie between 0 and 1, but is {probability}")
    names = [
        str(getattr(one, "name", None) or name) for one, name in zip(data or (x, None), "xy", strict=True)
    ]
    x = check.vector("x", x)
    order, levels = np.argsort(x), 0.5 + probability * np.array([-0.5, 0, 0.5])
    share = f"{100 * probability:g}%"

    def along_x(name: str, quantiles: Any) -> Array:
        if np.shape(quantiles) != (3, len(x)):
            raise ValueError(
                f"{name} must predict at the {len(x)} values of x, not {np.shape(quantiles)[1:]}"
            )
        return np.asarray(quantiles)[:, order]

    low, median, high = along_x("exact", [exact.ppf(level) for level in levels])
    ax = one_axes(ax)
    ax.fill_between(x[order], low, high, color=EXACT, alpha=0.2, lw=0, label=f"posterior predictive, {share}")
    ax.plot(x[order], median, color=EXACT, lw=2, label="its median")
    if plug_in is not None:
        band = along_x("plug_in", [plug_in.ppf(level) for level in levels])
        lines = ax.plot(x[order], band[::2].T, "--", color=VERMILION, lw=1.3)
        lines[0].set_label(f"plug-in, {share}")
    if sampled is not None:
        draws = check.finite("sampled", sampled)
        band = along_x("sampled", np.quantile(draws, levels, axis=tuple(range(draws.ndim - 1))))
        every = -(-len(x) // MOST_MARKERS)
        lines = ax.plot(x[order][::every], band[:, ::every].T, "D", color=SAMPLED, ms=4, mec="white", mew=0.4)
        lines[0].set_label(f"sampled, {share} and median")
    if data is not None:
        inputs, outputs = check.vector("data's x", data[0]), check.vector("data's y", data[1])
        check.same_length(x=inputs, y=outputs)
        ax.scatter(inputs, outputs, s=14, color=INK, alpha=0.75, lw=0, zorder=3, label="data")
    label_axes(ax, *names)
    add_legend(ax)
    return ax
