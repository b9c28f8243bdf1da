from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from ppl_models.files.draws import read_draws, save_draws

CMDSTAN = [Path(__file__).parent / "cmdstan" / f"chain_{number}.csv" for number in (1, 2)]
W = np.random.default_rng(0).normal(size=(2, 5, 11))


def long_table(name):
    columns = {name(i): W[..., i].ravel() for i in range(11)}
    return pd.DataFrame({"chain": np.repeat([1, 2], 5), "draw": np.tile(range(5), 2), **columns})


def read_text(tmp_path, *texts):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(text)
    return read_draws(sorted(tmp_path.iterdir()))


def test_cmdstan_output():
    samples = read_draws(CMDSTAN)
    w = samples["posterior"]["w"].to_numpy()
    saved = pd.read_csv(CMDSTAN[1], comment="#")
    assert len(saved) == 20
    assert_allclose(w[1], saved[["w.1", "w.2"]][10:], rtol=1e-15)
    assert_allclose(samples["posterior"]["multiples"], w[..., None] * [1, 2, 3], rtol=1e-6)
    assert set(samples["posterior"].data_vars) == {"w", "multiples"}


def test_divergences_are_kept(tmp_path):
    text = CMDSTAN[1].read_text().replace(",6,71,0,", ",6,71,1,").replace(",7,207,0,", ",7,207,1,")
    assert_array_equal(np.flatnonzero(read_text(tmp_path, text)["sample_stats"]["diverging"]), [1])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("# Adaptation terminated\n", ""),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text[text.index("lp__") :],
    ],
    ids=["no adaptation", "CRLF", "no settings"],
)
def test_warm_up_is_found_by_the_marker_or_the_settings(tmp_path, change):
    xr.testing.assert_equal(read_text(tmp_path, change(CMDSTAN[0].read_text())), read_draws(CMDSTAN[0]))


@pytest.mark.parametrize("lost", [3, 40, 400, 2000])
def test_a_truncated_file_is_named(tmp_path, lost):
    text = CMDSTAN[0].read_text()
    with pytest.raises(ValueError, match=r"1\.csv.*cut short"):
        read_text(tmp_path, CMDSTAN[1].read_text(), text[: text.index("\n# \n#  Elapsed") - lost])


def test_the_same_chain_twice_is_refused():
    with pytest.raises(ValueError, match="same draws"):
        read_draws([CMDSTAN[0], CMDSTAN[0]])


@pytest.mark.parametrize("name", ["w.{one}", "w[{one}]", "w[{zero}]"])
def test_plain_csv_in_any_order(tmp_path, name):
    table = long_table(lambda i: name.format(zero=i, one=i + 1))
    shuffled = table.sample(frac=1, random_state=1).sort_index(axis="columns")
    assert_array_equal(read_text(tmp_path, shuffled.to_csv(sep=";"))["posterior"]["w"], W)


def test_labelled_elements_follow_their_labels(tmp_path):
    table = long_table(lambda i: f"w[x{i}]").drop(columns=["chain", "draw"])
    samples = read_text(tmp_path, table[:5].to_csv(), table.iloc[5:, ::-1].to_csv())
    assert_array_equal(samples["posterior"]["w"], W)
    assert samples["posterior"]["w_dim_0"][10] == "x10"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mu\n1\n2\n", "no column named chain"),
        ("chain,mu\n", "no draws"),
        ("chain,mu\n1,2\n1,\n", "row 3 has no value in column 'mu'"),
        ("chain,mu\n1,2\n1,3\n1,oops\n", "Row 4, column 'mu'"),
        ("chain,w.1,w.2\n1,2,\n1,3,\n", "row 2 has no value in column 'w.2'"),
        ("chain;mu\n1;2,5\n", "'2,5' is not a number. Draws need .* decimal point.$"),
        ("chain,mu\n1,2\n1,3\n2,4\n", "differ in length"),
        ("chain,draw,mu\n1,1,2\n1,1,3\n", "row 3 repeats a draw"),
        ("chain,w.1,w.3\n1,2,3\n", "some elements of 'w'"),
        ("chain,p.1.1,p.1.2,p.2.2\n1,2,3,4\n", "too few"),
        ("# method = optimize\nlp__,mu\n1,2\n", "an optimum"),
    ],
)
def test_bad_draws_are_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, text)


def test_netcdf_round_trip(tmp_path):
    samples = read_draws(CMDSTAN)
    samples["posterior"].attrs = {"route": "as written", "settings": {"adapt": True}, "seed": None}
    save_draws(samples, tmp_path / "draws.nc")
    xr.testing.assert_equal(read_draws(tmp_path / "draws.nc"), samples)
    assert samples["posterior"].attrs["seed"] is None

    (tmp_path / "cut.nc").write_bytes((tmp_path / "draws.nc").read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"cut\.nc: it is not a whole netCDF"):
        read_draws(tmp_path / "cut.nc")
