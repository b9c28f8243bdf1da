"""Models as users write them, beyond plain regressions."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor.sparse
import pytest
import xarray as xr
from scipy import sparse, stats

import analytic as an
import ppl_models as ppl
from ppl_models.sampling import sample_predictive

rng = np.random.default_rng(0)
X = rng.normal(size=(2000, 2)) + 5
Y = X @ [1.0, -2.0] + rng.normal(0, 0.5, 2000)
PRIOR = an.LinearRegression(precision=0.25, noise_precision=4)


def posterior_of(**draws):
    return xr.DataTree.from_dict(
        {"posterior": xr.Dataset({k: (("chain", "draw"), v) for k, v in draws.items()})}
    )


def test_missing_responses_are_imputed_in_a_nested_model():
    with pm.Model() as model, pm.Model("inner"), pytest.warns(pm.exceptions.ImputationWarning):
        pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=2), 0.5, observed=np.r_[np.nan, np.nan, Y[2:]])
    posterior = ppl.sample(model, seed=1, var_names=["inner::w", "inner::y_unobserved"])["posterior"]
    exact = PRIOR.update(X=X[2:], y=Y[2:])
    assert "compressed" in posterior.attrs["route"]
    assert ppl.check_draws({"w": posterior["inner::w"].to_numpy()}, exact).verdict == "pass"
    imputed = {"y": posterior["inner::y_unobserved"].to_numpy()}
    assert ppl.check_draws(imputed, exact.joint_predictive(X=X[:2])).verdict == "pass"


def test_a_potential_counts_beside_a_compressed_likelihood():
    with pm.Model() as model:
        w = pm.Normal("w", 0, 2, shape=2)
        pm.Potential("sum to zero", -2 * (300 * w.sum()) ** 2)
        pm.Normal("y", X @ w, 0.5, observed=Y)
    exact = PRIOR.update(X=X, y=Y).update(X=[[300, 300]], y=[0])
    assert ppl.check_draws(ppl.sample(model, seed=1), exact).verdict == "pass"


def test_a_sparse_design_goes_to_pymc():
    with pm.Model() as model:
        design = pytensor.sparse.as_sparse_variable(sparse.csr_matrix(X[:9] - 5))
        mean = pytensor.sparse.structured_dot(design, pm.Normal("w", 0, 2, shape=2)[:, None])
        pm.Normal("y", mean[:, 0], 0.5, observed=Y[:9])
    assert ppl.check_draws(ppl.sample(model, seed=1), PRIOR.update(X=X[:9] - 5, y=Y[:9])).verdict == "pass"


def test_a_model_in_pymc_dims_is_drawn_forward():
    with pm.Model(coords={"row": range(3)}) as model:
        pmd.Normal("y", pmd.Normal("mu"), 0.5, observed=pmd.as_xtensor(Y[:3], dims=("row",)), dims="row")
    mu = np.random.default_rng(0).normal(0, 5, (4, 500))
    noise = sample_predictive(model, posterior_of(mu=mu), seed=1)["y"].to_numpy() - mu[..., None]
    assert ppl.check_draws({"noise": noise}, {"noise": stats.norm(np.zeros(3), 0.5)}).verdict == "pass"


def test_a_rejection_sampler_is_drawn_forward():
    with pm.Model() as model:
        pm.Truncated("y", pm.Poisson.dist(pm.Exponential("rate", 1)), lower=1, observed=2)
    y = sample_predictive(model, posterior_of(rate=np.full((1, 300), 0.7)), seed=1)["y"].to_numpy()
    assert y.min() == 1
    assert abs(y.mean() - stats.poisson(0.7).expect(lb=1, conditional=True)) < 4 * stats.sem(y[0])
