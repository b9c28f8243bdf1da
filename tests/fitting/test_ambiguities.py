"""Tables and priors that could be read in two ways are refused, and limits are named."""

import numpy as np
import pandas as pd
import pytest

import ppl_models as ppl


def fit(tmp_path, text, formula, **options):
    (path := tmp_path / "table.csv").write_text(text)
    return ppl.fit(path, formula, exact_only=True, **options)


@pytest.mark.parametrize(("one", "other"), [("01", "1"), ("1.1", "1.10")])
def test_codes_that_are_one_number_are_not_merged(tmp_path, one, other):
    with pytest.raises(ValueError, match=f"both '{one}' and '{other}'"):
        fit(tmp_path, f"g,y\n{one},1\n{other},2\n{one},1.5\n{other},2.5\n2,3\n", "y ~ C(g)")
    result = fit(tmp_path, f"g,y\n{one},1\n\n2,2\n{one},1.5\n2,2.5\n", "y ~ C(g)")
    assert result.coefficients["mean"].tolist() == pytest.approx([1.25, 1])


def test_points_between_semicolons_may_separate_thousands(tmp_path):
    text = "x;y\n1;1.200\n2;950\n3;2.400\n4;3.100\n"
    with pytest.raises(ValueError, match="--thousands"):
        fit(tmp_path, text, "y ~ 1")
    assert fit(tmp_path, text, "y ~ 1", decimal=",", thousands=".").coefficients[
        "mean"
    ].item() == pytest.approx(1912.5)
    assert fit(tmp_path, text, "y ~ 1", decimal=".").coefficients["mean"].item() == pytest.approx(239.175)


def test_an_optimum_at_a_limit_is_named(tmp_path):
    assert "limit" in fit(tmp_path, "x,y\n1,2\n2,4\n3,6\n", "y ~ x", prior="mle-ii").prior


def test_a_cauchy_posterior_has_no_mean(tmp_path):
    assert fit(tmp_path, "x,y\n1,2\n2,5\n", "y ~ 1").coefficients["mean"].isna().all()


def test_an_earlier_posterior_is_a_prior_only_for_terms_with_fixed_meanings():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(16, 2)), columns=["x", "y"])
    table["g"] = list("ab" * 8)

    def in_two_batches(formula):
        first = ppl.fit(table[:8], formula, exact_only=True)
        return ppl.fit(table[8:], formula, exact_only=True, prior=first.posterior).coefficients

    for formula in ("y ~ center(x)", "y ~ g", "y ~ I(x - x.mean())"):
        with pytest.raises(ValueError, match="fixed meanings"):
            in_two_batches(formula)
    fixed = "y ~ I(x - 3) + C(g, levels=['a', 'b'])"
    pd.testing.assert_frame_equal(in_two_batches(fixed), ppl.fit(table, fixed, exact_only=True).coefficients)
