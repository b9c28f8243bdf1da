"""50,000,000 x 20 generated rows, 8 GB in all, through an iterator of chunks and through a Dask cluster."""

import argparse
import resource
import sys
import time
from collections.abc import Iterator

import numpy as np
from timing import print_table

import analytic as an
from analytic.belief import Array

WEIGHTS = np.linspace(-2, 2, 20)
CHUNK_ROWS = 250_000
PRIOR = an.NormalGammaRegression.flat()


def chunk(seed: int) -> dict[str, Array]:
    rng = np.random.default_rng(seed)
    X = rng.random((CHUNK_ROWS, len(WEIGHTS)))
    return {"X": X, "y": X @ WEIGHTS + rng.normal(size=CHUNK_ROWS)}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def through_an_iterator(chunks: int) -> tuple[an.NormalGammaRegression, int]:
    return PRIOR.stream(map(chunk, range(chunks))), peak_bytes()


def through_a_cluster(chunks: int) -> tuple[an.NormalGammaRegression, int]:
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster

    pieces = [dask.delayed(chunk)(seed) for seed in range(chunks)]
    X = da.concatenate([da.from_delayed(piece["X"], (CHUNK_ROWS, len(WEIGHTS)), float) for piece in pieces])
    y = da.concatenate([da.from_delayed(piece["y"], (CHUNK_ROWS,), float) for piece in pieces])
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        return PRIOR.update(X=X, y=y), peak_bytes() + sum(client.run(peak_bytes).values())


def measure(chunks: int) -> Iterator[list[object]]:
    for name, route in {"Iterator": through_an_iterator, "Dask, 2 workers": through_a_cluster}.items():
        start = time.perf_counter()
        posterior, memory = route(chunks)
        seconds = time.perf_counter() - start
        error = np.abs((posterior.mean - WEIGHTS) / posterior.marginal("w").std()).max()
        yield [
            name,
            f"{chunks * CHUNK_ROWS:,}",
            f"{seconds:.1f} s",
            f"{memory / 1e9:.2f} GB",
            f"{error:.3f} sd",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="1,000,000 rows")
    header = ["Route", "Rows", "Time, with generation", "Peak memory, all processes", "Worst weight's error"]
    print_table(header, measure(4 if parser.parse_args().quick else 200))


if __name__ == "__main__":
    main()
