"""Compression and whitening leave the posterior as it is, and are dropped where they would not."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import analytic as an
import ppl_models as ppl
from ppl_models.sampling import compression, density, rewriting

YEAR = np.linspace(1920, 2020, 100)


def route(draws):
    return draws["posterior"].attrs["route"]


def long_data(rows=3000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 1)) + 0.3 * rng.normal(size=(rows, 3))
    return X, X @ [1.0, -2.0, 0.02] + rng.normal(0, 0.6, rows)


def normal_gamma(X, y, precision=0.3):
    with pm.Model() as model:
        tau = pm.Gamma("tau", 2, 3)
        pm.Normal("y", X @ pm.Normal("w", 0, tau=precision * tau, shape=X.shape[1]), tau=tau, observed=y)
    return model, an.NormalGammaRegression(precision=precision, shape=2, rate=3).update(X=X, y=y)


@pytest.mark.parametrize("rows", [100, 5000])
@pytest.mark.parametrize("kind", ["year and its square", "offset", "scales", "correlated"])
def test_awkward_designs_are_sampled_right_and_in_few_steps(kind, rows):
    year, (a, b, noise) = np.linspace(1920, 2020, rows), np.random.default_rng(1).normal(size=(3, rows))
    X, w = {
        "year and its square": ([year**0, year, year**2], [3802.5, -3.9, 0.001]),
        "offset": ([a**0, a], [1e9, 2]),
        "scales": ([a**0, 1e6 + a, 1e-6 * b], [2, 0.5, 1e6]),
        "correlated": ([a, a + 1e-5 * b], [1, 2]),
    }[kind]
    X = np.column_stack(X)
    model, exact = normal_gamma(X, X @ w + noise, precision=1e-20)
    draws = ppl.sample(model, seed=1)
    assert ppl.check_draws(draws, exact).verdict == "pass"
    assert draws["sample_stats"]["n_steps"].mean() < 10
    assert ("compressed" in route(draws)) == (rows == 5000)


def test_as_written_the_year_model_warns_and_suggests_rewriting():
    y = 0.001 * (YEAR - 1950) ** 2 + np.random.default_rng(0).normal(size=100)
    model, _ = normal_gamma(np.column_stack([YEAR**0, YEAR, YEAR**2]), y, precision=1e-20)
    with pytest.warns(ppl.SamplingWarning, match="rewrite=True"):
        draws = ppl.sample(model, draws=200, tune=200, seed=1, rewrite=False)
    assert route(draws) == rewriting.AS_WRITTEN


def test_as_written_owes_nothing_to_the_summaries(monkeypatch):
    model, exact = normal_gamma(*long_data(1200))
    monkeypatch.delattr(compression, "summarize_regression")
    assert ppl.check_draws(ppl.sample(model, seed=1, rewrite=False), exact).verdict == "pass"


def test_a_compressed_density_does_not_grow_with_the_rows():
    models = [normal_gamma(*long_data(rows))[0] for rows in (2000, 50_000)]
    short, long = (rewriting.rewritten(m, density.initial_values(m, None)).density for m in models)
    assert short.data_size == long.data_size < 100
    assert short.function is long.function


def test_compression_holds_under_a_prior_with_no_closed_form():
    X, y = long_data()
    with pm.Model() as model:
        pm.Normal("y", X[:, 2] * pm.Laplace("w", 0, 0.01), pm.HalfNormal("sigma", 2), observed=y + X[:, 1])
    draws = ppl.sample(model, seed=1)
    assert "compressed" in route(draws)
    assert ppl.check_draws(draws, ppl.solve(model)).verdict == "pass"


def test_known_noise_may_differ_by_row():
    X, y = long_data()
    noise = np.linspace(0.2, 3, len(y))
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("w", 0.5, 2, shape=3) + 4, noise, observed=y)
    prior = an.LinearRegression(mean=0.5, precision=0.25, noise_precision=1)
    draws = ppl.sample(model, seed=1)
    assert "compressed" in route(draws)
    assert ppl.check_draws(draws, prior.update(X=X / noise[:, None], y=(y - 4) / noise)).verdict == "pass"


def test_noise_that_varies_with_an_unknown_is_not_compressed():
    X, y = long_data(1200)
    with pm.Model() as model:
        pm.Normal("y", X[:, 0] * pm.Normal("w"), pm.math.exp(pm.Normal("g") * X[:, 1]), observed=y)
    assert "compressed" not in route(ppl.sample(model, seed=1))


@pytest.mark.parametrize("centred", [True, False])
def test_groups_of_very_different_sizes_match_quadrature(centred):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(10), [1, 1, 2, 2, 3, 5, 10, 50, 500, 1500])
    y = 3 + 0.5 * rng.normal(size=10)[group] + rng.normal(size=len(group))
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 2)
        effects = pm.Normal("a", mu, tau, shape=10) if centred else mu + tau * pm.Normal("z", shape=10)
        pm.Normal("y", effects[group], 1, observed=y)
    draws = ppl.sample(model, seed=1)
    assert "verified" in route(draws)
    assert ppl.check_draws(draws, ppl.solve(model)).verdict == "pass"


def test_slopes_with_bounded_priors_are_whitened_too():
    X, y = np.column_stack([YEAR**0, YEAR]), 0.1 * YEAR + np.random.default_rng(0).normal(size=100)
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Uniform("w", -500, 900, shape=2), 1, observed=y)
    draws = ppl.sample(model, seed=1)
    exact = an.LinearRegression(precision=0, noise_precision=1).update(X=X, y=y)
    assert ppl.check_draws(draws, exact).verdict == "pass"
    assert draws["sample_stats"]["n_steps"].mean() < 10


def test_nested_funnels_keep_their_distribution():
    with pm.Model() as model:
        top = pm.Normal("top", 1.5, pm.LogNormal("s", 0, 1.5), shape=2)
        pm.Normal("bottom", top[[0, 0, 1]], pm.LogNormal("t", -1, 1.5))
    posterior = ppl.sample(model, seed=1)["posterior"]
    s, t, top, bottom = (posterior[name].to_numpy() for name in ("s", "t", "top", "bottom"))
    scores = {
        "s": np.log(s) / 1.5,
        "t": (np.log(t) + 1) / 1.5,
        "top": (top - 1.5) / s[..., None],
        "bottom": (bottom - top[..., [0, 0, 1]]) / t[..., None],
    }
    normals = {name: stats.norm(np.zeros(z.shape[2:])) for name, z in scores.items()}
    assert ppl.check_draws(scores, normals).verdict == "pass"


def test_a_wrong_summary_is_caught_and_left_out(monkeypatch):
    summarize = compression.summarize_regression
    monkeypatch.setattr(compression, "summarize_regression", lambda X, y: summarize(X[1:], y[1:]))
    model, exact = normal_gamma(*long_data(1200))
    draws = ppl.sample(model, seed=1)
    assert "compressed" not in route(draws)
    assert ppl.check_draws(draws, exact).verdict == "pass"


def test_a_wrong_density_sends_the_model_through_as_written(monkeypatch):
    build = rewriting._Rewrite._terms

    def tempered(self, compressed):
        own, kept, funnels = build(self, compressed)
        return own, [1.01 * term for term in kept], funnels

    monkeypatch.setattr(rewriting._Rewrite, "_terms", tempered)
    model, exact = normal_gamma(*long_data(40))
    draws = ppl.sample(model, seed=1)
    assert route(draws).startswith(rewriting.AS_WRITTEN)
    assert "differed" in route(draws)
    assert ppl.check_draws(draws, exact).verdict == "pass"


def test_a_rewrite_that_fails_sends_the_model_through_as_written(monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("singular")

    monkeypatch.setattr(rewriting, "locate", fail)
    model, exact = normal_gamma(*long_data(40))
    draws = ppl.sample(model, seed=1)
    assert route(draws).startswith(rewriting.AS_WRITTEN)
    assert ppl.check_draws(draws, exact).verdict == "pass"
