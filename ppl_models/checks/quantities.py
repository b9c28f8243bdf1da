"""Exact beside sampled for each quantity, with ArviZ's diagnostics."""

from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import ndtr

from .reference import Array, Reference
from .samples import Run, stack

# ArviZ takes milliseconds a quantity. The tests' own effective sample sizes cover any beyond these.
MOST_DIAGNOSED = 500
_ONE_SD = ndtr([-1, 0, 1])


def tabulate_quantities(run: Run, reference: Reference | None) -> pd.DataFrame:
    """One row a quantity.

    Where the exact distribution has no variance, ``by_quantiles`` is set. The means are then medians, and
    the sds are half the width of the central 68% interval.
    """
    values = stack(run.draws)
    exact = [_exact(reference, name, draws.shape[2:]) for name, draws in run.draws.items()]
    exact_mean, exact_sd, by_quantiles = (np.concatenate(column) for column in zip(*exact, strict=True))
    flat = values.reshape(len(values), -1)
    with np.errstate(all="ignore"):
        # Dividing first keeps the squares of very large and very small values in range.
        moves = flat - flat[:, :1]
        scale = np.maximum(np.abs(moves).max(1), np.finfo(float).tiny)
        mean, sd = flat[:, 0] + moves.mean(1), scale * (moves / scale[:, None]).std(1)
        if by_quantiles.any():
            low, mean[by_quantiles], high = np.quantile(flat[by_quantiles], _ONE_SD, axis=1)
            sd[by_quantiles] = (high - low) / 2
    ess, r_hat = _diagnostics(values)
    columns = {"exact_mean": exact_mean, "sampled_mean": mean, "exact_sd": exact_sd, "sampled_sd": sd}
    return pd.DataFrame(
        {"quantity": run.quantities, **columns, "ess": ess, "r_hat": r_hat, "by_quantiles": by_quantiles}
    )


def _exact(reference: Reference | None, name: str, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    def flat(values: Any) -> Array:
        return np.broadcast_to(values, shape).ravel()

    blank = flat(np.nan), flat(np.nan), flat(False)
    if reference is None or not hasattr(reference, "marginal"):
        return blank
    marginal = reference.marginal(name)
    try:
        with np.errstate(all="ignore"):
            mean, sd = flat(marginal.mean()), flat(marginal.std())
        by_quantiles = ~(np.isfinite(mean) & np.isfinite(sd))
        if by_quantiles.any():
            low, median, high = (flat(marginal.ppf(level)) for level in _ONE_SD)
            mean, sd = np.where(by_quantiles, median, mean), np.where(by_quantiles, (high - low) / 2, sd)
    except ArithmeticError:
        # A numerical marginal may decline to vouch for a figure. No test rests on this table.
        return blank
    return mean, sd, by_quantiles


def _diagnostics(values: Array) -> tuple[Array, Array]:
    """Bulk ESS and R-hat. Both work on ranks, which ArviZ's faults at tiny scales do not reach.

    A constant gets NaN, where ArviZ would count every draw as effective.
    """
    ess, r_hat = np.full((2, len(values)), np.nan)
    usable = np.isfinite(values).all((1, 2)) & (values != values[:, :1, :1]).any((1, 2))
    chosen = np.flatnonzero(usable)[:MOST_DIAGNOSED]
    if chosen.size and values.shape[2] >= 4:
        with np.errstate(all="ignore"):
            ess[chosen] = array_stats.ess(values[chosen], method="bulk")
            r_hat[chosen] = array_stats.rhat(values[chosen])
    return ess, r_hat
