"""Each figure is read back from its artists, and held against SciPy's densities."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from matplotlib.figure import Figure
from scipy import stats

import analytic as an
from ppl_models import plots

RNG = np.random.default_rng(4)
x = RNG.uniform(-1, 1, 20)
y = -0.3 + 0.5 * x + RNG.normal(0, 0.2, 20)
X = np.column_stack([np.ones(20), x])
PRIOR = an.LinearRegression(precision=2, noise_precision=25)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(ax):
    return {line.get_label().strip(): line.get_xydata().T for line in ax.lines}


def spread(values):
    return np.ptp(values) / np.abs(values).max()


@pytest.mark.parametrize(
    ("prior", "data", "before", "likelihood"),
    [
        (
            an.GaussianMean(mean=1e9, sd=2, noise_sd=3),
            1e9 + np.array([4, 7.5, 6]),
            stats.norm(1e9, 2),
            lambda y, mu: stats.norm.pdf(y, mu, 3),
        ),
        (an.BetaBinomial(alpha=2, beta=5), [1, 1, 0, 1], stats.beta(2, 5), stats.bernoulli.pmf),
        (an.GammaPoisson(shape=3, rate=2), [4, 2, 5], stats.gamma(3, scale=0.5), stats.poisson.pmf),
    ],
)
def test_update_draws_bayes_rule(ax, prior, data, before, likelihood):
    assert plots.plot_update(prior, y=data, ax=ax) is ax
    lines = drawn(ax)
    grid, posterior = lines["posterior"]
    truth = likelihood(np.array(data)[:, None], grid).prod(axis=0)
    assert lines["prior"][1] == pytest.approx(before.pdf(grid))
    assert spread(lines["likelihood (scaled)"][1] / truth) < 1e-5
    assert spread(posterior / truth / before.pdf(grid)) < 1e-5
    assert np.trapezoid(posterior, grid) == pytest.approx(1, abs=0.003)
    step = np.diff(grid).max()
    assert abs(lines["MLE"][0].item() - np.mean(data)) < 1e-6
    assert abs(lines["MAP"][0].item() - grid[posterior.argmax()]) < step


def test_update_keeps_the_posterior_visible_under_a_vague_prior(ax):
    plots.plot_update(an.GaussianMean(mean=0, sd=1e6, noise_sd=2), y=[50, 52, 54, 48], ax=ax)
    assert 20 < ax.get_xlim()[0] < ax.get_xlim()[1] < 80


def test_update_shows_a_wide_likelihood_down_to_its_tails(ax):
    plots.plot_update(an.GaussianMean(mean=800, sd=20, noise_sd=80), y=[850, 950, 900], ax=ax)
    _, likelihood = drawn(ax)["likelihood (scaled)"]
    assert max(likelihood[0], likelihood[-1]) < 0.01 * likelihood.max()


def test_update_marks_no_mle_without_data(ax):
    plots.plot_update(an.BetaBinomial(alpha=2, beta=5), y=[], ax=ax)
    assert {"prior", "posterior", "MAP"} == {label for label in drawn(ax) if label[0] != "_"}


def test_learning_shows_each_stage():
    axes = plots.plot_learning(PRIOR, x=x, y=y, truth=(-0.3, 0.5))
    assert [ax.get_title("left") for ax in axes[0]] == ["0 points", "1 point", "2 points", "20 points"]
    assert not axes[0, 0].collections
    for n, (top, middle, bottom) in zip((0, 1, 2, 20), axes.T, strict=True):
        contour = middle.collections[0].get_paths()[-1].vertices
        misfits = stats.norm.logpdf(y[:n], contour @ X[:n].T, 0.2)
        assert np.ptp(misfits.sum(1) + stats.norm.logpdf(contour, 0, 0.5**0.5).sum(1)) < 0.03
        assert np.array_equal(bottom.collections[0].get_offsets(), np.column_stack([x, y])[:n])
        assert drawn(middle)["truth"].ravel().tolist() == [-0.3, 0.5]
        if n:
            ridge = top.collections[0].get_paths()[-1].vertices
            assert stats.norm.pdf(y[n - 1], ridge @ X[n - 1], 0.2).min() > 0.85 * stats.norm.pdf(0, 0, 0.2)
    fans = [np.ptp([line.get_ydata()[0] for line in ax.lines]) for ax in axes[2]]
    assert fans[-1] < fans[0] / 4


def test_bands_hold_their_probability_whatever_the_order_of_x(ax):
    inputs, centres = np.array([2.0, -1, 0.5]), np.array([5.0, -3, 1])
    draws = centres + np.linspace(-1, 1, 1002).reshape(2, 501, 1)
    data = pd.Series([0, 1], name="$speed"), pd.Series([2, 3], name=r"$\oops$")
    exact, narrow = stats.norm(centres, 3), stats.norm(centres, 2)
    plots.plot_predictive(inputs, exact, plug_in=narrow, sampled=draws, data=data, probability=0.8, ax=ax)
    lines, centres = drawn(ax), np.sort(centres)
    at, edge = ax.collections[0].get_paths()[0].vertices.T
    levels = stats.norm.cdf(edge, np.interp(at, np.sort(inputs), centres), 3)
    assert set(levels.round(9)) == {0.1, 0.9}
    assert lines["its median"].tolist() == [[-1, 0.5, 2], [-3, 1, 5]]
    assert stats.norm.cdf(lines["plug-in, 80%"][1], centres, 2) == pytest.approx(0.1)
    assert lines["sampled, 80% and median"][1] == pytest.approx(centres - 0.8)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$speed", r"$\oops$")
    ax.figure.draw_without_rendering()


def test_evidence_contours_are_those_of_the_dense_gaussian(ax):
    def dense(lam, beta):
        return stats.multivariate_normal.logpdf(y, cov=X @ X.T / lam + np.eye(20) / beta)

    plots.plot_evidence(X=X, y=y, ax=ax)
    peak, contours = dense(*ax.lines[0].get_xydata()[0]), ax.collections[1]
    assert f"{peak:.1f}" in ax.get_title("left")
    for level, path in zip(contours.levels, contours.get_paths(), strict=True):
        drops = [dense(*point) - peak for point in path.vertices[path.codes == path.LINETO][::10]]
        assert drops == pytest.approx([level] * len(drops), rel=0.05, abs=0.06)


def test_evidence_marks_no_maximum_at_a_limit(ax):
    plots.plot_evidence(X=[[1], [1], [1]], y=[3, 1, -4], ax=ax)
    assert not ax.lines
    assert "infinite precision" in ax.get_title("left").replace("\n", " ")


@pytest.mark.parametrize("ratio", [3, 15, 150, 1e5])
def test_evidence_has_enough_ticks_and_none_collide(ax, ratio):
    plots.plot_evidence(
        X=X, y=y, precisions=np.geomspace(0.15, 0.15 * ratio, 4), noise_precisions=[9, 60], ax=ax
    )
    ax.figure.draw_without_rendering()
    labels = [one for one in ax.get_xticklabels(which="both") if one.get_text()]
    boxes = [one.get_window_extent() for one in labels if 1 <= one.get_position()[0] / 0.15 <= ratio]
    assert len(boxes) >= 3
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.fixture
def model():
    with pm.Model(coords={"obs": range(3)}) as model:
        pm.Normal("y", pm.Normal("mu"), observed=[1, 2, 3], dims="obs")
    return model


def test_plates_shade_what_is_observed(ax, model):
    pixels = plots.plot_plates(model, ax=ax).images[0].get_array()[..., :3]
    assert np.mean(np.all(np.round(255 * pixels) == 211, axis=-1)) > 0.03


def test_plates_say_what_is_missing(model, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="apt install graphviz"):
        plots.plot_plates(model)
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(ImportError, match="needs graphviz"):
        plots.plot_plates(model)


def test_sweep_draws_each_column_with_gaps():
    index = pd.MultiIndex.from_product(
        [[100, 1, 10], ["_a", r"$\oops$"], ["mu"]], names=["N", "approximation", "quantity"]
    )
    values = np.arange(18.0).reshape(6, 3) / 20
    values[5] = np.nan
    axes = plots.plot_sweep(pd.DataFrame(values, index, ["shift", "spread_ratio", "coverage"]))
    for ax, column, perfect in zip(axes, values.T, (0, 1, 0.9), strict=True):
        np.testing.assert_array_equal(drawn(ax)["_a"], [[1, 10, 100], column[[2, 4, 0]]])
        np.testing.assert_array_equal(drawn(ax)[r"$\oops$"][1], column[[3, 5, 1]])
        assert (ax.lines[0].get_ydata()[0], ax.get_xscale(), ax.get_xlabel()) == (perfect, "log", "N")
    assert len(axes[0].get_legend().get_texts()) == 2
    axes[0].figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plots.plot_update(PRIOR, X=X, y=y), "about one number"),
        (lambda: plots.plot_learning(PRIOR, x=x[:5], y=y[:5]), "counts"),
        (lambda: plots.plot_learning(PRIOR, x=x, y=y[:5]), "rows differ"),
        (lambda: plots.plot_learning(PRIOR.with_columns(3), x=x, y=y), "an intercept and a slope"),
        (lambda: plots.plot_learning(PRIOR, x=x, y=y, axes=Figure().subplots(3)), "axes"),
        (lambda: plots.plot_predictive(x, PRIOR.predictive(X=X[:3])), "exact must predict at the 20"),
        (lambda: plots.plot_predictive(x, PRIOR.predictive(X=X), probability=90), "probability"),
        (lambda: plots.plot_evidence(X=X, y=y, precisions=[0, 2]), "precisions must be positive"),
        (lambda: plots.plot_plates(PRIOR), "PyMC model"),
        (lambda: plots.plot_sweep(pd.DataFrame({"shift": [1]})), "must come from sweep"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
