"""The Beta, Dirichlet and Gamma families, against quadrature, mpmath and simulation."""

import pickle

import dask.array as da
import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from count_cases import BETA, CASES, DIRICHLET, GAMMA, POISSON
from hypothesis import given, settings
from hypothesis import strategies as st
from normal_score_laws import all_scores, assert_independent_normals
from scipy import integrate, stats

import analytic as an

SCALAR_MODELS = {
    "beta": ("theta", stats.beta(2.5, 3.5), lambda t, y, trials: stats.binom.pmf(y, trials, t)),
    "poisson": (
        "lam",
        stats.gamma(3.5, scale=0.5),
        lambda t, y, exposure: stats.poisson.pmf(y, np.multiply(t, exposure)),
    ),
    "gamma": ("lam", stats.gamma(3.5, scale=0.5), lambda t, y: stats.gamma.pdf(y, 1.7, scale=1 / t)),
}
SIZES = st.floats(-2, 15).map(lambda power: 10**power)


@pytest.mark.parametrize("case", SCALAR_MODELS)
def test_evidence_posterior_and_estimates_against_quadrature(case):
    (prior, data), (name, density, likelihood) = CASES[case], SCALAR_MODELS[case]
    evidence = integrate.quad(lambda t: density.pdf(t) * likelihood(t, **data).prod(), *density.support())[0]
    posterior = prior.update(**data)
    assert prior.log_evidence(**data) == pytest.approx(np.log(evidence), abs=1e-6)
    for t in (0.2, 0.9):
        expected = np.log(density.pdf(t) * likelihood(t, **data).prod() / evidence)
        assert posterior.logpdf(**{name: t}) == pytest.approx(expected, abs=1e-6)
    nudges = np.array([0.999, 1, 1.001])
    assert np.argmax([likelihood(t, **data).prod() for t in prior.mle(**data)[name] * nudges]) == 1
    assert np.argmax(posterior.logpdf(**{name: posterior.mode()[name] * nudges})) == 1


def test_dirichlet_obeys_bayes_rule_with_scipys_densities():
    prior, data = CASES["dirichlet"]
    theta = [0.2, 0.3, 0.5]
    likelihood = sum(stats.multinomial.logpmf(row, sum(row), theta) for row in data["y"])
    expected = stats.dirichlet.logpdf(theta, prior.alpha) + likelihood - prior.log_evidence(**data)
    assert prior.update(**data).logpdf(theta=theta) == pytest.approx(expected, abs=1e-12)
    assert prior.mle(**data)["theta"] == pytest.approx([0.3, 0.5, 0.2])
    assert prior.mode()["theta"] == pytest.approx([0.3, 0.1, 0.6])
    assert prior.marginal("theta").var() == pytest.approx(stats.dirichlet.var(prior.alpha))


def test_one_row_of_counts():
    predictive, witness = DIRICHLET.predictive(trials=5), stats.dirichlet_multinomial(DIRICHLET.alpha, 5)
    assert predictive.pmf([[2, 2, 1], [2, 2, 2]]) == pytest.approx([witness.pmf([2, 2, 1]), 0])
    assert predictive.var() == pytest.approx(witness.var())
    assert DIRICHLET.predictive(trials=[2, 7]).rvs(random_state=0).sum(axis=1).tolist() == [2, 7]
    plug_in = DIRICHLET.plug_in({"theta": [0.25, 0, 0.75]}, trials=4)
    assert plug_in.pmf([1, 0, 3]) == pytest.approx(stats.binom.pmf(1, 4, 0.25))
    assert plug_in.mean() == pytest.approx([1, 0, 3])


def test_plug_ins_are_the_likelihood():
    assert BETA.plug_in({"theta": 0.3}, trials=7).pmf(2) == pytest.approx(stats.binom.pmf(2, 7, 0.3))
    assert POISSON.plug_in({"lam": 0.3}, exposure=7).pmf(2) == pytest.approx(stats.poisson.pmf(2, 2.1))
    assert GAMMA.plug_in({"lam": 4}).pdf(2) == pytest.approx(stats.gamma.pdf(2, 1.7, scale=0.25))


@pytest.mark.parametrize("case", CASES)
def test_summaries_pickle_and_merge(case):
    prior, data = CASES[case]
    parts = [prior.summarize(**{key: value[i : i + 1] for key, value in data.items()}) for i in range(3)]
    merged = prior.absorb(sum(pickle.loads(pickle.dumps(parts))))
    point = merged.sample(3, rng=0)
    assert merged.logpdf(**point) == pytest.approx(prior.update(**data).logpdf(**point))
    assert repr(prior.update(y=[])) == repr(prior)
    assert prior.log_evidence(y=[]) == 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(a=SIZES, b=SIZES, scale=SIZES, share=st.floats(0, 1))
def test_evidence_and_predictives_keep_their_digits_at_any_size(a, b, scale, share):
    n = np.ceil(scale)
    k = np.floor(share * n)
    with mp.workdps(60):
        A, B, N, K, T = map(mp.mpf, (a, b, n, k, scale))
        binomial = mp.log(mp.binomial(N, K) * mp.beta(A + K, B + N - K) / mp.beta(A, B))
        poisson = mp.log(mp.binomial(A + K - 1, K)) + A * mp.log(B / (B + T)) + K * mp.log(T / (B + T))
        gamma = (N - 1) * mp.log(T / B) - (N + A) * mp.log1p(T / B) - mp.log(mp.beta(N, A) * B)
    beta_prior, rate_prior = an.BetaBinomial(alpha=a, beta=b), an.GammaPoisson(shape=a, rate=b)
    wait_prior = an.GammaGamma(shape=a, rate=b, known_shape=n)
    found = [
        (beta_prior.log_evidence(y=[k], trials=n), binomial),
        (beta_prior.predictive(trials=n).logpmf(k), binomial),
        (an.DirichletMultinomial(alpha=[a, b]).predictive(trials=n).logpmf([k, n - k]), binomial),
        (rate_prior.log_evidence(y=[k], exposure=scale), poisson),
        (rate_prior.predictive(exposure=scale).logpmf(k), poisson),
        (wait_prior.log_evidence(y=[scale]), gamma),
        (wait_prior.predictive().logpdf(scale), gamma),
    ]
    for value, exact in found:
        assert value == pytest.approx(float(exact), rel=1e-11, abs=1e-11)


def test_a_huge_concentration_is_a_known_parameter():
    coin = an.BetaBinomial(alpha=1e15, beta=3e15).predictive(trials=10)
    assert coin.cdf(range(10)) == pytest.approx(stats.binom.cdf(range(10), 10, 0.25), rel=1e-12)
    events = an.GammaPoisson(shape=3e15, rate=1e15).predictive()
    assert events.sf(range(30)) == pytest.approx(stats.poisson.sf(range(30), 3), rel=1e-10, abs=0)
    assert events.var() == pytest.approx(3, rel=1e-12)
    wait = an.GammaGamma(shape=2e15, rate=1e15).predictive()
    assert wait.interval(0.9) == pytest.approx(stats.expon(scale=0.5).interval(0.9), rel=1e-10)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float16, np.float32])
def test_small_types_do_not_overflow(dtype):
    y = np.full(3000, 100, dtype)
    assert BETA.update(y=y, trials=dtype(120)) == an.BetaBinomial(alpha=300002.5, beta=60003.5)
    assert POISSON.log_evidence(y=y, exposure=y) == POISSON.log_evidence(y=[100] * 3000, exposure=100)
    assert GAMMA.update(y=y).rate == 300002
    assert DIRICHLET.update(y=y.reshape(-1, 3)).alpha.tolist() == [100002.5, 100001.5, 100004]


@pytest.mark.parametrize(
    "belief",
    [
        BETA,
        DIRICHLET,
        POISSON,
        an.BetaBinomial(alpha=1e15, beta=2e15),
        an.DirichletMultinomial(alpha=[1e15, 2, 0.3, 3e15]),
        an.GammaPoisson(shape=1e15, rate=7),
    ],
    ids=repr,
)
def test_draws_standardize(belief):
    assert_independent_normals(all_scores(belief, belief.sample(4000, rng=0)))


@pytest.mark.parametrize(
    ("belief", "point"),
    [
        (BETA, {"theta": [-0.1, 1.1, np.inf]}),
        (POISSON, {"lam": [-1, np.inf]}),
        (DIRICHLET, {"theta": [[0.5, 0.6, -0.1], [0.5, 0.5, 0.5], [np.inf, -np.inf, 1]]}),
    ],
)
def test_points_off_the_support(belief, point):
    assert np.isneginf(belief.logpdf(**point)).all()
    assert np.isnan(all_scores(belief, point)).all()


def test_lost_jacobians_are_the_density_over_the_jacobian():
    for belief, log_jacobian in [
        (BETA, lambda theta: np.log(theta * (1 - theta))),
        (DIRICHLET, lambda theta: np.log(theta).sum(axis=-1)),
        (POISSON, lambda lam: np.log(lam)),
    ]:
        (rival,) = (rival for mistake, rival in belief.rivals().items() if mistake.endswith("is lost"))
        point = belief.sample(5, rng=0)
        assert np.ptp(belief.logpdf(**point) - log_jacobian(**point) - rival.logpdf(**point)) < 1e-12


def test_misreadings_differ_from_the_prior():
    assert POISSON.misreadings()["the prior's rate is used as a scale"].marginal("lam").mean() == 7
    assert not an.GammaPoisson(shape=1, rate=1).misreadings()
    assert not an.BetaBinomial(alpha=2, beta=2).misreadings()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BETA.update(y=[1, 5], trials=4), "y must be at most its number of trials.*row 1"),
        (lambda: BETA.update(y=[1, 1], trials=[4]), "trials must be one number, or one for each of 2"),
        (lambda: BETA.update(y=[1], trials=2.5), "trials must be counts"),
        (lambda: BETA.predictive(trials=-1), "trials must be positive or zero"),
        (lambda: BETA.update(y=pd.Series([1, 2]), trials=pd.Series([5, 9])[::-1]), "different orders"),
        (lambda: BETA.mle(y=[]), "no trials"),
        (lambda: BETA.marginal("p"), "one of .*'theta'.* but is 'p'"),
        (lambda: BETA.plug_in({"theta": 2}), "between 0 and 1"),
        (lambda: BETA.joint_predictive(trials=[]), "at least one"),
        (lambda: BETA.joint_predictive(size=2.5), "size must be a whole number"),
        (lambda: BETA.joint_predictive(size=2).logpdf(y=[1]), "y must end in the shape"),
        (lambda: BETA.absorb(POISSON.summarize(y=[1])), "BetaBinomial.summarize"),
        (lambda: GAMMA.summarize(y=[1]) + POISSON.summarize(y=[1]), "GammaGamma.summarize"),
        (lambda: an.BetaBinomial(alpha=0, beta=2), "alpha must be positive"),
        (lambda: an.BetaBinomial(alpha=0.5, beta=2).mode(), "unbounded"),
        (lambda: an.BetaBinomial(alpha=1, beta=1).mode(), "flat"),
        (lambda: an.DirichletMultinomial(alpha=[2]), "two or more"),
        (lambda: an.DirichletMultinomial(alpha=[2, 0.5]).mode(), "unbounded"),
        (lambda: DIRICHLET.update(y=[0, 2, 1]), r"shape \(N, 3\)"),
        (lambda: DIRICHLET.update(y=[[0, -2, 1]]), "row 0, column 1"),
        (lambda: DIRICHLET.plug_in({"theta": [1, 1, 1]}), "sum to 1"),
        (lambda: POISSON.update(y=[1, 1.5]), "whole numbers, but row 1"),
        (lambda: POISSON.update(y=[0, 1], exposure=0), "exposure must be positive.*row 1"),
        (lambda: an.GammaPoisson(shape=0.5, rate=2).mode(), "unbounded"),
        (lambda: GAMMA.update(y=[1, 0]), "y must be positive, but row 1"),
        (lambda: an.GammaGamma(shape=2, rate=3).mle(y=[0, 0]), "no positive value"),
        (lambda: an.GammaGamma(shape=2, rate=3, known_shape=-1), "known_shape must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("case", CASES)
def test_dask_arrays_give_the_same_summary(case):
    prior, data = CASES[case]
    lazy = data | {"y": da.from_array(np.array(data["y"]), chunks=2)}
    assert prior.summarize(**lazy).sums == pytest.approx(prior.summarize(**data).sums)


def test_a_bad_row_of_a_dask_array_can_be_found():
    with pytest.raises(ValueError, match=r"row 1 is .*, counting from row 2"):
        POISSON.update(y=da.from_array(np.array([1, 2, 3, -1]), chunks=2))


def test_categories_are_matched_by_name():
    first, second = (
        pd.DataFrame({"a": [1], "b": [2], "c": [3]}),
        pd.DataFrame({"c": [30], "a": [10], "b": [20]}),
    )
    posterior = DIRICHLET.update(y=first)
    merged = DIRICHLET.absorb(DIRICHLET.summarize(y=first) + DIRICHLET.summarize(y=second))
    assert posterior.update(y=second).alpha.tolist() == merged.alpha.tolist() == [13.5, 23.5, 37]
    assert posterior.log_evidence(y=second) == posterior.log_evidence(y=[[10, 20, 30]])
    assert posterior.labels == {"theta": ("a", "b", "c")}
