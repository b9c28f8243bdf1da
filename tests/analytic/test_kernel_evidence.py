"""MLE-II for kernels."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import analytic as an
from analytic.kernels import RBF, Constant, Linear, Matern

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 6, (40, 2))
NOISE = RNG.normal(size=40)
Y = 2 * np.sin(1.5 * X[:, 0]) + 0.3 * NOISE
T = X[:, :1]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RBF(), sk.RBF()),
        (Matern(nu=1.5), sk.Matern(nu=1.5)),
        (sk.RBF(), sk.RBF()),
        (RBF() * Constant(), sk.RBF()),
    ],
)
def test_the_optimum_is_scikit_learns(ours, theirs):
    peer = GaussianProcessRegressor(1.0 * theirs + sk.WhiteKernel(), alpha=0).fit(T, Y)
    prior = an.maximize_kernel_evidence(X=T, y=Y, kernel=ours)
    assert prior.log_evidence(X=T, y=Y) == pytest.approx(peer.log_marginal_likelihood(), abs=1e-6)
    assert 1 / prior.noise_precision == pytest.approx(peer.kernel_.k2.noise_level, rel=1e-3)
    assert prior.boundary == ()
    assert prior.X is None


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    plain = an.maximize_kernel_evidence(X=T, y=Y)
    scaled = an.maximize_kernel_evidence(X=1.7e9 + 3600 * T, y=unit * Y, kernel=RBF(length=1e-3))
    assert scaled.noise_precision * unit**2 == pytest.approx(plain.noise_precision, rel=1e-5)
    assert scaled.kernel.variance / unit**2 == pytest.approx(plain.kernel.variance, rel=1e-4)
    assert scaled.kernel.length / 3600 == pytest.approx(plain.kernel.length, rel=1e-5)


def test_the_linear_kernel_has_the_optimum_of_linear_regression():
    y = X @ [0.5, -1] + NOISE
    process, regression = (
        an.maximize_kernel_evidence(X=X, y=y, kernel=Linear()),
        an.maximize_evidence(X=X, y=y),
    )
    assert process.noise_precision == pytest.approx(regression.noise_precision, rel=1e-4)
    assert 1 / process.kernel.variance == pytest.approx(regression.precision, rel=1e-4)


def test_a_huge_level_goes_to_the_constant():
    far, near = (
        an.maximize_kernel_evidence(X=T, y=Y + level, kernel=RBF() + Constant()) for level in (1e9, 1e3)
    )
    assert far.kernel.right.variance == pytest.approx(1e18, rel=0.05)
    assert far.noise_precision == pytest.approx(near.noise_precision, rel=0.01)


def test_a_column_that_y_ignores_gets_a_long_length():
    used, ignored = an.maximize_kernel_evidence(X=X, y=Y, kernel=RBF(length=[1, 1])).kernel.length
    assert ignored > 10 * used


def test_no_noise_is_reported_and_usable():
    prior = an.maximize_kernel_evidence(X=T, y=np.sin(T))
    assert "noise is negligible" in repr(prior)
    assert prior.update(X=T, y=np.sin(T)).predictive(X=[[2.0]]).mean() == pytest.approx([np.sin(2)], abs=1e-4)


def test_no_signal_is_reported_and_leaves_all_to_the_noise():
    x, y = np.repeat(np.arange(10.0), 2), np.tile([2.0, -2], 10)
    prior = an.maximize_kernel_evidence(X=x, y=y)
    assert any("explains nothing" in note for note in prior.boundary)
    assert prior.noise_precision == pytest.approx(0.25, rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"y": 0 * Y}, "all zero"), ({"y": Y, "kernel": lambda A, B: np.ones(3)}, "must have shape")],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        an.maximize_kernel_evidence(X=T, **arguments)
