"""The Wishart families, against SciPy's densities, mpmath and simulation."""

import pickle

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from normal_score_laws import all_scores, assert_independent_normals
from scipy import integrate, stats

import analytic as an

SCALE = np.array([[2, 0.9, -0.3], [0.9, 0.7, 0.1], [-0.3, 0.1, 1.5]])
MEAN = np.array([0.5, -2, 3])
KNOWN = an.WishartPrecision(df=4.5, scale=SCALE, known_mean=MEAN)
BOTH = an.NormalWishart(mean=MEAN, kappa=0.7, df=4.5, scale=SCALE)
FLAT = an.NormalWishart(mean=MEAN, kappa=0, df=4.5, scale=SCALE)
Y = np.array([[1, 0, 2], [0, -3, 5], [2, -1, 1], [-1, -2.5, 3.5], [0.25, 1, 4]])
PRIORS = pytest.mark.parametrize("prior", [KNOWN, BOTH], ids=["known mean", "unknown mean"])


def log_likelihood(y, precision, mu=MEAN):
    return stats.multivariate_normal(mu, np.linalg.inv(precision)).logpdf(y).sum()


def story(kappa, size, rng, count=4000):
    """Rows drawn with SciPy's Wishart."""
    roots = np.linalg.cholesky(np.linalg.inv(stats.wishart(4.5, SCALE).rvs(count, random_state=rng)))
    noise = rng.normal(size=(count, size, 3)) + rng.normal(size=(count, 1, 3)) / np.sqrt(kappa)
    return MEAN + noise @ roots.mT


@pytest.mark.parametrize("prior", [KNOWN, BOTH, FLAT], ids=["known", "unknown", "flat"])
def test_bayes_rule_with_scipys_densities(prior):
    posterior = prior.update(y=Y)
    draws, gaps = posterior.sample(4, rng=0), []
    for index in range(4):
        point = {name: value[index] for name, value in draws.items()}
        joint = stats.wishart(4.5, SCALE).logpdf(point["precision"]) + log_likelihood(Y, **point)
        if prior is BOTH:
            joint += log_likelihood(point["mu"], 0.7 * point["precision"])
        gaps.append(joint - posterior.logpdf(**point))
    assert gaps == pytest.approx([prior.log_evidence(y=Y) if prior.is_proper else gaps[0]] * 4, abs=1e-10)


@pytest.mark.parametrize("prior", [KNOWN, BOTH, FLAT], ids=["known", "unknown", "flat"])
def test_batch_sequential_and_merged_agree(prior):
    batch = prior.update(y=Y)
    parts = pickle.loads(pickle.dumps([prior.summarize(y=Y[:1]), prior.summarize(y=Y[1:])]))
    point = batch.sample(3, rng=0)
    for other in (prior.update(y=Y[:1]).update(y=Y[1:]), prior.absorb(sum(parts)), batch.update(y=[])):
        assert other.logpdf(**point) == pytest.approx(batch.logpdf(**point), abs=1e-10)


@PRIORS
def test_predictives_are_the_evidence(prior):
    assert prior.predictive().logpdf(Y) == pytest.approx([prior.log_evidence(y=[row]) for row in Y])
    assert prior.joint_predictive(size=5).logpdf(y=Y) == pytest.approx(prior.log_evidence(y=Y))
    assert prior.joint_predictive(size=2).marginal("y").var()[1] == pytest.approx(prior.predictive().var())
    assert prior.predictive().cov().diagonal() == pytest.approx(prior.predictive().var())
    assert prior.predictive().rvs((4, 2), random_state=0).shape == (4, 2, 3)
    assert prior.log_evidence(y=[]) == pytest.approx(0, abs=1e-12)


@PRIORS
def test_mle_and_mode_are_peaks(prior):
    posterior, mle = prior.update(y=Y), prior.mle(y=Y)
    assert prior.plug_in(mle).logpdf(Y).sum() == pytest.approx(log_likelihood(Y, **mle))
    for point, height in [(mle, lambda **p: log_likelihood(Y, **p)), (posterior.mode(), posterior.logpdf)]:
        for name in point:
            for nudge in (0.999, 1.001):
                assert height(**{**point, name: point[name] * nudge}) < height(**point)


@pytest.mark.parametrize(
    ("df", "offset", "unit"), [(4.5, 1e9, 1), (1e15, 0, 1), (3.5, 0, 1e-9), (1e15, 1e9, 1e4)]
)
def test_evidence_against_mpmath(df, offset, unit):
    units = np.array([1, unit, 1])
    y, mean, scale = offset + Y * units, offset + MEAN * units, SCALE / df / np.outer(units, units)
    with mp.workdps(60):
        nu, kappa, n = mp.mpf(df), mp.mpf(0.7), len(y)
        rows = mp.matrix(y.tolist()) - mp.ones(n, 1) * mp.matrix([mean.tolist()])
        before = mp.matrix(scale.tolist()) ** -1
        after = before + rows.T * (mp.eye(n) + mp.ones(n) / kappa) ** -1 * rows
        exact = nu / 2 * mp.log(mp.det(before)) - (nu + n) / 2 * mp.log(mp.det(after))
        exact += sum(mp.loggamma((nu + n - j) / 2) - mp.loggamma((nu - j) / 2) for j in range(3))
        exact += 1.5 * (mp.log(kappa / (kappa + n)) - n * mp.log(mp.pi))
        expected_scale = np.array((after**-1).tolist(), dtype=float)
    prior = an.NormalWishart(mean=mean, kappa=0.7, df=df, scale=scale)
    assert prior.log_evidence(y=y) == pytest.approx(float(exact), abs=1e-10)
    assert prior.joint_predictive(size=5).logpdf(y=y) == pytest.approx(float(exact), abs=1e-10)
    assert prior.update(y=y).scale == pytest.approx(expected_scale, rel=1e-11, abs=0)


def test_a_flat_mean_ignores_where_it_was_centred():
    far = an.NormalWishart(mean=[1e15] * 3, kappa=0, df=4.5, scale=SCALE).update(y=Y)
    assert far.mean == pytest.approx(Y.mean(axis=0), rel=1e-14)
    assert far.df == 8.5


@pytest.mark.parametrize("belief", [KNOWN, BOTH, an.NormalWishart(mean=MEAN, kappa=3, df=1e15, scale=SCALE)])
def test_draws_standardize(belief):
    assert_independent_normals(all_scores(belief, belief.sample(4000, rng=0)))


def test_scipys_wishart_draws_standardize():
    draws = stats.wishart(4.5, SCALE).rvs(4000, random_state=0)
    assert_independent_normals(all_scores(KNOWN, {"precision": draws}))
    assert KNOWN.standardize(precision=draws.reshape(4, 1000, 3, 3))["precision"].shape == (4, 1000, 6)


@PRIORS
@pytest.mark.parametrize("size", [1, 2, 3, 4, 7])
def test_joint_predictive_standardizes_its_story(prior, size):
    joint = prior.joint_predictive(size=size)
    scores = all_scores(joint, {"y": story(getattr(prior, "kappa", np.inf), size, np.random.default_rng(0))})
    assert scores.shape == (4000, 3 * size)
    assert_independent_normals(scores)
    assert_independent_normals(all_scores(joint, joint.sample(2000, rng=1)))


@PRIORS
def test_a_plug_in_shows_in_the_first_scores(prior):
    joint = prior.update(y=Y).joint_predictive(size=60)
    (plug_in,) = joint.rivals().values()
    draws = plug_in.sample(1000, rng=0)
    assert all_scores(joint, draws)[:, :3].std(axis=0).max() < 0.6
    assert_independent_normals(all_scores(plug_in, draws)[:, :8])


@pytest.mark.parametrize("name", ["mu", "precision", "covariance", "sigma"])
def test_marginals_match_draws(name):
    belief = an.NormalWishart(mean=MEAN, kappa=0.7, df=14.5, scale=SCALE)
    draws = belief.sample(20000, rng=0)
    draws["covariance"] = np.linalg.inv(draws["precision"])
    draws["sigma"] = np.sqrt(np.diagonal(draws["covariance"], axis1=1, axis2=2))
    marginal = belief.marginal(name)
    for values in (draws[name], marginal.rvs(draws[name].shape, random_state=1)):
        squares = (values - marginal.mean()) ** 2
        terms = [values - marginal.mean(), squares - marginal.var()]
        for term in terms + [(values < marginal.ppf(q)) - q for q in (0.05, 0.7)]:
            assert np.all(np.abs(term.mean(axis=0)) < 5 * term.std(axis=0) / np.sqrt(len(term)))


@pytest.mark.parametrize("rho", [-0.9999, 0, 0.4])
def test_off_diagonal_precision_with_two_degrees_of_freedom_is_asymmetric_laplace(rho):
    marginal = an.WishartPrecision(df=2, scale=[[1, rho], [rho, 1]], known_mean=[0, 0]).marginal("precision")
    witness = stats.laplace_asymmetric(np.sqrt((1 - rho) / (1 + rho)), scale=np.sqrt(1 - rho**2))
    for q in (1e-5, 0.3, 0.95):
        x = witness.ppf(q)
        assert marginal.ppf(q)[0, 1] == pytest.approx(x, rel=1e-6)
        assert marginal.pdf(x)[0, 1] == pytest.approx(witness.pdf(x), rel=1e-6)


@pytest.mark.parametrize("name", ["precision", "covariance", "sigma"])
def test_marginal_densities_integrate_to_their_intervals(name):
    marginal = KNOWN.marginal(name)
    low, high = marginal.interval(0.5)
    mass = integrate.quad_vec(
        lambda t: marginal.pdf(low + t * (high - low)) * (high - low), 0, 1, epsrel=1e-6
    )[0]
    assert mass == pytest.approx(np.full(mass.shape, 0.5), abs=1e-5)


@pytest.mark.parametrize("name", ["precision", "covariance", "sigma"])
def test_marginals_are_normal_at_huge_degrees_of_freedom(name):
    marginal = an.WishartPrecision(df=1e15, scale=SCALE, known_mean=MEAN).marginal(name)
    scores = (marginal.ppf(stats.norm.cdf(2)) - marginal.mean()) / marginal.std()
    assert scores == pytest.approx(np.full(scores.shape, 2), abs=1e-5)


def test_the_lost_jacobian_is_that_of_the_log_cholesky_factor():
    (rival,) = (rival for mistake, rival in BOTH.rivals().items() if "Jacobian" in mistake)
    draws = BOTH.sample(5, rng=0)
    log_jacobian = np.log(np.diagonal(np.linalg.cholesky(draws["precision"]), axis1=1, axis2=2)) @ [4, 3, 2]
    assert np.ptp(BOTH.logpdf(**draws) - log_jacobian - rival.logpdf(**draws)) < 1e-10


def test_misreadings():
    readings = BOTH.misreadings()
    assert readings["in the prior, the Wishart's scale is inverted"].scale == pytest.approx(
        np.linalg.inv(SCALE)
    )
    assert readings["in the prior, the Wishart's df is rounded down"].df == 4
    assert len(BOTH.update(y=Y + 1e9).misreadings()) == 4


def test_draws_exist_at_the_least_degrees_of_freedom():
    draws = an.NormalWishart(mean=MEAN, kappa=0.7, df=2.01, scale=SCALE).sample(2000, rng=0)
    assert np.isfinite(draws["mu"]).all()


def test_points_off_the_support():
    precision = np.array([SCALE, -SCALE, np.triu(SCALE), np.ones((3, 3)), np.full((3, 3), np.inf)])
    for belief, point in [(KNOWN, {}), (BOTH, {"mu": np.zeros((5, 3))})]:
        point["precision"] = precision
        assert np.isneginf(belief.logpdf(**point)).tolist() == [False] + [True] * 4
        assert np.isnan(all_scores(belief, point)).all(axis=1).tolist() == [False] + [True] * 4


def test_frames_are_matched_by_name_and_names_stay_text():
    frame = pd.DataFrame(Y, columns=["a_1", "$b", "c"])
    posterior = BOTH.update(y=frame[:2]).update(y=frame[2:][["c", "a_1", "$b"]])
    assert posterior.scale == pytest.approx(BOTH.update(y=Y).scale)
    assert r"\$b" in posterior._repr_latex_()
    assert "Wishart(df=4.5" in repr(KNOWN)
    assert "flat" in repr(FLAT)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: an.WishartPrecision(df=2, scale=SCALE, known_mean=MEAN), "df must be above 2"),
        (lambda: an.WishartPrecision(df=4, scale=np.triu(SCALE), known_mean=MEAN), "scale must be symmetric"),
        (lambda: an.WishartPrecision(df=4, scale=-SCALE, known_mean=MEAN), "positive definite"),
        (lambda: an.WishartPrecision(df=4, scale=SCALE, known_mean=MEAN).mode(), "mode does not exist"),
        (lambda: an.NormalWishart(mean=MEAN, kappa=-1, df=4, scale=SCALE), "kappa"),
        (lambda: BOTH.update(y=Y[:, :2]), r"\(N, 3\)"),
        (lambda: BOTH.update(y=[[1, 2, 3], [1, np.nan, 3]]), "row 1"),
        (lambda: BOTH.mle(y=Y[:3]), "MLE does not exist"),
        (lambda: BOTH.mle(y=1e9 + Y[:, [0, 1, 1]] * [1, 0.1, 0.3]), "MLE does not exist"),
        (lambda: BOTH.mle(y=Y * [1, 1, 0]), "MLE does not exist"),
        (lambda: KNOWN.mle(y=Y[:2]), "MLE does not exist"),
        (lambda: KNOWN.mle(y=[]), "MLE does not exist"),
        (lambda: FLAT.log_evidence(y=Y), "no evidence"),
        (lambda: FLAT.predictive(), "mu is not identified"),
        (lambda: KNOWN.marginal("mu"), "covariance"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
