"""Judge a run by R-hat, effective sample size and divergences, and say what to try."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy import special, stats

MAX_RHAT = 1.01
MIN_ESS = 400
_MIN_DRAWS = 8
_SUSPECTS = 25


class SamplingWarning(UserWarning):
    """The draws may not represent the posterior."""


def complaint(draws: xr.Dataset, statistics: xr.Dataset, *, as_written: bool) -> str | None:
    """What is wrong with a run and what to try, or None. ``draws`` are shaped (chain, draw, ...)."""
    problems, remedies = [], []
    rhat, ess = _worst_mixing(draws)
    if rhat[0] > MAX_RHAT:
        problems.append(f"the chains disagree (R-hat is {rhat[0]:.3f} for {rhat[1]}, above {MAX_RHAT})")
    if ess[0] < MIN_ESS:
        problems.append(f"the effective sample size (ESS) is {ess[0]:.0f} for {ess[1]}, below {MIN_ESS}")
    if problems:
        if as_written:
            remedies.append("rewrite=True, if this is a regression or a hierarchy")
        remedies.append("more draws and a longer tune")
    if rhat[0] > 1.2:
        remedies.append(
            "a trace plot, to look for several modes or a parameter that the data cannot identify"
        )
    if "diverging" in statistics and (divergences := int(statistics["diverging"].sum())):
        problems.append(f"{divergences} of {statistics['diverging'].size} transitions were divergent")
        remedies.append("target_accept=0.95 or higher, or the other of the centred and non-centred forms")
    if not problems:
        return None
    return f"These draws may be wrong: {'; '.join(problems)}. Try {'; '.join(remedies)}."


def _worst_mixing(draws: xr.Dataset) -> tuple[tuple[float, str], tuple[float, str]]:
    """The largest rank-normalised split R-hat and the smallest bulk ESS, each with its element's name."""
    rhats, sizes = [(1.0, "")], []
    for name, variable in draws.data_vars.items():
        values = variable.to_numpy()
        if values.shape[1] < _MIN_DRAWS:
            continue
        elements = values.reshape(*values.shape[:2], -1)
        for i in _suspects(elements):
            chains, index = elements[..., i].astype(float), np.unravel_index(i, values.shape[2:])
            # Some elements are fixed, such as the diagonal of a correlation matrix.
            if np.ptp(chains) == 0:
                continue
            labels = [
                str(variable.get_index(dim)[j]) for dim, j in zip(variable.dims[2:], index, strict=True)
            ]
            label = f"{name}[{', '.join(labels)}]" if labels else str(name)
            half = chains.shape[1] // 2
            halves = np.concatenate([chains[:, :half], chains[:, -half:]])
            bulk, tail = _normal_scores(halves), _normal_scores(np.abs(halves - np.median(halves)))
            with np.errstate(all="ignore"):
                rhat = np.fmax(*array_stats.rhat(np.stack([bulk, tail]), method="identity"))
                ess = array_stats.ess(bulk, method="identity")
            rhats.append((float(np.nan_to_num(rhat, nan=np.inf, posinf=np.inf)), label))
            sizes.append((float(np.nan_to_num(ess)), label))
    return max(rhats), min(sizes, default=(0.0, "every variable"))


def _suspects(elements: NDArray) -> Iterable[int]:
    """All elements of a variable, or for a long one those that look worst by quick moment estimates."""
    chains, draws, size = elements.shape
    if size <= 4 * _SUSPECTS:
        return range(size)
    signs = np.empty((4, size))
    for start in range(0, size, _SUSPECTS):
        part = slice(start, start + _SUSPECTS)
        level = elements[:, : draws // 2 * 2, part].reshape(2 * chains, draws // 2, -1).astype(float)
        for row, x in enumerate([level, np.abs(level - level.mean(axis=(0, 1)))]):
            x = x - x.mean(axis=(0, 1))
            variance = np.maximum(np.square(x).mean(axis=(0, 1)), np.finfo(float).tiny)
            signs[2 * row, part] = np.square(x.mean(axis=1)).mean(axis=0) / variance
            signs[2 * row + 1, part] = (x[:, 1:] * x[:, :-1]).mean(axis=(0, 1)) / variance
    return np.unique(np.argsort(signs)[:, -_SUSPECTS:]).tolist()


def _normal_scores(chains: NDArray) -> NDArray:
    # ArviZ's own rank step takes longer than sampling a small model does.
    ranks = stats.rankdata(chains).reshape(chains.shape)
    return special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))
