"""Options, exit codes and output that several commands share."""

import argparse
import json
import secrets
from pathlib import Path
from typing import Any

BAD_INPUT = 2
INTERRUPTED = 130
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--seed``, ``--json``, ``--html`` and ``--save``."""
    parser.add_argument(
        "--seed",
        type=_seed,
        default=secrets.randbelow(10**6),
        metavar="N",
        help="repeat a run (default: a new seed)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON, and nothing else")
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="write the report as one self-contained page"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the draws as netCDF")


def print_json(results: Any) -> None:
    """Print strict JSON, which has no NaN or infinity."""
    print(json.dumps(results, indent=2, allow_nan=False))


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"a seed is a whole number from 0 up, not {text!r}")
    return int(text)
