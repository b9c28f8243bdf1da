"""`fit --exact-only` beside pandas.read_csv and statsmodels' OLS, from a CSV file to intervals."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import statsmodels.api as sm
from timing import best_time, print_table

import ppl_models as ppl

OURS = "import sys; from ppl_models.cli import main; sys.exit(main())"
PEER = """
import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
print(sm.OLS(table.pop("y"), sm.add_constant(table)).fit().conf_int())
"""


def write_table(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(columns - 1, rows))
    table = {f"x{i}": x for i, x in enumerate(X)} | {"y": X.sum(axis=0) + rng.normal(size=rows)}
    pyarrow.csv.write_csv(pa.table({name: values.round(6) for name, values in table.items()}), path)


def ours(path: Path) -> np.ndarray:
    return ppl.fit(path, "y ~ .", exact_only=True).coefficients[["lower", "upper"]].to_numpy()


def peer(path: Path) -> np.ndarray:
    table = pd.read_csv(path)
    return sm.OLS(table.pop("y"), sm.add_constant(table)).fit().conf_int().to_numpy()


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-c", *map(str, arguments)], check=True, capture_output=True)


def measure(path: Path, rows: int, columns: int) -> Iterator[list[str]]:
    write_table(path, rows, columns)
    np.testing.assert_allclose(ours(path), peer(path), atol=1e-9)
    ways = {
        "Python call": (lambda: ours(path), lambda: peer(path)),
        "command, with start-up": (
            lambda: command(OURS, "fit", path, "y ~ .", "--exact-only"),
            lambda: command(PEER, path),
        ),
    }
    for way, calls in ways.items():
        mine, theirs = (best_time(call, repeats=2) for call in calls)
        yield [f"{rows:,} x {columns}", way, f"{mine:.3g} s", f"{theirs:.3g} s", f"{theirs / mine:.1f}x"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the small table only")
    sizes = [(1000, 5)] if parser.parse_args().quick else [(1000, 5), (1_000_000, 20)]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["table", "run as", "fit, exact only", "pandas + statsmodels", "speed-up"],
            (row for size in sizes for row in measure(Path(folder) / "table.csv", *size)),
        )
