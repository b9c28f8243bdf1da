"""Time ``sample`` beside ``pm.sample``: the least bulk ESS a second, four chains, the whole call.

Each sampler runs in a process of its own. "First" is that process's first call, with a warm disk cache, and
"repeat" is its second, on new data. "Empty" is a first call with an empty disk cache.
"""

import argparse
import logging
import multiprocessing
import os
import signal
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from timing import best_time, print_table

import analytic as an
import ppl_models as ppl

OURS = "ppl.sample"
PEERS: dict[str, dict[str, Any]] = {
    "nutpie": {"nuts_sampler": "nutpie"},
    "nutpie, low rank": {"nuts_sampler": "nutpie", "nuts": {"adaptation": "low_rank"}},
    "PyMC NUTS": {"nuts_sampler": "pymc"},
    "NumPyro": {"nuts_sampler": "numpyro"},
}
MODELS = {
    "mean": ("Gaussian mean, 50 rows", "2x, 10x"),
    "regression": ("Regression 50 x 3", "2x, 10x"),
    "lasso": ("Lasso 100,000 x 20", "20x, 100x"),
    "logistic": ("Logistic 200 x 2", "0.9x, 2x"),
    "long-logistic": ("Logistic 5,000 x 10", "0.9x, 0.9x"),
}

type Judge = Callable[[Any], str]


class Run(NamedTuple):
    seconds: float
    ess: float
    verdict: str

    @property
    def rate(self) -> float:
        return self.ess / self.seconds


def problem(name: str, seed: int, rows: int = 100_000) -> tuple[Any, Judge]:
    """A model, and the function that gives the verdict on its draws."""
    import pymc as pm

    rng = np.random.default_rng(seed)
    with pm.Model() as model:
        if name == "mean":
            y = rng.normal(1, 1.5, 50)
            pm.Normal("y", pm.Normal("mu", 0, 2), 1.5, observed=y)
            return model, judge(lambda: an.GaussianMean(mean=0, sd=2, noise_sd=1.5).update(y=y))
        if name == "regression":
            X = rng.normal(size=(50, 3))
            y = X @ [1, -2, 0.5] + rng.normal(0, 0.5, 50)
            pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=3), 0.5, observed=y)
            return model, judge(
                lambda: an.LinearRegression(precision=0.25, noise_precision=4).update(X=X, y=y)
            )
        if name == "lasso":
            X = 0.9**0.5 * rng.normal(size=(rows, 1)) + 0.1**0.5 * rng.normal(size=(rows, 20))
            y = X @ rng.normal(size=20) + rng.normal(size=rows)
            pm.Normal("y", X @ pm.Laplace("w", 0, 1, shape=20), pm.HalfNormal("sigma", 2), observed=y)
            # These priors move a weight by about 0.01 sd from the flat prior's answer, too little to be seen.
            flat = judge(lambda: an.NormalGammaRegression.flat().update(X=X, y=y))
            return model, lambda draws: flat({"w": draws["w"], "tau": draws["sigma"] ** -2})
        X = rng.normal(size=(200, 2) if name == "logistic" else (5_000, 10))
        y = rng.logistic(X @ rng.normal(0, 0.5, X.shape[1])) > 0
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", 0, 2, shape=X.shape[1]), observed=y.astype(int))
        return model, judge(lambda: ppl.solve(model)) if name == "logistic" else lambda _: "no reference"


def judge(reference: Callable[[], Any]) -> Judge:
    return lambda draws: ppl.check_draws(draws, reference()).verdict


def timed(sampler: str, model: Any, seed: int, **options: int) -> tuple[float, Any]:
    import pymc as pm

    sample, began = ppl.sample, time.perf_counter()
    if sampler == OURS:
        tree = sample(model, seed=seed, progressbar=False, **options)
    else:
        options |= PEERS[sampler]
        tree = pm.sample(chains=4, model=model, random_seed=seed, progressbar=False, **options)
    return time.perf_counter() - began, tree


def judged(seconds: float, tree: Any, verdict: Judge) -> Run:
    import arviz as az

    ess = min(float(values.min()) for values in az.ess(tree, method="bulk").data_vars.values())
    draws = {name: values.to_numpy() for name, values in tree["posterior"].data_vars.items()}
    return Run(seconds, ess, verdict(draws))


def work(pipe: Connection, name: str, sampler: str, calls: int, options: dict[str, int]) -> None:
    """Send each call's time as it ends, and then the runs. Judging earlier would warm the repeat."""
    import arviz  # noqa: F401
    import nutpie  # noqa: F401

    if sampler == "NumPyro":
        import pymc.sampling.jax  # noqa: F401
    # In a group of its own, the process can be stopped together with PyMC's workers.
    os.setpgrp()
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    results = []
    for seed in range(calls):
        model, verdict = problem(name, seed)
        pipe.send("ready")
        results.append((*timed(sampler, model, seed, **options), verdict))
        pipe.send("done")
    pipe.send([] if options else [tuple(judged(*result)) for result in results])


def in_new_process(name: str, sampler: str, calls: int, cap: float, **options: int) -> list[Run] | None:
    """The runs, or None if a call took longer than ``cap`` seconds."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=work, args=(theirs, name, sampler, calls, options))
    process.start()
    theirs.close()
    try:
        for _ in range(calls):
            ours.recv()
            if not ours.poll(cap):
                return None
            ours.recv()
        runs = [Run(*run) for run in ours.recv()]
        process.join()
        return runs
    finally:
        if process.is_alive() and process.pid and os.getpgid(process.pid) == process.pid:
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def with_empty_cache(name: str, sampler: str, cap: float) -> list[Run] | None:
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTENSOR_FLAGS"] = f"{flags},base_compiledir={folder}"
        try:
            return in_new_process(name, sampler, 1, cap)
        finally:
            os.environ["PYTENSOR_FLAGS"] = flags


def race(name: str, peers: list[str], cap: float, results: dict[str, list[Run]]) -> Iterator[list[str]]:
    """A row for each sampler. ``results`` gains the first and the repeat run of those that finish."""
    for sampler in [OURS, *peers]:
        # Both of nutpie's adaptations run the same compiled code, and NumPyro keeps none on disk.
        if sampler != "NumPyro" and not (sampler == "nutpie, low rank" and "nutpie" in peers):
            in_new_process(name, sampler, 1, cap, draws=2, tune=2)
        runs = in_new_process(name, sampler, 2, cap)
        if runs is None:
            yield [MODELS[name][0], sampler, f"over {cap:.0f} s", "", "", ""]
            continue
        results[sampler] = runs
        empty = with_empty_cache(name, sampler, cap) if sampler in (OURS, "nutpie") else None
        runs += empty or []
        cells = [f"{run.rate:,.0f} ({run.seconds:.2f} s)" for run in runs] + [""] * (not empty)
        yield [MODELS[name][0], sampler, *cells, ", ".join(dict.fromkeys(run.verdict for run in runs))]


def speed_ups(name: str, results: dict[str, list[Run]]) -> list[str]:
    cells = []
    for call in range(3):
        rates = {sampler: runs[call].rate for sampler, runs in results.items() if call < len(runs)}
        ours, best = rates.pop(OURS, 0), max(rates, key=rates.__getitem__, default=None)
        cells.append(f"{ours / rates[best]:,.1f}x ({best})" if best else "")
    return [MODELS[name][0], *cells, MODELS[name][1]]


def growth(runs: list[Run]) -> Iterator[list[str]]:
    """The lasso at ten times the rows, beside the one pass that summarises them."""
    from analytic.summaries import summarize_regression

    timed(OURS, problem("lasso", 0)[0], 0)
    for rows in (100_000, 1_000_000):
        model, verdict = problem("lasso", 1, rows)
        seconds, tree = min((timed(OURS, model, seed) for seed in range(3)), key=lambda pair: pair[0])
        runs.append(judged(seconds, tree, verdict))
        table = np.random.default_rng(0).normal(size=(rows, 20))
        summary = best_time(lambda table=table: summarize_regression(table, table[:, 0] ** 2))
        nuts = tree["posterior"].attrs["sampling_time"]
        yield [f"{rows:,}", *(f"{x:.2f}" for x in (seconds, nuts, summary)), runs[-1].verdict]


def repeat_compare(runs: list[Run]) -> Iterator[list[str]]:
    def inputs(seed: int) -> dict[str, tuple[Any, dict[str, Any]]]:
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(50, 3)), rng.normal(size=50)
        return {
            "mean": (an.GaussianMean(mean=0, sd=2, noise_sd=1.5), {"y": y}),
            "regression": (an.LinearRegression(precision=0.25, noise_precision=4), {"X": X, "y": y}),
        }

    for name in inputs(0):
        for seed in range(2):
            prior, data = inputs(seed)[name]
            began = time.perf_counter()
            verdict = ppl.compare(prior, seed=seed, progressbar=False, **data).verdict
            runs.append(Run(time.perf_counter() - began, np.nan, verdict))
        yield [MODELS[name][0], f"{runs[-1].seconds:.2f}", verdict]


def main() -> None:
    parts = [*MODELS, "growth", "compare"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=parts, default=parts, help="by default, all")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--cap", type=float, default=120, help="the seconds that one call may take")
    arguments = parser.parse_args()
    results: dict[str, dict[str, list[Run]]] = {name: {} for name in MODELS if name in arguments.rows}
    if results:
        print_table(
            ["Model", "Sampler", "First (ESS/s)", "Repeat (ESS/s)", "Empty cache (ESS/s)", "`check_draws`"],
            (row for name in results for row in race(name, arguments.peers, arguments.cap, results[name])),
        )
        print_table(
            ["Speed-up on the best peer", "First", "Repeat", "Empty cache", "Target (first, repeat)"],
            (speed_ups(name, runs) for name, runs in results.items()),
        )
    runs = [run for samplers in results.values() for run in samplers.get(OURS, [])]
    if "growth" in arguments.rows:
        header = ["Lasso, rows", "Repeat call (s)", "NUTS in it (s)", "Summary alone (s)", "`check_draws`"]
        print_table(header, growth(runs))
    if "compare" in arguments.rows:
        print_table(["Model", "Repeat `compare` (s)", "Verdict"], repeat_compare(runs))
    if any(run.verdict not in ("pass", "no reference") for run in runs):
        raise SystemExit("Some of ppl.sample's draws did not pass their check.")


if __name__ == "__main__":
    main()
