"""How often the draws check raises a false alarm and how often it catches a fault, beside two flat rules."""

import argparse
import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from timing import best_time, print_table

from ppl_models.checks import check_draws

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from synthetic_chains import FAULTS, RIGHT, gaussian

RULES = ("check_draws", "PyMC's tolerances", "Inference Gym's rule")
# 10,000 runs in all. A run costs about as much as it has dimensions.
RUNS = dict.fromkeys(RIGHT, 820) | {"20 dimensions": 140, "200 dimensions": 20}
RUNS_A_FAULT = 100
BATCH = 20


def margins(exact):
    """The exact distribution, elementwise."""
    return stats.norm(exact.mean, np.sqrt(np.diag(exact.cov))) if hasattr(exact, "cov") else exact


def pymc_rejects(draws, exact):
    """Mean and variance at rtol 0.1 and atol 0.05, and Kolmogorov-Smirnov at 0.001 on every fifth draw."""
    flat = draws.reshape(-1, *draws.shape[2:])
    for sampled, wanted in ((flat.mean(0), exact.mean()), (flat.var(0), exact.var())):
        if np.all(np.isfinite(wanted)) and not np.allclose(sampled, wanted, rtol=0.1, atol=0.05):
            return True
    if hasattr(exact, "pmf"):
        return False
    uniform = exact.cdf(flat[::5])
    return bool(np.any(stats.ks_1samp(uniform, lambda u: u, method="asymp").pvalue < 0.001))


def gym_rejects(draws, exact):
    """Mean and variance within five standard errors, each from its own effective sample size."""
    for values, wanted in ((draws, exact.mean()), ((draws - draws.mean((0, 1))) ** 2, exact.var())):
        mean, sd = values.mean((0, 1)), values.std((0, 1))
        ess = array_stats.ess((values - mean) / sd, chain_axis=0, draw_axis=1, method="mean")
        # A moment that does not exist is NaN, and rejects nothing.
        if np.any(np.abs(mean - wanted) > 5 * sd / np.sqrt(ess)):
            return True
    return False


def run_batch(task):
    name, seed, runs = task
    rng, counts = np.random.default_rng(seed), Counter()
    for _ in range(runs):
        draws, exact = (RIGHT | FAULTS)[name](rng)
        report = check_draws({"x": draws}, {"x": exact})
        exact = margins(exact)
        rejections = (report.verdict == "fail", pymc_rejects(draws, exact), gym_rejects(draws, exact))
        counts.update(rule for rule, rejected in zip(RULES, rejections, strict=True) if rejected)
        counts.update(runs=1, inconclusive=int(report.verdict == "inconclusive"))
    return name, counts


def measure(pool, runs, seed):
    """For each kind of chain, how many runs each rule rejected."""
    tasks = [
        (name, (seed, kind, start), min(BATCH, count - start))
        for kind, (name, count) in enumerate(runs.items())
        for start in range(0, count, BATCH)
    ]
    totals = {name: Counter() for name in runs}
    for name, counts in pool.imap_unordered(run_batch, tasks):
        totals[name].update(counts)
    return totals | {"**all**": sum(totals.values(), Counter())}


def print_rates(heading, totals, digits):
    columns = (*RULES, "inconclusive")
    rows = (
        [
            name,
            f"{counts['runs']:,}",
            *(f"{counts[column] / counts['runs']:.{digits}%}" for column in columns),
        ]
        for name, counts in totals.items()
    )
    print_table([heading, "runs", *RULES, "check_draws inconclusive"], rows)


def time_check(dim, repeats):
    draws, exact = gaussian(dim)(np.random.default_rng(0))
    return f"{1000 * best_time(lambda: check_draws({'x': draws}, {'x': exact}), repeats):.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two runs of each kind")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    with Pool(options.processes) as pool:
        right = measure(pool, dict.fromkeys(RIGHT, 2) if options.quick else RUNS, seed=0)
        print_rates("False alarms on right draws", right, digits=2)
        faulty = measure(pool, dict.fromkeys(FAULTS, 2 if options.quick else RUNS_A_FAULT), seed=1)
        print_rates("Faults caught", faulty, digits=0)
    timings = ([dim, time_check(dim, 1 if options.quick else 3)] for dim in (2, 20, 200))
    print_table(["Dimensions", "One check of 4 × 1,000 draws"], timings)


if __name__ == "__main__":
    main()
