"""Both regressions, against dense conditioning, statsmodels and refitting."""

import arviz as az
import numpy as np
import pandas as pd
import polars as pl
import pytest
from gaussian_oracles import MATRIX, MEAN, NEW_X, X, Y, condition
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression.linear_model import OLS

import analytic as an

KNOWN = an.LinearRegression(mean=MEAN, precision=MATRIX, noise_precision=2.5)
UNKNOWN = an.NormalGammaRegression(mean=MEAN, precision=MATRIX, shape=2.5, rate=0.6)
RIDGE = an.LinearRegression(precision=2, noise_precision=2.5)
FLAT = an.LinearRegression(precision=0, noise_precision=2.5)
FRAME = pd.DataFrame(X, columns=["one", "age", "dose"])


@pytest.mark.parametrize("rows", [1, 2, 6])
@pytest.mark.parametrize(
    "precision", [2.0, np.array([2.0, 0.3, 5.0]), MATRIX], ids=["scalar", "vector", "matrix"]
)
def test_known_noise_matches_dense_conditioning(precision, rows):
    prior = an.LinearRegression(mean=MEAN, precision=precision, noise_precision=2.5)
    dense = precision if np.ndim(precision) == 2 else precision * np.eye(3)
    mean, cov, marginal = condition(MEAN, np.linalg.inv(dense), X[:rows], np.eye(rows) / 2.5, Y[:rows])
    posterior = prior.update(X=X[:rows], y=Y[:rows])
    assert_allclose(posterior.mean, mean)
    assert_allclose(posterior.cov, cov)
    assert_allclose(posterior.precision @ cov, np.eye(3), atol=1e-12)
    assert_allclose(prior.log_evidence(X=X[:rows], y=Y[:rows]), marginal.logpdf(Y[:rows]))
    assert_allclose(posterior.joint_predictive(X=NEW_X).cov, NEW_X @ cov @ NEW_X.T + np.eye(6) / 2.5)


def test_unknown_noise_evidence_is_a_multivariate_t():
    scale = (X @ np.linalg.solve(MATRIX, X.T) + np.eye(6)) * 0.6 / 2.5
    assert_allclose(UNKNOWN.log_evidence(X=X, y=Y), stats.multivariate_t(X @ MEAN, scale, df=5).logpdf(Y))
    assert_allclose(UNKNOWN.cov.diagonal(), UNKNOWN.marginal("w").var())


@pytest.mark.parametrize("prior", [KNOWN, UNKNOWN])
def test_bayes_rule_and_the_predictives(prior):
    posterior, evidence = prior.update(X=X, y=Y), prior.log_evidence(X=X, y=Y)
    point = {name: values[0] for name, values in prior.sample(1, rng=1).items()}
    likelihood = prior.plug_in(point, X=X).logpdf(Y).sum()
    assert_allclose(prior.logpdf(**point) + likelihood - posterior.logpdf(**point), evidence)
    assert_allclose(prior.joint_predictive(X=X).logpdf(y=Y), evidence)
    assert_allclose(posterior.predictive(X=NEW_X).logpdf(Y)[1], posterior.log_evidence(X=NEW_X[1], y=Y[1]))
    assert prior.log_evidence(X=[], y=[]) == pytest.approx(0, abs=1e-14)


def test_the_reference_prior_is_ordinary_least_squares_one_row_at_a_time():
    classical, belief = OLS(Y, X).fit(), an.NormalGammaRegression.flat()
    mle = belief.mle(X=X, y=Y)
    for row, value in zip(X, Y, strict=True):
        belief = belief.update(X=row, y=value)
    assert_allclose(np.transpose(belief.marginal("w").interval(0.9)), classical.conf_int(0.1))
    band = classical.get_prediction(NEW_X).conf_int(obs=True, alpha=0.1)
    assert_allclose(np.transpose(belief.predictive(X=NEW_X).interval(0.9)), band)
    assert_allclose(belief.plug_in(mle, X=X).logpdf(Y).sum(), classical.llf)


@pytest.mark.parametrize("precision", [np.diag([0, 2.0, 3.0]), np.outer(MEAN, MEAN), X[:2].T @ X[:2]])
def test_a_flat_direction_is_a_limit_that_spends_one_observation(precision):
    def fit(precision):
        return an.NormalGammaRegression(mean=MEAN, precision=precision, shape=2.5, rate=0.6).update(X=X, y=Y)

    flat, vague = fit(precision), fit(precision + 1e-10 * np.eye(3))
    assert_allclose([*flat.mean, flat.rate], [*vague.mean, vague.rate], rtol=1e-7)
    assert vague.shape - flat.shape == (3 - np.linalg.matrix_rank(precision)) / 2


def test_unidentified_columns_are_named_when_asked_for():
    trap = FRAME.assign(young=1.0 * (X[:, 1] < 0.5), old=1e8 * (X[:, 1] >= 0.5))
    belief = FLAT.update(X=trap, y=Y)
    assert not belief.is_proper
    assert "1 of 5 directions flat" in repr(belief)
    root, z = belief.root_form(5)
    assert root.shape == (4, 5)
    assert_allclose(root.T @ z, 2.5 * trap.T @ Y)
    for call in (lambda: belief.mean, lambda: belief.sample(1), lambda: FLAT.mle(X=trap, y=Y)):
        with pytest.raises(ValueError, match=r"columns 'one', 'young', 'old'(:|$)"):
            call()
    assert belief.update(X=[[1, 0, 0, 0, 0]], y=[2]).mean[0] == pytest.approx(2)


def test_rounding_never_identifies_a_repeated_column():
    belief, rng = an.NormalGammaRegression.flat(), np.random.default_rng(0)
    for a, b, y in rng.normal(size=(500, 3)):
        belief = belief.update(X=[[a, b, a + 0.1 * b]], y=[y])
    assert (belief.is_proper, belief.shape) == (False, 249)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_later_frames_are_matched_by_name(frame):
    first, later = frame(FRAME[:3].to_dict("list")), frame(FRAME[3:][["dose", "one", "age"]].to_dict("list"))
    posterior, expected = KNOWN.update(X=first, y=Y[:3]).update(X=later, y=Y[3:]), KNOWN.update(X=X, y=Y)
    assert posterior.labels == {"w": ("one", "age", "dose")}
    assert_allclose(posterior.mean, expected.mean)
    merged = KNOWN.summarize(X=first, y=Y[:3]) + KNOWN.summarize(X=later, y=Y[3:])
    assert_allclose(KNOWN.absorb(merged).mean, expected.mean)
    assert_allclose(posterior.predictive(X=later).mean(), X[3:] @ expected.mean)
    assert_allclose(posterior.validate(X=later, y=Y[3:])["X"], X[3:])


def test_labelled_priors_and_rows_are_matched_by_name():
    names, back = FRAME.columns, ["dose", "age", "one"]
    precision = pd.DataFrame(MATRIX, names, names)
    prior = an.LinearRegression(
        mean=pd.Series(MEAN, names)[back], precision=precision.loc[back], noise_precision=2.5
    )
    posterior = prior.update(X=FRAME[back][1:], y=Y[1:]).update(X=FRAME[back].iloc[0], y=Y[0])
    assert_allclose(posterior.mean, KNOWN.update(X=X, y=Y).mean)


def test_column_names_stay_text():
    posterior = RIDGE.update(X=FRAME.set_axis(["\x1b[2J", r"$\bad{", "<b>"], axis=1), y=Y)
    assert "\x1b" not in repr(posterior)
    assert not any(text in posterior._repr_latex_() for text in (r"\bad", "<b>", "\x1b"))


def test_arrays_are_neither_changed_nor_kept():
    mean, precision, design, y = MEAN.copy(), MATRIX.copy(), np.asfortranarray(X).copy("F"), Y.copy()
    prior = an.LinearRegression(mean=mean, precision=precision, noise_precision=2.5)
    summary = prior.summarize(X=design, y=y)
    assert (design == X).all()
    assert (y == Y).all()
    for array in (mean, precision, design, y):
        array[:] = 0
    assert_allclose(prior.absorb(summary).mean, KNOWN.update(X=X, y=Y).mean)


def test_a_scalar_prior_takes_its_size_from_what_it_is_asked():
    assert (RIDGE.mean, RIDGE.precision, RIDGE.update(X=[], y=[])) == (0, 2, RIDGE)
    assert_allclose(RIDGE.logpdf(w=MEAN), stats.norm.logpdf(MEAN, 0, 0.5**0.5).sum())
    assert_allclose(RIDGE.with_columns(3).cov, np.eye(3) / 2)
    assert_allclose(RIDGE.misreadings()["the prior variance passed as an sd"].marginal("w").std(), 0.5)


HARD_X = np.column_stack([X, np.eye(6)[2]])


@pytest.mark.parametrize(
    ("prior", "design", "y"),
    [
        (KNOWN, X, Y),
        (UNKNOWN, X, Y),
        (FLAT, X, Y),
        (an.NormalGammaRegression.flat(), X, Y),
        (an.NormalGammaRegression.flat(), X, Y + 1e9 * np.eye(6)[4]),
        (an.LinearRegression(precision=1e-14, noise_precision=2.5), HARD_X, Y),
    ],
)
def test_leave_one_out_equals_refitting(prior, design, y):
    def refit(row):
        others = prior.update(X=np.delete(design, row, 0), y=np.delete(y, row))
        return others.predictive(X=design[[row]]).logpdf(y[row])[0]

    assert_allclose(prior.loo(X=design, y=y), [refit(row) for row in range(6)], rtol=1e-9)


@pytest.mark.parametrize("prior", [RIDGE, an.NormalGammaRegression(precision=2, shape=2.5, rate=0.6)])
def test_leave_one_out_agrees_with_arviz(prior):
    rng = np.random.default_rng(0)
    design = rng.uniform(-1, 1, size=(40, 2))
    y = design @ [1, -2] + rng.normal(0, 0.6, 40)
    draws = prior.update(X=design, y=y).sample(4000, rng)
    sd = draws.get("tau", np.full(4000, 2.5))[:, None] ** -0.5
    log_likelihood = stats.norm.logpdf(y, draws["w"] @ design.T, sd)
    groups = {
        "posterior": {"w": draws["w"].reshape(4, 1000, 2)},
        "log_likelihood": {"y": log_likelihood.reshape(4, 1000, 40)},
    }
    estimate = az.loo(az.from_dict(groups), pointwise=True).elpd_i.values
    errors = stats.variation(np.exp(-log_likelihood)) / np.sqrt(4000)
    assert np.all(np.abs(estimate - prior.loo(X=design, y=y)) < 5 * errors)


def test_the_next_input_shrinks_the_posterior_most():
    posterior = KNOWN.update(X=X, y=Y)
    volumes = [np.linalg.det(posterior.update(X=row, y=0).cov) for row in NEW_X]
    assert posterior.next_input(X=NEW_X) == np.argmin(volumes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: an.LinearRegression(precision=-1.0, noise_precision=1),
            "precision must be positive or zero",
        ),
        (lambda: an.LinearRegression(precision=[1, -1], noise_precision=1), "precision.*row 1"),
        (lambda: an.LinearRegression(precision=[[1, 2], [2, 1]], noise_precision=1), "semi-definite"),
        (lambda: an.LinearRegression(precision=[[0, 1e-20], [1e-20, 1]], noise_precision=1), "semi-definite"),
        (lambda: an.LinearRegression(precision=[[2, 1], [0, 2]], noise_precision=1), "symmetric"),
        (lambda: an.LinearRegression(mean=[1, 2], precision=MATRIX, noise_precision=1), "mean has 2"),
        (lambda: an.LinearRegression(precision=1, noise_precision=0), "noise_precision must be positive"),
        (lambda: RIDGE.update(X=X, y=Y[1:]), "X has 6 and y has 5"),
        (lambda: RIDGE.update(X=FRAME, y=pd.Series(Y)[::-1]), "different orders"),
        (lambda: RIDGE.update(X=FRAME.set_axis(list("aab"), axis=1), y=Y), "distinct column names"),
        (lambda: RIDGE.update(X=FRAME.assign(age="old"), y=Y), "X must be an array of real numbers"),
        (lambda: RIDGE.update(X=np.broadcast_to(1.0, (6, 10**7)), y=Y), "1 to 5000 columns"),
        (
            lambda: RIDGE.update(X=FRAME, y=Y).predictive(X=FRAME.rename(columns={"age": "x"})),
            "missing 'age'",
        ),
        (lambda: RIDGE.sample(1), "with_columns"),
        (lambda: KNOWN.update(X=X[:, :2], y=Y), r"X must have shape \(N, 3\)"),
        (lambda: KNOWN.predictive(X=FRAME[["one", "age"]]), "X must have 3 columns"),
        (lambda: KNOWN.predictive(X=[[1, 2, np.nan]]), "row 0, column 2"),
        (lambda: FLAT.log_evidence(X=X, y=Y), "no evidence"),
        (lambda: FLAT.loo(X=HARD_X, y=Y), "without row 2, w is not identified in columns 3"),
        (lambda: UNKNOWN.mle(X=X, y=X @ [0.1, 0.7, 0.3]), "MLE of tau does not exist"),
        (lambda: UNKNOWN.mle(X=X[:2], y=Y[:2]), "MLE does not exist"),
        (
            lambda: an.LinearRegression(precision=1e-40, noise_precision=1).update(X=X[:2], y=Y[:2]).cov,
            "too weak",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
