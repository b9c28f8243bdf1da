"""Joint predictives of counts and waits, against their generative stories."""

import itertools

import numpy as np
import pytest
from count_cases import BETA, CASES, DIRICHLET, GAMMA, POISSON
from normal_score_laws import all_scores, assert_independent_normals
from scipy import stats

import analytic as an


def stories(rng, count=4000):
    """Joint predictives, each with draws made by its generative story."""
    theta, lam = rng.beta(2.5, 3.5, (count, 1)), rng.gamma(3.5, 0.5, (count, 1))
    shares = rng.dirichlet(DIRICHLET.alpha, (count, 1))
    for trials in ([1, 1, 1, 1], [7, 0, 30, 2], [10**9, 10**4, 3, 10**8]):
        yield BETA.joint_predictive(trials=trials), rng.binomial(trials, theta)
    for trials in ([1, 1, 1], [5, 0, 12], [10**7, 10**8]):
        yield DIRICHLET.joint_predictive(trials=trials), rng.multinomial(trials, shares)
    for exposure in ([2, 0, 0.3, 5, 0], [1e12, 3, 1e11], [4]):
        yield POISSON.joint_predictive(exposure=exposure), rng.poisson(lam * exposure)
    yield GAMMA.joint_predictive(size=4), rng.gamma(1.7, 1 / lam, (count, 4))


@pytest.mark.parametrize("index", range(10))
def test_joint_predictives_standardize_their_story_and_their_own_draws(index):
    joint, y = list(stories(np.random.default_rng(0)))[index]
    assert_independent_normals(all_scores(joint, {"y": y}))
    assert_independent_normals(all_scores(joint, joint.sample(1500, rng=2)))
    marginal = joint.marginal("y")
    assert np.all(np.abs(y.mean(axis=0) - marginal.mean()) <= 5 * marginal.std() / np.sqrt(len(y)))


@pytest.mark.parametrize("belief", [BETA, DIRICHLET, POISSON, GAMMA], ids=repr)
def test_a_plug_in_shows_in_the_first_score(belief):
    joint = belief.joint_predictive(size=50)
    ((mistake, plug_in),) = joint.rivals().items()
    draws = plug_in.sample(1000, rng=0)
    scores = all_scores(joint, draws)
    assert "plug-in" in mistake
    assert scores[:, 0].std() < 0.5
    assert_independent_normals(scores[:, -4:])
    assert_independent_normals(all_scores(plug_in, draws)[:, :3])
    assert np.mean(plug_in.logpdf(**draws) - joint.logpdf(**draws)) > 0


@pytest.mark.parametrize("case", CASES)
def test_joint_density_is_the_evidence(case):
    prior, data = CASES[case]
    inputs = {key: value for key, value in data.items() if key != "y"}
    if case == "dirichlet":
        inputs = {"trials": np.sum(data["y"], axis=1)}
    joint = prior.joint_predictive(size=3, **inputs)
    assert joint.logpdf(y=data["y"]) == pytest.approx(prior.log_evidence(**data), abs=1e-12)
    for bad in (-1, np.nan, np.inf):
        y = np.array([data["y"]] * 2, dtype=float)
        y[1, 0] = bad
        assert np.isneginf(joint.logpdf(y=y)).tolist() == [False, True]
        assert np.isnan(joint.standardize(0, y=y)["y"]).all(axis=1).tolist() == [False, True]


def test_an_exponential_wait_of_zero_has_a_density():
    prior = an.GammaGamma(shape=3, rate=2)
    assert prior.predictive().logpdf(0) == pytest.approx(stats.lomax.logpdf(0, 3, scale=2))
    assert prior.log_evidence(y=[0]) == pytest.approx(prior.predictive().logpdf(0))


def test_joint_probabilities_sum_to_one():
    outcomes = list(itertools.product(range(4), range(3)))
    assert np.exp(BETA.joint_predictive(trials=[3, 2]).logpdf(y=outcomes)).sum() == pytest.approx(1)
