"""What ``sample`` returns, says and refuses."""

import _thread
import threading
import time

import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import analytic as an
import ppl_models as ppl
from ppl_models.sampling import nuts, sample_predictive
from ppl_models.sampling.diagnostics import complaint

X = np.array([[1, 0.2], [1, -1.3], [1, 0.9], [1, 2.0]])
Y = np.array([0.7, -1.1, 1.9, 3.2])
PRIOR = an.NormalGammaRegression(precision=0.3, shape=4, rate=3)


@pytest.fixture(scope="module")
def model():
    with pm.Model(coords={"term": ["level", "slope"], "row": list("abcd")}) as model:
        tau = pm.Gamma("tau", 4, 3)
        w = pm.Normal("w", 0, tau=0.3 * tau, dims="term")
        line = pm.Deterministic("line", pm.Data("X", X, dims=("row", "term")) @ w, dims="row")
        pm.Normal("y", line, pm.Deterministic("sigma", tau**-0.5), observed=Y, dims="row")
    return model


@pytest.fixture(scope="module")
def draws(model):
    return ppl.sample(model, seed=1)


def with_a_discrete_variable():
    with pm.Model() as model:
        pm.Normal("y", pm.Bernoulli("k", 0.3), 0.8, observed=0.9)
        pm.Normal("x", 2, 3)
    return model


def test_the_tree_is_laid_out_as_pymcs(model, draws):
    theirs = pm.sample(chains=4, model=model, random_seed=1, quiet=True)
    assert set(draws.children) == set(theirs.children)
    for group in ("observed_data", "constant_data"):
        xr.testing.assert_equal(draws[group].to_dataset(), theirs[group].to_dataset())
    ours, theirs = (xr.zeros_like(tree["posterior"].to_dataset()) for tree in (draws, theirs))
    xr.testing.assert_equal(ours, theirs)
    assert {"diverging", "energy", "logp", "depth", "n_steps"} <= set(draws["sample_stats"].data_vars)


def test_deterministics_belong_to_their_draws(draws):
    posterior = draws["posterior"]
    np.testing.assert_allclose(posterior["line"], posterior["w"].to_numpy() @ X.T, atol=1e-12)
    np.testing.assert_allclose(posterior["sigma"] ** -2, posterior["tau"])


def test_arviz_pymc_and_netcdf_take_the_result(model, draws, tmp_path):
    assert "w[slope]" in az.summary(draws).index
    assert float(az.bfmi(draws)["energy"].min()) > 0.3
    replicates = pm.sample_posterior_predictive(draws, model, random_seed=1, progressbar=False)
    assert replicates["posterior_predictive"]["y"].dims == ("chain", "draw", "row")
    draws.to_netcdf(tmp_path / "draws.nc")
    xr.testing.assert_equal(xr.load_datatree(tmp_path / "draws.nc"), draws)


def test_predictive_draws_follow_the_joint_predictive(model, draws):
    replicates = {"y": sample_predictive(model, draws, seed=2)["y"].to_numpy()}
    assert ppl.check_draws(replicates, PRIOR.update(X=X, y=Y).joint_predictive(X=X)).verdict == "pass"


def test_var_names_limit_the_result_and_not_the_run(model, draws):
    limited = ppl.sample(model, seed=1, var_names=["sigma"])["posterior"]
    assert list(limited.data_vars) == ["sigma"]
    xr.testing.assert_equal(limited["sigma"], draws["posterior"]["sigma"])


def test_a_seed_repeats_a_run(model, draws):
    same, other = (ppl.sample(model, seed=seed)["posterior"]["w"] for seed in (np.random.default_rng(1), 2))
    assert same.equals(draws["posterior"]["w"])
    assert not np.isin(other, same).any()
    assert not np.isin(same[0], same[1:]).any()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_discrete_variables_go_to_pymcs_samplers():
    draws = ppl.sample(with_a_discrete_variable(), chains=2, tune=300, target_accept=0.9, seed=1)
    assert "'k' is discrete" in draws["posterior"].attrs["route"]
    joint = np.array([0.7, 0.3]) * stats.norm([0, 1], 0.8).pdf(0.9)
    exact = {"k": stats.bernoulli(joint[1] / joint.sum()), "x": stats.norm(2, 3)}
    assert ppl.check_draws(draws, exact).verdict == "pass"


def test_a_short_run_warns_of_its_effective_sample_size(model):
    with pytest.warns(ppl.SamplingWarning, match=r"ESS.*Try more draws") as caught:
        ppl.sample(model, draws=30, seed=1, var_names=["line"])
    assert caught[0].filename == __file__


def test_divergences_warn():
    with pm.Model() as model:
        pm.Potential("wall", pm.math.switch(pm.Normal("x") > 0, 0, -np.inf))
    with pytest.warns(ppl.SamplingWarning, match="divergent.*target_accept"):
        assert ppl.sample(model, seed=1)["posterior"]["x"].min() > 0


@pytest.mark.parametrize("modes", [(-4, 4.2), (-3, 5), (-0.5, 9)])
def test_rewriting_does_not_hide_a_second_mode(modes):
    with pm.Model() as model:
        pm.Cauchy("y", pm.Normal("mu", 0, 10), 0.1, observed=np.repeat(modes, 10).astype(float))
    with pytest.warns(ppl.SamplingWarning, match="R-hat.*several modes"):
        ppl.sample(model, chains=12, draws=200, seed=1)


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
@pytest.mark.parametrize("fault", [lambda x: x + 1, lambda x: 3 * x, np.sort, np.zeros_like])
def test_one_bad_element_among_many_is_named(fault, scale):
    values = scale * np.random.default_rng(0).normal(size=(4, 1000, 150))
    draws = xr.Dataset({"w": (("chain", "draw", "year"), values)}, {"year": range(1900, 2050)})
    assert complaint(draws, xr.Dataset(), as_written=False) is None
    values[0, :, 77] = scale * fault(values[0, :, 77] / scale)
    assert "w[1977]" in complaint(draws, xr.Dataset(), as_written=False)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("discrete", [False, True])
def test_ctrl_c_stops_a_run_and_returns_nothing(model, draws, discrete):
    subject = with_a_discrete_variable() if discrete else model
    timer = threading.Timer(2.0 if discrete else 0.5, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            ppl.sample(subject, tune=10**7, chains=2)
    finally:
        timer.cancel()
    spent = time.process_time()
    time.sleep(0.4)
    assert time.process_time() - spent < 0.2, "the chains are still running"


def test_a_halted_density_rejects_every_point(model):
    density, other = ppl.log_density(model), ppl.log_density(model)
    density.halt()
    assert density.logp_and_grad(density.initial_point)[0] == -np.inf
    assert np.isfinite(other.logp_and_grad(other.initial_point)[0])


def test_only_a_long_run_in_a_terminal_shows_progress(model, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(nuts, "QUIET_SECONDS", np.inf)
    ppl.sample(model, seed=1)
    assert not any(capsys.readouterr())
    monkeypatch.setattr(nuts, "QUIET_SECONDS", 0)
    ppl.sample(model, seed=1, progressbar=False)
    assert not any(capsys.readouterr())
    ppl.sample(model, seed=1)
    assert "Draw" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "options",
    [
        {"draws": 0},
        {"draws": 1.5},
        {"chains": 0},
        {"tune": -1},
        {"target_accept": 1},
        {"seed": -1},
        {"var_names": ["v"]},
        {"var_names": ["y"]},
    ],
    ids=str,
)
def test_a_bad_option_is_named(model, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ppl.sample(model, **options)


@pytest.mark.parametrize("rewrite", [True, False])
def test_a_model_that_cannot_be_sampled_says_why(rewrite):
    with pm.Model() as impossible:
        pm.Exponential("y", pm.math.exp(pm.Normal("x")), observed=[1.0, -1.0])
    with pytest.raises(ValueError, match=r"no finite log density for \['y'\]"):
        ppl.sample(impossible, rewrite=rewrite)
    with pm.Model() as out_of_range:
        pm.Normal("y", pm.Normal("a", shape=2)[pm.Data("group", [0, 2])], observed=[1.0, 2.0])
    with pytest.raises(ValueError, match="index out of range"):
        ppl.sample(out_of_range, rewrite=rewrite)
    with pm.Model() as noisy:
        pm.Normal("y", pm.Normal("x"), observed=pm.Minibatch(Y, batch_size=2), total_size=4)
    with pytest.raises(ValueError, match="Minibatch"):
        ppl.sample(noisy, rewrite=rewrite)
    with pytest.raises(ValueError, match="no free variables"):
        ppl.sample(pm.Model(), rewrite=rewrite)
