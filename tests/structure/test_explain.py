import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from conjugate_spellings import COUNTS, COV, ERRORS, GROUP, POINTS, SPELLINGS, X, Y
from pymc.distributions import transforms

from ppl_models.structure import explain


def explained(declare):
    with pm.Model() as model:
        declare()
    return explain(model)


def words(explanation):
    return " ".join(str(explanation).split())


def normal(name="mu", **options):
    return pm.Normal(name, 0.5, 2, **options)


def gamma(name="g", **options):
    return pm.Gamma(name, 2, 3, **options)


def beta(name="p", **options):
    return pm.Beta(name, 2, 3, **options)


def data(mean, sd=0.7, **options):
    return pm.Normal("y", mean, sd, observed=Y, **options)


def crossed_groups():
    tau = gamma(shape=3)
    pm.Normal("y", pm.Flat("mu"), tau=tau[GROUP], observed=Y)


def regression_beside_a_wishart():
    pm.MvNormal("y", X[:5] @ pm.Flat("w", shape=(2, 2)), tau=pm.Wishart("W", 4, COV), observed=POINTS)


def flat_used_two_ways():
    log_sd = pm.Flat("log_sd")
    data(0.5, pt.exp(log_sd))
    pm.Normal("z", 0.5, pt.exp(2 * log_sd), observed=Y)


def minibatches():
    x, y = pm.Minibatch(X, Y, batch_size=2)
    pm.Normal("y", x @ normal(shape=2), observed=y, total_size=6)


# What the explanation must say, and a model that is not conjugate.
BROKEN = [
    ("`fence` is a Potential", lambda: pm.Potential("fence", -pt.maximum(normal() - 1e6, 0))),
    ("`maximum(mu, -1e+06)` is not linear in `mu`", lambda: data(pt.maximum(normal(), -1e6))),
    ("`a * b` multiplies one unknown by another", lambda: data(normal("a") * normal("b"))),
    ("`1 / mu` is not linear", lambda: data(1 / normal())),
    ("is not linear", lambda: data(normal().astype("int64"))),
    ("is not known to be linear", lambda: data(normal(shape=6).cumprod())),
    ("is not known to be linear", lambda: data(pt.sort(normal(shape=6)))),
    ("is not known to be linear", lambda: data(normal(shape=6).sum(dtype="int64", acc_dtype="float64"))),
    ("`mu[z]`", lambda: data(normal(shape=2)[pm.Bernoulli("z", 0.3, shape=6)])),
    ("`g` is on the variance", lambda: data(0.5, pt.sqrt(gamma()))),
    ("`g` is on the sd", lambda: data(0.5, gamma())),
    ("`v` is on the precision", lambda: data(0.5, None, tau=pm.InverseGamma("v", 2, 3))),
    ("`s` has a HalfNormal prior", lambda: data(0.5, pm.HalfNormal("s", 2))),
    ("`g` has a Gamma prior", lambda: data(gamma())),
    ("`mu` has a Laplace prior", lambda: data(pm.Laplace("mu", 0.5, 2))),
    ("`p` has a Uniform prior", lambda: pm.Binomial("y", 9, pm.Uniform("p", 0, 0.9), observed=COUNTS)),
    ("the spread of `mu` is known", lambda: data(normal(), None, tau=gamma())),
    ("the spread of `y` is known", lambda: data(pm.Normal("mu", 0.5, tau=gamma()))),
    ("`mu` meets more than one scale", crossed_groups),
    ("`g + 0.5`", lambda: pm.Poisson("y", gamma() + 0.5, observed=COUNTS)),
    ("`g * h`", lambda: pm.Poisson("y", gamma() * gamma("h"), observed=COUNTS)),
    ("cannot be factored out", lambda: pm.Poisson("y", gamma(shape=2).sum(), observed=COUNTS)),
    ("cannot be factored out", lambda: pm.Poisson("y", X[1:] @ gamma(shape=2), observed=COUNTS[1:])),
    ("cannot be factored out", lambda: data(0.5, pt.exp(abs(pm.Flat("s"))))),
    ("cannot be factored out", lambda: data(0.5, pm.Flat("s"))),
    ("cannot be factored out", lambda: data(0.5, pt.sqrt(1 / gamma() + ERRORS))),
    ("`0.9 * p`", lambda: pm.Binomial("y", 9, 0.9 * beta(), observed=COUNTS)),
    ("`p ** 2`", lambda: pm.Binomial("y", 9, beta() ** 2, observed=COUNTS)),
    ("`d[0]`", lambda: pm.Binomial("y", 9, pm.Dirichlet("d", [2, 3, 4])[0], observed=COUNTS)),
    ("`sigmoid(mu)`", lambda: pm.Bernoulli("y", logit_p=normal(), observed=COUNTS > 2)),
    ("`alpha` of `y`", lambda: pm.Gamma("y", gamma(), 2, observed=Y)),
    ("`r` is itself unknown", lambda: pm.Poisson("y", pm.Gamma("r", 2, gamma()), observed=COUNTS)),
    ("covariance of `y` is `W`", lambda: pm.MvNormal("y", 0, pm.Wishart("W", 4, COV), observed=POINTS)),
    ("Normal-Wishart family", regression_beside_a_wishart),
    ("`log_sd`", flat_used_two_ways),
    ("a StudentT distribution", lambda: pm.StudentT("y", nu=3, mu=normal(), observed=Y)),
    ("is censored", lambda: pm.Censored("y", pm.Normal.dist(normal()), None, 9, observed=Y)),
    ("is truncated", lambda: pm.Truncated("y", pm.Normal.dist(normal()), lower=-9, observed=Y)),
    (
        "custom",
        lambda: pm.CustomDist(
            "y", normal(), logp=lambda y, mu: -abs(y - mu), observed=Y, class_name="Normal"
        ),
    ),
    ("`ordered`", lambda: data(normal(shape=6, transform=transforms.ordered))),
    ("`log`", lambda: data(normal(transform=transforms.log))),
    ("`interval`", lambda: pm.Uniform("p", 0, 1, default_transform=transforms.Interval(0, 0.5))),
    ("not in the model", lambda: data(normal() + pm.Normal.dist())),
    ("minibatches", minibatches),
    ("total_size", lambda: data(normal(), total_size=60)),
    ("counts many times", lambda: pm.Normal("y", normal() * X[:, 1], observed=Y[:, None])),
    ("Nothing depends on `s`", lambda: pm.HalfCauchy("s", 2)),
    ("`cumsum`", lambda: data(pm.GaussianRandomWalk("walk", init_dist=pm.Normal.dist(), steps=5))),
]


@pytest.mark.parametrize(("phrase", "declare"), BROKEN)
def test_what_breaks_conjugacy_is_named(phrase, declare):
    explanation = explained(declare)
    assert not explanation.conjugate
    assert phrase in words(explanation)
    assert explanation.nearest


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_conjugate_model_names_its_variables_without_compiling(name, monkeypatch):
    model = SPELLINGS[name]()
    monkeypatch.setattr(pytensor.compile.maker.FunctionMaker, "__init__", None)
    explanation = explain(model)
    assert explanation.conjugate
    assert all(f"`{variable.name}`" in str(explanation) for variable in model.free_RVs)


@pytest.mark.parametrize(
    ("declare", "expected"),
    [
        (lambda: data(normal(), None, tau=gamma()), {"mu", "g"}),
        (lambda: data(normal(), pm.HalfNormal("s", 2)), {"mu"}),
        (lambda: data(normal("a") * normal("b")), {"a", "b"}),
        (lambda: data(normal("a") * pt.exp(normal("b"))), {"a"}),
        (lambda: pm.Poisson("y", gamma() * gamma("h"), observed=COUNTS), {"g", "h"}),
        (lambda: pm.Poisson("y", gamma() + gamma("h"), observed=COUNTS), set()),
        (lambda: pm.Binomial("y", 9, pm.Beta("p", gamma(), 3), observed=COUNTS), {"p"}),
        (
            lambda: pm.MvNormal("y", normal(shape=2), tau=pm.Wishart("W", 4, COV), observed=POINTS),
            {"mu", "W"},
        ),
    ],
)
def test_what_stays_conjugate_given_the_rest(declare, expected):
    assert set(explained(declare).conditionally_conjugate) == expected


def test_the_nearest_model_mends_the_mean_too():
    [advice] = explained(lambda: data(normal(), pm.HalfNormal("s", 2))).nearest
    assert "Gamma prior on the precision" in advice
    assert "prior precision of `mu`" in advice


def test_a_harmless_change_of_transform_is_conjugate():
    assert explained(lambda: pm.Poisson("y", gamma(default_transform=None), observed=COUNTS)).conjugate


def test_names_stay_text():
    assert "\x1b" not in str(explained(lambda: data(pt.exp(normal("\x1b[31mred")))))


def test_a_long_sum_does_not_overflow_the_stack():
    def declare():
        mean = normal()
        for step in np.linspace(0, 1, 1200):
            mean = mean + step
        data(pt.exp(mean))

    assert "`mu`" in str(explained(declare))


def test_only_a_model_is_taken():
    with pytest.raises(ValueError, match=r"model must be a pymc\.Model"):
        explain("model")


@pytest.mark.parametrize("name", ["half", "1|g_sigma", "self"])
def test_any_name_will_do(name):
    assert explained(lambda: data(normal(name))).conjugate
