"""The regression's update and MLE-II, beside bare BLAS, SciPy and scikit-learn."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.linalg import lstsq
from sklearn.linear_model import BayesianRidge
from timing import best_time, print_table

import analytic as an
from analytic.belief import Array

type Row = list[object]
type Comparison = Callable[[Array, Array, int], Row]

PRIOR = an.LinearRegression(precision=2.0, noise_precision=0.5)


def well_conditioned(X: Array, y: Array, repeats: int) -> Row:
    ours = best_time(partial(PRIOR.update, X=X, y=y), 4 * repeats)
    bare = best_time(lambda: (X.T @ X, X.T @ y), 4 * repeats)
    return [milliseconds(ours), milliseconds(bare), f"{ours / bare:.2f}"]


def ill_conditioned(X: Array, y: Array, repeats: int) -> Row:
    """An intercept, two columns that agree to six digits, and y near 1e9."""
    X[:, 0], X[:, 1], y = 1, X[:, 2] + 1e-6 * X[:, 1], y + 1e9
    ours, peer = best_time(partial(PRIOR.update, X=X, y=y), repeats), best_time(lambda: lstsq(X, y), repeats)
    return [milliseconds(ours), milliseconds(peer), f"{peer / ours:.1f}x"]


def mle_ii(X: Array, y: Array, repeats: int) -> Row:
    ridge = BayesianRidge(fit_intercept=False)
    ours = best_time(partial(an.maximize_evidence, X=X, y=y), 2 * repeats)
    peer = best_time(partial(ridge.fit, X, y), repeats)
    theirs = an.LinearRegression(precision=ridge.lambda_, noise_precision=ridge.alpha_)
    gain = an.maximize_evidence(X=X, y=y).log_evidence(X=X, y=y) - theirs.log_evidence(X=X, y=y)
    return [milliseconds(ours), milliseconds(peer), f"{peer / ours:.1f}x", f"{gain:+.6f}"]


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.4g} ms"


def measure(compare: Comparison, sizes: list[tuple[int, int]]) -> Iterator[Row]:
    for count, width in sizes:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(count, width))
        y = X @ rng.normal(size=width) + rng.normal(size=count)
        yield [f"{count:,} x {width}", *compare(X, y, 3 if X.size > 10**6 else 100)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes only")
    large = [] if parser.parse_args().quick else [(10_000, 20), (1_000_000, 20), (200_000, 200)]
    sizes = [(100, 3), *large]
    print_table(
        ["Well conditioned", "update", "X.T @ X and X.T @ y", "Time ratio"], measure(well_conditioned, sizes)
    )
    print_table(
        ["Ill conditioned", "update", "scipy.linalg.lstsq", "Speed-up"], measure(ill_conditioned, sizes)
    )
    header = ["MLE-II", "maximize_evidence", "BayesianRidge", "Speed-up", "Gain in log evidence"]
    print_table(header, measure(mle_ii, sizes))


if __name__ == "__main__":
    main()
