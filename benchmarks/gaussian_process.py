"""Gaussian process fit, prediction and MLE-II, beside scikit-learn's."""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk
from timing import best_time, print_table

import analytic as an
from analytic.belief import Array

NOISE_VARIANCE = 0.09
KERNELS = {
    "RBF": (an.kernels.RBF(length=1.5, variance=2), 2 * sk.RBF(1.5)),
    "Matérn 5/2": (an.kernels.Matern(length=1.5, variance=2), 2 * sk.Matern(1.5, nu=2.5)),
}


def problem(rows: int) -> tuple[Array, Array, Array]:
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, rows, 3))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, np.sqrt(NOISE_VARIANCE), rows), new


def timings(ours: float, theirs: float) -> list[str]:
    return [f"{1e3 * ours:.3g}", f"{1e3 * theirs:.3g}", f"{theirs / ours:.1f}x"]


def fit_and_predict(name: str, rows: int) -> Iterator[list[object]]:
    X, y, new = problem(rows)
    prior = an.GaussianProcess(kernel=KERNELS[name][0], noise_precision=1 / NOISE_VARIANCE)
    peer = GaussianProcessRegressor(KERNELS[name][1], alpha=NOISE_VARIANCE, optimizer=None).fit(X, y)
    posterior = prior.update(X=X, y=y)
    predictive, (mean, sd) = posterior.predictive(X=new), peer.predict(new, return_std=True)
    np.testing.assert_allclose(predictive.mean(), mean, atol=1e-8)
    np.testing.assert_allclose(predictive.var(), sd**2 + NOISE_VARIANCE, atol=1e-8)
    steps = {
        "fit": (lambda: prior.update(X=X, y=y), lambda: peer.fit(X, y)),
        "mean and sd": (lambda: posterior.predictive(X=new), lambda: peer.predict(new, return_std=True)),
    }
    for step, calls in steps.items():
        yield [
            name,
            f"{rows:,}",
            step,
            *timings(*(best_time(call, 3 if rows > 1000 else 9) for call in calls)),
        ]


def tune(rows: int) -> list[object]:
    X, y, _ = problem(rows)
    peer = GaussianProcessRegressor(1.0 * sk.RBF() + sk.WhiteKernel(), n_restarts_optimizer=2, random_state=0)
    times = best_time(lambda: an.maximize_kernel_evidence(X=X, y=y), 1), best_time(lambda: peer.fit(X, y), 1)
    evidence = an.maximize_kernel_evidence(X=X, y=y).log_evidence(X=X, y=y)
    return [f"{rows:,}", *timings(*times), f"{evidence:.4f}", f"{peer.log_marginal_likelihood():.4f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="toy sizes only")
    quick = parser.parse_args().quick
    columns = ["Ours (ms)", "scikit-learn (ms)", "Speed-up"]
    sizes = [50] if quick else [100, 1000, 2500]
    rows = (row for name in KERNELS for size in sizes for row in fit_and_predict(name, size))
    print_table(["Kernel", "Rows, and new inputs", "Step", *columns], rows)
    header = ["MLE-II rows, three starts each", *columns, "Our log evidence", "scikit-learn's"]
    print_table(header, map(tune, [50] if quick else [100, 500]))


if __name__ == "__main__":
    main()
