"""``ppl-models check``: sample cases and judge the draws, or judge draws from files."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .options import EXIT_CODES, add_report_options, print_json

if TYPE_CHECKING:
    from ppl_models.checks import Report
    from ppl_models.comparison import Trial

MAIN_JOB = ("gaussian-mean", "linear-regression")


def add_parser(subparsers: Any) -> None:
    """Register the command."""
    summary = "sample cases and check the draws against their exact answers"
    parser = subparsers.add_parser("check", help=summary, description=summary)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"from `ppl-models list` (default: {' '.join(MAIN_JOB)})")
    add("--all", action="store_true", help="every case but the hard ones")
    add("--hard", action="store_true", help="the hard cases; with --all, every case")
    add("--draws", nargs="+", type=Path, metavar="FILE", help="judge netCDF or CSV draws of one case instead")
    add(
        "--sampler",
        default="default",
        metavar="NAME",
        help="default, pymc, nutpie, numpyro, metropolis, slice or advi",
    )
    add("--length", type=int, metavar="N", help="draws in each chain (default: the case's own)")
    add("--rewrite", action="store_true", help="let the default sampler compress and whiten the model")
    add(
        "--false-alarm",
        type=float,
        default=1e-3,
        metavar="P",
        help="the chance that a right sampler fails any of the cases (default: 0.001)",
    )
    add_report_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print each report as soon as it is ready, and exit with the worst verdict."""
    trials = _trials(args)
    reports = []
    for report in _reports(trials, args):
        reports.append(report)
        if not args.json:
            print(f"{report}\n", flush=True)
    by_verdict = {
        verdict: [
            str(trial) for trial, report in zip(trials, reports, strict=True) if report.verdict == verdict
        ]
        for verdict in ("fail", "inconclusive", "pass")
    }
    worst = next(verdict for verdict, names in by_verdict.items() if names)
    if args.json:
        cases = {str(trial): report.to_dict() for trial, report in zip(trials, reports, strict=True)}
        print_json({"verdict": worst, "seed": args.seed, "cases": cases})
    else:
        print(
            f"{len(by_verdict.pop('pass'))} of {len(trials)} passed. Repeat this run with --seed {args.seed}."
        )
        for verdict, names in by_verdict.items():
            if names:
                print(f"{verdict.capitalize()}: {', '.join(names)}")
    _write_files(reports, args)
    return EXIT_CODES[worst]


def _trials(args: argparse.Namespace) -> list["Trial"]:
    """The cases to run, after every check that needs no sampling."""
    from ppl_models.catalog import CASES
    from ppl_models.comparison import suite
    from ppl_models.files.draws import require_netcdf
    from ppl_models.files.output import check_outputs

    if not 0 < args.false_alarm < 1:
        raise ValueError(f"--false-alarm must lie between 0 and 1, but is {args.false_alarm}")
    groups = [name for name, case in CASES.items() if (args.hard if case.hard else args.all)]
    names = [*args.cases, *groups]
    trials = suite(names or MAIN_JOB, false_alarm=args.false_alarm)
    for flag, given in ("--draws", args.draws), ("--save", args.save):
        if given and len(trials) != 1:
            raise ValueError(f"{flag} needs exactly one case, named before it")
    if args.draws and (args.sampler != "default" or args.length is not None or args.rewrite):
        raise ValueError("--draws samples nothing, so --sampler, --length and --rewrite do not apply")
    check_outputs([args.html, args.save], args.draws or ())
    if args.save:
        require_netcdf()
    return trials


def _reports(trials: list["Trial"], args: argparse.Namespace) -> Iterator["Report"]:
    from rich.console import Console

    from ppl_models.files.draws import read_draws

    console = Console(stderr=True)
    for number, trial in enumerate(trials, start=1):
        with console.status(f"Checking {trial} ({number} of {len(trials)}). A new model is compiled first."):
            if args.draws:
                report = trial.check_draws(read_draws(args.draws), seed=args.seed)
            else:
                options = {
                    "seed": args.seed,
                    "draws": args.length,
                    "rewrite": args.rewrite,
                    "progressbar": False,
                }
                report = trial.check(args.sampler, **options)
        yield report


def _write_files(reports: list["Report"], args: argparse.Namespace) -> None:
    if args.html:
        from ppl_models.checks.page import reports_to_html

        reports_to_html(reports, args.html)
    if args.save:
        from ppl_models.files.draws import save_draws

        assert reports[0].samples is not None
        save_draws(reports[0].samples, args.save)
