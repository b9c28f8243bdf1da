"""Autocorrelation times of many series at once, and how well each is known.

ArviZ estimates one series at a time and gives no degrees of freedom. The tests need thousands, with them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft
from scipy.special import chdtri

from .reference import Array


@dataclass(frozen=True)
class Mixing:
    """For each series, the draws that one independent draw is worth, and a cautious form for error bars."""

    time: Array
    cautious_time: Array
    dof: Array


@dataclass(frozen=True)
class Halves:
    """The autocovariances (..., chain, lag) and the two half-chain means (..., chain, 2) of each series."""

    autocovariance: Array
    means: Array

    @classmethod
    def of(cls, series: Array) -> Self:
        """From series shaped (..., chain, draw). Splitting the chains makes a drift count as slow mixing."""
        length = series.shape[-1] // 2
        halves = series[..., : 2 * length].reshape(*series.shape[:-1], 2, length)
        # Taking off the first draw leaves exact zeros where a chain never moves.
        moves = halves - halves[..., :1]
        mean_move = moves.mean(-1, keepdims=True)
        padded = fft.next_fast_len(2 * length, real=True)
        spectrum = fft.rfft((moves - mean_move).astype(np.float32), padded)
        power = (spectrum.real**2 + spectrum.imag**2).mean(-2)
        return cls(fft.irfft(power, padded)[..., :length] / length, (halves[..., :1] + mean_move)[..., 0])

    def pooled(self) -> Mixing:
        """From all chains together, so that chains which disagree count as slow."""
        means = self.means.reshape(*self.means.shape[:-2], -1)
        return _mixing(self.autocovariance.mean(-2), _variance(means), means.shape[-1])

    def each_chain(self) -> Mixing:
        """From each chain alone."""
        return _mixing(self.autocovariance, _variance(self.means), 2)

    def other_chains(self) -> Mixing:
        """For each chain, from all the others, whose distance from a mean of zero counts as slow mixing."""
        chains = self.means.shape[-2]
        count, squares = 2 * (chains - 1), (self.means**2).sum(-1)
        between = (squares.sum(-1, keepdims=True) - squares) / count
        others = (self.autocovariance.sum(-2, keepdims=True) - self.autocovariance) / (chains - 1)
        return _mixing(others, between, count)


def _variance(means: Array) -> Array:
    return np.var(means - means[..., :1], axis=-1, ddof=1)


def _mixing(autocovariance: Array, between: Array, halves: int) -> Mixing:
    """Geyer's initial monotone sequence. The time of a constant series is NaN."""
    length = autocovariance.shape[-1]
    variance = autocovariance[..., 0] + between
    variance = np.where(variance > 0, variance, np.nan)
    pairs = autocovariance[..., : length - 1 : 2] + autocovariance[..., 1::2] + 2 * between[..., None]
    pairs = np.maximum(np.minimum.accumulate(pairs, axis=-1), 0)
    # An antithetic chain gets no credit: a time below one is known too poorly to build an error bar on.
    time = np.maximum(2 * pairs.sum(-1) / variance - 1, 1)
    window = 4 * np.count_nonzero(pairs, axis=-1) + 1
    total = halves * length
    dof = np.minimum(np.maximum(total / window, 1), degrees_of_freedom(total / np.fmax(time, 1)))

    # A weak, slow component hides in the noise of single autocorrelations, but shows in long sums of them.
    widths = np.maximum(length // np.array([16, 4]), 1)
    tapers = np.maximum(1 - np.arange(length)[:, None] / widths, 0)
    long_sums = 2 * (autocovariance + between[..., None]) @ tapers - variance[..., None]
    long_times = np.concatenate([long_sums, length * between[..., None]], axis=-1) / variance[..., None]
    long_dofs = np.append(1.5 * total / widths, halves - 1)
    hidden = np.any(long_times > time[..., None] * chdtri(long_dofs, 0.003) / long_dofs, axis=-1)
    cautious_time = np.where(hidden, long_times.max(-1), time)
    return Mixing(time, cautious_time, np.where(hidden, np.minimum(dof, halves - 1), dof))


def degrees_of_freedom(ess: Array) -> Array:
    """The most that an estimated effective sample size is credited with."""
    return np.maximum(ess / 10, 1)
