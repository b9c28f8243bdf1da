from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from conjugate_spellings import COUNTS, ERRORS, GROUP, SPELLINGS, X, Y, log_joint
from scipy import stats

from ppl_models.solving import NoReference, solve
from ppl_models.solving.closed_form import changes

DRAWS = 4000


@cache
def solved(name):
    model = SPELLINGS[name]()
    return model, solve(model)


def assert_follows(draws, distribution):
    """Each element's share of draws under three of its quantiles, to five standard errors."""
    for level in (0.15, 0.5, 0.9):
        point = distribution.ppf(level)
        share = distribution.cdf(point)
        assert np.shape(point) == draws.shape[1:]
        assert np.all(
            np.abs((draws <= point).mean(axis=0) - share)
            <= 5 * np.sqrt(share * (1 - share) / len(draws)) + 1e-9
        )


def assert_standard(scores):
    table = np.column_stack([each.reshape(len(each), -1) for each in scores.values()])
    assert np.abs(table.mean(axis=0)).max() < 5 / np.sqrt(len(table))
    assert np.abs(table.T @ table / len(table) - np.eye(table.shape[1])).max() < 5 * np.sqrt(2 / len(table))


@pytest.mark.parametrize("name", SPELLINGS)
def test_posterior_is_the_joint_density_over_the_evidence(name):
    model, solution = solved(name)
    assert solution.method == "closed form"
    draws = solution.sample(DRAWS, 1)
    points = {key: values[:4] for key, values in draws.items()}
    gap = log_joint(model, points) - solution.logpdf(**points)
    assert (solution.log_evidence is None) == (name.startswith("flat") or name == "random_walk")
    assert gap == pytest.approx(gap[0] if solution.log_evidence is None else solution.log_evidence, abs=1e-9)
    assert_standard(solution.standardize(**draws))
    for key, values in draws.items():
        assert_follows(values, solution.marginal(key))


NO_JOINT = {
    "waiting_for_successes",
    "one_rate_seen_three_ways",
    "laplace_noise",
    "data_that_no_unknown_reaches",
}
NO_MARGINAL = {
    "coin_as_two_categories",
    "relatives_of_the_gamma",
    "laplace_noise",
    "data_that_no_unknown_reaches",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_predictives_match_pymcs_forward_draws(name):
    model, solution = solved(name)
    forward = pm.sample_posterior_predictive(
        solution.to_datatree(600, 1, seed=2),
        model,
        random_seed=3,
        progressbar=False,
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    draws = {key: values.values[0] for key, values in forward["posterior_predictive"].items()}
    if name in NO_JOINT:
        with pytest.raises(NoReference):
            solution.joint_predictive()
    else:
        joint = solution.joint_predictive()
        assert_standard(joint.standardize(4, **draws))
        assert_standard(joint.standardize(5, **joint.sample(600, 6)))
    if name in NO_MARGINAL:
        with pytest.raises(NoReference):
            solution.predictive("y")
    else:
        for key, values in draws.items():
            assert_follows(values, solution.predictive(key))


def regression(design, y, dims=None):
    with pm.Model(coords={"row": range(len(y)), "feature": ["one", "x"]}) as model:
        tau = pm.Gamma("tau", 2.5, 1.5)
        w = pm.Normal("w", 0.5, tau=0.3 * tau, dims="feature")
        mean = pm.Deterministic(
            "mean", pm.Data("X", design, dims=dims and (dims, "feature")) @ w + 0.7, dims=dims
        )
        pm.Normal("y", mean, tau=2 * tau, observed=y, dims=dims)
    return model


@pytest.mark.parametrize("dims", [None, "row"])
@pytest.mark.parametrize("seen", [4, 5])
def test_predictive_at_new_data_obeys_the_chain_rule(dims, seen):
    first, whole = solve(regression(X[:seen], Y[:seen], dims)), solve(regression(X, Y))
    new = {"X": X[seen:]}
    joint = first.joint_predictive(new)
    assert joint.logpdf(y=Y[seen:]) == pytest.approx(whole.log_evidence - first.log_evidence, abs=1e-10)
    assert joint.marginal("y").std() == pytest.approx(first.predictive("y", new).std())
    assert any("plug-in" in mistake for mistake in joint.rivals())
    at = first.model_at(new)
    assert pm.draw(at["y"], mode="FAST_COMPILE").shape == (len(Y) - seen,)


@pytest.mark.parametrize(
    ("new_data", "message"),
    [
        ({"Z": X}, "no pm.Data"),
        ({"X": X[0]}, "2 axes"),
        ({"X": X * np.nan}, "finite"),
        ({"X": np.ones((2, 3))}, "does not fit"),
    ],
)
def test_bad_new_data_are_named(new_data, message):
    with pytest.raises(ValueError, match=message):
        solve(regression(X, Y)).predictive("y", new_data)


def test_deterministics_have_marginals():
    with pm.Model() as model:
        tau, p = pm.Gamma("tau", 4.5, 1.5), pm.Beta("p", 2, 5, shape=2)
        w = pm.Normal("w", 0.5, tau=0.3 * tau, shape=2)
        pm.Normal("y", X @ w, tau=tau, observed=Y)
        pm.Binomial("heads", 9, p, observed=[2, 6])
        exact = {
            "line": X @ w - 2,
            "sd": 3 / pt.sqrt(tau),
            "shifted": 2 * tau + 1,
            "percent": 100 * (1 - p[::-1]),
        }
        for name, value in (exact | {"lift": p[1] - p[0], "padded": pt.concatenate([[2.0], w])}).items():
            pm.Deterministic(name, value)
    solution = solve(model)
    posterior = solution.to_datatree(DRAWS, 1, seed=1)["posterior"]
    for name in exact:
        assert_follows(posterior[name].values[0], solution.marginal(name))
    assert solution.marginal("padded").mean() == pytest.approx([2, *solution.marginal("w").mean()])
    assert solution.marginal("padded").std() == pytest.approx([0, *solution.marginal("w").std()])
    with pytest.raises(NoReference, match="lift"):
        solution.marginal("lift")
    with pytest.raises(ValueError, match="heads"):
        solution.marginal("heads")


def test_answers_carry_the_models_names_and_coords():
    solution = solve(regression(X, Y, "row"))
    tree = solution.to_datatree(draws=7, chains=2, seed=1)
    assert tree["posterior"]["w"].dims == ("chain", "draw", "feature")
    assert list(tree["posterior"]["feature"].values) == ["one", "x"]
    assert tree["posterior"]["mean"].values == pytest.approx(tree["posterior"]["w"].values @ X.T + 0.7)
    assert tree["observed_data"]["y"].dims == ("row",)
    assert tree["constant_data"]["X"].dims == ("row", "feature")
    assert solution.labels == {"w": ["one", "x"]}
    assert solution.summary().loc["w[x]", "mean"] == pytest.approx(solution.marginal("w").mean()[1])
    assert "w[one]" in repr(solution)


def test_the_model_is_neither_changed_nor_kept():
    model = regression(X, Y)
    before = model.str_repr(), list(model.named_vars)
    solution = solve(model)
    expected = solution.predictive("y").mean()
    solution.predictive("y", {"X": 2 * X[:3]})
    assert (model.str_repr(), list(model.named_vars)) == before
    assert model["X"].get_value() == pytest.approx(X)
    pm.set_data({"X": 3 * X}, model=model)
    assert solution.predictive("y").mean() == pytest.approx(expected)
    assert solution.predictive("y", {"X": X}).mean() == pytest.approx(expected)


def test_the_callers_arrays_are_not_kept():
    design = X.copy()
    with pm.Model() as model:
        pm.Normal("y", design @ pm.Normal("w", 0.5, 2, shape=2), 0.7, observed=Y)
    solution = solve(model)
    expected = solution.predictive("y").mean()
    design *= 3
    assert solution.predictive("y").mean() == pytest.approx(expected)


def test_a_large_offset_costs_the_slope_no_digits():
    y = (2.0**30 + Y) - 2.0**30

    def fit(offset):
        with pm.Model() as model:
            pm.Normal("y", offset + pm.Normal("b", 0.5, 3) * X[:, 1], 0.5, observed=offset + y)
        return solve(model).marginal("b")

    assert fit(2.0**30).mean() == pytest.approx(fit(0).mean(), rel=1e-12)
    assert fit(2.0**30).std() == pytest.approx(fit(0).std(), rel=1e-12)


def test_missing_values_are_imputed():
    with pm.Model() as model, pytest.warns(pm.exceptions.ImputationWarning):
        pm.Normal("y", pm.Normal("mu", 1.5, 2), 0.7, observed=np.append(Y, np.nan))
    with pm.Model() as complete:
        pm.Normal("y", pm.Normal("mu", 1.5, 2), 0.7, observed=Y)
    solution, expected = solve(model), solve(complete)
    assert solution.log_evidence == pytest.approx(expected.log_evidence)
    assert solution.marginal("y_unobserved").std() == pytest.approx(expected.predictive("y").std()[0])


@pytest.mark.parametrize(
    "declare",
    [
        lambda: pm.Normal("y", pm.Flat("culprit") + pm.Flat("b"), 0.5, observed=Y),
        lambda: pm.Normal("y", pm.Flat("culprit", shape=4)[GROUP], 0.5, observed=Y),
        lambda: pm.Normal("y", pm.Flat("mu"), pt.exp(pm.Flat("culprit")), observed=[1.5]),
        lambda: pm.Normal("y", pm.Flat("mu"), pt.exp(pm.Flat("culprit")), observed=[0.1, 0.1, 0.1]),
        lambda: pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("culprit"), observed=[1.5, 2.5]),
        lambda: pm.Poisson("y", pt.exp(pm.Flat("culprit")), observed=[0, 0]),
        lambda: pm.HalfFlat("culprit"),
    ],
)
def test_an_improper_posterior_is_refused(declare):
    with pm.Model() as model:
        declare()
    with pytest.raises(NoReference, match=r"improper.*culprit"):
        solve(model)


@pytest.mark.parametrize(
    "declare",
    [
        lambda: pm.Normal("culprit", pm.Normal("mu"), -ERRORS, observed=Y),
        lambda: pm.Normal("culprit", pm.Normal("mu") * np.append(Y[1:], np.inf), observed=Y),
        lambda: pm.Binomial("culprit", 4, pm.Beta("p", 2, 3), observed=COUNTS),
        lambda: pm.Categorical("culprit", pm.Dirichlet("p", [2, 3]), observed=GROUP),
        lambda: pm.Exponential("culprit", pm.Gamma("rate", 2, 3), observed=-Y),
        lambda: pm.Poisson("y", pm.Gamma("culprit", -2, 3), observed=COUNTS),
    ],
)
def test_an_impossible_model_is_named(declare):
    with pm.Model() as model:
        declare()
    with pytest.raises(ValueError, match="culprit"):
        solve(model)


def test_a_wrong_closed_form_is_not_returned(monkeypatch):
    right = changes.affine
    monkeypatch.setattr(changes, "affine", lambda shift=0.0, stretch=1.0: right(shift + 1e-5, stretch))
    with pytest.raises(NoReference, match="does not confirm"):
        solve(SPELLINGS["line_with_error_bars"]())


def test_too_many_weights_are_refused():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("w", shape=6000), observed=np.zeros(6000))
    with pytest.raises(NoReference, match="limits"):
        solve(model)


def test_a_refusal_carries_the_explanation():
    with pm.Model() as model:
        pm.StudentT("y", nu=3, mu=pm.Normal("w", shape=6), observed=Y)
    with pytest.raises(NoReference, match=r"(?s)not conjugate.*StudentT"):
        solve(model)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:bambi")
def test_a_model_built_by_bambi():
    bambi, pandas = pytest.importorskip("bambi"), pytest.importorskip("pandas")
    table = pandas.DataFrame({"y": Y, "x": X[:, 1], "g": np.array(list("abc"))[GROUP]})
    normal = bambi.Prior("Normal", mu=0, sigma=3)
    priors = {"Intercept": normal, "x": normal, "g": normal, "sigma": 0.7}
    built = bambi.Model("y ~ x + g", table, priors=priors)
    built.build()
    solution = solve(built.backend.model)
    columns = np.column_stack([X[:, 1], GROUP == 1, GROUP == 2])
    design = np.column_stack([np.ones(6), columns - columns.mean(axis=0)])
    assert solution.method == "closed form"
    assert solution.log_evidence == pytest.approx(
        stats.multivariate_normal(cov=9 * design @ design.T + 0.49 * np.eye(6)).logpdf(Y)
    )
    assert solution.labels["g"] == ["b", "c"]
