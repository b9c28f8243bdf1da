"""MLE-II, against brute force on the dense marginal likelihood and against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from sklearn.linear_model import ARDRegression, BayesianRidge

import analytic as an


def problem(seed, count=30, width=4, decades=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    y = X @ (rng.normal(size=width) * (rng.random(width) < 0.6)) + 0.5 * rng.normal(size=count)
    return X * 10 ** rng.uniform(-decades, decades, width), y


def evidence(X, y, precision, noise_precision):
    return an.LinearRegression(precision=precision, noise_precision=noise_precision).log_evidence(X=X, y=y)


def dense_profile(X, y, ratios):
    """The evidence at each row of ratios β/λ, with β at its best value."""
    cov = np.eye(len(y)) + (X * ratios[:, None, :]) @ X.T
    variance = np.linalg.solve(cov, y) @ y / len(y)
    return -(np.linalg.slogdet(cov)[1] + len(y) * (np.log(2 * np.pi * variance) + 1)) / 2


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 6), st.sampled_from([0, 2]))
def test_no_ratio_on_a_grid_does_better(seed, count, width, decades):
    X, y = problem(seed, count, width, decades)
    best = dense_profile(X, y, np.logspace(-10, 8, 200)[:, None] / (X**2).sum()).max()
    assert an.maximize_evidence(X=X, y=y).log_evidence(X=X, y=y) >= best - 1e-6


@pytest.mark.parametrize("small", [3, 8])
def test_the_higher_of_two_peaks_is_found(small):
    X, y = np.eye(12, 2) * [1000, 1], np.array([6, small, *np.resize([1, -1], 10)])
    heights = dense_profile(X, y, np.logspace(-9, 5, 2000)[:, None])
    assert np.sum(np.diff(np.sign(np.diff(heights))) < 0) == 2
    assert_allclose(an.maximize_evidence(X=X, y=y).log_evidence(X=X, y=y), heights.max(), atol=1e-4)


def test_agrees_with_scikit_learn_where_that_converges():
    X, y = problem(1)
    peer = BayesianRidge(fit_intercept=False, tol=1e-14, alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0).fit(
        X, y
    )
    prior = an.maximize_evidence(X=X, y=y)
    assert_allclose([prior.precision, prior.noise_precision], [peer.lambda_, peer.alpha_], rtol=1e-7)
    assert prior.boundary == ()


@pytest.mark.parametrize("relevance", [False, True])
@pytest.mark.parametrize("unit", [1e-60, 1e9])
def test_units_do_not_matter(unit, relevance):
    X, y = problem(2)
    plain, scaled = (
        an.maximize_evidence(X=X * k, y=y * u, relevance=relevance) for k, u in ((1, 1), (1e5, unit))
    )
    assert_allclose(scaled.precision * (unit / 1e5) ** 2, plain.precision, rtol=1e-5)
    assert_allclose(scaled.noise_precision * unit**2, plain.noise_precision, rtol=1e-5)


def test_badly_scaled_columns_still_give_a_peak():
    X, y = problem(3, 60, 30, decades=8)
    prior = an.maximize_evidence(X=X, y=y)
    for a, b in [(1.01, 1), (0.99, 1), (1, 1.01), (1, 0.99)]:
        assert evidence(X, y, a * prior.precision, b * prior.noise_precision) < prior.log_evidence(X=X, y=y)


@pytest.mark.parametrize("relevance", [False, True])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_flat_intercept_leaves_the_contrasts(offset, relevance):
    X, y = problem(4)
    y = np.round(y * 1024) / 1024
    contrasts = linalg.null_space(np.ones((1, len(y)))).T
    expected = an.maximize_evidence(X=contrasts @ X, y=contrasts @ y, relevance=relevance)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(one=1.0)
    prior = an.maximize_evidence(X=frame, y=y + offset, flat=["one"], relevance=relevance)
    assert_allclose(prior.precision, [*np.full(4, expected.precision), 0], rtol=1e-5)
    assert_allclose(prior.noise_precision, expected.noise_precision, rtol=1e-6)
    assert prior.columns == ("a", "b", "c", "d", "one")


@pytest.mark.parametrize("relevance", [False, True])
@pytest.mark.parametrize("repeats", [1, 2])
def test_limits_are_reported_and_usable(relevance, repeats):
    X, y = problem(5)
    X = np.tile(X, repeats)
    noise, line = y - X @ np.linalg.lstsq(X, y)[0], X.sum(axis=1)
    for response, fitted, words in [
        (noise, 0, "held at zero"),
        (line, line, "exactly"),
        (0 * y, 0, "exactly"),
    ]:
        prior = an.maximize_evidence(X=X, y=response, relevance=relevance)
        posterior = prior.update(X=X, y=response)
        assert words in prior.boundary[-1]
        assert words in repr(prior)
        assert posterior.boundary == ()
        assert_allclose(posterior.predictive(X=X).mean(), fitted, atol=1e-7)


def test_columns_that_only_repeat_the_flat_ones_are_left_out():
    _, y = problem(6)
    X = np.ones((30, 2)) * [1, 0.3]
    for design in (X, X[:, :1]):
        prior = an.maximize_evidence(X=design, y=y, flat=[0])
        assert_allclose(prior.noise_precision, 1 / y.var(ddof=1))
        assert_allclose(prior.update(X=design, y=y).mean[0], y.mean())


@pytest.mark.parametrize("seed", range(4))
def test_relevance_is_at_least_as_good_as_its_peers(seed):
    X, y = problem(seed, 15, 5)
    X[:, 1] += 2 * X[:, 0]
    found = an.maximize_evidence(X=X, y=y, relevance=True).log_evidence(X=X, y=y)
    peer = ARDRegression(fit_intercept=False).fit(X, y)
    search = optimize.differential_evolution(
        lambda logs: -dense_profile(X, y, np.exp(logs.T)),
        [(-15, 8)] * 5,
        rng=0,
        tol=1e-5,
        vectorized=True,
        updating="deferred",
        polish=False,
    )
    assert found >= max(evidence(X, y, peer.lambda_, peer.alpha_), -search.fun) - 1e-7


def test_relevance_names_the_columns_that_it_drops():
    X = linalg.hadamard(8)
    frame = pd.DataFrame(X[:, :3], columns=["signal", "junk", "more"])
    prior = an.maximize_evidence(X=frame, y=X @ [5, 0.1, -3, 1, 1, -1, 1, 1], relevance=True)
    assert "columns 'junk' are held at zero" in prior.boundary[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flat": ["c"]}, "has no 'c'"),
        ({"flat": True}, "flat must be a list"),
        ({"flat": [0, 1]}, "not identified in columns 0, 1"),
        ({"X": [[1, 2]], "y": [1], "flat": [0]}, "more rows"),
        ({"y": [1, np.nan, 2]}, "row 1"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        an.maximize_evidence(**{"X": np.ones((3, 2)), "y": [1, 2, 4]} | options)
