"""Quadrature against grids of SciPy's densities, and against answers that have a closed form after all."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import analytic as an
import ppl_models as ppl
from ppl_models.solving.quadrature.axis import Axis
from ppl_models.solving.quadrature.joint import Joint
from ppl_models.solving.quadrature.target import Target

ACCURACY = 1e-4
Y = np.array([1.3, -0.4, 2.9, 0.8, 7.5])
DOSE = np.array([-1.2, -0.3, 0.4, 0.9, 1.8])
norm = stats.norm


def on_grid(log_density, *grids):
    """Log evidence, and each axis's mean, sd and 5% quantile, by the midpoint rule."""
    values = log_density(*np.meshgrid(*grids, indexing="ij", sparse=True))
    log_mass = special.logsumexp(values)
    summaries = []
    for axis, grid in enumerate(grids):
        mass = np.moveaxis(np.exp(values - log_mass), axis, 0).reshape(len(grid), -1).sum(axis=1)
        mean = mass @ grid
        low = np.interp(0.05, mass.cumsum(), grid + (grid[1] - grid[0]) / 2)
        summaries.append((mean, np.sqrt(mass @ (grid - mean) ** 2), low))
    return log_mass + sum(np.log(grid[1] - grid[0]) for grid in grids), summaries


def midpoints(low, high, count=200_000):
    return low + (np.arange(count) + 0.5) * (high - low) / count


def total(log_density, *arguments):
    return sum(log_density(y, *arguments) for y in Y)


def kink():
    pm.Laplace("y", pm.Laplace("x", 0.5, 1.5), 0.7, observed=Y)
    return lambda x: stats.laplace.logpdf(x, 0.5, 1.5) + total(stats.laplace.logpdf, x, 0.7), -12, 12


def separated_modes():
    pm.Normal("y", pm.Normal("x", 3, 30) ** 2, 5, observed=2500)
    return lambda x: norm.logpdf(x, 3, 30) + norm.logpdf(2500, x**2, 5), -52, 52


def mass_against_a_bound():
    pm.Normal("y", pm.Uniform("x", -3, 0.5), 1.2, observed=Y)
    return lambda x: -np.log(3.5) + total(norm.logpdf, x, 1.2), -3, 0.5


def potential():
    x = pm.Normal("x", 0.5, 2)
    pm.Normal("y", x, 1.5, observed=Y)
    pm.Potential("fence", -3 * pt.maximum(x - 2, 0))
    return lambda x: norm.logpdf(x, 0.5, 2) + total(norm.logpdf, x, 1.5) - 3 * np.maximum(x - 2, 0), -8, 8


def censored():
    pm.Censored("y", pm.Normal.dist(pm.Normal("x", 0.5, 2), 1.5), lower=None, upper=3, observed=Y.clip(max=3))

    def log_density(x):
        return norm.logpdf(x, 0.5, 2) + sum(norm.logpdf(y, x, 1.5) for y in Y[:4]) + norm.logsf(3, x, 1.5)

    return log_density, -8, 10


def truncated():
    pm.Truncated("y", pm.Gamma.dist(pm.HalfNormal("x", 3), 1.5), upper=4, observed=[1.0, 2.5])

    def log_density(x):
        law = stats.gamma(x, scale=1 / 1.5)
        return stats.halfnorm.logpdf(x, 0, 3) + law.logpdf(1) + law.logpdf(2.5) - 2 * law.logcdf(4)

    return log_density, 0, 30


def background_rate():
    pm.Poisson("y", pm.Gamma("x", 2.5, 1.5) + 0.7, observed=[2, 6])

    def log_density(x):
        return stats.gamma.logpdf(x, 2.5, scale=1 / 1.5) + sum(
            stats.poisson.logpmf(k, x + 0.7) for k in (2, 6)
        )

    return log_density, 0, 25


def assert_matches(marginal, mean, sd, low):
    assert marginal.mean() == pytest.approx(mean, abs=ACCURACY * sd)
    assert marginal.std() == pytest.approx(sd, rel=ACCURACY)
    assert marginal.ppf(0.05) == pytest.approx(low, abs=ACCURACY * sd)


@pytest.mark.parametrize(
    "build", [kink, separated_modes, mass_against_a_bound, potential, censored, truncated, background_rate]
)
def test_one_scalar_matches_a_grid(build):
    with pm.Model() as model:
        log_density, low, high = build()
    evidence, [summary] = on_grid(log_density, midpoints(low, high))
    solution = ppl.solve(model)
    assert (solution.method, ppl.explain(model).conjugate) == ("quadrature", False)
    assert solution.error < ACCURACY
    assert solution.log_evidence == pytest.approx(evidence, abs=ACCURACY)
    assert_matches(solution.marginal("x"), *summary)


def test_a_logistic_line_matches_a_grid():
    outcomes = np.array([0, 1, 0, 1, 1])
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=pm.Normal("a", 0.5, 2) + pm.Normal("b", 0, 1.5) * DOSE, observed=outcomes)

    def log_density(a, b):
        terms = (special.log_expit((2 * y - 1) * (a + b * x)) for x, y in zip(DOSE, outcomes, strict=True))
        return norm.logpdf(a, 0.5, 2) + norm.logpdf(b, 0, 1.5) + sum(terms)

    evidence, summaries = on_grid(log_density, midpoints(-8, 9, 1500), midpoints(-7, 10, 1500))
    solution = ppl.solve(model)
    assert solution.log_evidence == pytest.approx(evidence, abs=ACCURACY)
    for name, summary in zip("ab", summaries, strict=True):
        assert_matches(solution.marginal(name), *summary)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_mean_that_is_integrated_out_matches_a_grid(offset):
    y = Y + offset
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", np.float64(offset + 0.5), 2), pm.HalfNormal("sigma", 1.5), observed=y)

    def log_density(mu, sigma):
        likelihood = sum(norm.logpdf(value, mu, sigma) for value in y - offset)
        return norm.logpdf(mu, 0.5, 2) + stats.halfnorm.logpdf(sigma, 0, 1.5) + likelihood

    evidence, [(mean, sd, low), sigma] = on_grid(log_density, midpoints(-8, 10, 1500), midpoints(0, 10, 1500))
    solution = ppl.solve(model)
    assert solution.log_evidence == pytest.approx(evidence, abs=ACCURACY)
    assert_matches(solution.marginal("mu"), mean + offset, sd, low + offset)
    assert_matches(solution.marginal("sigma"), *sigma)


@pytest.fixture(scope="module")
def disguised():
    """A Normal-Gamma regression, which a harmless Potential keeps from its closed form."""
    X = np.column_stack([np.ones(5), DOSE])
    with pm.Model() as model:
        tau = pm.Gamma("tau", 2.5, 1.5)
        w = pm.Normal("w", 0.5, tau=0.4 * tau, shape=2)
        pm.Normal("y", pm.Data("X", X) @ w, tau=tau, observed=Y)
        pm.Potential("nothing", 0 * pt.sin(tau))
    prior = an.NormalGammaRegression(mean=0.5, precision=0.4, shape=2.5, rate=1.5)
    return ppl.solve(model), prior.update(X=X, y=Y), prior.log_evidence(X=X, y=Y)


def test_a_disguised_conjugate_model_gets_its_closed_form(disguised):
    solution, exact, evidence = disguised
    assert solution.method == "quadrature"
    assert solution.log_evidence == pytest.approx(evidence, abs=ACCURACY)
    new = np.array([[1, 0.2], [1, 6.0]])
    pairs = [(solution.marginal(name), exact.marginal(name)) for name in ("w", "tau")]
    for found, wanted in [*pairs, (solution.predictive("y", {"X": new}), exact.predictive(X=new))]:
        for summary in ("mean", "std", "interval"):
            arguments = (0.9,) * (summary == "interval")
            gap = np.subtract(getattr(found, summary)(*arguments), getattr(wanted, summary)(*arguments))
            assert np.all(np.abs(gap) < ACCURACY * wanted.std())


def test_its_draws_and_its_scores_agree_with_the_closed_form(disguised):
    solution, exact, _ = disguised
    for source, judge in ((solution, exact), (exact, solution)):
        draws = {name: x.reshape(4, 1000, *x.shape[1:]) for name, x in source.sample(4000, rng=1).items()}
        ppl.check_draws(draws, judge).assert_passed()
    point = exact.sample(5, rng=2)
    assert solution.logpdf(**point) == pytest.approx(exact.logpdf(**point), abs=ACCURACY)


def test_three_dependent_scalars_with_a_known_answer():
    def log_density(x):
        scale, a, b = x.T
        given = norm.logpdf(a, 2, np.sqrt(scale)) + stats.t.logpdf(b, 7, a, 0.5)
        return 1.7 + stats.gamma.logpdf(scale, 3.5) + given

    joint = Joint(Target(log_density, [Axis("scale", low=0), Axis("a"), Axis("b")]))
    assert joint.log_mass == pytest.approx(1.7, abs=ACCURACY)
    for marginal, mean, variance in zip(joint.marginals, (3.5, 2, 2), (3.5, 3.5, 3.85), strict=True):
        assert marginal.mean() == pytest.approx(mean, abs=ACCURACY * variance**0.5)
        assert marginal.std() == pytest.approx(variance**0.5, rel=ACCURACY)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    family=st.sampled_from([norm, stats.laplace, stats.logistic, stats.gumbel_r]),
    location=st.floats(-1e4, 1e4),
    log_scale=st.floats(-3, 4),
)
def test_any_location_and_scale(family, location, log_scale):
    exact = family(location, 10**log_scale)
    joint = Joint(Target(lambda x: exact.logpdf(x[:, 0]), [Axis("x")]), landmarks=[location])
    assert joint.log_mass == pytest.approx(0, abs=ACCURACY)
    assert_matches(joint.marginals[0], exact.mean(), exact.std(), exact.ppf(0.05))


def test_moments_that_do_not_exist_are_not_invented():
    with pm.Model() as model:
        pm.StudentT("x", nu=1.5, mu=2, sigma=3)
    marginal = ppl.solve(model).marginal("x")
    assert marginal.std() == np.inf
    assert marginal.interval(0.9) == pytest.approx(stats.t(1.5, 2, 3).interval(0.9), rel=ACCURACY)


def separated_classes():
    pm.Bernoulli("y", logit_p=pm.Flat("b") * DOSE, observed=DOSE > 0)


def one_point_and_a_flat_scale():
    pm.StudentT("y", nu=4, mu=0, sigma=pm.HalfFlat("sigma"), observed=[1.0])


def only_a_sum_is_seen():
    pm.Normal("y", pm.Flat("a") + pm.Flat("b"), pm.HalfNormal("sigma"), observed=Y)


def a_ridge():
    pm.StudentT("y", nu=4, mu=pm.Flat("a") + pm.Flat("b"), observed=Y)


def four_scalars():
    pm.Normal("y", pm.Laplace("w", 0, 1, shape=4).sum(), 1.5, observed=Y)


def a_discrete_unknown():
    pm.Normal("y", pm.Poisson("k", 2), 1.5, observed=Y)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (separated_classes, "improper"),
        (one_point_and_a_flat_scale, "improper"),
        (only_a_sum_is_seen, "improper"),
        (a_ridge, "improper"),
        (four_scalars, "at most 3 scalars"),
        (a_discrete_unknown, "discrete"),
    ],
)
def test_what_cannot_be_vouched_for_is_refused(build, cause):
    with pm.Model() as model:
        build()
    with pytest.raises(ppl.NoReference, match=cause):
        ppl.solve(model)


def test_a_marginal_is_a_reference_by_itself(disguised):
    solution, exact, _ = disguised
    tau = exact.sample(4000, rng=3)["tau"].reshape(4, 1000)
    ppl.check_draws({"tau": tau}, {"tau": solution.marginal("tau")}).assert_passed()
    assert ppl.check_draws({"tau": 1.1 * tau}, {"tau": solution.marginal("tau")}).verdict == "fail"


def test_a_quantile_needs_only_two_rules(monkeypatch):
    monkeypatch.setattr("ppl_models.solving.quadrature.rules._LEVELS", 2)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 3), pm.HalfNormal("sigma", 2), observed=np.tile(Y, 20))
    marginal = ppl.solve(model).marginal("mu")
    assert marginal.cdf(marginal.ppf([0.05, 0.95])) == pytest.approx([0.05, 0.95], abs=ACCURACY / 10)


def test_a_report_makes_no_density_check_that_cannot_fail_and_survives_a_blank(monkeypatch):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 3), pm.HalfNormal("sigma", 2), observed=Y)
    draws = ppl.solve(model).to_datatree(seed=1)
    monkeypatch.setattr("ppl_models.solving.quadrature.mixture._MOST_VALUES", 1)
    report = ppl.compare(model, draws, seed=1)
    assert (report.verdict, set(report.findings["check"])) == ("pass", {"posterior", "predictive"})
    assert report.quantities.dropna()["quantity"].tolist() == ["sigma"]
    assert "quadrature" in report.to_html()


OVERDISPERSED = np.random.default_rng(0).binomial(20, np.random.default_rng(1).beta(2, 6, 40))


def test_a_ridge_between_two_scales_leaves_neither_a_mean():
    # As a + b grows the likelihood levels off at the binomial's, so a + b keeps its prior's tail of -1.5.
    with pm.Model() as model:
        a, b = pm.HalfFlat("a"), pm.HalfFlat("b")
        pm.Potential("prior", -2.5 * pt.log(a + b))
        pm.BetaBinomial("y", n=20, alpha=a, beta=b, observed=OVERDISPERSED)
    solution = ppl.solve(model)
    assert solution.marginal("a").std() == solution.marginal("b").std() == np.inf


def test_rounding_noise_far_out_on_a_log_scale_is_no_mode():
    with pm.Model() as model:
        pm.BetaBinomial("y", n=20, alpha=pt.exp(pm.Normal("x", 0, 2)), beta=6, observed=OVERDISPERSED)

    def log_density(x):
        return norm.logpdf(x, 0, 2) + sum(stats.betabinom.logpmf(k, 20, np.exp(x), 6) for k in OVERDISPERSED)

    _, [summary] = on_grid(log_density, midpoints(-1, 3, 4000))
    assert_matches(ppl.solve(model).marginal("x"), *summary)
