"""The tests that scores must pass, under one false-alarm rate.

Each takes the mean of a probe, which is 0 for right draws, and divides it by its standard error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc, ndtri, stdtrit

from analytic.scores import from_tails

from .findings import SUMMARIES, Rows, tabulate
from .mixing import Halves, Mixing, degrees_of_freedom
from .probes import LOCATION, PAIRS, SHAPES, SPREAD, PairProbe, Probe
from .reference import Array

# The effective sample sizes at which error bars can be trusted, and at which a run could have seen an error.
TRUSTED_ESS = 100
PASSING_ESS = 400
SHORTEST_CHAIN = 10
# How the false-alarm rate is shared out. Within a kind, each test gets an equal part.
SHARES = {"location": 0.2, "spread": 0.15, "shape": 0.2, "pairs": 0.3, "chains": 0.1, "distance": 0.05}
# Scores are taken this many at a time, which bounds memory. Pairs are formed within a block.
BLOCK = 512
# Of each kind of pair in a block, only the most suspicious few are worth an error bar.
PAIRS_EXAMINED = 12


@dataclass(frozen=True)
class Examination:
    """The findings, the smallest effective sample size, and the shift that is caught 95 times in 100."""

    findings: pd.DataFrame
    ess: float
    resolution: float | None


def examine(scores: Array, names: Sequence[str], false_alarm: float, ess: float, stuck: bool) -> Examination:
    """Test scores shaped (score, chain, draw).

    ``ess`` is that of the draws themselves, which caps the scores'. ``stuck`` says that some quantity
    stands still in one chain and not in another, which randomised scores would hide.
    """
    count, chains, length = scores.shape
    total, labels = chains * length, np.array(names)
    level = {kind: share * false_alarm for kind, share in SHARES.items()}
    distances = list(_distance_tests(scores, labels, level["distance"] / count))
    if length < SHORTEST_CHAIN:
        return Examination(tabulate(distances), min(ess, chains, TRUSTED_ESS - 1), None)

    groups = [(scores[at : at + BLOCK], labels[at : at + BLOCK]) for at in range(0, count, BLOCK)]
    pair_count = sum(2 * len(block) * (len(block) - 1) for block, _ in groups)
    if count > 1:
        groups.append((_summaries(scores), np.array(SUMMARIES)))
    series_count = sum(len(block) for block, _ in groups)
    pooled: list[Rows] = []
    by_chain: list[Rows] = []
    slowest, slowest_location = 1.0, 1.0
    for index, (block, block_labels) in enumerate(groups):
        basics = {probe: probe(block) for probe in (LOCATION, SPREAD)}
        halves = {probe: Halves.of(values) for probe, values in basics.items()}
        mixing = {probe: half.pooled() for probe, half in halves.items()}
        location_time = np.nan_to_num(mixing[LOCATION].time, nan=total)
        # Draws that only change sign have a constant spread, and are not stuck.
        spread_time = np.where(np.isnan(mixing[SPREAD].time), location_time, mixing[SPREAD].time)
        for probe, values in basics.items():
            each = level[probe.test] / series_count
            rows = _mean_test(probe, block_labels, values, mixing[probe], each, total)
            pooled.append(_allow_for_shift(rows, block))
        for probe in SHAPES:
            values, each = probe(block), level["shape"] / (series_count * len(SHAPES))
            pooled.append(_shape_test(probe, block_labels, values, spread_time, each))
        if index * BLOCK >= count:
            continue
        slowest_location = max(slowest_location, location_time.max())
        slowest = max(slowest, slowest_location, spread_time.max())
        if len(block) > 1:
            each = level["pairs"] / pair_count
            pooled += [_pair_test(pair, block, block_labels, spread_time, each) for pair in PAIRS]
        if chains > 1 and not stuck:
            by_chain += _chain_tests(basics, halves, block_labels, level["chains"] / (2 * count * chains))

    ess = min(ess, total / slowest)
    pooled = [rows | {"trusted": np.minimum(rows["ess"], ess) >= TRUSTED_ESS} for rows in pooled]
    limit = -stdtrit(
        degrees_of_freedom(np.array(total / slowest_location)), level["location"] / series_count / 2
    )
    resolution = float((limit + ndtri(0.95)) * np.sqrt(slowest_location / total))
    return Examination(tabulate(distances + pooled + by_chain), ess, resolution)


def _summaries(scores: Array) -> Array:
    """Two more standard normals, which gather errors too small to see in any one score."""
    count, squares = len(scores), np.einsum("i...,i...->...", scores, scores)
    return np.stack(
        [scores.sum(0) / np.sqrt(count), from_tails(chdtr(count, squares), chdtrc(count, squares))]
    )


def _mean_test(
    probe: Probe | PairProbe,
    labels: Array,
    values: Array,
    mixing: Mixing,
    level: float,
    if_constant: float = 1,
) -> Rows:
    """Student's test of a zero mean, for values shaped (..., chain, draw).

    The mean of a skewed probe is far from normal. On its long side the sample variance grows with the
    mean, and on its short side the exact variance of 1 is the larger, so the larger of them is safe on both.
    """
    total = values.shape[-2] * values.shape[-1]
    mean = values.mean((-2, -1))
    variance = np.maximum(np.einsum("...cd,...cd->...", values, values) / total - mean**2, 1)
    ess = total / np.nan_to_num(mixing.cautious_time, nan=if_constant)
    return {
        "quantity": labels,
        "test": probe.test,
        "error": mean * np.sqrt(ess / variance),
        "limit": -stdtrit(mixing.dof, level / 2),
        "unit": "standard errors",
        "ess": ess,
        "reading": np.where(mean < 0, probe.too_low, probe.too_high),
    }


def _allow_for_shift(rows: Rows, scores: Array) -> Rows:
    """A shift alone raises the mean of z², and must not be read as width."""
    wide = rows["reading"] == SPREAD.too_high
    shifted = scores.mean((-2, -1)) ** 2 > scores.var((-2, -1)) - 1
    return rows | {"reading": np.where(wide & shifted, "too far from the exact centre", rows["reading"])}


def _shape_test(probe: Probe | PairProbe, labels: Array, values: Array, floor: Array, level: float) -> Rows:
    """A tail that is seldom visited says little of its own mixing, so it gets at least the spread's time."""
    total = values[0].size
    time, dof = floor.copy(), degrees_of_freedom(total / floor)
    # A test that passes with that time would pass with a longer one, so only the rest need their own.
    doubtful = np.abs(values.mean((1, 2))) * np.sqrt(total / floor) > -ndtri(level / 2)
    if doubtful.any():
        own = Halves.of(values[doubtful]).pooled()
        time[doubtful] = np.fmax(own.cautious_time, floor[doubtful])
        dof[doubtful] = np.minimum(own.dof, dof[doubtful])
    return _mean_test(probe, labels, values, Mixing(time, time, dof), level)


def _pair_test(pair: PairProbe, scores: Array, labels: Array, times: Array, level: float) -> Rows:
    """All means come from one matrix product. Leaving the unremarkable ones untested raises no alarm."""
    first, second = pair.first(scores), pair.second(scores)
    sums = first.reshape(len(scores), -1) @ second.reshape(len(scores), -1).T
    distinct = ~np.eye(len(scores), dtype=bool)
    rows, columns = np.nonzero(np.triu(distinct) if pair.first is pair.second else distinct)
    floor = np.minimum(times[rows], times[columns])
    chosen = np.argsort(-np.abs(sums[rows, columns]) / np.sqrt(floor))[:PAIRS_EXAMINED]
    rows, columns = rows[chosen], columns[chosen]
    both = labels[rows] + " and " + labels[columns]
    return _shape_test(pair, both, first[rows] * second[columns], floor[chosen], level)


def _chain_tests(
    basics: dict[Probe, Array], halves: dict[Probe, Halves], labels: Array, level: float
) -> list[Rows]:
    """Each chain alone. One that is off spoils the pooled error bars, so it is held to the others' mixing.

    Where the others disagree among themselves too, the run is badly mixed, and these tests are not trusted.
    """
    tests, slowest = [], np.ones(())
    for probe, values in basics.items():
        _, chains, length = values.shape
        own, others = halves[probe].each_chain(), halves[probe].other_chains()
        time = np.nan_to_num(np.maximum(own.time, others.time), nan=chains * length)
        mixing = Mixing(time, np.fmax(time, np.maximum(own.cautious_time, others.cautious_time)), others.dof)
        slowest = np.maximum(slowest, time.max(0))
        where = labels[:, None] + np.array([f" in chain {chain}" for chain in range(chains)])
        rows = _mean_test(probe, where, values[:, :, None, :], mixing, level, length)
        tests.append(
            _allow_for_shift(rows, basics[LOCATION][:, :, None, :]) | {"test": f"{probe.test} of one chain"}
        )
    trusted = np.broadcast_to(chains * length / slowest >= TRUSTED_ESS, time.shape)
    return [rows | {"trusted": trusted} for rows in tests]


def _distance_tests(scores: Array, labels: Array, level: float) -> Iterator[Rows]:
    """Errors that no slow mixing explains.

    If one right draw lies beyond c with probability p, then a share q of them does so with probability
    at most p / q, however they depend on each other (Markov's inequality).
    """
    sizes = np.abs(scores).reshape(len(scores), -1)
    total = sizes.shape[1]
    for test, size, share, reading in (
        ("farthest draw", sizes.max(1), 1 / total, "out where no right draw goes"),
        ("typical draw", np.partition(sizes, total // 2)[:, total // 2], 0.5, "far off in most draws"),
    ):
        limit = -ndtri(level * share / 4)
        yield {
            "quantity": labels,
            "test": test,
            "error": size,
            "limit": limit,
            "unit": "sd",
            "reading": reading,
        }
