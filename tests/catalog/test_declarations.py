"""Each declaration against its closed form, through PyMC's own log density."""

import numpy as np
import pandas as pd
import pytest

import analytic as an
import ppl_models as ppl

CONJUGATE = [case for case in ppl.CASES.values() if case.conjugate]
X = np.array([[1, 0.5, 2.0], [1, -1.5, 0.3], [1, 2.5, -0.7], [1, 0.2, 1.1], [1, 1.7, 3.0], [1, -0.6, -2.2]])
Y = np.array([1.3, -0.4, 3.9, 0.7, 2.2, 0.1])
TABLE = {"X": X, "y": Y}
DENSE = np.array([[2, 0.6, -0.3], [0.6, 1.5, 0.2], [-0.3, 0.2, 0.7]])
SINGULAR = np.outer([1, -1, 2], [1, -1, 2])
YEARS = np.linspace(1950, 2020, 8)
CURVE = {"X": np.vander(YEARS, 3, increasing=True), "y": np.sin(YEARS)}


def assert_declared_rightly(prior, data):
    evidence = prior.log_evidence(**data) if prior.is_proper else None
    ppl.check_density(ppl.declare(prior, **data), prior.update(**data), evidence).assert_passed()


@pytest.mark.parametrize("case", CONJUGATE, ids=lambda case: case.name)
def test_density_and_evidence(case):
    assert_declared_rightly(case.prior, case.data)


@pytest.mark.parametrize("case", [case for case in CONJUGATE if not case.hard], ids=lambda case: case.name)
def test_a_posterior_works_as_the_prior(case):
    first, second = ({name: np.asarray(x)[start::2] for name, x in case.data.items()} for start in (0, 1))
    assert_declared_rightly(case.prior.update(**first), second)


@pytest.mark.parametrize("precision", [0.7, [0.5, 2, 3], DENSE, 0, [0, 2, 3], SINGULAR], ids=str)
@pytest.mark.parametrize("mean", [0.4, [1.5, -0.5, 0.25]], ids=str)
def test_every_form_of_a_regressions_prior(mean, precision):
    assert_declared_rightly(an.LinearRegression(mean=mean, precision=precision, noise_precision=3), TABLE)
    assert_declared_rightly(
        an.NormalGammaRegression(mean=mean, precision=precision, shape=2.5, rate=3), TABLE
    )


@pytest.mark.parametrize("seen", range(5))
def test_the_reference_prior_after_too_few_rows_to_be_proper(seen):
    assert_declared_rightly(
        an.NormalGammaRegression.flat().update(X=X[:seen], y=Y[:seen]), {"X": X, "y": Y[::-1]}
    )
    assert_declared_rightly(an.NormalGamma.flat().update(y=Y[:seen]), {"y": Y})


def test_a_flat_vector_mean():
    prior = an.NormalWishart(mean=[0, 0], kappa=0, df=3.5, scale=DENSE[:2, :2])
    assert_declared_rightly(prior, {"y": X[:, 1:]})


def test_an_ill_conditioned_posterior_works_as_the_prior():
    assert_declared_rightly(an.LinearRegression(precision=0, noise_precision=3).update(**CURVE), CURVE)


def test_column_names_become_coordinates_and_later_frames_follow_them():
    frame = pd.DataFrame(X, columns=["one", "a", "b"])
    posterior = an.LinearRegression(precision=[0.5, 2, 3], noise_precision=3).update(X=frame, y=Y)
    reordered = {"X": frame[["b", "one", "a"]], "y": Y}
    assert ppl.declare(posterior, **reordered).coords["feature"] == ("one", "a", "b")
    assert_declared_rightly(posterior, reordered)


def test_a_column_response_never_broadcasts():
    prior = an.LinearRegression(precision=2, noise_precision=3)
    model = ppl.declare(prior, X=X, y=Y[:, None])
    ppl.check_density(model, prior.update(**TABLE), prior.log_evidence(**TABLE)).assert_passed()


@pytest.mark.parametrize(
    ("prior", "data", "cause"),
    [
        (an.GaussianMean(mean=0, sd=2, noise_sd=3), {"y": [1, np.nan]}, "row 1"),
        (an.LinearRegression(precision=2, noise_precision=3), {"X": X, "y": Y[:2]}, "rows"),
        (an.BetaBinomial(alpha=2, beta=3), {"y": [5], "trials": 4}, "trials"),
        (an.GammaPoisson(shape=2, rate=3), {"y": [1.5]}, "whole"),
        ("a prior", {"y": Y}, "family from analytic"),
    ],
)
def test_bad_input_is_named(prior, data, cause):
    with pytest.raises(ValueError, match=cause):
        ppl.declare(prior, **data)


@pytest.mark.parametrize(
    ("prior", "data"),
    [
        (an.GammaPoisson(shape=2, rate=3), {"y": [3e9]}),
        (an.BetaBinomial(alpha=2, beta=3), {"y": [3e9], "trials": 4e9}),
        (an.DirichletMultinomial(alpha=[2, 3, 4]), {"y": [[3e9, 1e9, 1e9]]}),
    ],
)
def test_counts_past_32_bits_are_declared_whole(prior, data):
    ppl.check_density(
        ppl.declare(prior, **data), prior.update(**data), prior.log_evidence(**data)
    ).assert_passed()
