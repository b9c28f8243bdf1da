"""Many group effects, against their marginal likelihood as one SciPy Gaussian, and against dense algebra."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import ppl_models as ppl
from ppl_models.solving.quadrature.density import Density
from ppl_models.solving.quadrature.program import _is_looped
from ppl_models.structure import Structure, conditionally_gaussian

rng = np.random.default_rng(0)
GROUP, X = rng.integers(13, size=90), rng.normal(size=90)
Y = 2 + rng.normal(0, 0.8, 14)[GROUP] + 0.5 * X + rng.normal(0, 0.6, 90)


def hierarchy(centred, offset=0.0):
    """The last of the fourteen groups has no data."""
    with pm.Model() as model:
        mu, spread = pm.Normal("mu", np.float64(offset + 1), 3), pm.HalfNormal("spread", 2)
        u = pm.Normal("u", mu, spread, shape=14) if centred else mu + spread * pm.Normal("u", shape=14)
        line = u[GROUP] + pm.Normal("b", 0, 2) * X
        pm.Normal("y", line, pm.HalfNormal("noise", 2), observed=Y + offset)
    return model


def density_of(model, by_groups):
    structure = Structure(model)
    return Density(model, structure, conditionally_gaussian(structure), by_groups)


@pytest.mark.parametrize(("centred", "offset"), [(True, 0), (False, 0), (True, 1e9), (False, 1e9)])
def test_the_marginal_likelihood_is_scipys_at_any_spread(centred, offset):
    density = density_of(hierarchy(centred, offset), by_groups=True)
    assert len(density._groups.columns) == 14
    for spread in (1e-100, 1e-12, 1e-8, 1e-4, 0.7, 40):
        cov = 9 + 4 * np.outer(X, X) + spread**2 * np.equal.outer(GROUP, GROUP) + 0.36 * np.eye(90)
        likelihood = stats.multivariate_normal(np.ones(90), cov).logpdf(Y + offset - offset)
        wanted = likelihood + stats.halfnorm.logpdf([spread, 0.6], 0, 2).sum()
        point = density.scalars.join({"spread": np.array(spread), "noise": np.array(0.6)}, 1)
        if not offset or spread > 1e-3:
            assert density.target.log_density(point)[0] == pytest.approx(wanted, abs=1e-5 if offset else 1e-7)


@pytest.mark.parametrize("centred", [True, False])
def test_the_effects_given_the_scales_are_those_of_dense_algebra(centred):
    points, design, normals = rng.gamma(3, 0.3, (4, 2)), rng.normal(size=(1, 5, 16)), rng.normal(size=(4, 16))
    [(_, fit)], [(_, dense)] = (
        density_of(hierarchy(centred), by).conditionals(points) for by in (True, False)
    )
    w = fit.colour(normals)
    for each in (fit, dense):
        assert np.linalg.norm(each.whiten(w), axis=1) == pytest.approx(np.linalg.norm(normals, axis=1))
    assert fit.logpdf(w) == pytest.approx(dense.logpdf(w))
    assert fit.shift == pytest.approx(dense.shift)
    assert fit.sds == pytest.approx(dense.sds)
    assert fit.spread(design) == pytest.approx(dense.spread(design))


@pytest.mark.parametrize("weight", [X, X > 0, np.round(3 * X).astype("int8"), 2.0])
def test_varying_slopes_are_compressed_and_evaluated_without_a_loop(weight):
    with pm.Model() as model:
        a, b = pm.HalfNormal("a"), pm.HalfNormal("b")
        level = a * pm.Normal("u", shape=14)[GROUP]
        slope = 0.3 + pm.Normal("w") + b * pm.Normal("v", shape=14)[GROUP]
        pm.Normal("y", level + slope * weight, 0.6, observed=Y)
    density = density_of(model, by_groups=False)
    points = np.random.default_rng(1).lognormal(size=(5, 2))
    x, same = np.broadcast_to(weight, 90).astype(float), GROUP[:, None] == GROUP
    expected = [
        stats.multivariate_normal.logpdf(
            Y, 0.3 * x, a**2 * same + (1 + b**2 * same) * np.outer(x, x) + 0.36 * np.eye(90)
        )
        + stats.halfnorm.logpdf([a, b]).sum()
        for a, b in points
    ]
    assert density.target.log_density(points) == pytest.approx(expected, abs=1e-8)
    assert density._evaluate(points)[1].shape[1] < len(Y)
    assert not any(map(_is_looped, density._program.nodes))


def test_five_hundred_schools_match_a_grid():
    errors = rng.uniform(1, 3, 500)
    effects = rng.normal(0, np.hypot(1.5, errors))
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("u", 0, pm.HalfCauchy("spread", 5), shape=500), errors, observed=effects)
    grid = np.linspace(0.5, 3, 2001)[:, None]
    likelihood = stats.norm.logpdf(effects, 0, np.hypot(grid, errors)).sum(axis=1)
    weights = special.softmax(likelihood + stats.halfcauchy.logpdf(grid[:, 0], 0, 5))
    solution = ppl.solve(model)
    assert solution.marginal("spread").mean() == pytest.approx(weights @ grid[:, 0], abs=1e-5)
    shrunk = weights @ (grid**2 / (grid**2 + errors**2)) * effects
    assert solution.marginal("u").mean() == pytest.approx(shrunk, abs=1e-4)


def test_effects_that_overlap_only_at_a_long_reach_are_not_taken_for_groups():
    place = 100.0 * np.arange(12)
    squares, y = np.subtract.outer(place, place) ** 2, np.sin(place / 300)
    with pm.Model() as model:
        blur = pt.exp(-squares / pm.LogNormal("reach", 5, 1) ** 2)
        pm.Normal("y", blur @ pm.Normal("u", 0, 0.5, shape=12), 0.3, observed=y)
    grid = np.linspace(-1, 11, 601)
    blurs = np.exp(-squares / np.exp(2 * grid)[:, None, None])
    joint = [stats.multivariate_normal(cov=each @ each / 4 + 0.09 * np.eye(12)).logpdf(y) for each in blurs]
    evidence = special.logsumexp(joint + stats.norm.logpdf(grid, 5, 1)) + np.log(0.02)
    assert ppl.solve(model).log_evidence == pytest.approx(evidence, abs=1e-4)


def test_a_new_row_of_an_unknown_group_is_refused():
    with pm.Model() as model:
        u = pm.Normal("u", 0, pm.HalfNormal("spread", 2), shape=14)
        pm.Normal("y", u[pm.Data("group", GROUP)], 0.6, observed=Y)
    with pytest.raises(ValueError, match=r"new_data does not fit.*99"):
        ppl.solve(model).predictive("y", {"group": [99]})
