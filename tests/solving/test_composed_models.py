"""Random models, made of conjugate pieces and perhaps one that breaks them."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from conjugate_spellings import log_joint
from hypothesis import given, settings
from hypothesis import strategies as st

from ppl_models.solving import solve
from ppl_models.structure import explain

ROWS = 4
LINEAR = [
    lambda v, rng: rng.normal(size=(ROWS, ROWS)) @ v,
    lambda v, rng: v * rng.normal(size=ROWS) + rng.normal(),
    lambda v, rng: v[rng.integers(ROWS, size=ROWS)],
    lambda v, rng: v.cumsum() / 2.5,
    lambda v, rng: rng.normal(size=ROWS) - v.sum(),
    lambda v, rng: pt.stack([v[1], -v[0], 0.7, v[2] + v[3]]),
    lambda v, rng: pt.where(rng.random(ROWS) < 0.6, v[::-1], 0.3),
]
NONLINEAR = [pt.abs, pt.tanh, lambda v: v * v[0], lambda v: pt.minimum(v, 1e9), lambda v: v + 1e-12 * v**2]
BREAKS = ["mean", "scale", "prior", "potential", "pair"]


def gaussian_network(draw, rng, fault):
    unit = draw(st.sampled_from([
        lambda: 1.3,
        lambda: pm.Gamma("scale", 2.5, 1.5) ** -0.5,
        lambda: pt.sqrt(pm.InverseGamma("scale", 3.5, 2.5)),
    ]))()  # fmt: skip
    layers = []

    def mean():
        total = rng.normal(size=ROWS)
        for layer in layers:
            for step in draw(st.lists(st.sampled_from(LINEAR), max_size=2)):
                layer = step(layer, rng)
            total = total + layer
        return total

    def gaussian(name, centre, unit, **observed):
        sd, root = rng.uniform(0.5, 2, ROWS), np.eye(ROWS) + np.tril(rng.normal(size=(ROWS, ROWS)), -1)
        spellings = [
            lambda: pm.Normal(name, centre, sd * unit, **observed),
            lambda: pm.Normal(name, centre, tau=sd / unit**2, **observed),
            lambda: pm.MvNormal(name, centre, chol=unit * root, **observed),
            lambda: pm.MvNormal(name, centre, tau=root @ root.T / unit**2, **observed),
        ]
        return draw(st.sampled_from(spellings))()

    if fault == "prior":
        layers.append(pm.Laplace("culprit", 0.5, 2, shape=ROWS))
    for level in range(draw(st.integers(1, 3))):
        layers.append(gaussian(f"layer{level}", mean(), unit))
    for batch in range(draw(st.integers(1, 2))):
        gaussian(f"y{batch}", mean(), unit, observed=rng.normal(size=ROWS))
    if fault == "mean":
        gaussian(
            "culprit", draw(st.sampled_from(NONLINEAR))(layers[-1]), unit, observed=rng.normal(size=ROWS)
        )
    if fault == "scale":
        gaussian("culprit", layers[-1], pm.Gamma("other", 2.5, 1.5) ** -0.5, observed=rng.normal(size=ROWS))
    if fault == "potential":
        pm.Potential("culprit", -pt.maximum(layers[0][0] - 1e9, 0))


def pairs(draw, rng, fault):
    groups, counts = rng.integers(2, size=ROWS), rng.integers(6, size=ROWS)
    a, b = rng.uniform(1.5, 4, (2, 2))
    choices = {
        "coins": lambda name, bend: pm.Binomial(
            name, 7, bend(pm.Beta(f"{name}_p", a, b)[groups]), observed=counts
        ),
        "events": lambda name, bend: pm.Poisson(
            name, bend(pm.Gamma(f"{name}_r", a, b)[groups] * 1.7), observed=counts
        ),
        "waits": lambda name, bend: pm.Exponential(
            name, bend(pm.Exponential(f"{name}_r", b[0])), observed=counts + 0.5
        ),
        "votes": lambda name, bend: pm.Categorical(name, bend(pm.Dirichlet(f"{name}_p", a)), observed=groups),
    }
    for name in draw(st.lists(st.sampled_from(list(choices)), unique=True, max_size=2)):
        choices[name](name, lambda value: value)
    if fault == "pair":
        choices[draw(st.sampled_from(list(choices)))]("culprit", lambda value: 0.98 * value + 0.01)


def compose(data, fault):
    rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    with pm.Model() as model:
        gaussian_network(data.draw, rng, fault)
        pairs(data.draw, rng, fault)
    return model


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_every_closed_form_is_pymcs_log_density(data):
    model = compose(data, None)
    solution = solve(model)
    points = solution.sample(3, 0)
    assert solution.method == "closed form"
    assert log_joint(model, points) - solution.logpdf(**points) == pytest.approx(
        solution.log_evidence, abs=1e-8
    )


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(BREAKS))
def test_one_breaking_piece_is_always_found(data, fault):
    explanation = explain(compose(data, fault))
    assert not explanation.conjugate
    assert "`culprit`" in str(explanation)
