import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ppl_models.catalog import CASES
from ppl_models.cli import main

FOLDER = Path(__file__).parent / "cmdstan"


def export(capsys, name):
    assert main(["export", name]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.conjugate] + ["logistic"])
def test_stans_variables_are_arrays_of_numbers(capsys, name):
    exported = export(capsys, name)
    for key, value in exported.items():
        assert key.startswith("_") or np.asarray(value).dtype.kind in "if"
    assert_allclose(exported["y"], np.asarray(CASES[name].data["y"], dtype=float), rtol=0)
    assert exported["N"] == len(exported["y"])
    assert exported["_parameters"]


def test_counts_are_integers(capsys):
    exported = export(capsys, "beta-binomial")
    assert {type(count) for count in exported["y"] + exported["trials"]} == {int}


def test_the_stan_programs_data_give_the_cases_posterior(capsys):
    exported = export(capsys, "linear-regression")
    block = re.search(r"data \{(.*?)\}", (FOLDER / "regression.stan").read_text(), re.DOTALL)[1]
    data = {name: np.array(exported[name]) for name in re.findall(r"(\w+);", block)}
    X, beta = data["X"].reshape(data["N"], data["D"]), data["prior_noise_precision"]
    pull = data["prior_precision"] @ data["prior_mean"] + beta * X.T @ data["y"]
    mean = np.linalg.solve(data["prior_precision"] + beta * X.T @ X, pull)
    assert_allclose(mean, CASES["linear-regression"].reference().mean)
    assert exported["_parameters"] == {"w": [2]}


def test_a_flat_prior_has_zero_precision(tmp_path):
    assert main(["export", "reference-regression", "-o", str(tmp_path / "case.json")]) == 0
    assert json.loads((tmp_path / "case.json").read_text())["prior_precision"] == [[0, 0], [0, 0]]


def test_ten_draws_from_cmdstan_are_too_few_to_judge(capsys):
    chains = [str(path) for path in sorted(FOLDER.glob("*.csv"))]
    assert main(["check", "linear-regression", "--json", "--seed", "1", "--draws", *chains]) == 3
    assert json.loads(capsys.readouterr().out)["verdict"] == "inconclusive"
