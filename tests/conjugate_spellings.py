"""Conjugate models as people write them, and PyMC's own log density to hold their solutions against."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

X = np.array([[1.0, -0.7], [1.0, 0.2], [1.0, 1.4], [1.0, 2.3], [1.0, 3.1], [1.0, 3.6]])
Y = np.array([0.4, 1.9, 2.2, 4.8, 5.1, 7.3])
ERRORS = np.array([0.5, 1.2, 0.8, 2.0, 0.6, 1.5])
GROUP = np.array([0, 1, 1, 2, 0, 2])
COUNTS = np.array([2, 0, 5, 3, 1, 7])
POINTS = np.array([[0.3, 1.1], [1.9, 0.4], [-0.8, 2.6], [1.2, 1.5], [0.1, -0.9]])
COV = np.array([[2.0, 0.7], [0.7, 1.5]])
SPELLINGS = {}


def spelling(declare):
    def build():
        with pm.Model(coords={"group": ["a", "b", "c"]}) as model:
            declare()
        return model

    SPELLINGS[declare.__name__] = build
    return build


def log_joint(model, points):
    """PyMC's joint log density at each point, with no transforms and no Numba."""
    plain = pm.model.transform.conditioning.remove_value_transforms(model)
    logp = plain.compile_logp(mode="FAST_COMPILE")
    size = len(next(iter(points.values())))
    return np.array([logp({name: values[i] for name, values in points.items()}) for i in range(size)])


@spelling
def line_with_error_bars():
    line = pm.Normal("a", 0.5, 3) + pm.Normal("b", -1, tau=0.3) * pm.Data("x", X[:, 1])
    pm.Normal("y", pm.Deterministic("line", line), ERRORS, observed=Y)


@spelling
def hierarchy_seen_twice():
    theta = pm.Normal("theta", pm.Normal("centre", 2, 4), 1.5, dims="group")
    pm.Normal("y", theta[GROUP], 0.7, observed=Y)
    pm.Normal("total", theta.sum() / 2 + 0.3, 1.3, observed=4.0)


@spelling
def random_walk():
    steps = pm.Normal("steps", 0.2, 0.8, shape=5)
    pm.Normal("y", pt.concatenate([[0.4], steps]).cumsum() + pm.Flat("start"), 0.6, observed=Y)


@spelling
def correlated_noise():
    slopes = pm.MvNormal("slopes", [0.5, -0.5], cov=COV, shape=(2, 2))
    pm.MvNormal("y", X[:5] @ slopes, chol=np.linalg.cholesky(COV[::-1, ::-1]), observed=POINTS)


@spelling
def a_covariance_for_each_row():
    pm.MvNormal("y", pm.Normal("mu", 0.5, 2, shape=2), cov=ERRORS[:5, None, None] * COV, observed=POINTS)


@spelling
def log_normal_data():
    pm.LogNormal("y", pt.dot(X, pm.Normal("w", 0.3, 2, shape=2)), 0.4, observed=Y)


@spelling
def shared_precision():
    tau = pm.Gamma("tau", 2.5, 1.5)
    w = pm.MvNormal("w", [0.5, -0.5], tau=tau * COV)
    pm.Normal("y", X @ w, ERRORS * tau**-0.5, observed=Y)


@spelling
def shared_variance_in_a_hierarchy():
    variance = pm.InverseGamma("variance", 3.5, 2.5)
    theta = pm.Normal("theta", pm.Normal("centre", 2, pt.sqrt(5 * variance)), 2 * variance**0.5, dims="group")
    pm.Normal("y", theta[GROUP], tau=1 / variance, observed=Y)


@spelling
def flat_on_the_log_sd():
    pm.Normal("y", X @ pm.Flat("w", shape=2), pm.Deterministic("sd", pt.exp(pm.Flat("log_sd"))), observed=Y)


@spelling
def flat_on_the_sd():
    pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("sd"), observed=Y)


@spelling
def groups_with_their_own_precisions():
    tau = pm.Gamma("tau", [2.5, 3, 4], 1.5, dims="group")
    mu = pm.Normal("mu", 2, tau=0.4 * tau, dims="group")
    pm.Normal("y", mu[GROUP], tau=tau[GROUP], observed=Y)


@spelling
def known_mean():
    pm.Normal("y", 2.5, tau=pm.Exponential("tau", 0.7), observed=Y)


@spelling
def wishart():
    precision = pm.Wishart("precision", 5, COV)
    pm.MvNormal("y", [0.5, 1.5], cov=3 * pm.Deterministic("cov", pt.linalg.inv(precision)), observed=POINTS)


@spelling
def normal_wishart():
    precision = pm.Wishart("precision", pt.constant(4.5), COV)
    mu = pm.MvNormal("mu", [0.5, 1.5], chol=pt.linalg.cholesky(pt.linalg.inv(precision) / 0.4))
    pm.MvNormal("y", mu, tau=2 * precision, observed=POINTS)


@spelling
def vector_of_coins():
    pm.Binomial("y", COUNTS + 3, pm.Beta("p", [2, 3, 4], 2.5, dims="group")[GROUP], observed=COUNTS)


@spelling
def two_arms():
    a, b = pm.Uniform("a", 0, 1), pm.Beta("b", mu=0.3, sigma=0.1)
    pm.Bernoulli("y", pt.where(GROUP == 0, a, b), observed=COUNTS > 2)


@spelling
def failures_counted():
    pm.Binomial("y", 9, 1 - pm.Beta("p", 2, 5), observed=COUNTS)


@spelling
def coin_as_two_categories():
    p = pm.Beta("p", 2, 5)
    pm.Multinomial("y", 7, pt.stack([p, 1 - p]), observed=[[2, 5], [4, 3]])


@spelling
def waiting_for_successes():
    p = pm.Beta("p", 6, 2.5)
    pm.Geometric("y", p, observed=COUNTS + 1)
    pm.NegativeBinomial("failures", n=3, p=p, observed=COUNTS)


@spelling
def categories():
    pm.Categorical("y", pm.Dirichlet("shares", [2, 3, 1.5]), observed=GROUP)


@spelling
def a_simplex_for_each_group():
    shares = pm.Dirichlet("shares", [2, 3, 1.5], shape=(2, 3))
    pm.Multinomial("y", [7, 11, 4], shares[[0, 1, 1]], observed=[[2, 0, 5], [3, 1, 7], [1, 1, 2]])


@spelling
def rates_by_indicator():
    rates = pm.Gamma("rates", mu=3, sigma=1.5, dims="group")
    pm.Poisson("y", (np.eye(3)[GROUP] @ rates) * ERRORS, observed=COUNTS)


@spelling
def flat_rate():
    pm.Poisson("y", pm.HalfFlat("rate") * ERRORS, observed=COUNTS)


@spelling
def mean_lifetime():
    pm.Exponential("y", scale=2 * pm.InverseGamma("life", 3.5, 4), observed=Y)


@spelling
def one_rate_seen_three_ways():
    rate = pm.Gamma("rate", 3, 2)
    pm.Gamma("y", ERRORS + 1, 0.5 * rate, observed=Y)
    pm.Poisson("counts", 2 * rate, observed=COUNTS)
    pm.Normal("readings", pm.Normal("mu", 1.5, tau=0.3 * rate), tau=rate, observed=Y)


@spelling
def relatives_of_the_gamma():
    rates = pm.Gamma("rates", 3, 2, shape=4)
    pm.InverseGamma("y", 2.5, 1.5 * rates[0], observed=Y)
    pm.HalfNormal("sizes", tau=3 * rates[1], observed=Y)
    pm.Pareto("incomes", 2 * rates[2], 0.3, observed=Y)
    pm.Weibull("lives", 2.5, 1.5 * rates[3] ** -0.4, observed=Y)


@spelling
def laplace_noise():
    pm.Laplace("y", 2.2, pm.InverseGamma("b", 3, 2), observed=Y)


@spelling
def independent_blocks():
    pm.Normal("y", pm.Normal("mu", 1.5, 2), 0.7, observed=Y)
    pm.Poisson("counts", pm.Gamma("rate", 3, 2), observed=COUNTS)
    pm.Binomial("heads", 9, pm.Beta("p", 2, 5), observed=4)


@spelling
def data_that_no_unknown_reaches():
    pm.Binomial("y", 9, pt.stack([0.3, pm.Beta("p", 2, 5)]), observed=[2, 6])
    pm.StudentT("noise", nu=4, mu=0.5, sigma=2, observed=Y)
    pm.Normal("readings", 1.5, 2, observed=Y)
    pm.Gamma("unused", 3, 2)
