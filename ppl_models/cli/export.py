"""``ppl-models export``: a case for another sampler."""

import argparse
import json
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    """Register the command."""
    summary = "write a case's data, prior and parameter names as JSON that Stan reads as data"
    parser = subparsers.add_parser("export", help=summary, description=summary)
    parser.add_argument("case", metavar="CASE", help="a name from `ppl-models list`")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here instead of printing")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print or write the JSON, one variable a line."""
    from ppl_models.catalog import find_cases
    from ppl_models.files.output import check_outputs, write_whole
    from ppl_models.files.stan import stan_data

    check_outputs([args.output])
    [case] = find_cases([args.case])
    shapes = {name: list(draw.shape[1:]) for name, draw in case.reference().sample(1, rng=0).items()}
    content = stan_data(
        case.data, _prior(case), case=case.name, description=case.description, parameters=shapes
    )
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in content.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if args.output is None:
        print(text, end="")
    else:
        with write_whole(args.output) as partial:
            partial.write_text(text)
    return 0


def _prior(case: Any) -> dict[str, Any]:
    """A conjugate regression's precision is always a matrix, so that one Stan program fits them all."""
    import numpy as np

    prior = case.hyperparameters()
    if hasattr(case.prior, "root_form"):
        root, whitened_mean = case.prior.root_form(np.shape(case.data["X"])[1])
        if prior.pop("directions", None) is not None:
            prior |= {"mean": np.linalg.lstsq(root, whitened_mean)[0], "precision": root.T @ root}
        elif np.ndim(prior["precision"]) == 1:
            prior["precision"] = np.diag(prior["precision"])
    return prior
