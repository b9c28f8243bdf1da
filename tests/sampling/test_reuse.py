"""Compiled code is shared by models of one structure, and never holds on to their numbers."""

import json
import subprocess
import sys

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.graph import Apply, Op
from scipy import stats

import analytic as an
import ppl_models as ppl

rng = np.random.default_rng(0)


def regression(rows=12, columns=3, mean=0.4, sd=2.5, rate=1.5, wrap=lambda name, x: x, dtype=float):
    X, y = (3 * rng.normal(size=shape) for shape in [(rows, columns), rows])
    with pm.Model() as model:
        w = pm.Normal("w", wrap("mean", mean), wrap("sd", sd), shape=columns)
        sigma = pm.Exponential("sigma", wrap("rate", rate))
        pm.Normal("y", wrap("X", X.astype(dtype)) @ w, sigma, observed=wrap("data", y.astype(dtype)))
    return model


def assert_is_pymcs_density(model):
    """PyMC's own log density, run in Python, and its slope in one random direction."""
    density, own = ppl.log_density(model), model.compile_logp(mode=pytensor.Mode("py", None))
    vector, direction = rng.normal(0, 0.5, (2, density.size))

    def witness(vector):
        return own({value.name: x[0, ...] for value, x in density.values(vector[None]).items()})

    logp, gradient = density.logp_and_grad(vector)
    assert logp == pytest.approx(witness(vector), rel=1e-7)
    slope = (witness(vector + 1e-5 * direction) - witness(vector - 1e-5 * direction)) / 2e-5
    assert gradient @ direction == pytest.approx(slope, rel=1e-5)
    return density


@pytest.mark.parametrize("wrap", [lambda name, x: x, pm.Data], ids=["constants", "pm.Data"])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"rows": 31},
        {"rows": 3},
        {"columns": 5},
        {"mean": -3.2},
        {"mean": 0.0},
        {"sd": 1.0},
        {"rate": 0.2},
    ],
    ids=str,
)
def test_new_numbers_reuse_the_code_and_give_the_new_density(change, wrap):
    first = ppl.log_density(regression(wrap=wrap))
    assert assert_is_pymcs_density(regression(wrap=wrap, **change)).function is first.function


@pytest.mark.parametrize(
    "change",
    [
        {"rows": 1},
        {"rows": 0},
        {"dtype": int},
        {"dtype": "float32"},
        {"sd": 3},
        {"sd": np.array([0.5, 2, 3])},
    ],
    ids=str,
)
def test_new_types_and_edge_lengths_give_the_new_density(change):
    ppl.log_density(regression())
    assert_is_pymcs_density(regression(**change))


@pytest.mark.parametrize(
    ("location", "choices"),
    [
        (lambda w, k: w[0] ** k, [2, 3]),
        (lambda w, k: w[k], [0, 2]),
        (lambda w, k: w[:k].sum(), [2, 3]),
        (lambda w, k: w[np.array(k)], [[0, 1, 1], [2, 0, 1]]),
        (lambda w, k: k / (1 + pt.exp(w[0])), [1, 2.5]),
        (lambda w, k: pt.switch(np.array(k), w, 2 * w), [[True, True, True], [True, False, False]]),
    ],
    ids=["power", "index", "slice", "groups", "logistic", "mask"],
)
def test_numbers_inside_a_formula_are_never_stale(location, choices):
    for choice in choices:
        with pm.Model() as model:
            pm.Normal("y", location(pm.Normal("w", shape=3), choice), 0.7, observed=[0.3, -1.0, 2.0])
        assert_is_pymcs_density(model)


def test_the_bounds_of_a_transform_are_never_stale():
    for lower, upper in [(0.0, 1.0), (-7.0, -2.5)]:
        with pm.Model() as model:
            pm.Uniform("x", lower, upper)
        draws = ppl.sample(model, seed=1)
        assert ppl.check_draws(draws, {"x": stats.uniform(lower, upper - lower)}).verdict == "pass"


@pytest.mark.parametrize("rewrite", [True, False])
def test_set_data_reaches_the_draws_and_their_labels(rewrite):
    with pm.Model(coords={"row": range(2), "term": ["a", "b"]}) as model:
        X, y = pm.Data("X", np.eye(2), dims=("row", "term")), pm.Data("data", np.zeros(2), dims="row")
        w = pm.Normal("w", 0, pm.Data("sd", 2.0), dims="term")
        pm.Normal("y", X @ w, 0.5, observed=y, dims="row")
    for rows, terms, sd in [(9, "ab", 2.0), (9, "cd", 0.1), (2000, "abc", 2.0), (2000, "abc", 0.01)]:
        X, y = rng.normal(size=(rows, len(terms))), rng.normal(1, 1, rows)
        coords = {"row": range(rows), "term": list(terms)}
        pm.set_data({"X": X, "data": y, "sd": sd}, model=model, coords=coords)
        draws = ppl.sample(model, seed=1, rewrite=rewrite)
        exact = an.LinearRegression(precision=sd**-2, noise_precision=4).update(X=X, y=y)
        assert ppl.check_draws(draws, exact).verdict == "pass"
        assert list(draws["posterior"]["term"]) == list(terms)
        np.testing.assert_array_equal(draws["observed_data"]["y"], y)


def test_a_density_keeps_the_data_that_it_was_made_with():
    model = regression(wrap=pm.Data)
    density = ppl.log_density(model)
    before = density.logp_and_grad(density.initial_point)[0]
    pm.set_data({"data": np.full(12, 50.0)}, model=model)
    assert assert_is_pymcs_density(model).logp_and_grad(density.initial_point)[0] < before
    assert density.logp_and_grad(density.initial_point)[0] == before


def test_data_changed_in_place_are_seen():
    model = regression(wrap=pm.Data)
    ppl.log_density(model)
    model["X"].get_value(borrow=True)[:] *= 5
    assert_is_pymcs_density(model)


@pytest.mark.filterwarnings("ignore:Numba will use object mode", "ignore:SplineWrapper should implement")
def test_an_interpolated_prior_is_never_stale():
    grid = np.linspace(-3, 3, 20)
    for centre in (-1.0, 0.8):
        with pm.Model() as model:
            pm.Interpolated("x", grid, stats.norm(centre).pdf(grid))
        assert_is_pymcs_density(model)


class Scale(Op):
    """A user's op, which stays equal to itself when its factor changes."""

    __props__ = ()
    factor = 2.0

    def make_node(self, x):
        return Apply(self, [x], [x.type()])

    def perform(self, node, inputs, outputs):
        outputs[0][0] = np.asarray(self.factor * inputs[0])

    def pullback(self, inputs, outputs, cotangents):
        return [self.factor * cotangents[0]]


@pytest.mark.filterwarnings("ignore:Numba will use object mode")
def test_a_users_op_is_never_stale():
    scale = Scale()
    with pm.Model() as model:
        pm.Normal("y", scale(pm.Normal("x")), observed=1.5)
    for scale.factor in (2.0, 5.0):
        assert_is_pymcs_density(model)


SCRIPT = """
import json, sys
import pymc as pm
import ppl_models as ppl

sd, y = json.loads(sys.argv[1])
with pm.Model() as model:
    pm.Normal("y", pm.Normal("mu", 0.5, sd), 1.5, observed=y)
density = ppl.log_density(model)
print(json.dumps([density.logp_and_grad([0.3])[0], density.function.cache_hits]))
"""


def test_another_process_loads_the_code_from_disk_and_uses_its_own_numbers():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", -2.5, 2.5), 0.7, observed=[1.0, 2.0])
    ppl.log_density(model)
    sd, y = 0.3, [7.0, 8.0, -1.0]
    command = [sys.executable, "-c", SCRIPT, json.dumps([sd, y])]
    logp, hits = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert hits == 1
    assert logp == pytest.approx(stats.norm(0.5, sd).logpdf(0.3) + stats.norm(0.3, 1.5).logpdf(y).sum())
