import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ppl_models.cli import main
from ppl_models.datasets import load
from ppl_models.fitting import fit


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load("cars").to_csv("cars.csv", index=False)
    (tmp_path / "new.csv").write_text("Next week\nspeed\n10\n21\n")


def run(capsys, *options, formula="distance ~ speed"):
    code = main(["fit", "cars.csv", formula, *options])
    printed = capsys.readouterr()
    return code, printed.out + printed.err


def test_json_holds_the_python_calls_results(capsys):
    prior = ["--prior-sd", "speed=0.5", "--prior-mean", "speed=-3", "--noise-sd", "12", "--noise-df", "5"]
    new = ["--predict", "new.csv", "--predict-skip-rows", "1"]
    code, printed = run(capsys, "--exact-only", "--json", "--level", "0.8", *prior, *new)
    options = {"prior_sd": 0.5, "prior_mean": -3, "noise_sd": 12, "noise_df": 5, "level": 0.8}
    result = fit(load("cars"), "distance ~ speed", exact_only=True, **options)
    assert code == 0
    assert json.loads(printed) == result.to_dict(result.predict({"speed": [10, 21]}))
    assert ".csv" not in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--predict", "new.csv"], "--predict-skip-rows 1"),
        (["--predict", "absent.csv"], "absent.csv"),
        (["--html", "cars.csv"], "also an input"),
        (["--exact-only", "--save", "draws.nc"], "no draws"),
        (["--prior-sd", "2", "--prior-sd", "speed=3"], "one number for all"),
        (["--encoding", "klingon"], "--encoding"),
    ],
)
def test_bad_input_is_exit_2_before_any_result(capsys, options, message):
    code, printed = run(capsys, *options)
    assert code == 2
    assert message in printed
    assert "Intercept" not in printed


def test_exact_only_loads_no_sampler(tmp_path):
    code = (
        "import sys; from ppl_models.cli import main;"
        "main(['fit', 'cars.csv', 'distance ~ speed', '--exact-only', '--html', 'fit.html']);"
        "sys.exit(any(name in sys.modules for name in ('pymc', 'pytensor', 'matplotlib')))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert "<td>3.932</td>" in (tmp_path / "fit.html").read_text()


def test_columns_far_from_zero_are_sampled_and_pass(capsys, tmp_path):
    formula = "distance ~ I(speed + 2000) + I((speed + 2000) ** 2)"
    code, printed = run(
        capsys, "--seed", "1", "--json", "--save", "w.nc", "--html", "r.html", formula=formula
    )
    results = json.loads(printed[: printed.rindex("}") + 1])
    assert (code, results["report"]["verdict"]) == (0, "pass")
    with xr.open_datatree("w.nc") as saved:
        assert saved["posterior"]["feature"].values.tolist() == list(results["coefficients"])
    page = (tmp_path / "r.html").read_text()
    assert page.index("Prior: reference") < page.index("badge pass")


def test_student_t_noise_ignores_an_outlier():
    x = np.linspace(-2, 2, 30)
    y = 3 + 2 * x + np.random.default_rng(0).normal(0, 0.5, 30) + 40 * (x == 2)
    data = pd.DataFrame({"x": x, "y": y})
    robust = fit(data, "y ~ x", student_t=4, seed=1)
    assert (robust.method, robust.report.verdict) == ("quadrature", "pass")
    assert robust.coefficients.loc["x", "lower"] < 2 < robust.coefficients.loc["x", "upper"] < 2.5
    assert fit(data, "y ~ x", exact_only=True).coefficients.loc["x", "mean"] > 3.5
    lower, upper = robust.predict({"x": [1]}).loc[0, ["lower", "upper"]]
    assert 3 < lower < 5 < upper < 7
