"""The normal and Student t references, and the linear Gaussian model."""

import numpy as np
import pytest
from gaussian_oracles import MATRIX, MEAN, NEW_X, X, Y, assert_standard_normal, condition
from numpy.testing import assert_allclose
from scipy import stats

import analytic as an
from analytic.gaussian import PLUG_IN, StudentT

LINE = an.LinearRegression(mean=MEAN, precision=MATRIX, noise_precision=2.5).update(X=X, y=Y)
NOISY_LINE = an.NormalGammaRegression(mean=MEAN, precision=MATRIX, shape=1.5, rate=0.7).update(
    X=X[:2], y=Y[:2]
)
NORMAL_GAMMA = an.NormalGamma(mean=3, kappa=0.4, shape=1.7, rate=2.2)
PRECISION = an.GaussianPrecision(shape=1.7, rate=2.2, known_mean=3)
VECTOR = an.MvGaussianMean(mean=MEAN, cov=MATRIX, noise_cov=MATRIX[::-1, ::-1] / 3)
REFERENCES = {
    "gaussian": an.Gaussian("z", MEAN, MATRIX),
    "student": StudentT(an.Gaussian("z", MEAN, MATRIX), 3.5),
    "mean": an.GaussianMean(mean=3, sd=2, noise_sd=0.5),
    "line": LINE,
    "noisy line": NOISY_LINE,
    "normal-gamma": NORMAL_GAMMA,
    "precision": PRECISION,
    "vector": VECTOR,
    "line predictive": LINE.joint_predictive(X=NEW_X),
    "short line predictive": LINE.joint_predictive(X=NEW_X[:2]),
    "noisy line predictive": NOISY_LINE.joint_predictive(X=NEW_X),
    "vector predictive": VECTOR.joint_predictive(size=2),
    **{f"normal-gamma predictive {n}": NORMAL_GAMMA.joint_predictive(size=n) for n in (1, 2, 3, 6)},
    **{f"precision predictive {n}": PRECISION.joint_predictive(size=n) for n in (1, 2, 5)},
}
every_reference = pytest.mark.parametrize("reference", REFERENCES.values(), ids=REFERENCES)


def flatten(draws):
    return np.column_stack([values.reshape(len(values), -1) for values in draws.values()])


@every_reference
def test_exact_draws_become_independent_normals(reference):
    assert_standard_normal(flatten(reference.standardize(**reference.sample(4000, rng=1))))


@every_reference
def test_the_density_is_the_one_that_standardize_implies(reference):
    point = reference.sample(1, rng=2)
    centre, cuts = flatten(point)[0], np.cumsum([v.size for v in point.values()])[:-1]

    def scores(rows):
        parts = zip(point.items(), np.split(rows, cuts, axis=1), strict=True)
        return flatten(reference.standardize(**{k: p.reshape(-1, *v.shape[1:]) for (k, v), p in parts}))

    steps = 1e-6 * np.eye(len(centre))
    jacobian = (scores(centre + steps) - scores(centre - steps)) / 2e-6
    expected = stats.norm.logpdf(scores(centre[None])).sum() + np.linalg.slogdet(jacobian)[1]
    assert_allclose(reference.logpdf(**point), expected, atol=1e-6)


@every_reference
def test_marginals_match_the_draws(reference):
    for name, values in reference.sample(4000, rng=3).items():
        uniform = reference.marginal(name).cdf(values).reshape(4000, -1)
        assert stats.kstest(uniform, "uniform").pvalue.min() > 1e-5


@every_reference
def test_leading_axes_are_kept_and_bad_draws_marked(reference):
    draws = {name: v.reshape(2, 3, *v.shape[1:]) for name, v in reference.sample(6, rng=4).items()}
    for values in draws.values():
        values[0, 0], values[0, 1] = np.inf, np.nan
    density = reference.logpdf(**draws)
    assert np.isneginf(density).tolist() == [[True, True, False], [False] * 3]
    for scores in reference.standardize(**draws).values():
        assert np.isnan(scores[0, :2]).all()
        assert np.isfinite(scores[1]).all()


@every_reference
def test_rivals_are_less_likely_than_the_truth(reference):
    draws = reference.sample(4000, rng=5)
    assert reference.rivals()
    for mistake, rival in reference.rivals().items():
        assert np.mean(reference.logpdf(**draws) - rival.logpdf(**draws)) > -1e-12, mistake


def test_a_precision_off_its_support():
    assert np.isneginf(NORMAL_GAMMA.logpdf(mu=1.0, tau=[-1, 0])).all()
    assert np.isnan(NORMAL_GAMMA.standardize(mu=[1, 1], tau=[-1, 0])["tau"]).all()


def test_student_density_and_both_far_tails():
    student = REFERENCES["student"]
    assert_allclose(student.logpdf(z=NEW_X), stats.multivariate_t(MEAN, MATRIX, df=3.5).logpdf(NEW_X))
    scores = StudentT(an.Gaussian("z", 0, 1), 3.5).standardize(z=[-1e9, 1e9])["z"]
    assert_allclose(scores, np.array([-1, 1]) * stats.norm.isf(stats.t.sf(1e9, 3.5)))


@pytest.mark.parametrize(
    "belief",
    [an.GaussianMean(mean=3, sd=2, noise_sd=0.5), an.GaussianPrecision(shape=50, rate=9, known_mean=3)],
)
def test_a_plug_in_shows_in_the_first_coordinate_alone(belief):
    joint = belief.joint_predictive(size=100)
    spreads = joint.standardize(**joint.rivals()[PLUG_IN].sample(2000, rng=6))["y"].std(axis=0)
    assert spreads[0] < 0.8
    assert np.abs(spreads[1:] - 1).max() < 5 / np.sqrt(2 * 2000)


def test_a_large_joint_predictive_forms_no_square_matrix():
    joint = LINE.joint_predictive(X=np.tile(NEW_X, (50_000, 1)))
    scores = joint.standardize(**joint.sample(1, rng=7))["y"]
    assert abs(scores.var() - 1) < 5 * np.sqrt(2 / scores.size)


def test_linear_gaussian_matches_dense_conditioning():
    noise, shift = 0.3 * np.eye(6) + 0.2, np.linspace(-1, 2, 6)
    model = an.LinearGaussian(mean=MEAN, cov=MATRIX, A=X, b=shift, noise_cov=noise)
    mean, cov, marginal = condition(MEAN, MATRIX, X, noise, Y - shift)
    assert_allclose(model.posterior(Y).mean, mean)
    assert_allclose(model.posterior(Y).cov, cov)
    assert_allclose(model.marginal().cov, marginal.cov)
    assert_allclose(model.marginal().logpdf(x=Y), marginal.logpdf(Y - shift))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: an.Gaussian("z", [0, 0], [[1, 2], [2, 1]]), "cov must be symmetric positive definite"),
        (lambda: an.Gaussian("z", MEAN, MATRIX).logpdf(z=[1, 2]), r"z must end in shape \(3,\)"),
        (lambda: an.Gaussian("z", MEAN, MATRIX).logpdf(w=MEAN), "a value for 'z'"),
        (lambda: LINE.marginal("tau"), "name must be one of"),
        (lambda: an.LinearGaussian(mean=MEAN, cov=MATRIX, A=X, b=[1, 2], noise_cov=np.eye(6)), "b has 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
