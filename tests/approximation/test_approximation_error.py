"""The three measures, against dense grids of SciPy's densities."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import integrate, stats

import analytic as an
import ppl_models as ppl

Y = np.array([1.2, 2.9, 2.1, 3.4, 11.0])
MEASURES = ["shift", "spread_ratio", "coverage"]
CONJUGATE = an.GaussianMean(mean=2, sd=4, noise_sd=1.5).update(y=Y)


def heavy_tails(nu=3.0, y=Y, offset=0.0):
    with pm.Model() as model:
        pm.StudentT("y", nu=nu, mu=pm.Normal("mu", offset + 2, 4), sigma=1.5, observed=offset + y)
    return model


def heavy_tails_on_grid(nu=3.0, y=Y):
    grid = np.linspace(-30, 40, 70_001)
    return grid, stats.norm.logpdf(grid, 2, 4) + stats.t.logpdf(y[:, None], nu, grid, 1.5).sum(0)


def lasso(observed, scale=0.4):
    with pm.Model() as model:
        pm.Normal("y", pm.Laplace("w", 0, scale), 0.7, observed=[observed])
    return model


def measures(grid, log_density, approximation):
    density = np.exp(log_density - log_density.max())
    cdf = integrate.cumulative_trapezoid(density, grid, initial=0)
    mean = np.trapezoid(grid * density, grid) / cdf[-1]
    sd = np.sqrt(np.trapezoid((grid - mean) ** 2 * density, grid) / cdf[-1])
    low, high = np.interp(approximation.interval(0.9), grid, cdf / cdf[-1])
    return pytest.approx([(approximation.mean() - mean) / sd, approximation.std() / sd, high - low], abs=3e-4)


def parabola(grid, log_density):
    """The Gaussian whose log density passes through the three highest points."""
    near = log_density.argmax() + np.array([-1, 0, 1])
    a, b, _ = np.polyfit(grid[near] - grid[near[1]], log_density[near], 2)
    return stats.norm(grid[near[1]] - b / 2 / a, (-2 * a) ** -0.5)


def measured(model, *args, **options):
    return ppl.approximation_error(model, *args, **options)[MEASURES].to_numpy()


def test_a_conjugate_answer_is_dragged_by_an_outlier():
    (row,) = measured(heavy_tails(), CONJUGATE)
    assert row == measures(*heavy_tails_on_grid(), CONJUGATE.marginal("mu"))
    assert row[0] > 1
    assert measured(heavy_tails(), {"mu": CONJUGATE.marginal("mu")})[0] == pytest.approx(row)


@pytest.mark.parametrize("offset", [0.0, 1e9])
def test_laplace_matches_a_grid_at_any_offset(offset):
    grid = heavy_tails_on_grid()
    assert measured(heavy_tails(offset=offset))[0] == measures(*grid, parabola(*grid))


def test_laplace_takes_the_highest_mode_and_not_the_nearest():
    y = np.array([1.0, 1.4, 15.0, 15.5, 16.0])
    grid = heavy_tails_on_grid(2.5, y)
    assert parabola(*grid).mean() > 12
    assert measured(heavy_tails(2.5, y))[0] == measures(*grid, parabola(*grid))


def test_laplace_for_a_positive_variable_is_log_normal():
    model = ppl.extensions.gamma_on_variance(y=Y[:4], known_mean=2.5, shape=2.5, rate=0.7)
    u = np.linspace(-9, 5, 28_001)
    log_density = stats.gamma.logpdf(np.exp(u), 2.5, scale=1 / 0.7)
    log_density += stats.norm.logpdf(Y[:4, None], 2.5, np.exp(u / 2)).sum(0)
    fit = parabola(u, log_density + u)
    expected = measures(np.exp(u), log_density, stats.lognorm(fit.std(), scale=np.exp(fit.mean())))
    assert measured(model)[0] == expected


def test_a_gaussian_posterior_is_matched_exactly_and_by_label():
    X = pd.DataFrame({"intercept": 1.0, "year": [1990, 1991, 1995, 1999, 2003]})
    prior = an.LinearRegression(precision=1e-6, noise_precision=0.4)
    model = ppl.declare(prior, X=X, y=Y)
    for approximation in ("laplace", prior.update(X=X[["year", "intercept"]], y=Y)):
        table = ppl.approximation_error(model, approximation)
        assert list(table.index) == ["w[intercept]", "w[year]"]
        np.testing.assert_allclose(table[MEASURES], [[0, 1, 0.9]] * 2, atol=1e-6)


@pytest.mark.parametrize(("observed", "scale"), [(0.0, 0.4), (0.5, 0.4), (1.2, 0.4), (0.004, 100.0)])
def test_a_kink_has_no_laplace_approximation(observed, scale):
    with pytest.raises(ppl.NoApproximation, match="kink"):
        ppl.approximation_error(lasso(observed, scale))


def test_a_sweep_leaves_a_gap_at_a_kink_and_measures_beyond_it():
    table = ppl.sweep(lasso, [0.5, 2.0], knob="y")
    assert table.loc[(0.5, "Laplace", "w"), MEASURES].isna().all()
    assert "kink" in table.loc[(0.5, "Laplace", "w"), "note"]
    w = np.linspace(-8, 8, 32_001)
    true_mean = np.average(w, weights=stats.laplace.pdf(w, 0, 0.4) * stats.norm.pdf(0.5, w, 0.7))
    assert table.loc[(0.5, "Laplace", "w"), "true_mean"] == pytest.approx(true_mean, abs=1e-4)
    grid = w, stats.laplace.logpdf(w, 0, 0.4) + stats.norm.logpdf(2.0, w, 0.7)
    assert list(table.loc[(2.0, "Laplace", "w"), MEASURES]) == measures(*grid, parabola(*grid))


def test_a_sweep_refits_an_approximation_that_depends_on_the_knob():
    prior = an.GaussianMean(mean=2, sd=4, noise_sd=1.5)
    refitted = {"Gaussian": lambda n: prior.update(y=Y[:n])}
    table = ppl.sweep(lambda n: heavy_tails(y=Y[:n]), [3, 5], refitted, knob="N")
    assert table.index.names == ["N", "approximation", "quantity"]
    for n, row in zip((3, 5), table[MEASURES].to_numpy(), strict=True):
        assert row == measures(*heavy_tails_on_grid(y=Y[:n]), prior.update(y=Y[:n]).marginal("mu"))


def test_an_infinite_true_sd_is_no_unit():
    with pm.Model() as model:
        pm.StudentT("y", nu=1.5, mu=pm.Flat("mu"), sigma=2, observed=[3.0])
    shift, ratio, coverage = measured(model, {"mu": stats.norm(4, 2)})[0]
    assert np.isnan([shift, ratio]).all()
    assert coverage == pytest.approx(np.ptp(stats.t.cdf(stats.norm.interval(0.9, 4, 2), 1.5, 3, 2)), abs=1e-4)


def test_a_simplex_has_no_elementwise_laplace_marginals():
    with pytest.raises(ppl.NoApproximation, match="constraint involves other values"):
        ppl.approximation_error(ppl.declare(an.DirichletMultinomial(alpha=[2, 3, 4]), y=[[3, 1, 5]]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"approximation": "advi"}, "must be 'laplace'"),
        ({"approximation": an.BetaBinomial(alpha=2, beta=3)}, "none of the model's free variables"),
        ({"approximation": an.NormalGamma.flat()}, "improper"),
        ({"approximation": {"mu": stats.norm([1, 2], 3)}}, "has shape"),
        ({"approximation": CONJUGATE, "var_names": ["sigma"]}, "var_names"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ppl.approximation_error(heavy_tails(), **arguments)
