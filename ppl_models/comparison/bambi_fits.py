"""Bambi centres the predictors in its PyMC model, and moves the intercept back in the draws it returns."""

from typing import Any

import numpy as np


def refuse_moved_intercept(model: Any, samples: Any) -> None:
    """Raise if draws that failed are Bambi's, and their intercept is not the one in the model."""
    from pytensor.graph.traversal import graph_inputs

    posterior = samples["posterior"]
    intercepts = [name for name in posterior.data_vars if name.endswith("Intercept") and "|" not in name]
    if posterior.attrs.get("modeling_interface") != "bambi" or not intercepts:
        return
    arrays = (np.asarray(getattr(leaf, "data", 0)) for leaf in graph_inputs(model.observed_RVs))
    for design in (array for array in arrays if array.ndim == 2 and array.dtype.kind == "f"):
        if np.all(np.abs(design.mean(axis=0)) < 1e-6 * design.std(axis=0)):
            raise ValueError(
                f"Bambi reports {intercepts[0]!r} for the predictors as given, but its PyMC model has them "
                "centred, so these draws cannot be judged. Build the model with center_predictors=False, or "
                "leave out samples."
            )
