"""False alarms on real NUTS runs: every ordinary case of the catalog, with many seeds."""

import argparse
from collections import Counter
from collections.abc import Iterator

from timing import print_table

import ppl_models as ppl

VERDICTS = ("pass", "inconclusive", "fail")


def measure(names: list[str], runs: dict[bool, int]) -> Iterator[list[object]]:
    total: Counter[str] = Counter()
    for name in names:
        case = ppl.CASES[name]
        seeds = range(1000 + total.total(), 1000 + total.total() + runs[case.conjugate])
        counts = Counter(ppl.compare(case, seed=seed, progressbar=False).verdict for seed in seeds)
        total += counts
        yield [name, counts.total(), *(counts[verdict] for verdict in VERDICTS)]
    yield ["**all**", total.total(), *(total[verdict] for verdict in VERDICTS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[str(trial) for trial in ppl.suite(discrete=True)])
    parser.add_argument("--conjugate", type=int, default=25, help="runs of each conjugate case")
    parser.add_argument("--others", type=int, default=8, help="runs of each other case")
    options = parser.parse_args()
    runs = {True: options.conjugate, False: options.others}
    print_table(["Case", "runs", *VERDICTS], measure(options.cases, runs))


if __name__ == "__main__":
    main()
