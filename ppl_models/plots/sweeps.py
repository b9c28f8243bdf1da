"""An approximation's error against one knob."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .canvas import axes_grid
from .style import GREEN, GREY, PURPLE, SKY, VERMILION, add_legend, label_axes, shorten

# Each column's title, its unit, and its value for a perfect approximation.
PANELS = {
    "shift": ("Shift of the mean", "true posterior sds", 0.0),
    "spread_ratio": ("Ratio of spreads", "approximate sd / true sd", 1.0),
    "coverage": ("Real coverage of the 90% interval", "true probability", 0.9),
}


def plot_sweep(table: pd.DataFrame, *, axes: Any = None) -> NDArray[Any]:
    """The shift, the ratio of spreads and the real coverage, each against the knob of a sweep.

    A grey line marks a perfect approximation. Where there is no approximation, its curve has a gap.

    Parameters
    ----------
    table : DataFrame
        From ``ppl_models.sweep``. Each approximation has a colour, and each quantity a marker.
    axes : array of Axes, optional
        Three of them, as in the result.

    Examples
    --------
    >>> plot_sweep(sweep(model_at, [2, 4, 8, 30], knob="ν"))  # doctest: +SKIP
    """
    if not isinstance(table, pd.DataFrame) or table.index.names[1:] != ["approximation", "quantity"]:
        raise ValueError("table must come from sweep, indexed by the knob, approximation and quantity")
    knobs, approximations, quantities = map(table.index.unique, range(3))
    colours = dict(zip(approximations, cycle([VERMILION, GREEN, PURPLE, SKY])))
    markers = dict(zip(quantities, cycle("os^Dv")))
    dashes = dict(zip(approximations, cycle(["-", "--", "-.", ":"])))
    numeric = pd.api.types.is_numeric_dtype(knobs)
    axes = axes_grid(axes, (3,), (11, 3.4))
    for ax, (column, (title, unit, perfect)) in zip(axes, PANELS.items(), strict=True):
        ax.axhline(perfect, color=GREY, lw=1)
        curves = (
            table[column].unstack(["approximation", "quantity"]).reindex(np.sort(knobs) if numeric else knobs)
        )
        for approximation, quantity in table.index.droplevel(0).unique():
            label = f" {shorten(str(approximation))}" + f": {shorten(quantity, 22)}" * (len(quantities) > 1)
            style = {
                "color": colours[approximation],
                "ls": dashes[approximation],
                "marker": markers[quantity],
            }
            ax.plot(curves.index, curves[approximation, quantity], ms=4, label=label, **style)
        if numeric and 0 < 30 * knobs.min() <= knobs.max():
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter("{x:g}")
        for tick in [] if numeric else ax.get_xticklabels():
            tick.set_parse_math(False)
        label_axes(ax, str(table.index.names[0]), unit, title)
    axes[2].set_ylim(min(0.72, table["coverage"].min()) - 0.03, 1.02)
    add_legend(axes[0])
    return axes
