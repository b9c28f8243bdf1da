"""Predictions with no closed form, drawn by PyMC or by NumPy, and judged at their own posterior draws."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import xarray as xr

import ppl_models as ppl
from ppl_models.solving.likelihoods import FAMILIES

Y = np.array([0.3, 0.9, 0.6])
LIKELIHOODS = {
    "Normal": lambda x: pm.Normal("y", x, 0.7, observed=Y),
    "Laplace": lambda x: pm.Laplace("y", x, 0.7, observed=Y),
    "Cauchy": lambda x: pm.Cauchy("y", x, 0.7, observed=Y),
    "Logistic": lambda x: pm.Logistic("y", x, 0.7, observed=Y),
    "Gumbel": lambda x: pm.Gumbel("y", x, 0.7, observed=Y),
    "HalfNormal": lambda x: pm.HalfNormal("y", x, observed=Y),
    "StudentT": lambda x: pm.StudentT("y", nu=3.5, mu=x, sigma=0.7, observed=Y),
    "LogNormal": lambda x: pm.LogNormal("y", x, 0.7, observed=Y),
    "Exponential": lambda x: pm.Exponential("y", x, observed=Y),
    "Gamma": lambda x: pm.Gamma("y", 3.5, x, observed=Y),
    "InverseGamma": lambda x: pm.InverseGamma("y", 3.5, x, observed=Y),
    "Weibull": lambda x: pm.Weibull("y", 3.5, x, observed=Y),
    "Beta": lambda x: pm.Beta("y", 3.5, x, observed=Y),
    "Bernoulli": lambda x: pm.Bernoulli("y", x / 4, observed=[0, 1, 1]),
    "Binomial": lambda x: pm.Binomial("y", [3, 5, 7], x / 4, observed=[0, 4, 2]),
    "Poisson": lambda x: pm.Poisson("y", x, observed=[0, 4, 2]),
    "Geometric": lambda x: pm.Geometric("y", x / 4, observed=[1, 4, 2]),
    "NegativeBinomial": lambda x: pm.NegativeBinomial("y", mu=x, alpha=3.5, observed=[0, 4, 2]),
    "Categorical": lambda x: pm.Categorical("y", logit_p=pt.stack([0, x, -x]), observed=[0, 2, 1]),
    "MvNormal": lambda x: pm.MvNormal("y", pt.stack([x, 0]), x * (np.eye(2) + 1), observed=[Y[:2], Y[1:]]),
}


def test_every_likelihood_is_tried():
    assert set(LIKELIHOODS) == {*FAMILIES, "MvNormal"}


@pytest.mark.parametrize("kind", LIKELIHOODS)
def test_pymcs_predictions_and_density_are_those_of_the_reference(kind):
    with pm.Model() as model:
        LIKELIHOODS[kind](pm.Uniform("x", 1.2, 3))
    solution = ppl.solve(model)
    report = ppl.compare(
        model, solution.to_datatree(500, seed=1), seed=1, false_alarm=1e-3 / len(LIKELIHOODS)
    )
    report.assert_passed()
    assert set(report.quantities.query("check == 'predictive'")["quantity"].str[0]) == {"y"}

    together = solution.joint_predictive()
    draws = together.sample(3, rng=2)
    wanted = [
        pm.logp(model["y"], y).sum().eval({model["x"]: x}, mode="FAST_COMPILE")
        for x, y in zip(draws["x"], draws["y"], strict=True)
    ]
    assert together.logpdf(**draws) - solution.logpdf(x=draws["x"]) == pytest.approx(
        np.array(wanted), rel=1e-6
    )


@pytest.fixture(scope="module")
def fitted():
    x = np.linspace(-1, 1, 60)
    with pm.Model() as model:
        mean = pm.Laplace("slope", 0, 2) * pm.Data("x", x)
        pm.Normal("y", mean, 0.5, observed=x + np.random.default_rng(0).normal(0, 0.5, 60))
    return model, ppl.solve(model).to_datatree(seed=1)


def judge(fitted, slope_of, noise_sd=0.5, thin=1):
    model, tree = fitted
    tree, new = tree.copy(), xr.DataArray(np.linspace(0.5, 1.5, 10), dims="row")
    mean = slope_of(tree["posterior"]["slope"][:, ::thin]) * new
    tree["predictions"] = xr.Dataset({"y": mean + np.random.default_rng(1).normal(0, noise_sd, mean.shape)})
    return ppl.compare(model, tree, new_data={"x": new.values}, seed=1)


@pytest.mark.parametrize("thin", [1, 3])
def test_right_predictions_at_new_data_pass(fitted, thin):
    judge(fitted, lambda slope: slope, thin=thin).assert_passed()


def test_a_plug_in_and_a_wrong_noise_are_caught(fitted):
    assert judge(fitted, lambda slope: 0 * slope + slope.mean()).fault == "the predictive code"
    assert judge(fitted, lambda slope: slope, noise_sd=0.55).fault == "the predictive code"


def test_the_predictive_check_is_drawn(fitted):
    assert len(judge(fitted, lambda slope: slope).plot(check="predictive")) > 1
