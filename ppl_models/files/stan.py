"""CmdStan's conventions: the data it reads, and which rows of its output are draws."""

import re
from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# CmdStan's names for what the sampler records, and ArviZ's.
STAN_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def stan_data(data: Mapping[str, ArrayLike], prior: Mapping[str, ArrayLike], **about: Any) -> dict[str, Any]:
    """Data, their sizes and a prior's arguments, ready for ``json.dumps`` and then for Stan.

    ``N`` is the number of rows, ``D`` the number of columns of a matrix, and ``J`` the number of groups,
    which count from 1. Whole numbers become integers, which Stan accepts as reals too. Stan refuses text
    except under a key that is no variable's name, so the keys of `about` get a leading underscore.

    Examples
    --------
    >>> stan_data({"y": [3.0, 1.0]}, {"rate": 0.5}, parameters=["lam"])
    {'_parameters': ['lam'], 'N': 2, 'y': [3, 1], 'prior_rate': 0.5}
    """
    sizes = {"N": len(np.asarray(data["y"]))}
    if widths := [np.shape(values)[1] for values in data.values() if np.ndim(values) == 2]:
        sizes["D"] = widths[0]
    if "group" in data:
        labels, group = np.unique(data["group"], return_inverse=True)
        sizes["J"], data = len(labels), {**data, "group": group + 1}
    return {
        **{f"_{key}": value for key, value in about.items()},
        **sizes,
        **{name: _plain(values) for name, values in data.items()},
        **{f"prior_{name}": _plain(values) for name, values in prior.items()},
    }


def _plain(values: ArrayLike) -> Any:
    array = np.asarray(values, dtype=float)
    fits_stan_integers = np.all((array == np.round(array)) & (np.abs(array) < 2**31))
    return (array.astype(int) if fits_stan_integers else array).tolist()


def kept_draws(rows: pd.DataFrame, text: str) -> pd.DataFrame:
    """The draws after warm-up, from the `rows`, indexed by line, of CmdStan output with this `text`."""
    settings = dict(reversed(re.findall(r"(?m)^#\s*(\w+)\s*=\s*(\S+)", text)))
    method = settings.get("method", "sample")
    if method == "optimize":
        raise ValueError("it holds an optimum, not draws. Run CmdStan's sample method.")
    if method != "sample":
        return rows.iloc[1:] if method == "variational" else rows  # ADVI writes its mean first.

    thin = max(int(settings.get("thin", 1)), 1)
    if marker := re.search(r"(?m)^#\s*Adaptation terminated", text):
        rows = rows[rows.index > text.count("\n", 0, marker.end())]
    elif settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param":
        rows = rows.iloc[ceil(int(settings.get("num_warmup", 0)) / thin) :]
    expected = ceil(int(settings.get("num_samples", 0)) / thin)
    cut_within_line = expected > 0 and not text.endswith("\n") and text.rsplit("\n", 1)[-1][:1] != "#"
    if "Elapsed Time" not in text and (len(rows) < expected or cut_within_line):
        raise ValueError(
            f"it was cut short, with {len(rows) - cut_within_line} of its {expected} draws. "
            "CmdStan was stopped, or is still running."
        )
    return rows
