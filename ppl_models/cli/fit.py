"""``ppl-models fit``: a regression on the user's own table."""

import argparse
from pathlib import Path
from typing import Any

from ppl_models.files.format import LAYOUT, MISSING_WORDS

from .options import EXIT_CODES, add_report_options, print_json

PASSED_ON = (
    *("prior", "noise_sd", "noise_df", "student_t", "level", "drop_missing", "draws", "seed"),
    *("decimal", "thousands", "encoding", "missing", *LAYOUT),
)


def add_parser(subparsers: Any) -> None:
    """Register the command."""
    summary = "fit a regression to a table exactly, then sample it and check the draws"
    parser = subparsers.add_parser("fit", help=summary, description=summary)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a CSV, Parquet or Excel file")
    add("formula", metavar="FORMULA", help='such as "y ~ x1 + log(x2) + C(group)"; "y ~ 1" is the mean')
    add("--predict", type=Path, metavar="NEW", help="give predictive intervals for the rows of this file")
    add("--exact-only", action="store_true", help="skip sampling and its checks")
    add("--level", type=float, default=0.95, metavar="P", help="each interval's probability (default: 0.95)")
    add("--draws", type=int, default=2000, metavar="N", help="draws in each of four chains (default: 2000)")
    add_report_options(parser)

    add = parser.add_argument_group("prior and noise").add_argument
    add(
        "--prior",
        choices=["reference", "mle-ii"],
        default="reference",
        help="reference gives least squares' intervals (default); mle-ii maximises the evidence",
    )
    each = {"action": "append", "type": _setting, "metavar": "[NAME=]X"}
    add("--prior-sd", **each, help="a Gaussian prior's sd, for all but the intercept, or repeated by name")
    add("--prior-mean", **each, help="its mean (default: 0)")
    add("--noise-sd", type=float, metavar="X", help="sigma, taken as known")
    add("--noise-df", type=float, metavar="N", help="make --noise-sd a guess that is worth N observations")
    add("--student-t", type=float, metavar="NU", help="Student-t noise with NU degrees of freedom, such as 4")

    add = parser.add_argument_group("reading both files").add_argument
    add("--decimal", metavar="MARK", help="the decimal mark, a point or a comma (default: a point)")
    add("--thousands", metavar="MARK", help="the mark between groups of three digits (default: none)")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add(
        "--missing",
        nargs="+",
        default=MISSING_WORDS,
        metavar="WORD",
        help=f"what stands for a missing value, besides an empty cell (default: {' '.join(MISSING_WORDS)})",
    )
    add("--drop-missing", action="store_true", help="leave out rows with a missing value")

    for prefix, file in ("--", "DATA"), ("--predict-", "NEW"):
        add = parser.add_argument_group(f"finding the table in {file}").add_argument
        add(f"{prefix}skip-rows", type=int, default=0, metavar="N", help="rows above the header")
        add(f"{prefix}skip-units", type=int, default=0, metavar="N", help="rows between header and data")
        add(f"{prefix}skip-footer", type=int, default=0, metavar="N", help="filled rows below the data")
        add(f"{prefix}sheet", metavar="NAME", help="the sheet, if a workbook has several")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print the exact answer as soon as it is known, and the check when it is done."""
    from ppl_models.files.output import check_outputs
    from ppl_models.fitting import display, fit

    check_outputs([args.html, args.save], [args.data, args.predict])
    if args.save:
        from ppl_models.files.draws import require_netcdf, save_draws

        if args.exact_only:
            raise ValueError("--exact-only makes no draws for --save to write.")
        require_netcdf()
    result = fit(
        args.data,
        args.formula,
        prior_mean=_per_coefficient("--prior-mean", args.prior_mean),
        prior_sd=_per_coefficient("--prior-sd", args.prior_sd),
        exact_only=args.exact_only or args.student_t is None,
        **{name: getattr(args, name) for name in PASSED_ON},
    )
    predictions = _predict(result, args) if args.predict else None
    if not args.json:
        print(display.text(result, predictions), flush=True)
    if result.report is None and not args.exact_only:
        result = result.check(draws=args.draws, seed=args.seed)
    if args.json:
        print_json(result.to_dict(predictions))
    elif result.report is not None:
        print(f"\n{result.report}")
    if args.html:
        result.to_html(args.html, predictions)
    if result.report is None:
        return 0
    if args.save and result.report.samples is not None:
        save_draws(result.report.samples, args.save)
    return EXIT_CODES[result.report.verdict]


def _predict(result: Any, args: argparse.Namespace) -> Any:
    layout = {name: getattr(args, f"predict_{name}") for name in LAYOUT}
    try:
        return result.predict(args.predict, drop_missing=args.drop_missing, **layout)
    except ValueError as error:
        message = str(error).replace("--skip-", "--predict-skip-").replace("--sheet", "--predict-sheet")
        raise ValueError(f"--predict: {message}") from None


def _setting(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or NAME=number, not {text!r}") from None


def _per_coefficient(flag: str, settings: list[tuple[str, float]] | None) -> float | dict[str, float] | None:
    if settings is None:
        return None
    by_name = dict(settings)
    if len(by_name) < len(settings) or ("" in by_name and len(by_name) > 1):
        raise ValueError(f"Give {flag} one number for all coefficients, or NAME=number once for each.")
    return by_name.get("", by_name)
