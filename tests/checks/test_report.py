"""What a report says, in text, as JSON, as figures and as a page."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from rich.cells import cell_len
from scipy import stats
from synthetic_chains import autoregressive

import analytic as an
from ppl_models.checks import Report, check_draws, diagnose, reports_to_html
from ppl_models.checks.findings import Outcome
from ppl_models.plots.agreement import ecdf_band

HOSTILE = "<script>document.title='run'</script> $\\frac$ [bold]\x1b[2J 身長"


def drawn(dim=1, scale=1.0, offset=0.0, rho=0.0, name="x", group="posterior", shift=0.0):
    draws = offset + shift + scale * autoregressive(np.random.default_rng(0), dim, rho, draws=300)
    rivals = {"twice as wide": {name: stats.norm(offset, 2)}}
    return check_draws({name: draws}, {name: stats.norm(offset)}, rivals, group=group)


def density(verdict):
    return Report((Outcome("density", verdict, ("Because.",)),))


@pytest.fixture(autouse=True)
def no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    ("model", "posterior", "predictive", "fault", "suspect"),
    [
        ("pass", 1, 1, None, None),
        ("fail", 2, 2, "the model", None),
        ("pass", 2, 2, "the sampler", "twice as wide"),
        ("pass", 1, 2, "the predictive code", "twice as wide"),
    ],
)
def test_the_first_broken_link_is_blamed_first(model, posterior, predictive, fault, suspect):
    parts = [drawn(scale=predictive, group="predictions"), drawn(scale=posterior), density(model)]
    report = Report.combine(parts, title="case")
    assert (report.fault, report.suspect) == (fault, suspect)
    assert report.false_alarm == pytest.approx(0.002)
    assert str(report).startswith(f"case: FAIL. The fault lies in {fault}" if fault else "case: PASS")
    assert list(report.findings["check"].unique()) == ["posterior", "predictive"]


def test_predictions_from_a_slow_posterior_cannot_fail_on_error_bars():
    slow = drawn(rho=0.99)
    assert Report.combine([slow, drawn(shift=0.3, group="predictions")]).verdict == "inconclusive"
    assert Report.combine([slow, drawn(shift=30, group="predictions")]).verdict == "fail"


def test_assert_passed_holds_the_report():
    drawn().assert_passed()
    with pytest.raises(AssertionError, match="too wide"):
        drawn(scale=2).assert_passed()
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        drawn(rho=0.99).assert_passed()


def test_text_is_narrow_short_and_readable_near_a_billion():
    report = drawn(dim=30, offset=1e9, name="a long name " * 4)
    lines = str(report).splitlines()
    assert max(map(cell_len, lines)) <= 100
    assert len(lines) < 40
    assert "12 worst of 30" in str(report)
    shown = [float(number) for number in re.findall(r"\d{9,10}\.\d+", str(report))]
    assert len(set(shown)) > 3
    assert np.allclose(shown, 1e9, rtol=0, atol=0.2)


def test_the_dict_is_strict_json():
    broken = check_draws({"x": np.full((2, 20), np.nan)}, {"x": stats.cauchy()})
    report = Report.combine([broken, density("pass")], title="t", provenance={"seed": np.int64(3)})
    result = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (result["verdict"], result["fault"], result["provenance"]) == ("fail", "the sampler", {"seed": 3})
    assert result["checks"][1]["quantities"][0]["sampled_mean"] is None


def test_a_pair_is_drawn_on_its_exact_contours():
    exact = stats.multivariate_normal([1e9, 3], [[4, 1.998], [1.998, 1]])
    axes = check_draws({"w": exact.rvs((4, 300), random_state=0)}, {"w": exact}).plot()
    assert [ax.get_xlabel() for ax in axes] == ["w[0]", "w[1]", "exact cumulative probability", "w[0]"]
    for path, mass in zip(axes[-1].collections[-1].get_paths(), (0.99, 0.9, 0.5), strict=True):
        distance = 2 * (exact.logpdf(exact.mean) - exact.logpdf(path.vertices))
        assert stats.chi2(2).cdf(distance) == pytest.approx(mass, abs=0.01)


def test_fifty_weights_are_labelled_without_overlap():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(60, 50))).add_prefix("$x^$")
    exact = an.LinearRegression(precision=2, noise_precision=3).update(X=X, y=rng.normal(size=60))
    ax = check_draws({"w": exact.sample(800, 0)["w"].reshape(2, 400, 50)}, exact).plot()[0]
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) == 50
    assert not any(box.overlaps(below) for box, below in pairwise(boxes))


def test_plot_takes_axes():
    report, axes = drawn(), Figure().subplots(1, 2)
    assert list(report.plot(axes)) == list(axes)
    assert all(ax.has_data() for ax in axes)
    with pytest.raises(ValueError, match="must hold 2 axes"):
        report.plot(axes[:1])
    with pytest.raises(ValueError, match="one of"):
        report.plot(check="predictive")


@pytest.mark.parametrize("value", [0.0, 1e9, np.nan, np.inf])
@pytest.mark.parametrize("dim", [2, 5])
def test_broken_draws_can_still_be_drawn(value, dim):
    axes = check_draws({"x": np.full((2, 20, dim), value)}, {"x": stats.norm()}).plot()
    assert all(ax.has_data() for ax in axes)


def test_the_band_is_simultaneous():
    levels, rng = np.linspace(0.02, 0.98, 49), np.random.default_rng(2)
    low, high = ecdf_band(levels, 200, curves=3)
    gaps = (rng.random((400, 3, 200, 1)) <= levels).mean(2) - levels
    assert 0.95 <= np.all((low <= gaps) & (gaps <= high), axis=(1, 2)).mean() < 1


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def hostile():
    parts = [drawn(dim=2, scale=2, name=HOSTILE)]
    return Report.combine(parts, title=HOSTILE, notes=[HOSTILE], provenance={"seed": 8675309})


def test_names_stay_text(hostile):
    assert "\x1b" not in str(hostile)
    assert "[bold]\\x1b[2J 身長" in str(hostile)
    assert "script" not in Page(hostile._repr_html_()).tags


def test_several_reports_make_one_self_contained_page(hostile, tmp_path):
    unchecked = diagnose({"z": np.arange(40).reshape(2, 20)}, "Nothing exact.")
    text = reports_to_html([hostile, unchecked], tmp_path / "all.html")
    page = Page(text)
    assert (tmp_path / "all.html").read_text(encoding="utf-8") == text
    assert (page.tags.count("article"), page.tags.count("img")) == (2, 2)
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    for words in ("The fault lies in the sampler", "twice as wide", "8675309", f"numpy {np.__version__}"):
        assert words in page.text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(hostile, tmp_path):
    hostile.to_html(tmp_path / "report.html")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "report.html").as_uri(),
    ]
    page = Page(
        subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    )
    assert "script" not in page.tags
    assert "img" in page.tags
    assert "<script>document.title='run'</script>" in page.text
