"""``ppl-models list``: the catalog."""

import argparse
from typing import Any


def add_parser(subparsers: Any) -> None:
    """Register the command."""
    summary = "show the ready-made cases, whether each is conjugate, and how it is solved"
    subparsers.add_parser("list", help=summary, description=summary).set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print one line for each case."""
    from ppl_models.catalog import CASES

    line = "{:<26}{:<11}{:<18}{}".format
    print(line("case", "conjugate", "solved by", "what it is"))
    for case in CASES.values():
        description = f"Hard: {case.description}" if case.hard else case.description
        print(line(case.name, "yes" if case.conjugate else "no", case.method, description))
    return 0
