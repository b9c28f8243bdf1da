"""Choose and lay out the figures of a check."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import ndimage
from scipy.special import ndtr

from ppl_models.plots import agreement

from .findings import Outcome
from .points import log_density
from .reference import Array, Reference
from .samples import Run, stack
from .scoring import score, score_names
from .suspects import rank_correlation
from .wording import printable, worst_first

type Panel = Callable[[Axes], Axes]

MOST_HISTOGRAMS = 4
MOST_INTERVALS = 60
GRID = 120
CONTOUR_BATCHES, CONTOUR_BATCH = 20, 4000


def draw(outcome: Outcome, axes: Sequence[Axes] | Array | None, new_figure: Callable[..., Figure]) -> Array:
    """Draw on the given axes or on a new figure, and return the axes."""
    panels = _panels(outcome)
    if axes is None:
        count = 0 if outcome.run is None else len(outcome.run.quantities)
        axes = _lay_out(new_figure, len(panels), min(count, MOST_INTERVALS))
    targets = np.ravel(np.array(axes, dtype=object))
    if len(targets) != len(panels):
        raise ValueError(f"axes must hold {len(panels)} axes for this report, but holds {len(targets)}")
    for panel, ax in zip(panels, targets, strict=True):
        panel(ax)
    return targets


def _lay_out(new_figure: Callable[..., Figure], panels: int, quantities: int) -> list[Axes]:
    if quantities > MOST_HISTOGRAMS:
        figure = new_figure(
            figsize=(10, max(2.6 * (panels - 1), 1.2 + 0.15 * quantities)), layout="constrained"
        )
        return list(figure.subplot_mosaic([[0, side] for side in range(1, panels)]).values())
    if panels <= 2:
        return list(
            new_figure(figsize=(5 * panels, 3.2), layout="constrained").subplots(1, panels, squeeze=False)[0]
        )
    rows = [row for row in (range(quantities), range(quantities, panels)) if row]
    figure = new_figure(figsize=(10, 3 * len(rows)), layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False)[:, 0]
    return [
        ax
        for strip, row in zip(strips, rows, strict=True)
        for ax in strip.subplots(1, len(row), squeeze=False)[0]
    ]


def _panels(outcome: Outcome) -> list[Panel]:
    run, reference = outcome.run, outcome.reference
    if run is None or outcome.quantities is None:
        drop, error, limit = np.asarray(outcome.gaps)
        return [partial(agreement.plot_density_gap, drop=drop, error=error, limit=limit)]
    names = [*map(printable, run.quantities)]
    values = stack(run.draws).reshape(len(names), -1)
    finite = [row[np.isfinite(row)] for row in values]
    worst = worst_first(outcome.quantities)[:MOST_INTERVALS]
    tabulated = outcome.quantities["exact_mean"].notna().all()
    marginals = _marginals(run, reference if tabulated else None)

    def histogram(index: int, legend: bool) -> Panel:
        return partial(_histogram, names[index], finite[index], marginals[index], legend)

    if len(names) <= MOST_HISTOGRAMS:
        panels = [histogram(index, index == 0) for index in range(len(names))]
    else:
        shown, levels = np.sort(worst), agreement.INTERVAL_LEVELS
        sampled = np.array(
            [np.quantile(finite[one], levels) if finite[one].size else levels * np.nan for one in shown]
        )
        exact = None
        with suppress(ArithmeticError):
            exact = _exact_quantiles(run, reference, levels)[shown] if marginals[0] else None
        intervals = partial(
            agreement.plot_intervals, names=[names[one] for one in shown], sampled=sampled, exact=exact
        )
        panels = [intervals, histogram(worst[0], True)]
    if reference is None:
        return panels

    rng = np.random.default_rng(0)
    scores = score(run, reference, rng)
    labels = [*map(printable, score_names(run, scores, reference, outcome.subject))]
    probabilities = ndtr(stack(scores)).reshape(len(labels), -1)
    ess = outcome.ess or values.shape[1]
    panels.append(partial(agreement.plot_ecdf_difference, names=labels, probabilities=probabilities, ess=ess))
    smooth = [one for one in worst if np.any(finite[one] % 1)]
    return panels + _pair_panel(run, reference, np.array(smooth), names, values, rng)


def _histogram(name: str, draws: Array, marginal: Any, legend: bool, ax: Axes) -> Axes:
    try:
        return agreement.plot_marginal(ax, name, draws, marginal, legend)
    except ArithmeticError:
        # A numerical marginal may decline to vouch for its density.
        ax.clear()
        return agreement.plot_marginal(ax, name, draws, None, legend)


class _Element:
    """One element of an elementwise distribution."""

    def __init__(self, marginal: Any, shape: tuple[int, ...], index: int) -> None:
        self._marginal, self._shape, self._index = marginal, shape, index

    def __getattr__(self, name: str) -> Callable[[Array], Array]:
        method = getattr(self._marginal, name)
        return lambda x: _elementwise(method, x, self._shape)[self._index]


def _elementwise(method: Callable[[Array], Array], x: Array, shape: tuple[int, ...]) -> Array:
    """A distribution's method at each x for each element, shaped (element, x)."""
    with np.errstate(all="ignore"):
        values = method(np.reshape(x, (-1, *[1] * len(shape))))
    return np.broadcast_to(values, (len(x), *shape)).reshape(len(x), -1).T


def _marginals(run: Run, reference: Any) -> list[_Element | None]:
    if not hasattr(reference, "marginal"):
        return [None] * len(run.quantities)
    whole = [(reference.marginal(name), draws.shape[2:]) for name, draws in run.draws.items()]
    return [
        _Element(marginal, shape, index) for marginal, shape in whole for index in range(int(np.prod(shape)))
    ]


def _exact_quantiles(run: Run, reference: Any, levels: Array) -> Array:
    variables = run.draws.items()
    return np.concatenate(
        [_elementwise(reference.marginal(name).ppf, levels, draws.shape[2:]) for name, draws in variables]
    )


def _pair_panel(
    run: Run,
    reference: Reference,
    candidates: Array,
    names: list[str],
    values: Array,
    rng: np.random.Generator,
) -> list[Panel]:
    """The worst quantity and the one most correlated with it, short of its twin in a symmetric matrix."""

    def exact_draws(chosen: Array) -> Array:
        draws = reference.sample(CONTOUR_BATCH, rng)
        return stack({name: draws[name][None] for name in run.draws})[chosen, 0]

    if len(candidates) < 2:
        return []
    trial = exact_draws(candidates)
    strength = np.abs(rank_correlation(trial))
    moves = np.ptp(trial, axis=1) > 0
    strength[(strength > 1 - 1e-9) | ~np.outer(moves, moves)] = -1
    if strength.max() < 0:
        return []
    first = np.argmax(strength.max(axis=1) >= 0)
    pair = np.array(sorted([first, np.argmax(strength[first])], key=lambda one: candidates[one]))
    chosen, trial = candidates[pair], trial[pair]

    # The grid is sheared along the pair's trend, so that it resolves even a correlation of 0.999.
    centre = np.median(trial, axis=1, keepdims=True)
    x, y = trial - centre
    shear = np.array([[1, 0], [np.mean(np.sign(x) * y) / np.mean(np.abs(x)), 1]])
    upright = np.linalg.solve(shear, trial - centre)
    spans = [agreement.view_range(*np.quantile(row, [[0.02, 0.98], [0, 1]])) for row in upright]
    edges = [np.linspace(low - (high - low) / 8, high + (high - low) / 8, GRID + 1) for low, high in spans]
    cells = np.array(np.meshgrid(*((edge[1:] + edge[:-1]) / 2 for edge in edges), indexing="ij"))
    grid = np.tensordot(shear, cells, 1) + centre[..., None]
    if len(values) == 2:
        columns = np.split(grid.reshape(2, -1).T, len(run.draws), axis=1)
        point = {
            name: part.reshape(-1, *draws.shape[2:])
            for (name, draws), part in zip(run.draws.items(), columns, strict=True)
        }
        density = log_density(reference, point).reshape(GRID, GRID)
        mass = np.exp(density - density.max())
    else:
        # With other variables to integrate out, many exact draws stand in for the pair's density.
        many = np.concatenate([exact_draws(chosen) for _ in range(CONTOUR_BATCHES)], axis=1)
        counts, _ = np.histogramdd(np.linalg.solve(shear, many - centre).T, edges)
        mass = ndimage.gaussian_filter(counts, 2.5)
    labels = [names[one] for one in chosen]
    return [partial(agreement.plot_pair, names=labels, draws=values[chosen], grid=grid, mass=mass)]
