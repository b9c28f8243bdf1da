"""A quick, seeded part of benchmarks/error_rates.py, and the estimates that its rates rest on."""

import numpy as np
import pytest
from scipy import integrate, stats
from synthetic_chains import FAULTS, RIGHT, autoregressive, standard_normal

from ppl_models.checks import check_draws
from ppl_models.checks.battery import examine
from ppl_models.checks.mixing import Halves
from ppl_models.checks.probes import LOCATION, SHAPES, SIZE, SPREAD


def verdicts(make, runs, **options):
    rng = np.random.default_rng(11)
    problems = (make(rng) for _ in range(runs))
    return [check_draws({"x": draws}, {"x": exact}, **options).verdict for draws, exact in problems]


@pytest.mark.parametrize("kind", RIGHT)
def test_right_draws_do_not_fail(kind):
    found = verdicts(RIGHT[kind], 1 if kind == "200 dimensions" else 6)
    assert "fail" not in found
    assert "pass" in found or kind in ("autocorrelation 0.93 (ESS 145)", "80% of proposals rejected")


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_caught(fault):
    assert set(verdicts(FAULTS[fault], 5)) == {"fail"}


@pytest.mark.parametrize("rho", [0, 0.9, -0.8])
def test_the_false_alarm_rate_is_the_users(rho):
    rng, rate, runs = np.random.default_rng(12), 0.2, 200
    scores = (np.moveaxis(autoregressive(rng, 1, rho), -1, 0) for _ in range(runs))
    alarms = sum(examine(z, ["x"], rate, np.inf, False).findings["failed"].any() for z in scores)
    assert 0 < alarms <= rate * runs


def test_a_shift_of_the_resolution_is_caught():
    def shifted(by):
        return lambda rng: (autoregressive(rng, 1, 0.5) + by, standard_normal(1))

    draws, exact = shifted(0)(np.random.default_rng(13))
    resolution = check_draws({"x": draws}, {"x": exact}).resolution
    assert verdicts(shifted(resolution), 30).count("fail") >= 25
    assert verdicts(shifted(resolution / 3), 30).count("fail") <= 8


def test_one_correlated_pair_among_many_is_named():
    draws = autoregressive(np.random.default_rng(14), 60, 0.5)
    draws[..., 41] = 0.2 * draws[..., 7] + np.sqrt(1 - 0.2**2) * draws[..., 41]
    worst = check_draws({"x": draws}, {"x": stats.norm()}).findings.iloc[0]
    assert (worst["quantity"], worst["test"], worst["failed"]) == ("x[7] and x[41]", "correlation", True)


def test_errors_too_small_for_any_one_quantity_add_up():
    draws = 0.985 * autoregressive(np.random.default_rng(15), 60)
    findings = check_draws({"x": draws}, {"x": stats.norm()}).findings
    assert set(findings.loc[findings["failed"], "quantity"]) == {"the distance from the centre"}


@pytest.mark.parametrize("probe", [LOCATION, SPREAD, SIZE, *SHAPES], ids=lambda probe: probe.test)
def test_probes_have_mean_zero_and_variance_one(probe):
    def moment(power):
        def integrand(z):
            return probe(np.array(z)) ** power * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

        return integrate.quad(integrand, -10, 10, points=[-2.6, -2, 0, 2, 2.6], limit=200)[0]

    assert (moment(1), moment(2)) == pytest.approx((0, 1), abs=1e-5)


@pytest.mark.parametrize("rho", [0.3, 0.8])
def test_autocorrelation_time_is_that_of_the_process(rho):
    series = np.moveaxis(autoregressive(np.random.default_rng(16), 50, rho), -1, 0)
    times = Halves.of(series).pooled().time
    assert times.mean() == pytest.approx((1 + rho) / (1 - rho), abs=4 * stats.sem(times))


def test_a_weak_slow_component_widens_the_error_bars():
    rng = np.random.default_rng(17)
    series = np.moveaxis(autoregressive(rng, 50) + 0.17 * autoregressive(rng, 50, 0.995), -1, 0)
    mixing = Halves.of(series).pooled()
    assert np.median(mixing.cautious_time) > 2 * np.median(mixing.time)
