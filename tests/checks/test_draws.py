"""The draws check: its inputs, its verdicts on weak runs, and its diagnosis."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from synthetic_chains import autoregressive

import analytic as an
from ppl_models.checks import check_draws, diagnose

NORMAL = {"x": stats.norm()}
DESIGN = pd.DataFrame({"level": [1.0, 1, 1, 1], "slope": [0.5, 1, 2, 4]})
LINE = an.LinearRegression(precision=2, noise_precision=4).update(X=DESIGN, y=[3, 2, 1.5, -1])


def normal(rho=0.0, seed=0, **size):
    return autoregressive(np.random.default_rng(seed), 1, rho, **size)[..., 0]


def exact_draws(reference):
    return {name: one.reshape(4, 1000, *one.shape[1:]) for name, one in reference.sample(4000, 1).items()}


def tree(x, **groups):
    variables = {"posterior": {"x": x}} | groups
    dims = ("chain", "draw")
    return xr.DataTree.from_dict(
        {
            group: xr.Dataset({name: (dims, one) for name, one in held.items()})
            for group, held in variables.items()
        }
    )


def weights(order, labels):
    values = exact_draws(LINE)["w"][..., order]
    return xr.Dataset({"w": (("chain", "draw", "column"), values)}, {"column": labels})


def test_arrays_datasets_and_trees_give_one_answer():
    x = normal()
    turned = xr.Dataset({"x": (("draw", "chain"), x.T)})
    forms = [{"x": x}, {"x": x.tolist(), "other": 3}, turned, tree(x), tree(x)["posterior"]]
    first, *others = (check_draws(form, NORMAL) for form in forms)
    assert first.verdict == "pass"
    for report in others:
        pd.testing.assert_frame_equal(report.findings, first.findings)
        assert report.samples["posterior"]["x"].sizes == {"chain": 4, "draw": 1000}


@pytest.mark.parametrize(
    ("samples", "reference", "options", "message"),
    [
        ({"z": normal()}, NORMAL, {}, r"no variable 'x', only \['z'\]"),
        ({"x": normal()[0]}, NORMAL, {}, r"must have shape \(chain, draw\)"),
        ({"w": np.zeros((4, 50, 3))}, LINE, {}, r"\(chain, draw, 2\), but have shape \(4, 50, 3\)"),
        ({"x": np.zeros((4, 0))}, NORMAL, {}, "no draws"),
        ({"x": [["a"]]}, NORMAL, {}, "real numbers"),
        ({"x": [[1, 2], [3]]}, NORMAL, {}, "draws of 'x'"),
        ({"x": normal(), "z": normal()[:2]}, NORMAL | {"z": stats.norm()}, {}, "chains and draws differ"),
        (xr.Dataset({"x": ("sample", normal()[0])}), NORMAL, {}, "dimensions chain and draw"),
        (normal(), NORMAL, {}, "must be a DataTree"),
        (tree(normal()), NORMAL, {"group": "predictions"}, "no group 'predictions'"),
        ({"x": normal()}, stats.norm(), {}, "dict from names"),
        ({"x": normal()}, {"x": 3.0}, {}, "frozen univariate"),
        ({"x": normal()}, {"x": stats.norm(0, -1)}, {}, "SciPy rejects"),
        ({"x": normal()}, NORMAL, {"false_alarm": 0}, "false_alarm"),
        ({"x": 2 * normal()}, NORMAL, {"rivals": {"other": {"z": stats.norm()}}}, "rival 'other'"),
        (weights([0, 1], ["level", "age"]), LINE, {}, "same labels"),
    ],
)
def test_bad_input_is_named(samples, reference, options, message):
    with pytest.raises(ValueError, match=message):
        check_draws(samples, reference, **options)


def test_labelled_draws_are_matched_by_label():
    report = check_draws(weights([1, 0], ["slope", "level"]), LINE)
    assert report.verdict == "pass"
    assert list(report.quantities["quantity"]) == ["w[level]", "w[slope]"]
    assert check_draws(weights([0, 1], ["slope", "level"]), LINE).verdict == "fail"
    assert check_draws(weights([0, 1], [1, 2]), LINE).verdict == "pass"


def test_the_callers_arrays_are_neither_changed_nor_kept():
    x = normal()
    report = check_draws({"x": x}, NORMAL)
    assert np.array_equal(x, normal())
    assert not np.shares_memory(report.samples["posterior"]["x"].values, x)


@pytest.mark.parametrize(
    ("value", "exact", "words"),
    [
        (np.nan, stats.gamma(3), "NaN or infinite"),
        (np.inf, stats.gamma(3), "NaN or infinite"),
        (-0.5, stats.gamma(3), "outside the support"),
        (2.5, stats.poisson(3), "outside the support"),
    ],
)
def test_an_impossible_draw_fails_and_is_named(value, exact, words):
    x = exact.rvs((4, 30), random_state=0).astype(float)
    x[2, 17] = value
    report = check_draws({"x": x}, {"x": exact})
    assert report.verdict == "fail"
    assert f"x: {words}, first at chain 2, draw 17" in str(report)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_draws_rounded_onto_the_boundary_are_right(dtype):
    x = np.random.default_rng(1).beta(0.1, 0.1, (4, 1000)).astype(dtype)
    assert (x == 1).any()
    assert check_draws({"x": x}, {"x": stats.beta(0.1, 0.1)}).verdict == "pass"
    x = np.random.default_rng(1).beta(3, 4, (4, 1000)).astype(dtype)
    x[0, 0] = 1
    assert check_draws({"x": x}, {"x": stats.beta(3, 4)}).verdict == "fail"


@pytest.mark.parametrize(
    "x",
    [
        normal(draws=1),
        normal(draws=5),
        normal(draws=25),
        normal(0.995),
        normal(0.6).T[:, :4],
        np.zeros((4, 1000)),
        np.ones((4, 1000)) * [[0.1], [-1], [2], [0.7]],
        np.vstack([normal()[:3], np.full((1, 1000), 0.3)]),
        0.7 * normal() + [[1], [-1], [0.5], [-0.4]],
    ],
)
def test_weak_runs_are_inconclusive_and_say_what_would_settle_them(x):
    report = check_draws({"x": x}, NORMAL)
    assert report.verdict == "inconclusive"
    assert report.draws_needed > x.shape[1]
    assert f"{report.draws_needed:,}" in str(report)


def test_the_draws_asked_for_do_settle_it():
    needed = check_draws({"x": normal(0.95, draws=500)}, NORMAL).draws_needed
    assert check_draws({"x": normal(0.95, draws=needed)}, NORMAL).verdict == "pass"


def test_stuck_counts_are_inconclusive_but_a_rare_event_passes():
    assert check_draws({"x": np.full((4, 1000), 2)}, {"x": stats.poisson(3)}).verdict == "inconclusive"
    draws = {"x": normal(), "rare": np.zeros((4, 1000))}
    assert check_draws(draws, NORMAL | {"rare": stats.bernoulli(1e-7)}).verdict == "pass"


def test_slow_mixing_does_not_excuse_a_gross_error():
    assert check_draws({"x": 12 + normal(0.999)}, NORMAL).verdict == "fail"


def test_a_shift_is_not_called_width():
    assert "too wide" not in str(check_draws({"x": 1 + normal()}, NORMAL))
    assert "too wide" in str(check_draws({"x": 0.1 + 2 * normal()}, NORMAL))


@pytest.mark.parametrize(("shift", "reading"), [(0.3, "too high"), (-0.3, "too low")])
def test_the_direction_of_a_shift_does_not_depend_on_the_references_signs(shift, reading):
    class Mirrored:
        sample, logpdf, labels = LINE.sample, LINE.logpdf, LINE.labels

        def standardize(self, rng=None, /, **draws):
            return {"w": -LINE.standardize(rng, **draws)["w"]}

    draws = {"w": exact_draws(LINE)["w"] + [0, shift] * LINE.marginal("w").std()}
    for reference in (LINE, Mirrored()):
        findings = check_draws(draws, reference).findings
        location = findings[findings["failed"] & (findings["test"] == "location")].set_index("quantity")
        assert location.loc["w[slope]", "reading"] == reading


def test_identical_chains_count_once():
    report = check_draws({"x": np.tile(normal()[:1], (16, 1))}, NORMAL)
    assert report.verdict == "pass"
    assert report.resolution > 0.15
    assert "share a seed" in str(report)


def test_a_divergence_keeps_a_run_from_a_pass():
    diverging = np.zeros((4, 1000), bool)
    assert check_draws(tree(normal(), sample_stats={"diverging": diverging}), NORMAL).verdict == "pass"
    diverging[1, 5] = True
    report = check_draws(tree(normal(), sample_stats={"diverging": diverging}), NORMAL)
    assert report.verdict == "inconclusive"
    assert "1 divergent transition" in str(report)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(power=st.integers(-140, 140), offset=st.floats(-1e9, 1e9))
def test_scale_and_offset_change_nothing(power, offset):
    scale, x = 10.0**power, normal(0.5)
    plain = check_draws({"x": x}, NORMAL)
    moved = check_draws({"x": scale * (offset + x)}, {"x": stats.norm(scale * offset, scale)})
    assert moved.verdict == "pass"
    assert moved.resolution == pytest.approx(plain.resolution, rel=1e-3)
    assert moved.quantities["ess"][0] == pytest.approx(plain.quantities["ess"][0], rel=1e-3)
    assert moved.quantities["sampled_sd"][0] / scale == pytest.approx(x.std(), rel=1e-5)


def test_the_checks_randomness_is_not_the_callers():
    counts = np.random.default_rng(0).random((4, 1000)) < 0.4
    assert check_draws({"x": counts}, {"x": stats.bernoulli(0.4)}, seed=0).verdict == "pass"


def test_only_a_rival_that_fits_is_named():
    rivals = {"twice as wide": {"x": stats.norm(0, 2)}, "shifted": {"x": stats.norm(1)}}
    assert check_draws({"x": 2 * normal()}, NORMAL, rivals).suspect == "twice as wide"
    assert check_draws({"x": 1.7 * normal()}, NORMAL, rivals).suspect is None
    assert check_draws({"x": normal()}, NORMAL, {"the same": NORMAL}).suspect is None
    far = {"far": {"x": stats.norm(12)}}
    assert check_draws({"x": 12 + normal(0.999)}, NORMAL, far).suspect is None


def test_lost_correlations_are_named_whatever_the_spreads():
    noise = autoregressive(np.random.default_rng(2), 2) * LINE.marginal("w").std()
    assert "lost correlations" in check_draws({"w": LINE.mean + 0.01 + 0.63 * noise}, LINE).suspect
    assert check_draws({"w": LINE.mean + 5 + 0.63 * noise}, LINE).suspect is None


def test_a_plug_in_is_caught_with_plenty_of_data():
    rng = np.random.default_rng(3)
    posterior = an.GaussianMean(mean=1, sd=3, noise_sd=2).update(y=rng.normal(3, 2, 100))
    mu, noise = exact_draws(posterior)["mu"][..., None], rng.normal(0, 2, (4, 1000, 100))
    exact = posterior.joint_predictive(size=100)
    assert check_draws({"y": mu + noise}, exact, group="predictions").verdict == "pass"
    report = check_draws({"y": posterior.mean + noise}, exact, group="predictions")
    assert report.fault == "the predictive code"
    assert "plug-in" in report.suspect


def test_diagnose_reports_mixing_and_no_more():
    report = diagnose(tree(normal(0.99)), "There is no exact answer.")
    assert (report.verdict, report.resolution) == ("inconclusive", None)
    assert report.quantities["ess"][0] < 100
    assert "There is no exact answer." in str(report)
    assert "exact mean" not in str(report)


def test_neither_pymc_nor_matplotlib_is_loaded():
    code = (
        "import sys, ppl_models; from scipy import stats; x = stats.norm.rvs(size=(4, 50), random_state=0);"
        "report = ppl_models.check_draws({'x': x}, {'x': stats.norm()}); str(report); report._repr_html_();"
        "sys.exit(any(name in sys.modules for name in ('pymc', 'pytensor', 'matplotlib')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_chains_that_are_trapped_apart_are_promised_no_cure_by_length():
    report = check_draws({"x": normal() / 5 + [[-1], [-1], [1], [1]]}, {"x": stats.norm()})
    assert report.verdict == "inconclusive"
    assert "chains disagree" in report.outcomes[0].reasons[0]
    assert "would settle" not in report.outcomes[0].reasons[0]


def test_a_wrong_spread_is_not_also_called_a_wrong_shape():
    reasons = check_draws({"x": 0.55 * normal()}, {"x": stats.norm()}).outcomes[0].reasons
    assert "too narrow" in reasons[0]
    assert not any("tail" in reason or "shape" in reason for reason in reasons)


@pytest.mark.parametrize(
    "reference",
    [
        an.DirichletMultinomial(alpha=[0.01] * 5),
        an.GammaPoisson(shape=0.001, rate=0.001),
        an.WishartPrecision(df=1.2, scale=np.eye(2), known_mean=[0, 0]),
        an.GaussianMean(mean=1e9, sd=1e-7, noise_sd=1),
    ],
    ids=lambda reference: type(reference).__name__,
)
def test_right_draws_that_floating_point_cannot_resolve_do_not_fail(reference):
    report = check_draws(exact_draws(reference), reference)
    assert report.verdict != "fail"
    assert not report.findings["failed"].any()


def test_a_discrete_reference_off_the_whole_numbers_is_refused():
    with pytest.raises(ValueError, match="whole numbers"):
        check_draws({"x": np.full((4, 100), 1.5)}, {"x": stats.poisson(3, loc=0.5)})


def test_draws_that_only_change_sign_fail():
    assert check_draws({"x": np.sign(normal())}, {"x": stats.norm()}).verdict == "fail"
