import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import BayesianRidge

from ppl_models.fitting import fit
from ppl_models.fitting.posteriors import StudentNoise


def table(rows=24, seed=3):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(2000, 8, rows), rng.gamma(3, 2, rows)
    group, dose = np.resize(["north", "east", "west"], rows), np.resize([5, 5, 10, 20], rows)
    y = 0.3 * x + 2 * np.log(z) + 4 * (group == "west") + rng.normal(0, 1.7, rows)
    return pd.DataFrame({"y": y, "x": x, "z": z, "group": group, "dose": dose})


def exact(data, formula, **options):
    return fit(data, formula, exact_only=True, **options)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ x + np.log(z) + C(group)",
        "np.log(y) ~ 0 + group + z",
        "y ~ center(x) * group + C(dose)",
        "y ~ I(z ** 2) + C(group, Treatment('west'))",
    ],
)
def test_the_reference_prior_gives_least_squares_intervals(formula):
    data, new = table(), table(2, seed=4)
    result, ols = exact(data, formula, level=0.9), smf.ols(formula, data).fit()
    ours, theirs = (
        result.coefficients.sort_values("mean"),
        ols.conf_int(0.1).loc[ols.params.sort_values().index],
    )
    assert_allclose(ours[["lower", "upper"]], theirs, rtol=1e-7)
    assert_allclose(
        result.sigma[["lower", "upper"]], (ols.ssr / stats.chi2(ols.df_resid).isf([0.05, 0.95])) ** 0.5
    )
    predicted = ols.get_prediction(new if formula != "y ~ 1" else data[:2]).summary_frame(0.1)
    assert_allclose(result.predict(new)[["mean", "lower", "upper"]], predicted.iloc[:, [0, 4, 5]], rtol=1e-9)


def test_every_source_gives_the_same_fit(tmp_path):
    data = table()
    before = data.copy()
    data.to_csv(tmp_path / "data.csv", sep=";", decimal=",", index=False)
    expected = exact(data, "y ~ .").to_dict()
    assert list(expected["coefficients"]) == [
        "Intercept",
        "x",
        "z",
        "group[T.north]",
        "group[T.west]",
        "dose",
    ]
    assert exact(pl.from_pandas(data), "y ~ .").to_dict() == expected
    assert exact(tmp_path / "data.csv", "y ~ .", decimal=",").to_dict() == expected
    assert exact(data.set_axis([7] * len(data)), "y ~ .").to_dict() == expected
    pd.testing.assert_frame_equal(data, before)


def test_the_callers_arrays_are_not_kept():
    data = table()
    result = exact(data, "y ~ x")
    assert not np.shares_memory(result.design.X["x"], data["x"])
    assert not np.shares_memory(result.design.y, data["y"])


def test_a_prior_with_known_noise_is_least_squares_with_one_more_row():
    data = table()
    result = exact(data, "y ~ z", prior_mean={"z": 1.5}, prior_sd={"z": 0.2}, noise_sd=2.5)
    X = np.vstack([np.column_stack([np.ones(24), data.z]) / 2.5, [0, 1 / 0.2]])
    inverse = np.linalg.pinv(X)
    assert_allclose(result.coefficients["mean"], inverse @ np.append(data.y / 2.5, 1.5 / 0.2))
    assert_allclose(result.coefficients["sd"], np.linalg.norm(inverse, axis=1))
    assert result.sigma.tolist() == pytest.approx([2.5, 0, 2.5, 2.5])
    same = exact(data, "y ~ z", prior_mean=1.5, prior_sd=0.2, noise_sd=2.5)
    assert same.to_dict() == result.to_dict()


def test_a_firm_guess_of_sigma_approaches_known_noise():
    options = {"prior_mean": 1.5, "prior_sd": 0.2, "noise_sd": 2.5}
    firm, known = exact(table(), "y ~ z", noise_df=1e9, **options), exact(table(), "y ~ z", **options)
    assert_allclose(firm.coefficients, known.coefficients, rtol=1e-6)
    assert firm.sigma["mean"] == pytest.approx(2.5)


def test_prior_sds_hold_at_the_residual_sd():
    data = table()
    residual_sd = smf.ols("y ~ z", data).fit().scale ** 0.5
    known = exact(data, "y ~ z", prior_sd=0.2, noise_sd=residual_sd)
    assert_allclose(exact(data, "y ~ z", prior_sd=0.2).coefficients["mean"], known.coefficients["mean"])


def test_mle_ii_agrees_with_scikit_learn():
    data = table().assign(y=lambda d: d.y - 600, x=lambda d: d.x - 2000)
    result = exact(data, "y ~ x + z", prior="mle-ii")
    ridge = BayesianRidge(alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0, fit_intercept=False, tol=1e-12)
    ridge.fit(np.column_stack([np.ones(24), data.x, data.z]), data.y)
    assert_allclose(result.coefficients["mean"], ridge.coef_, rtol=1e-5)
    assert result.sigma["mean"] == pytest.approx(ridge.alpha_**-0.5, rel=1e-5)


def test_missing_values_are_refused_or_dropped():
    data = table()
    data.loc[5, "z"], data.loc[9, "group"], data.loc[2, "x"] = np.nan, None, np.nan
    with pytest.raises(ValueError, match=r"Row 5, column 'z'.*--drop-missing.*2 of 24"):
        exact(data, "y ~ z + group")
    result = exact(data, "y ~ z + group", drop_missing=True)
    assert_allclose(result.coefficients, exact(data.drop([5, 9]), "y ~ z + group").coefficients)
    assert "2 of 24 rows (5, 9)" in repr(result)
    predicted = result.predict(data, drop_missing=True)
    assert predicted.index[predicted["mean"].isna()].tolist() == [5, 9]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + z + I(2 * z)", {}, r"collinear.*'z', 'I\(2 \* z\)"),
        ("y ~ log(dose - 5)", {}, r"Row 0: 'log\(dose - 5\)' is -inf, from 'dose' = 5"),
        ("sqrt(z - 4) ~ x", {}, "is nan, from 'z' = "),
        ("y ~ C(z) + x", {}, "24 rows are too few for 25"),
        ("y ~ C(z)", {}, "fits every row exactly"),
        ("I(3 * z + 2) ~ z", {}, "exactly.*--noise-sd"),
        ("y ~ x + x^2", {}, r"I\(x\*\*2\)"),
        ("y ~ x + (1 | group)", {}, "formula"),
        ("y ~ x +", {}, "Cannot read the formula"),
        ("x + z", {}, "one response"),
        ("y + z ~ x", {}, "one response"),
        ("y ~ y + x", {}, "both sides"),
        ("y ~ I(x^2)", {}, "write \\*\\*"),
        ("y ~ 2:x", {}, "To scale a column"),
        ("y ~ . - Dose", {}, "no column 'Dose'"),
        ("y ~", {}, "nothing on its right"),
        ("y ~ x", {"noise_sd": 1e-200}, "--noise-sd must lie between"),
        ("y ~ 0", {}, "nothing on its right"),
        ("group ~ x", {}, "'north' is not a number"),
        ("C(dose) ~ x", {}, "must be numbers"),
        ("y ~ log(group)", {}, "Cannot evaluate"),
        ("y ~ logg(z)", {}, "logg"),
        ("y ~ center(w)", {}, "no column 'w'"),
        ("y ~ C(group, levels=['east', 'west'])", {}, "levels= lacks"),
        ("y ~ C(x) * C(z) * group", {}, "1,728 columns.*24 categories"),
        ("y ~ x", {"level": 95}, "--level"),
        ("y ~ x", {"prior_sd": {"w": 2}}, "names 'w'"),
        ("y ~ x", {"prior_sd": -2}, "--prior-sd must be positive"),
        ("y ~ x", {"prior_mean": 2}, "needs --prior-sd"),
        ("y ~ x", {"prior_mean": {"Intercept": 2}, "prior_sd": 3}, "no --prior-sd"),
        ("y ~ x", {"prior": "mle-ii", "noise_sd": 2}, "cannot go with --noise-sd"),
        ("y ~ x", {"student_t": 4}, "no closed form"),
    ],
)
def test_refusals_name_their_cause(formula, options, message):
    with pytest.raises(ValueError, match=message):
        exact(table(), formula, **options)


def test_an_identifier_is_refused_before_its_columns_are_made():
    data = pd.DataFrame({"y": np.arange(200_000.0), "id": np.arange(200_000)})
    with pytest.raises(ValueError, match=r"'C\(id\)' has 200,000 categories"):
        exact(data, "y ~ C(id)")


def test_collinear_columns_are_named_under_a_prior_too():
    result = exact(table(), "y ~ z + I(2 * z)", prior_sd=2, noise_sd=3)
    assert "I(2 * z)" in result.notes[0]


def test_new_rows_keep_the_training_encodings(tmp_path):
    data = table().assign(group=np.resize(["1", "2", "3+"], 24))
    result = exact(data, "y ~ poly(z, 2) + scale(x) + bs(dose, df=1, degree=1) + C(group)")
    data.iloc[[1]].drop(columns="y").to_csv(tmp_path / "new.csv")
    assert_allclose(result.predict(tmp_path / "new.csv"), result.predict(data).iloc[[1]])
    with pytest.raises(ValueError, match=r"Row 0 .*'C\(group\)'.*'south'"):
        result.predict(data.assign(group="south"))
    with pytest.raises(ValueError, match="column 'x': 'high' is not a number"):
        result.predict(data.assign(x="high"))


@pytest.mark.parametrize("term", ["I(x - x.mean())", "I(z / np.max(z))", "I(z > np.median(z))"])
def test_a_term_that_new_rows_would_redefine_cannot_predict(term):
    with pytest.raises(ValueError, match="depends on the other rows"):
        exact(table(), f"y ~ {term}").predict(table(5))


def test_awkward_names_and_types():
    data = table()
    expected = exact(data, "y ~ center(x) + log(z) + I(dose ** 2)").coefficients
    odd = data.astype({"dose": "int8"}).rename(columns={"x": "net pay", "z": "scale", "y": "Sepal.Length"})
    result = exact(odd, "Sepal.Length ~ center(`net pay`) + log(scale) + I(dose ** 2)")
    assert_allclose(result.coefficients, expected)
    dotted = exact(data.rename(columns={"z": "a.b"}), "y ~ center(x) + log(`a.b`) + I(dose ** 2)")
    assert_allclose(dotted.coefficients, expected)
    assert_allclose(exact(data, "y ~ exp10(log10(z))").coefficients, exact(data, "y ~ z").coefficients)


def test_names_and_cells_stay_text():
    cells = ["1/0", "<script>$x$", "\x1b[31m{0}"]
    result = exact(table().assign(group=np.resize(cells, 24), **{"1/0": range(24)}), "y ~ group + `1/0`")
    assert "\x1b" not in repr(result)
    assert "group[T.<script>$x$]" in repr(result)
    assert "<script>" not in result.to_html() + result._repr_html_()


def test_moments_that_do_not_exist_are_null():
    results = json.loads(json.dumps(exact(table(4), "y ~ z").to_dict(), allow_nan=False))
    assert results["coefficients"]["z"]["sd"] is None


def test_printing_resolves_the_interval_of_a_huge_mean():
    assert "1000000002.500" in repr(exact({"y": 1e9 + np.array([1.0, 2, 3, 4])}, "y ~ 1"))


def test_student_t_predictions_agree_with_simulation():
    rng = np.random.default_rng(0)
    w, scale = rng.normal([2, -3], [0.5, 1.5], (200, 2)), rng.gamma(8, 0.3, 200)
    X = pd.DataFrame([[1, 0.5], [1, 4]])
    mean, sd, lower, upper = StudentNoise(6, w, scale).predict(X, 0.8).T
    simulated = (w @ X.to_numpy().T + scale[:, None] * rng.standard_t(6, (1000, 200, 2))).reshape(-1, 2)
    for values, expected in [
        (simulated < lower, 0.1),
        (simulated > upper, 0.1),
        (simulated, mean),
        ((simulated - mean) ** 2, sd**2),
    ]:
        assert np.all(np.abs(values.mean(axis=0) - expected) < 4 * stats.sem(values.astype(float)))
