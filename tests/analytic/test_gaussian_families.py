"""The families for a Gaussian's mean and precision, against quadrature and dense conditioning."""

import pickle

import numpy as np
import pandas as pd
import pytest
from gaussian_oracles import MATRIX, MEAN, X, Y, condition
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import analytic as an

GAUSSIAN_MEAN = an.GaussianMean(mean=-2, sd=1.5, noise_sd=3)
PRECISION = an.GaussianPrecision(shape=2.5, rate=0.6, known_mean=0.8)
NORMAL_GAMMA = an.NormalGamma(mean=-2, kappa=0.4, shape=2.5, rate=0.6)
VECTOR = an.MvGaussianMean(mean=MEAN, cov=MATRIX, noise_cov=MATRIX[::-1, ::-1] / 3)
SCALAR_PRIORS = [GAUSSIAN_MEAN, PRECISION, NORMAL_GAMMA]
CASES = [*((prior, Y) for prior in SCALAR_PRIORS), (VECTOR, X)]


def test_gaussian_mean_matches_dense_conditioning():
    mean, cov, marginal = condition(np.array([-2]), np.array([[2.25]]), np.ones((6, 1)), 9 * np.eye(6), Y)
    posterior = GAUSSIAN_MEAN.update(y=Y)
    assert_allclose([posterior.mean, posterior.cov], [mean.item(), cov.item()])
    assert_allclose(GAUSSIAN_MEAN.log_evidence(y=Y), marginal.logpdf(Y))


def test_vector_mean_matches_dense_conditioning():
    design, noise = np.tile(np.eye(3), (6, 1)), np.kron(np.eye(6), VECTOR.noise_cov)
    mean, cov, marginal = condition(MEAN, MATRIX, design, noise, X.ravel())
    assert_allclose(VECTOR.update(y=X).mean, mean)
    assert_allclose(VECTOR.update(y=X).cov, cov)
    assert_allclose(VECTOR.update(y=X).predictive().var(), np.diag(cov + VECTOR.noise_cov))
    assert_allclose(VECTOR.log_evidence(y=X), marginal.logpdf(X.ravel()))


def test_precision_evidence_matches_quadrature():
    def joint(tau):
        return stats.gamma.pdf(tau, 2.5, scale=1 / 0.6) * stats.norm.pdf(Y, 0.8, tau**-0.5).prod()

    assert_allclose(PRECISION.log_evidence(y=Y), np.log(integrate.quad(joint, 0, 5, epsabs=0)[0]))


def test_normal_gamma_evidence_is_a_multivariate_t():
    marginal = stats.multivariate_t(np.full(6, -2), (np.eye(6) + 1 / 0.4) * 0.6 / 2.5, df=5)
    assert_allclose(NORMAL_GAMMA.log_evidence(y=Y), marginal.logpdf(Y))


@pytest.mark.parametrize(("prior", "y"), CASES)
def test_bayes_rule_and_the_predictives(prior, y):
    posterior, evidence = prior.update(y=y), prior.log_evidence(y=y)
    point = {name: values[0] for name, values in prior.sample(1, rng=1).items()}
    likelihood = prior.plug_in(point).logpdf(y).sum()
    assert_allclose(prior.logpdf(**point) + likelihood - posterior.logpdf(**point), evidence)
    assert_allclose(prior.joint_predictive(size=len(y)).logpdf(y=y), evidence)
    assert_allclose(posterior.predictive().logpdf(y[0]), posterior.log_evidence(y=y[:1]))
    assert prior.log_evidence(y=[]) == pytest.approx(0, abs=1e-14)
    assert repr(prior.update(y=[])) == repr(prior)
    assert repr(pickle.loads(pickle.dumps(posterior))) == repr(posterior)


@pytest.mark.parametrize("prior", SCALAR_PRIORS)
def test_mode_and_mle_are_the_peaks(prior):
    posterior = prior.update(y=Y)
    for found, height in [
        (posterior.mode(), lambda point: posterior.logpdf(**point)),
        (prior.mle(y=Y), lambda point: prior.plug_in(point).logpdf(Y).sum()),
    ]:
        slope = optimize.approx_fprime(
            list(found.values()), lambda x, f=found, h=height: h(dict(zip(f, x, strict=True)))
        )
        assert_allclose(slope, 0, atol=1e-5)


def test_the_reference_prior_gives_the_classical_intervals():
    belief = an.NormalGamma.flat()
    for value in Y:
        belief = belief.update(y=value)
    assert_allclose(belief.marginal("mu").interval(0.9), stats.ttest_1samp(Y, 0).confidence_interval(0.9))
    assert_allclose(belief.marginal("variance").median(), 6 * Y.var() / stats.chi2.median(5))


def test_sigma_and_variance_are_implied_by_tau():
    tau = PRECISION.marginal("tau")
    assert_allclose(PRECISION.marginal("sigma").cdf(0.7), tau.sf(0.7**-2))
    assert_allclose(PRECISION.marginal("variance").cdf(0.7), tau.sf(1 / 0.7))
    assert_allclose(PRECISION.marginal("sigma").mean(), tau.expect(lambda t: t**-0.5, ub=100))
    assert_allclose(NORMAL_GAMMA.cov, NORMAL_GAMMA.marginal("mu").var())
    assert an.GaussianPrecision(shape=0.3, rate=2, known_mean=0).marginal("sigma").mean() == np.inf


def test_a_huge_shape_is_a_known_precision():
    sure = an.NormalGamma(mean=-2, kappa=4, shape=1e15, rate=9e15)
    assert_allclose(sure.log_evidence(y=Y), GAUSSIAN_MEAN.log_evidence(y=Y), rtol=1e-12)


def test_misreadings():
    wrong = GAUSSIAN_MEAN.misreadings()
    assert_allclose(wrong["the prior variance passed as an sd"].sd, 2.25)
    assert_allclose(wrong["the noise precision passed as an sd"].noise_sd, 1 / 9)
    assert_allclose(NORMAL_GAMMA.misreadings()["a rate passed as a scale"].rate, 1 / 0.6)
    assert_allclose(
        VECTOR.misreadings()["the prior covariance passed as a precision"].cov @ MATRIX, np.eye(3), atol=1e-14
    )


def test_vector_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    posterior = VECTOR.update(y=frame[:3]).update(y=frame[3:][["c", "a", "b"]])
    assert posterior.labels == {"mu": ("a", "b", "c")}
    assert_allclose(posterior.mean, VECTOR.update(y=X).mean)
    assert_allclose(posterior.validate(y=frame[["c", "a", "b"]])["y"], X)


def test_printing_resolves_a_mean_near_1e9():
    posterior = an.GaussianMean(mean=1e9, sd=3, noise_sd=3).update(y=[1e9 + 2.5])
    assert "mean=1000000001.25" in repr(posterior)
    assert r"\mu \sim \mathrm{Normal}" in posterior._repr_latex_()
    assert "improper" in repr(an.NormalGamma.flat())


@pytest.mark.parametrize(("prior", "y"), CASES)
def test_beliefs_are_immutable(prior, y):
    with pytest.raises(AttributeError, match="immutable"):
        prior.mean = 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: an.GaussianMean(mean=0, sd=0, noise_sd=1), "sd must be positive"),
        (lambda: an.NormalGamma(mean=np.nan, kappa=1, shape=1, rate=1), "mean must be finite"),
        (lambda: an.NormalGamma(mean=0, kappa=1, shape=0, rate=1), "shape must be positive"),
        (lambda: GAUSSIAN_MEAN.update(y=[1, 2, np.inf, np.nan]), "y must be finite.*row 2 is inf"),
        (lambda: GAUSSIAN_MEAN.update(y=np.ma.array([1, 2], mask=[0, 1])), "row 1 is nan"),
        (lambda: GAUSSIAN_MEAN.update(y=X), r"y must have shape \(N,\)"),
        (lambda: GAUSSIAN_MEAN.update(y=["a"]), "y must be an array of real numbers"),
        (lambda: GAUSSIAN_MEAN.absorb(VECTOR.summarize(y=X)), "y must have 1 columns"),
        (lambda: GAUSSIAN_MEAN.update(y=np.array(["2020", "NaT"], "datetime64[s]")), "datetime64"),
        (lambda: GAUSSIAN_MEAN.update(y=pd.Series([1, None], dtype="Int64")), "row 1 is nan"),
        (lambda: GAUSSIAN_MEAN.absorb(Y), "summary must be"),
        (lambda: GAUSSIAN_MEAN.joint_predictive(size=2.5), "size must be a whole number"),
        (lambda: GAUSSIAN_MEAN.mle(y=[]), "MLE of mu does not exist"),
        (lambda: NORMAL_GAMMA.mle(y=[0.1, 0.1, 0.1]), "MLE of tau does not exist"),
        (lambda: NORMAL_GAMMA.mle(y=[]), "MLE of tau does not exist"),
        (lambda: NORMAL_GAMMA.update(y=[1e200, -1e200]), "too large"),
        (lambda: PRECISION.mle(y=[0.8]), "MLE of tau does not exist"),
        (lambda: an.GaussianPrecision(shape=0.7, rate=2, known_mean=0).mode(), "no mode"),
        (lambda: an.NormalGamma.flat().log_evidence(y=Y), "no evidence"),
        (lambda: an.NormalGamma.flat().sample(1), "mu is not identified"),
        (lambda: an.NormalGamma.flat().update(y=[3]).marginal("mu"), "more observations"),
        (lambda: an.NormalGamma.flat().update(y=[0.1]).update(y=[0.1, 0.1]).predictive(), "fitted exactly"),
        (lambda: VECTOR.update(y=X[:, :2]), r"y must have shape \(N, 3\)"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
