"""What the benchmarks share: a timer and a Markdown table."""

import timeit
from collections.abc import Callable, Iterable, Sequence


def best_time(call: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, in seconds."""
    return min(timeit.repeat(call, number=1, repeat=repeats))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
