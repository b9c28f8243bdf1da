"""A variable that the scalars all but fix is a mixture of spikes, which coarse rules get wrong alike."""

import numpy as np
import pymc as pm
import pytest
from matplotlib.figure import Figure
from scipy import stats

import ppl_models as ppl

Y = np.array([-8, 3, 12, 1.0])
POINTS = np.linspace(0.4, 3, 60)[:, None] * Y / 12


def scaled(noise):
    with pm.Model() as model:
        t = pm.HalfNormal("t", 10)
        pm.Normal("y", t * pm.Normal("z", shape=4), noise, observed=Y)
    return ppl.solve(model)


def by_brute_force(method, noise, points):
    t = np.linspace(0.5, 80, 40_000)
    spread = np.hypot(t, noise)
    weights = stats.halfnorm.pdf(t, scale=10) * stats.norm.pdf(Y[:, None], 0, spread).prod(axis=0)
    given_t = getattr(stats.norm(t * Y[:, None] / spread**2, noise / spread), method)
    return np.array([given_t(row[:, None]) @ weights for row in points]) / weights.sum()


@pytest.mark.parametrize("noise", [0.1, 0.01])
def test_density_and_probabilities_hold_between_the_spikes(noise):
    z = scaled(noise).marginal("z")
    density = by_brute_force("pdf", noise, POINTS)
    assert np.all(np.abs(z.pdf(POINTS) - density) < 0.01 * density.max(axis=0))
    assert z.cdf(POINTS) == pytest.approx(by_brute_force("cdf", noise, POINTS), abs=2e-4)
    levels = np.linspace(0.05, 0.95, 19)[:, None] + np.zeros(4)
    assert by_brute_force("cdf", noise, z.ppf(levels)) == pytest.approx(levels, abs=2e-4)


def test_a_density_that_no_rule_resolves_is_refused_and_left_out_of_the_figure():
    solution = scaled(1e-6)
    with pytest.raises(ppl.NoReference, match="pdf of `z`"):
        solution.marginal("z").pdf(POINTS[20])
    draws = solution.to_datatree(seed=1)["posterior"].to_dataset()
    report = ppl.check_draws(draws.assign(z=draws["z"] * 1.5), solution, seed=2)
    histogram = report.plot(Figure().subplots(1, 4))[1]
    assert histogram.get_xlabel().startswith("z")
    assert histogram.patches
    assert not histogram.lines


def test_a_prediction_far_beyond_the_data_has_a_smooth_density():
    x = np.linspace(0, 1, 8)
    y = np.random.default_rng(0).normal(100 * np.exp(x / 2))
    with pm.Model() as model:
        curve = 100 * pm.math.exp(pm.Normal("b") * pm.Data("x", x))
        pm.Normal("y", curve, 1, observed=y, shape=curve.shape)
    b = np.linspace(0.45, 0.55, 50_000)[:, None]
    weights = stats.norm.pdf(b[:, 0]) * stats.norm.pdf(y, 100 * np.exp(b * x)).prod(axis=1)
    points = np.linspace(5000, 5900, 31)
    expected = weights @ stats.norm.pdf(points, 100 * np.exp(8 * b)) / weights.sum()
    density = ppl.solve(model).predictive("y", {"x": [8.0]}).pdf(points)
    assert density == pytest.approx(expected, abs=0.01 * expected.max())
