"""``compare`` passes what is right, and says what is wrong with a really broken model or sampler."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import analytic as an
import ppl_models as ppl
from ppl_models.comparison import problem
from ppl_models.sampling import sample_predictive

SHIPPED = ["gaussian-mean", "linear-regression"]
X = np.array([[1, -1.5], [1, 0.5], [1, 2.0], [1, 0.7]])
Y = np.array([-1.2, 0.4, 2.9, 0.3])
LINE = an.LinearRegression(mean=0.2, precision=0.6, noise_precision=3)


def chains_of(reference, seed=0):
    return {name: x.reshape(4, 1000, *x.shape[1:]) for name, x in reference.sample(4000, rng=seed).items()}


def test_the_samples_suit_arviz():
    report = ppl.compare(LINE, X=X, y=Y[:, None], seed=1)
    report.assert_passed()
    assert [one.subject for one in report.outcomes] == ["density", "evidence", "posterior", "predictive"]
    assert report.false_alarm == pytest.approx(1e-3)
    samples = report.samples
    assert list(az.summary(samples).index) == ["w[0]", "w[1]"]
    assert samples["posterior_predictive"]["y"].shape == (4, 1000, 4)
    assert len(az.plot_trace(samples).viz["plot"]["w"]) == 2
    assert "y" in az.plot_ppc_dist(samples, kind="ecdf").viz["predictive_dist"]


def test_loo_after_the_usual_call_matches_the_exact_one():
    case = ppl.CASES["linear-regression"]
    samples = ppl.compare(case, seed=2).samples
    pm.compute_log_likelihood(samples, model=case.model(), progressbar=False)
    # Each row's estimate averages 1/likelihood, whose relative standard error is that of its logarithm.
    weights = np.exp(-samples["log_likelihood"].to_dataset())
    errors = (az.mcse(weights) / weights.mean(["chain", "draw"]))["y"].to_numpy()
    exact = case.prior.loo(**case.data)
    assert np.all(np.abs(az.loo(samples, pointwise=True).elpd_i.to_numpy() - exact) < 5 * errors)


def test_a_seed_repeats_and_is_stated():
    first = ppl.compare(LINE, X=X, y=Y)
    again = ppl.compare(LINE, X=X, y=Y, seed=first.provenance["seed"])
    assert first.to_dict() == again.to_dict()


def test_users_choose_the_new_inputs():
    report = ppl.compare(LINE, X=X, y=Y, new_data={"X": [[1, 30], [1, -8]]}, seed=3)
    report.assert_passed()
    predicted = report.quantities.query("check == 'predictive'")
    assert predicted["exact_mean"].to_numpy() == pytest.approx(
        [[1, 30], [1, -8]] @ LINE.update(X=X, y=Y).mean
    )


def test_data_near_a_billion():
    prior = an.GaussianMean(mean=1e9, sd=3, noise_sd=2)
    report = ppl.compare(prior, y=1e9 + Y, seed=4)
    report.assert_passed()
    assert "1000000000.5" in str(report)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_variance_passed_as_an_sd_is_blamed_on_the_model(name, monkeypatch):
    def careless(prior, **data):
        with pm.Model() as model:
            if name == "gaussian-mean":
                pm.Normal("y", pm.Normal("mu", prior.mean, prior.sd), prior.noise_sd**2, observed=data["y"])
            else:
                w = pm.Normal("w", prior.mean, tau=prior.precision)
                pm.Normal("y", np.asarray(data["X"]) @ w, 1 / prior.noise_precision, observed=data["y"])
        return model

    monkeypatch.setattr(problem, "declare", careless)
    report = ppl.compare(ppl.CASES[name], seed=5)
    assert (report.verdict, report.fault) == ("fail", "the model")
    assert "noise variance passed as an sd" in report.suspect


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("mistake", ["plug-in", "from the prior"])
def test_broken_predictive_code_is_named(name, mistake, monkeypatch):
    case = ppl.CASES[name]

    def broken(model, samples, seed):
        posterior = samples["posterior"].to_dataset()
        at_the_mean = posterior.mean(["chain", "draw"]).broadcast_like(posterior[["chain", "draw"]])
        held = at_the_mean if mistake == "plug-in" else posterior[["chain", "draw"]]
        return sample_predictive(model, xr.DataTree.from_dict({"posterior": held}), seed=seed)

    monkeypatch.setattr("ppl_models.sampling.sample_predictive", broken)
    report = ppl.compare(case, seed=6)
    assert (report.verdict, report.fault) == ("fail", "the predictive code")
    assert mistake in report.suspect


@pytest.mark.parametrize("name", ["linear-regression", "normal-gamma", "gamma-poisson", "beta-binomial"])
@pytest.mark.parametrize(("copies", "mistake"), [(2, "counted twice"), (0, "prior returned")])
def test_a_sampler_that_miscounts_the_data_is_named(name, copies, mistake):
    case = ppl.CASES[name]
    data = {key: np.repeat(np.asarray(value), copies, axis=0) for key, value in case.data.items()}
    report = ppl.compare(
        case, sampler=lambda model: ppl.sample(ppl.declare(case.prior, **data), seed=7), seed=7
    )
    assert (report.verdict, report.fault) == ("fail", "the sampler")
    assert mistake in report.suspect


def test_given_samples_are_judged_and_left_alone():
    samples = az.from_dict({"posterior": chains_of(LINE.update(X=X, y=Y))})
    ppl.compare(LINE, samples, X=X, y=Y, seed=8).assert_passed()
    assert list(samples.children) == ["posterior"]


def test_given_predictions_are_judged():
    new = {"X": [[1, 9], [1, -9]]}
    posterior = LINE.update(X=X, y=Y)
    for source, verdict in (posterior, "pass"), (LINE, "fail"):
        predictions = chains_of(source.joint_predictive(**new), seed=1)
        samples = az.from_dict({"posterior": chains_of(posterior), "predictions": predictions})
        assert ppl.compare(LINE, samples, X=X, y=Y, new_data=new, seed=9).verdict == verdict


def test_draws_of_tau_alone_serve_the_reference_prior():
    prior = an.NormalGamma.flat()
    ppl.compare(prior, chains_of(prior.update(y=Y)), y=Y, seed=10).assert_passed()


def test_impossible_draws_fail_and_are_not_predicted_from():
    prior = an.GammaPoisson(shape=2, rate=3)
    draws = chains_of(prior.update(y=[2]))
    draws["lam"][1, 5] = -0.1
    report = ppl.compare(prior, draws, y=[2], seed=11)
    assert report.verdict == "fail"
    assert "chain 1, draw 5" in str(report)


def test_a_model_with_new_data_is_checked_there_and_left_alone():
    model = ppl.declare(LINE, X=X, y=Y)
    report = ppl.compare(model, new_data={"X": np.array([[1.0, 30], [1, -8]])}, seed=12)
    report.assert_passed()
    assert report.samples["predictions"]["y"].shape == (4, 1000, 2)
    assert np.array_equal(model["X"].get_value(), X)


def test_a_model_out_of_reach_is_inconclusive():
    rng = np.random.default_rng(0)
    model = ppl.extensions.logistic_regression(
        X=rng.normal(size=(40, 6)), y=rng.integers(2, size=40), weight_sd=2
    )
    report = ppl.compare(model, seed=13)
    assert report.verdict == "inconclusive"
    assert len(report.quantities) == 6
    assert "\\n" not in str(report)


def test_a_badly_mixed_run_suggests_rewriting_which_mends_it():
    year = np.linspace(1920, 2020, 30)
    data = {"X": np.vander(year, 3, increasing=True), "y": np.sin(year)}
    prior = an.LinearRegression(precision=1e-12, noise_precision=2)
    as_written = ppl.compare(prior, **data, seed=14, draws=200)
    assert as_written.verdict != "pass"
    assert "rewrite=True" in str(as_written)
    ppl.compare(prior, **data, seed=14, rewrite=True).assert_passed()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sampler": "gibbs"}, "unknown sampler"),
        ({"sampler": "slice", "rewrite": True}, "default sampler"),
        ({"false_alarm": 2}, "false_alarm"),
        ({"seed": -1}, "seed"),
        ({"new_data": X}, "dict"),
        ({"new_data": {"Z": X}}, "Z"),
        ({"new_data": {"X": np.ones((501, 2))}}, "limit"),
        ({"drwas": 10}, "drwas"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        ppl.compare(LINE, X=X, y=Y, **options)


def test_a_singular_kernel_matrix_is_refused_with_the_remedy():
    prior = an.GaussianProcess(kernel=an.kernels.RBF(length=2), noise_precision=3)
    with pytest.raises(ValueError, match="Nugget"):
        ppl.compare(prior, X=[[0], [0], [1]], y=[1, 2, 3])


@pytest.mark.parametrize("name", [name for name, case in ppl.CASES.items() if case.conjugate])
def test_wrong_draws_fail_and_every_rival_can_be_tried(name):
    case = ppl.CASES[name]
    data = case.prior.validate(**case.data)
    wrong = case.reference().update(**data) if name != "gaussian-process" else case.prior.latent(X=data["X"])
    [trial] = ppl.suite(name)
    assert trial.check_draws(chains_of(wrong)).verdict == "fail"


@pytest.mark.parametrize(
    ("prior", "y"),
    [
        (an.GammaPoisson(shape=2, rate=1e6), [0, 0]),
        (an.GammaGamma(shape=2, rate=3, known_shape=0.005), [1e-20, 1]),
        (an.MvGaussianMean(mean=[2, 3], cov=2 * np.eye(2), noise_cov=3 * np.eye(2)), np.zeros((0, 2))),
    ],
    ids=["a rare event", "predictions that underflow", "no rows"],
)
def test_odd_but_right_problems_do_not_fail(prior, y):
    report = ppl.compare(prior, y=y, seed=1)
    assert report.verdict == "pass" or "floating point" in report.outcomes[-1].reasons[0]


def test_a_fail_from_chains_that_never_arrive_suggests_rewriting():
    report = ppl.compare(an.NormalGamma.flat(), y=np.add(Y, 1e9), seed=1)
    assert report.verdict != "pass"
    assert "rewrite=True" in report.notes[-1]
