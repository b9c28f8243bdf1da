"""``ppl-models list`` and ``ppl-models check``."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ppl_models as ppl
from ppl_models.cli import main


def test_list_says_how_each_case_is_solved(capsys):
    assert main(["list"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()[1:]}
    assert list(lines) == list(ppl.CASES)
    assert lines["wishart"].split()[1:4] == ["yes", "closed", "form"]
    assert lines["horseshoe"].split()[1:3] == ["no", "quadrature"]


@pytest.mark.parametrize("command", ["--help", "list"])
def test_light_commands_load_neither_pymc_nor_matplotlib(command):
    code = (
        "import sys, atexit, os; from ppl_models.cli import main;"
        "atexit.register(lambda: os._exit(9 * any(m in sys.modules for m in ('pymc', 'matplotlib'))));"
        f"main([{command!r}])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_the_main_job_prints_two_passes_and_its_seed(capsys):
    assert main(["check", "--seed", "7"]) == 0
    output = capsys.readouterr().out
    assert output.count("PASS") == 2
    assert "--seed 7" in output


def test_json_repeats_with_the_seed_that_it_states(capsys):
    main(["check", "gaussian-mean", "--json"])
    first = json.loads(capsys.readouterr().out)
    main(["check", "gaussian-mean", "--json", "--seed", str(first["seed"])])
    assert json.loads(capsys.readouterr().out) == first


def test_a_short_run_exits_as_inconclusive(capsys):
    assert main(["check", "gaussian-mean", "--length", "30", "--seed", "1"]) == 3
    assert "Inconclusive: gaussian-mean" in capsys.readouterr().out


def test_saved_draws_are_judged_again_and_never_overwritten(tmp_path, capsys):
    draws, page = str(tmp_path / "draws.nc"), tmp_path / "report.html"
    assert main(["check", "linear-regression", "--seed", "1", "--save", draws]) == 0
    assert main(["check", "linear-regression", "--draws", draws, "--html", str(page)]) == 0
    assert "w[speed]" in page.read_text(encoding="utf-8")
    assert main(["check", "linear-regression", "--draws", draws, "--html", draws]) == 2
    assert "also an input" in capsys.readouterr().err


def test_wrong_draws_in_a_file_exit_as_a_fail(tmp_path, capsys):
    prior = ppl.CASES["gaussian-mean"].prior
    table = pd.DataFrame({"chain": np.repeat([1, 2, 3, 4], 1000), **prior.sample(4000, rng=0)})
    table.to_csv(tmp_path / "draws.csv", index=False)
    assert main(["check", "gaussian-mean", "--draws", str(tmp_path / "draws.csv")]) == 1
    assert "prior returned" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-case"], "unknown case 'no-such-case'"),
        (["--sampler", "gibbs"], "unknown sampler"),
        (["--save", "both.nc"], "exactly one case"),
        (["wishart", "--draws", "absent.csv"], "absent.csv"),
        (["--false-alarm", "3"], "between 0 and 1"),
        (["--html", "no/such/folder.html"], "folder does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(arguments, cause, capsys):
    assert main(["check", *arguments]) == 2
    assert cause in capsys.readouterr().err
