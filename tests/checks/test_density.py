"""The density check, on right models and on really broken ones."""

import tracemalloc

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import analytic as an
from ppl_models.checks import check_density

Y = np.array([1.3, 2.1, 6.4])
PRIOR = an.GaussianMean(mean=0.7, sd=2, noise_sd=1.5)
POSTERIOR = PRIOR.update(y=Y)


def mean_model(sd=2.0, y=Y, extra=lambda mu: None, **options):
    with pm.Model() as model:
        mu = pm.Normal("mu", 0.7, sd, **options)
        pm.Normal("y", mu, 1.5, observed=pm.Data("seen", y))
        extra(mu)
    return model


@pytest.mark.parametrize("seed", range(3))
def test_a_right_model_passes_and_a_tiny_slip_fails(seed):
    report = check_density(mean_model(), POSTERIOR, PRIOR.log_evidence(y=Y), seed=seed)
    assert (report.verdict, report.samples, report.resolution) == ("pass", None, None)
    assert report.tolerance < 1e-8
    assert check_density(mean_model(2.00001), POSTERIOR, seed=seed).fault == "the model"


def test_a_wrong_constant_is_the_evidences_fault():
    report = check_density(mean_model(), POSTERIOR, PRIOR.log_evidence(y=Y) + 1e-6)
    assert (report.verdict, report.fault) == ("fail", "the evidence constant")


def test_rivals_name_the_mistake_only_if_they_fit():
    rivals = {
        "a variance as an sd": an.GaussianMean(mean=0.7, sd=4, noise_sd=1.5).update(y=Y),
        "data counted twice": POSTERIOR.update(y=Y),
    }
    assert check_density(mean_model(4), POSTERIOR, rivals=rivals).suspect == "a variance as an sd"
    assert (
        check_density(mean_model(y=np.tile(Y, 2)), POSTERIOR, rivals=rivals).suspect == "data counted twice"
    )
    assert check_density(mean_model(3.99), POSTERIOR, rivals=rivals).suspect is None


@pytest.mark.parametrize(
    "options",
    [
        {"extra": lambda mu: pm.Potential("penalty", -pt.maximum(mu - 500, 0))},
        {"extra": lambda mu: pm.Potential("wall", pt.switch(mu < -500, -np.inf, 0))},
        {"transform": pm.distributions.transforms.Interval(-500, 500)},
    ],
    ids=["penalty", "wall", "transform"],
)
def test_a_difference_far_in_a_tail_is_found(options):
    findings = check_density(mean_model(**options), POSTERIOR).findings
    assert list(findings.loc[findings["failed"], "test"]) == ["tails"]


def test_a_truncated_reference_is_not_the_whole_posterior():
    exact = POSTERIOR.marginal("mu")
    report = check_density(mean_model(), {"mu": stats.truncnorm(-3, np.inf, exact.mean(), exact.std())})
    assert "only the model allows" in str(report)


def test_overflow_in_the_graph_as_written_is_no_fault():
    with pm.Model() as model:
        x = pm.Flat("x")
        pm.Potential("logistic", pt.log(pt.sigmoid(x)) + pt.log(1 - pt.sigmoid(x)))
    assert check_density(model, {"x": stats.logistic()}, log_evidence=0).verdict == "pass"


def test_the_data_are_read_from_the_model_each_time():
    model = mean_model()
    assert check_density(model, POSTERIOR).verdict == "pass"
    model.set_data("seen", Y + 1)
    assert check_density(model, POSTERIOR).verdict == "fail"
    assert check_density(model, PRIOR.update(y=Y + 1)).verdict == "pass"


@pytest.mark.parametrize(
    ("offset", "shift", "verdict"), [(1e9, 0, "pass"), (1e9, 0.01, "fail"), (1e14, 0, "inconclusive")]
)
def test_the_tolerance_follows_rounding(offset, shift, verdict):
    y = offset + np.random.default_rng(0).normal(size=100)
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), 2, observed=y)
    report = check_density(model, {"mu": stats.norm(offset + np.mean(y - offset) + shift, 0.2)})
    assert report.verdict == verdict
    assert report.tolerance > 1e-6


def test_the_tolerance_follows_cancellation_and_single_precision():
    prior, data = an.BetaBinomial(alpha=2, beta=3), {"y": [4e8], "trials": 1e9}
    with pm.Model() as model:
        pm.Binomial("y", 10**9, pm.Beta("theta", 2, 3, shape=()), observed=[4 * 10**8])
    findings = check_density(model, prior.update(**data), prior.log_evidence(**data)).findings
    assert (findings["error"].abs() < findings["limit"] / 10).all()
    with pm.Model() as model:
        pm.Normal("x", 0.3, pt.sqrt(2))
    assert check_density(model, {"x": stats.norm(0.3, np.sqrt(2))}, log_evidence=0).verdict == "pass"
    assert check_density(model, {"x": stats.norm(0.3, 1.415)}).verdict == "fail"


def test_a_huge_evidence_is_judged_by_its_leading_digits():
    y = Y + 1e6
    assert check_density(mean_model(y=y), PRIOR.update(y=y), PRIOR.log_evidence(y=y)).verdict == "pass"


def test_many_kinds_of_support():
    with pm.Model() as model:
        pm.Poisson("count", 3.3)
        pm.Uniform("box", 1, 2.5)
        pm.HalfCauchy("heavy", 2.2)
        pm.Beta("edges", 0.3, 0.2)
    exact = {"count": stats.poisson(3.3), "box": stats.uniform(1, 1.5), "heavy": stats.halfcauchy(0, 2.2)}
    assert check_density(model, exact | {"edges": stats.beta(0.3, 0.2)}, log_evidence=0).verdict == "pass"


@pytest.mark.parametrize(("slip", "verdict"), [(0, "pass"), (0.001, "fail")])
def test_simplex(slip, verdict):
    prior, y = an.DirichletMultinomial(alpha=[2, 3.5, 0.6]), [[4, 0, 1]]
    with pm.Model() as model:
        pm.Multinomial("y", 5, pm.Dirichlet("theta", np.array([2, 3.5 + slip, 0.6])), observed=y)
    assert check_density(model, prior.update(y=y), prior.log_evidence(y=y)).verdict == verdict


@pytest.mark.parametrize(("df", "verdict"), [(4.5, "pass"), (4.0, "fail")])
def test_precision_matrix(df, verdict):
    scale, y = np.array([[2, 0.7], [0.7, 1.5]]), np.array([[0.3, 1.2], [-1, 0.4], [2, 2.2]])
    prior = an.WishartPrecision(df=4.5, scale=scale, known_mean=[0.5, 0.2])
    with pm.Model() as model:
        pm.MvNormal("y", [0.5, 0.2], tau=pm.Wishart("precision", pt.constant(df), scale), observed=y)
    assert check_density(model, prior.update(y=y), prior.log_evidence(y=y)).verdict == verdict


def test_the_exponential_of_a_free_variable_brings_its_jacobian():
    with pm.Model() as model:
        pm.Normal("y", 2, tau=pm.Deterministic("tau", pt.exp(pm.Flat("log_tau"))), observed=Y)
    scale = 2 / np.sum((Y - 2) ** 2)
    assert check_density(model, {"tau": stats.gamma(1.5, scale=scale)}).verdict == "pass"
    assert check_density(model, {"tau": stats.gamma(2.5, scale=scale)}).verdict == "fail"


@pytest.mark.filterwarnings("ignore:The `pymc.dims` module is experimental")
def test_named_dimensions():
    from pymc import dims

    with pm.Model(coords={"unit": range(3)}) as model:
        mu = dims.Normal("mu", 0, 2, dims="unit")
        dims.Normal("y", mu, 2, dims="unit", observed=dims.as_xtensor(Y, dims=("unit",)))
    assert check_density(model, {"mu": stats.norm(Y / 2, np.sqrt(2))}).verdict == "pass"


def test_elements_are_matched_by_label():
    X = pd.DataFrame({"a": [1.0, 2, 0.5], "b": [0.3, -1, 2], "c": [2, 2, 1.0]})
    order = ["b", "c", "a"]
    with pm.Model(coords={"column": order}) as model:
        pm.Normal("y", X[order].to_numpy() @ pm.Normal("w", 0, tau=2, dims="column"), 0.5, observed=Y)
    exact = an.LinearRegression(precision=2, noise_precision=4).update(X=X, y=Y)
    assert check_density(model, exact).verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"m": stats.norm()},), r"about \['m'\], but the model's free variables are \['mu'\]"),
        (({"mu": stats.norm(), "tau": stats.expon()},), "same name"),
        (({"mu": stats.norm([0, 1])},), r"shape \(2,\) in the reference, but \(\) in the model"),
        ((POSTERIOR, np.nan), "log_evidence"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        check_density(mean_model(), *arguments)


def test_memory_is_bounded_with_many_rows():
    y = np.random.default_rng(1).normal(size=200_000)
    model, exact = mean_model(y=y), PRIOR.update(y=y)
    tracemalloc.start()
    verdict = check_density(model, exact).verdict
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict == "pass"
    assert peak < 40 * y.nbytes


@pytest.mark.parametrize("condition", [1e4, 1e6, 1e7, 1e8])
def test_an_ill_conditioned_prior_precision_raises_no_alarm_and_hides_no_fault(condition):
    rng = np.random.default_rng(0)
    turn, X, y = np.linalg.qr(rng.normal(size=(4, 4)))[0], rng.normal(size=(10, 4)), rng.normal(size=10)
    root = turn * np.geomspace(1, condition, 4) ** 0.5
    with pm.Model() as model:
        pm.Normal("y", X @ pm.MvNormal("w", np.zeros(4), tau=root @ root.T), 0.5, observed=y)
    for factor, verdict in ((1, "pass"), (1.01, "fail")):
        prior = an.LinearRegression(precision=factor * root @ root.T, noise_precision=4)
        assert check_density(model, prior.update(X=X, y=y), prior.log_evidence(X=X, y=y)).verdict == verdict


def test_a_precision_for_each_row_logs_nothing(caplog, capfd):
    with pm.Model() as model:
        pm.Normal("y", 0, tau=pm.Gamma("tau", 2, 3) / np.array([1.0, 4]), observed=[1.0, 4])
    check_density(model, {"tau": stats.gamma(3, scale=1 / 5.5)}).assert_passed()
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")


def test_a_name_that_reads_as_a_dtype_is_only_a_name():
    with pm.Model() as model:
        pm.Normal("1|g", 0.5, 2), pm.Normal("int8", 0.5, 2)
    check_density(model, dict.fromkeys(["1|g", "int8"], stats.norm(0.5, 2))).assert_passed()
