"""Time ``solve`` beside default ``pm.sample`` with four chains, on the same models."""

import argparse
import logging

import numpy as np
import pymc as pm
from timing import best_time, print_table

import ppl_models as ppl


def regression(rows: int, columns: int, conjugate: bool) -> pm.Model:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) + rng.normal(0, 0.5, rows)
    with pm.Model() as model:
        sigma = 0.5 if conjugate else pm.HalfNormal("sigma", 2)
        pm.Normal("y", X @ pm.Normal("w", 0, 3, shape=columns), sigma, observed=y)
    return model


def robust_line(rows: int) -> pm.Model:
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    with pm.Model() as model:
        line = pm.Normal("a", 0, 3) + pm.Normal("b", 0, 3) * x
        pm.StudentT(
            "y", nu=4, mu=line, sigma=pm.HalfNormal("sigma", 2), observed=2 * x + rng.standard_t(4, rows)
        )
    return model


def varying_intercepts(groups: int) -> pm.Model:
    rng = np.random.default_rng(0)
    group, x = rng.integers(groups, size=10 * groups), rng.normal(size=10 * groups)
    with pm.Model() as model:
        a = pm.Normal("a", pm.Normal("mu", 0, 3), pm.HalfNormal("spread", 2), shape=groups)
        y = rng.normal(rng.normal(size=groups)[group] + x)
        pm.Normal("y", a[group] + pm.Normal("b", 0, 3) * x, pm.HalfNormal("sigma", 2), observed=y)
    return model


def crossed_effects(levels: int) -> pm.Model:
    rng = np.random.default_rng(0)
    indices = rng.integers(levels, size=(2, 25 * levels))
    y = rng.normal(sum(rng.normal(size=levels)[index] for index in indices))
    with pm.Model() as model:
        mean = pm.Normal("mu", 0, 3)
        for name, index in zip("ab", indices, strict=True):
            mean = mean + pm.HalfNormal(f"spread_{name}", 2) * pm.Normal(name, shape=levels)[index]
        pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=y)
    return model


def measure(name: str, model: pm.Model, repeats: int, draws: int) -> list[str]:
    """The best of two runs has a warm compile cache. The large models are sampled once, as that is slow."""
    explained = best_time(lambda: ppl.explain(model))
    solved = best_time(lambda: ppl.solve(model), repeats=2)
    sampled = best_time(
        lambda: pm.sample(draws, chains=4, model=model, random_seed=0, progressbar=False), repeats
    )
    return [name, f"{explained:.3f}", f"{solved:.3f}", f"{sampled:.2f}", f"{sampled / solved:.3g}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small model and few draws")
    quick = parser.parse_args().quick
    logging.getLogger("pymc").setLevel(logging.ERROR)
    cases = [
        ("conjugate, 100 x 3", lambda: regression(100, 3, conjugate=True), 2),
        ("unknown sigma, 100 x 3", lambda: regression(100, 3, conjugate=False), 2),
        ("three scalars, Student t line, 50 rows", lambda: robust_line(50), 2),
        ("three scalars, 8 x 8 crossed effects, 200 rows", lambda: crossed_effects(8), 2),
        ("two scalars, 300 groups, 3,000 rows", lambda: varying_intercepts(300), 2),
        ("conjugate, 100,000 x 20", lambda: regression(100_000, 20, conjugate=True), 1),
        ("unknown sigma, 100,000 x 20", lambda: regression(100_000, 20, conjugate=False), 1),
    ]
    print_table(
        ["Model", "`explain` (s)", "`solve` (s)", "`pm.sample` (s)", "Speed-up"],
        (
            measure(name, build(), 1 if quick else repeats, 100 if quick else 1000)
            for name, build, repeats in cases[: 1 if quick else None]
        ),
    )


if __name__ == "__main__":
    main()
