"""Each extension says what its docstring says, by SciPy's densities, and works beyond its case's size."""

import numpy as np
import pytest
from scipy import special, stats

import ppl_models as ppl
from ppl_models import extensions
from ppl_models.catalog import ExtensionCase

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(7, 4)), rng.gamma(3, size=7)
W, V, POSITIVE = rng.normal(size=4), rng.normal(size=4) / 3, rng.gamma(3, size=4)
LINE, COUNTS, CLASSES, INCLUDED = X @ W, rng.poisson(2, 7), rng.integers(3, size=7), np.array([1, 0, 0, 1])
TABLE, norm = {"X": X, "y": Y}, stats.norm

# For each declaration: its arguments, a point, and the log density of each of its terms there.
STORIES = {
    "student_t_regression": (
        {**TABLE, "nu": 3.5, "weight_sd": 2.1, "noise_scale": 1.7},
        {"w": W, "sigma": 0.8},
        [norm.logpdf(W, 0, 2.1), stats.halfnorm.logpdf(0.8, 0, 1.7), stats.t.logpdf(Y, 3.5, LINE, 0.8)],
    ),
    "laplace_noise_regression": (
        {**TABLE, "weight_sd": 2.1, "noise_scale": 1.7},
        {"w": W, "b": 0.8},
        [norm.logpdf(W, 0, 2.1), stats.halfnorm.logpdf(0.8, 0, 1.7), stats.laplace.logpdf(Y, LINE, 0.8)],
    ),
    "heteroscedastic_regression": (
        {**TABLE, "weight_sd": 2.1, "noise_weight_sd": 0.6},
        {"w": W, "v": V},
        [norm.logpdf(W, 0, 2.1), norm.logpdf(V, 0, 0.6), norm.logpdf(Y, LINE, np.exp(X @ V))],
    ),
    "logistic_regression": (
        {"X": X, "y": COUNTS > 1, "weight_sd": 2.1},
        {"w": W},
        [norm.logpdf(W, 0, 2.1), stats.bernoulli.logpmf(1 * (COUNTS > 1), special.expit(LINE))],
    ),
    "softmax_regression": (
        {"X": X, "y": CLASSES, "classes": 3, "weight_sd": 2.1},
        {"w": np.array([W, V])},
        [
            norm.logpdf([W, V], 0, 2.1),
            special.log_softmax([0 * LINE, LINE, X @ V], axis=0)[CLASSES, range(7)],
        ],
    ),
    "poisson_regression": (
        {"X": X, "y": COUNTS, "weight_sd": 2.1},
        {"w": W},
        [norm.logpdf(W, 0, 2.1), stats.poisson.logpmf(COUNTS, np.exp(LINE))],
    ),
    "gamma_regression": (
        {**TABLE, "known_shape": 2.3, "weight_sd": 2.1},
        {"w": W},
        [norm.logpdf(W, 0, 2.1), stats.gamma.logpdf(Y, 2.3, scale=np.exp(LINE) / 2.3)],
    ),
    "lasso_regression": (
        {**TABLE, "weight_scale": 0.4, "noise_sd": 1.7},
        {"w": W},
        [stats.laplace.logpdf(W, 0, 0.4), norm.logpdf(Y, LINE, 1.7)],
    ),
    "horseshoe_regression": (
        {**TABLE, "global_scale": 0.4, "noise_sd": 1.7},
        {"overall": 0.3, "local": POSITIVE, "z": W},
        [
            stats.halfcauchy.logpdf(0.3, 0, 0.4),
            stats.halfcauchy.logpdf(POSITIVE),
            norm.logpdf(W),
            norm.logpdf(Y, X @ (0.3 * POSITIVE * W), 1.7),
        ],
    ),
    "spike_and_slab_regression": (
        {**TABLE, "inclusion": 0.3, "slab_sd": 2.1, "noise_sd": 1.7},
        {"included": INCLUDED, "slab": W},
        [
            stats.bernoulli.logpmf(INCLUDED, 0.3),
            norm.logpdf(W, 0, 2.1),
            norm.logpdf(Y, X @ (INCLUDED * W), 1.7),
        ],
    ),
    "hyperprior_regression": (
        {**TABLE, "shape": 2.3, "rate": 1.7, "noise_shape": 3.1, "noise_rate": 0.6},
        {"lam": 0.8, "beta": 0.3, "w": W},
        [
            stats.gamma.logpdf([0.8, 0.3], [2.3, 3.1], scale=[1 / 1.7, 1 / 0.6]),
            norm.logpdf(W, 0, 0.8**-0.5),
            norm.logpdf(Y, LINE, 0.3**-0.5),
        ],
    ),
    "feature_precision_regression": (
        {**TABLE, "shape": 2.3, "rate": 0.6, "noise_sd": 1.7},
        {"lam": POSITIVE, "w": W},
        [
            stats.gamma.logpdf(POSITIVE, 2.3, scale=1 / 0.6),
            norm.logpdf(W, 0, POSITIVE**-0.5),
            norm.logpdf(Y, LINE, 1.7),
        ],
    ),
    "hierarchical_means": (
        {"group": list("dabcadb"), "y": Y, "mean": 0.4, "sd": 2.1, "spread_scale": 0.6, "noise_sd": 1.7},
        {"mu": 0.3, "spread": 0.8, "z": W},
        [
            norm.logpdf(0.3, 0.4, 2.1),
            stats.halfnorm.logpdf(0.8, 0, 0.6),
            norm.logpdf(W),
            norm.logpdf(Y, 0.3 + 0.8 * W[[3, 0, 1, 2, 0, 3, 1]], 1.7),
        ],
    ),
    "independent_mean_and_precision": (
        {"y": Y[:, None], "mean": 0.4, "sd": 2.1, "shape": 2.3, "rate": 0.6},
        {"mu": 0.3, "tau": 0.8},
        [
            norm.logpdf(0.3, 0.4, 2.1),
            stats.gamma.logpdf(0.8, 2.3, scale=1 / 0.6),
            norm.logpdf(Y, 0.3, 0.8**-0.5),
        ],
    ),
    "gamma_on_variance": (
        {"y": Y, "known_mean": 0.4, "shape": 2.3, "rate": 0.6},
        {"variance": 0.8},
        [stats.gamma.logpdf(0.8, 2.3, scale=1 / 0.6), norm.logpdf(Y, 0.4, 0.8**0.5)],
    ),
}


def test_every_extension_has_a_case():
    declared = {case.declaration for case in ppl.CASES.values() if isinstance(case, ExtensionCase)}
    assert declared == set(extensions.__all__) == set(STORIES)


@pytest.mark.parametrize("name", STORIES)
def test_the_declaration_tells_its_story_and_is_not_conjugate(name):
    from ppl_models.checks.joint_density import JointDensity

    arguments, point, terms = STORIES[name]
    model = getattr(extensions, name)(**arguments)
    density, _ = JointDensity(model)({key: np.array([value]) for key, value in point.items()})
    assert density[0] == pytest.approx(sum(map(np.sum, terms)), rel=1e-7)
    assert not ppl.explain(model).conjugate


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("student_t_regression", {"y": [1, np.nan, 3, 4, 5, 6, 7]}, "row 1"),
        ("student_t_regression", {"y": Y[:3]}, "rows differ"),
        ("student_t_regression", {"noise_scale": 0}, "noise_scale"),
        ("logistic_regression", {"y": [0, 1, 2, 0, 0, 1, 1]}, "row 2"),
        ("poisson_regression", {"y": Y}, "whole numbers"),
        ("gamma_regression", {"y": -Y}, "positive"),
        ("spike_and_slab_regression", {"inclusion": 1.5}, "inclusion"),
        ("hierarchical_means", {"group": ["a"]}, "rows differ"),
    ],
)
def test_bad_input_is_named(name, change, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(extensions, name)(**STORIES[name][0] | change)


def test_the_sum_over_subsets_has_the_marginals_of_its_own_draws():
    posterior = ppl.CASES["spike-and-slab"].reference()
    draws, slab = posterior.sample(40_000, rng=1), posterior.marginal("slab")
    assert np.all(np.abs(draws["slab"].mean(axis=0) - slab.mean()) < 5 * slab.std() / 200)
    squares = (draws["slab"] - slab.mean()) ** 2
    assert np.all(np.abs(squares.mean(axis=0) - slab.var()) < 5 * squares.std(axis=0) / 200)
    low, high = slab.interval(0.8)
    covered = ((draws["slab"] > low) & (draws["slab"] < high)).mean(axis=0)
    assert np.all(np.abs(covered - 0.8) < 5 * 0.4 / 200)


def test_a_slab_multiplies_the_horseshoes_prior_by_a_normal():
    arguments, point, _ = STORIES["horseshoe_regression"]
    model = extensions.horseshoe_regression(**arguments, slab_sd=0.7)
    sd = model["w"].eval({model[name]: value for name, value in point.items()}, mode="FAST_COMPILE") / W
    product = [
        norm.logpdf(w, 0, 0.3 * POSITIVE) + norm.logpdf(w, 0, 0.7) - norm.logpdf(w, 0, sd) for w in (0, 1)
    ]
    assert product[0] == pytest.approx(product[1], abs=1e-6)
