"""The whole catalog under the default sampler, and one case under each of the others."""

import numpy as np
import pytest

import ppl_models as ppl


@pytest.mark.parametrize("trial", ppl.suite(ppl.CASES), ids=str)
def test_the_default_sampler_passes_every_case(trial):
    trial.check(seed=1).assert_passed()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*fork.*:RuntimeWarning")
@pytest.mark.parametrize("sampler", ["pymc", "nutpie", "metropolis", "slice", "numpyro"])
def test_pymcs_own_samplers_pass(sampler):
    report = ppl.compare(ppl.CASES["gaussian-mean"], sampler=sampler, draws=2000, seed=2)
    report.assert_passed()
    assert report.provenance["sampler"] == sampler


def test_advi_fails_on_a_correlated_posterior_and_is_told_why(monkeypatch):
    monkeypatch.setattr("ppl_models.comparison.samplers.ADVI_STEPS", 4000)
    report = ppl.compare(ppl.CASES["linear-regression"], sampler="advi", seed=3)
    assert (report.verdict, report.fault) == ("fail", "the sampler")
    assert "correlation" in report.suspect


def test_a_suite_shares_one_false_alarm_rate_and_hides_hard_cases():
    usual, everything = ppl.suite(), ppl.suite(hard=True, discrete=True, false_alarm=0.01)
    assert not any(trial.case.hard or trial.case.discrete for trial in usual)
    assert [str(trial) for trial in everything] == list(ppl.CASES)
    assert sum(trial.false_alarm for trial in everything) == pytest.approx(0.01)


def random_walk(log_density, start):
    rng = np.random.default_rng(4)
    draws = np.empty((4, 5000, 1))
    for chain in draws:
        here = start
        for step in range(-500, len(chain)):
            there = here + rng.normal(0, 0.8, size=1)
            if np.log(rng.random()) < log_density(there) - log_density(here):
                here = there
            chain[max(step, 0)] = here
    return draws


@pytest.mark.parametrize(("jacobian", "verdict"), [(1, "pass"), (0, "fail")])
def test_a_sampler_on_a_vector_and_its_lost_jacobian(jacobian, verdict):
    def sampler(density):
        return random_walk(
            lambda x: density.logp_and_grad(x)[0] - (1 - jacobian) * x[0], density.initial_point
        )

    [trial] = ppl.suite("gamma-gamma")
    report = trial.check(ppl.on_vector(sampler), seed=4)
    assert report.verdict == verdict
    assert ("Jacobian" in str(report.suspect)) == (verdict == "fail")
