"""Gaussian processes, kernels and features, against scikit-learn, mpmath and linear regression."""

import pickle
import tracemalloc

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from normal_score_laws import all_scores, assert_independent_normals
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk
from sklearn.preprocessing import PolynomialFeatures

import analytic as an
from analytic.features import Polynomial, RadialBasis, stack
from analytic.kernels import RBF, Constant, Linear, Matern, Nugget

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(9, 2)), RNG.normal(size=(4, 2))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=9)
PRIOR = an.GaussianProcess(kernel=Matern(length=1.5, variance=2) + Linear(variance=0.6), noise_precision=4)
WHITE = 2 * sk.RBF(1.5) + sk.WhiteKernel(0.3)
KERNELS = [
    (RBF(length=1.5, variance=2), 2 * sk.RBF(1.5)),
    (RBF(length=[0.7, 3]), sk.RBF([0.7, 3])),
    *((Matern(length=1.5, variance=2, nu=nu), 2 * sk.Matern(1.5, nu=nu)) for nu in (0.5, 1.5, 2.5, 3.2)),
    (Linear(variance=2) + Constant(variance=8) + RBF(), 2 * sk.DotProduct(2) + sk.RBF()),
    (Linear(variance=2) * RBF(length=3), 2 * sk.DotProduct(0) * sk.RBF(3)),
    (WHITE, WHITE),
    (Linear() * WHITE + WHITE, sk.DotProduct(0) * WHITE + WHITE),
]


@pytest.mark.filterwarnings("ignore:divide by zero encountered in log:RuntimeWarning:sklearn")
@pytest.mark.parametrize(("ours", "theirs"), KERNELS, ids=[repr(pair[0]) for pair in KERNELS])
def test_against_scikit_learn(ours, theirs):
    prior = an.GaussianProcess(kernel=ours, noise_precision=4)
    peer = GaussianProcessRegressor(theirs, alpha=0.25, optimizer=None).fit(X, Y)
    mean, cov = peer.predict(NEW, return_cov=True)
    posterior = prior.update(X=X, y=Y)
    assert prior.log_evidence(X=X, y=Y) == pytest.approx(peer.log_marginal_likelihood())
    assert posterior.predictive(X=NEW).mean() == pytest.approx(mean)
    assert posterior.predictive(X=NEW).var() == pytest.approx(cov.diagonal() + 0.25)
    assert posterior.joint_predictive(X=NEW).cov == pytest.approx(cov + 0.25 * np.eye(4))
    noise = np.diag(posterior.noise_variance(X=NEW))
    assert posterior.latent(X=NEW).cov + noise == pytest.approx(cov + 0.25 * np.eye(4))
    assert prior.latent(X=NEW).cov == pytest.approx(theirs(NEW, NEW))


@pytest.mark.parametrize("kernel", [Linear(variance=0.4), lambda A, B: 0.4 * A @ B.T])
def test_the_linear_kernel_is_linear_regression(kernel):
    process = an.GaussianProcess(kernel=kernel, noise_precision=4)
    regression = an.LinearRegression(precision=2.5, noise_precision=4)
    assert process.log_evidence(X=X, y=Y) == pytest.approx(regression.log_evidence(X=X, y=Y))
    assert process.loo(X=X, y=Y) == pytest.approx(regression.loo(X=X, y=Y))
    process, regression = process.update(X=X, y=Y), regression.update(X=X, y=Y)
    assert process.predictive(X=NEW).mean() == pytest.approx(regression.predictive(X=NEW).mean())
    assert process.joint_predictive(X=NEW).cov == pytest.approx(regression.joint_predictive(X=NEW).cov)
    assert process.next_input(X=NEW) == regression.next_input(X=NEW)


def test_sequential_updates_and_the_chain_rule():
    first = pickle.loads(pickle.dumps(PRIOR.update(X=X[:4], y=Y[:4])))
    rest = first.log_evidence(X=X[4:], y=Y[4:])
    assert PRIOR.log_evidence(X=X[:4], y=Y[:4]) + rest == pytest.approx(PRIOR.log_evidence(X=X, y=Y))
    assert first.joint_predictive(X=X[4:]).logpdf(y=Y[4:]) == pytest.approx(rest)
    assert first.update(X=X[4:], y=Y[4:]).mean == pytest.approx(PRIOR.update(X=X, y=Y).mean)
    assert first.update(X=[], y=[]) is first


def test_loo_is_refitting():
    refits = [
        PRIOR.update(X=np.delete(X, i, 0), y=np.delete(Y, i)).predictive(X=X[[i]]).logpdf(Y[i])[0]
        for i in range(9)
    ]
    assert PRIOR.loo(X=X, y=Y) == pytest.approx(refits)
    assert PRIOR.update(X=X[:3], y=Y[:3]).loo(X=X[3:], y=Y[3:]) == pytest.approx(refits[3:])


def test_f_obeys_bayes_rule_and_standardizes():
    posterior = PRIOR.update(X=X, y=Y)
    f = posterior.sample(4000, rng=0)["f"]
    joint = stats.multivariate_normal(cov=PRIOR.kernel(X, X)).logpdf(f) + stats.norm(f, 0.5).logpdf(Y).sum(
        axis=1
    )
    assert joint - posterior.logpdf(f=f) == pytest.approx(np.full(4000, PRIOR.log_evidence(X=X, y=Y)))
    assert posterior.marginal("f").var() == pytest.approx(posterior.cov.diagonal())
    assert_independent_normals(all_scores(posterior, {"f": f}))


def test_a_singular_f_has_draws_but_no_density_without_a_nugget():
    grid = np.linspace(0, 1, 30)
    latent = an.GaussianProcess(kernel=RBF(variance=3), noise_precision=4).latent(X=grid)
    f = latent.sample(4000, rng=0)["f"]
    assert np.abs(f.T @ f / 4000 - latent.cov).max() < 5 * 3 * np.sqrt(2 / 4000)
    with pytest.raises(ValueError, match="Nugget"):
        latent.logpdf(f=f)
    rough = an.GaussianProcess(kernel=RBF(variance=3) + Nugget(variance=0.01), noise_precision=4).latent(
        X=grid
    )
    witness = stats.multivariate_normal(cov=latent.cov + 0.01 * np.eye(30))
    assert rough.logpdf(f=f[:3]) == pytest.approx(witness.logpdf(f[:3]))


def test_a_plug_in_shows_in_the_first_score():
    joint = PRIOR.update(X=X, y=Y).joint_predictive(X=np.repeat(NEW[:1], 40, axis=0))
    (plug_in,) = (rival for mistake, rival in joint.rivals().items() if "plug-in" in mistake)
    scores = all_scores(joint, plug_in.sample(1000, rng=0))
    assert scores[:, 0].std() < 0.5
    assert_independent_normals(scores[:, 1:6])


@pytest.mark.parametrize("trend", [0, 1e18])
@pytest.mark.parametrize("noise_precision", [4, 1e8])
def test_timestamps_against_mpmath(trend, noise_precision):
    t = 1.7e9 + np.array([0, 1, 2.5, 4, 7, 3])
    y = np.array([0.3, 1, 1.5, 2.5, 3]) + np.sqrt(trend)
    kernel = RBF(length=3) + Linear(variance=2) + Constant(variance=trend) if trend else RBF(length=3)
    with mp.workdps(60):
        times = [mp.mpf(value) for value in t]
        K = mp.matrix(
            [[mp.exp(-((a - b) ** 2) / 18) + (trend and 2 * a * b + trend) for a in times] for b in times]
        )
        C, data = K[:5, :5] + mp.eye(5) / noise_precision, mp.matrix(y.tolist())
        mean, variance = (K[5, :5] * C**-1 * data)[0], K[5, 5] - (K[5, :5] * C**-1 * K[:5, 5])[0]
        evidence = -((data.T * C**-1 * data)[0] + mp.log(mp.det(2 * mp.pi * C))) / 2
    prior = an.GaussianProcess(kernel=kernel, noise_precision=noise_precision)
    latent = prior.update(X=t[:5], y=y).latent(X=t[5:])
    tolerance = 1e-4 if trend else 1e-9  # A y near 1e9 is itself known to 1e-7 only.
    assert latent.mean == pytest.approx([float(mean)], abs=tolerance, rel=0)
    assert latent.cov.item() == pytest.approx(float(variance), rel=tolerance)
    assert prior.log_evidence(X=t[:5], y=y) == pytest.approx(float(evidence), abs=tolerance)


def test_many_rows_cross_the_blocks_and_predictions_need_no_square_matrix():
    rng = np.random.default_rng(1)
    inputs, y, new = rng.normal(size=(300, 2)), rng.normal(size=300), rng.normal(size=(10000, 2))
    posterior = an.GaussianProcess(kernel=sk.RBF(0.8), noise_precision=4).update(X=inputs, y=y)
    tracemalloc.start()
    predictive = posterior.predictive(X=new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    mean, sd = (
        GaussianProcessRegressor(sk.RBF(0.8), alpha=0.25, optimizer=None).fit(inputs, y).predict(new, True)
    )
    assert np.allclose(predictive.mean(), mean)
    assert np.allclose(predictive.var(), sd**2 + 0.25)
    assert peak < 10e6


def test_callers_arrays_and_kernels_are_not_kept():
    inputs, kernel = X.copy(), sk.RBF(1.5)
    posterior = an.GaussianProcess(kernel=kernel, noise_precision=4).update(X=inputs, y=Y)
    before = posterior.predictive(X=NEW).mean()
    inputs[:], kernel.length_scale = 0, 9
    assert np.array_equal(posterior.predictive(X=NEW).mean(), before)


def test_frames_are_matched_by_name():
    posterior = PRIOR.update(X=pd.DataFrame(X, columns=["a", "b_1"]), y=pd.Series(Y))
    swapped = pd.DataFrame(NEW[:, ::-1], columns=["b_1", "a"])
    assert posterior.predictive(X=swapped).mean() == pytest.approx(posterior.predictive(X=NEW).mean())
    assert "given 9 rows" in repr(posterior)
    assert r"b\_1" in posterior._repr_latex_()


def test_features():
    assert Polynomial(degree=3)(X) == pytest.approx(PolynomialFeatures(3).fit_transform(X))
    assert Polynomial(degree=2)(np.array([100], np.int8)).tolist() == [[1, 100, 10000]]
    assert RadialBasis(centres=NEW, length=[2, 3])(X) == pytest.approx(sk.RBF([2, 3])(X, NEW))
    design = stack(Polynomial(degree=0), np.tanh)(X)
    assert design == pytest.approx(np.column_stack([np.ones(9), np.tanh(X)]))


def fit(kernel, noise_precision=4.0, X=X):
    return an.GaussianProcess(kernel=kernel, noise_precision=noise_precision).update(X=X, y=Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PRIOR.update(X=np.broadcast_to(1.0, (10**9, 2)), y=np.broadcast_to(1.0, 10**9)), "15,000"),
        (lambda: PRIOR.joint_predictive(X=np.zeros(10**5)), "15,000"),
        (lambda: PRIOR.update(X=X, y=Y[1:]), "rows differ"),
        (lambda: PRIOR.sample(3), "latent"),
        (lambda: fit(RBF()).predictive(X=[[1, 2, 3]]), r"\(N, 2\)"),
        (lambda: fit(RBF(length=1e3), 1e18), "No jitter"),
        (lambda: fit(lambda A, B: A @ B.T, X=X + 1.7e9), "kernels.Linear"),
        (lambda: fit(lambda A, B: -0.01 * A @ B.T), "positive semi-definite"),
        (lambda: fit(lambda A, B: A @ np.triu(np.ones((2, 2))) @ B.T), "symmetric"),
        (lambda: fit(lambda A, B: np.ones(len(A))), "must have shape"),
        (lambda: fit(lambda A, B: A @ B.T * np.nan), "finite"),
        (lambda: fit(RBF), "callable"),
        (lambda: fit(RBF(length=[1, 2, 3])), "3 values, but X has 2"),
        (lambda: RBF(length=0), "length must be positive"),
        (lambda: Matern(nu=1000), "RBF is the limit"),
        (lambda: Polynomial(degree=1.5), "whole number"),
        (lambda: Polynomial(degree=9)(np.ones((1, 30))), "limit"),
        (lambda: stack(lambda X: X[1:])(X), "must give 9 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
