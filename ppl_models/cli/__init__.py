"""The ``ppl-models`` command. Each subcommand imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Sequence

from ppl_models.extras import MissingExtra

from . import check, export, fit, listing
from .options import BAD_INPUT, INTERRUPTED


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="ppl-models",
        description="Bayesian models sampled in PyMC, solved exactly, and checked against each other.",
        epilog="Exit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive.",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (listing, check, fit, export):
        command.add_parser(subparsers)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except (ValueError, OSError, MissingExtra) as error:
        print(f"ppl-models: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
