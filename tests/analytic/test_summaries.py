"""Large data: the choice of route, memory, streaming and a Dask cluster."""

import pickle
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import analytic as an

FLAT = an.NormalGammaRegression.flat()


def rows(count, width=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    X[:, 0] = 1
    # Multiples of 1/1024 survive the addition of 1e9 exactly.
    return X, np.round(1024 * (X.sum(axis=1) + rng.normal(size=count))) / 1024


def assert_same(found, expected):
    assert_allclose(
        [*found.mean, found.shape, found.rate], [*expected.mean, expected.shape, expected.rate], rtol=1e-10
    )


def test_the_route_follows_the_conditioning_of_x_and_y():
    X, y = rows(40_000)
    plain, shifted = FLAT.summarize(X=X, y=y), FLAT.summarize(X=X, y=y + 1e9)
    assert (plain.moments.count, shifted.moments.count) == (0, 40_000)
    squares = np.linalg.lstsq(X, y)[1].item()
    assert_allclose([2 * FLAT.absorb(plain).rate, 2 * FLAT.absorb(shifted).rate], squares, rtol=1e-11)


def test_rows_that_the_sample_misses_still_decide_the_route():
    X, y = rows(40_000)
    X[1], y[1] = 1e9, 4e9
    mean = np.linalg.lstsq(np.roll(X, -1, axis=0), np.roll(y, -1))[0]
    assert FLAT.summarize(X=X, y=y).moments.count == 40_000
    assert_allclose(FLAT.update(X=X, y=y).mean, mean, rtol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_first_bad_row_is_named_on_either_route(bad, offset):
    X, y = rows(40_000)
    y[39_001] = bad
    with pytest.raises(ValueError, match=r"y must be finite.*row 39001 is"):
        FLAT.update(X=X, y=y + offset)
    X[20_001, 2] = X[30_000, 1] = bad
    with pytest.raises(ValueError, match=r"X must be finite.*row 20001, column 2 is"):
        FLAT.update(X=X, y=y + offset)


def test_many_more_columns_than_rows():
    X, y = rows(300, 400)
    posterior = an.LinearRegression(precision=2, noise_precision=3).update(X=X, y=y)
    assert_allclose(posterior.mean, X.T @ np.linalg.solve(X @ X.T + 2 / 3 * np.eye(300), y), atol=1e-11)


def test_chunks_of_any_size_pickle_merge_and_stream():
    X, y = rows(20_000)
    chunks = [
        {"X": a, "y": b} for a, b in zip(*(np.split(v, [0, 1, 9000, 9050]) for v in (X, y)), strict=True)
    ]
    merged = sum(pickle.loads(pickle.dumps(FLAT.summarize(**chunk))) for chunk in chunks)
    assert_same(FLAT.absorb(merged), FLAT.update(X=X, y=y))
    assert_same(FLAT.stream(iter(chunks)), FLAT.update(X=X, y=y))


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.float32, lambda X: X[:, ::-1], lambda X: pd.DataFrame(X).astype({0: int})],
    ids=["float64", "float32", "strided", "frame"],
)
def test_memory_does_not_grow_with_the_rows(convert, offset):
    X, y = rows(250_000, 10)
    table, y = convert(X), y + offset
    tracemalloc.start()
    try:
        FLAT.update(X=table, y=y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 3


def test_dask_arrays_reduce_on_a_cluster():
    X, y = rows(30_000)
    lazy_x, lazy_y = da.from_array(X, chunks=(2500, 3)), da.from_array(y, chunks=7000)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        Client(cluster) as client,
    ):
        assert_same(FLAT.update(X=lazy_x, y=lazy_y), FLAT.update(X=X, y=y))
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        assert_same(FLAT.update(X=lazy_x, y=y + 1e9), FLAT.update(X=X, y=y + 1e9))
        assert_allclose(an.NormalGamma.flat().update(y=lazy_y[lazy_y > 0]).mean, y[y > 0].mean())
        with pytest.raises(ValueError, match="row 12345 is nan"):
            FLAT.update(X=lazy_x, y=np.where(np.arange(len(y)) == 12_345, np.nan, y))


def test_dask_frames_keep_their_column_names():
    X, y = rows(300)
    lazy = dd.from_pandas(pd.DataFrame(X, columns=list("abcd")).assign(y=y), npartitions=3)
    posterior = FLAT.update(X=lazy[list("abcd")], y=lazy["y"])
    assert_same(posterior, FLAT.update(X=X, y=y))
    assert posterior.columns == ("a", "b", "c", "d")
    assert_allclose(
        an.maximize_evidence(X=lazy[list("abcd")], y=lazy["y"]).precision,
        an.maximize_evidence(X=X, y=y).precision,
    )
