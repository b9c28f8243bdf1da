"""Bayes' rule for one parameter."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analytic.belief import Array

from .canvas import one_axes
from .style import EXACT, GREEN, GREY, add_legend, label_axes

LEVELS = np.linspace(0.001, 0.999, 200)
# The likelihood is followed until its logarithm has fallen this far.
VISIBLE_DROP = 5
# A vague prior or likelihood is cut at this many widths of the posterior, which must stay visible.
REACH = 2.5


def plot_update(prior: Any, *, ax: Axes | None = None, **data: Any) -> Axes:
    """Prior, likelihood and posterior, with the MLE and the MAP marked.

    The likelihood is no density of the parameter, so it is scaled to unit area over the range shown.

    Parameters
    ----------
    prior : belief
        A proper belief about one number, such as a ``GaussianMean``, ``BetaBinomial`` or ``GammaPoisson``.
    ax : Axes, optional
    **data
        As for ``prior.update``. Where the data have no MLE, none is marked.

    Examples
    --------
    >>> plot_update(GaussianMean(mean=0, sd=2, noise_sd=3), y=[4, 6])  # doctest: +SKIP
    """
    posterior = prior.update(**data)
    if not prior.is_proper:
        raise ValueError("prior must be proper to be drawn")
    sizes = {name: draw.size for name, draw in posterior.sample(1, 0).items()}
    if sum(sizes.values()) != 1:
        raise ValueError(f"prior must be a belief about one number, but its parameters have sizes {sizes}")
    (name,) = sizes
    before, after = prior.marginal(name), posterior.marginal(name)
    mle, mode = _estimate(prior.mle, name, data), _estimate(posterior.mode, name, {})
    grid = _grid(before, after, mle)

    ax = one_axes(ax)
    ax.plot(grid, before.pdf(grid), "--", color=GREY, lw=1.8, label="prior")
    if np.size(data["y"]):
        log_likelihood = after.logpdf(grid) - before.logpdf(grid)
        likelihood = np.exp(log_likelihood - log_likelihood.max())
        likelihood /= np.trapezoid(likelihood, grid)
        ax.plot(grid, likelihood, "-.", color=GREEN, lw=1.8, label="likelihood (scaled)")
    density = after.pdf(grid)
    ax.plot(grid, density, color=EXACT, lw=2.2, label="posterior")
    ax.fill_between(grid, density, color=EXACT, alpha=0.12, lw=0)
    for label, value, colour, marker in (("MLE", mle, GREEN, "s"), ("MAP", mode, EXACT, "o")):
        if value is not None:
            ax.axvline(value, color=colour, lw=0.8, ls=":")
            ax.plot(value, 0, marker, color=colour, clip_on=False, zorder=3, label=label)
    # A density that is infinite at a boundary must not flatten all the rest.
    bulk = max(np.max(one.pdf(one.ppf([0.3, 0.5, 0.7]))) for one in (before, after))
    ax.set_ylim(0, min(1.05 * ax.dataLim.ymax, 3 * bulk))
    ax.set_yticks([])
    ax.locator_params("x", nbins=5)
    ax.ticklabel_format(axis="x", useOffset=bool(np.ptp(grid) < 1e-5 * abs(grid[0])))
    label_axes(ax, name, "density")
    add_legend(ax)
    return ax


def _estimate(method: Any, name: str, data: dict[str, Any]) -> float | None:
    """The MLE or the MAP. The data are known to be valid, so an error means that there is none."""
    try:
        value = np.asarray(method(**data)[name]).item()
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def _grid(before: Any, after: Any, mle: float | None) -> Array:
    """Points inside the support that resolve the posterior, the likelihood and the prior near them."""
    points = after.ppf(LEVELS)
    low, high = after.support()
    reach = REACH * np.ptp(points)
    if mle is not None:
        near = mle + reach * np.linspace(-1, 1, 401)
        near = near[(near > low) & (near < high)]
        log_likelihood = after.logpdf(near) - before.logpdf(near)
        points = np.append(points, near[log_likelihood > log_likelihood.max(initial=-np.inf) - VISIBLE_DROP])
    points = np.append(points, np.clip(before.ppf(LEVELS), points.min() - reach, points.max() + reach))
    points = np.union1d(points, np.linspace(points.min(), points.max(), 400))
    return points[(points > low) & (points < high)]
