"""Hand a belief's raw arguments and the raw data to the declaration of the same name."""

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import analytic as an

if TYPE_CHECKING:
    import pymc as pm

# A precision matrix squares the condition of its factor, and past this PyMC would lose digits that matter.
WELL_CONDITIONED = 100


def declare(prior: an.Belief, **data: ArrayLike) -> "pm.Model":
    """The PyMC model that tells the same story as ``prior.update(**data)``.

    Parameters
    ----------
    prior
        Any family from ``analytic``. A posterior works too, and keeps its correlations.
    **data
        As for the family's ``update``. The observations are ``y``.
    """
    given = arguments(prior, data)
    if isinstance(prior, an.GaussianProcess) and np.linalg.matrix_rank(given["cov"], hermitian=True) < len(
        given["cov"]
    ):
        raise ValueError(
            "the kernel matrix is singular at these inputs, so f has no density to sample: use a few "
            "separated inputs, or add analytic.kernels.Nugget to the kernel"
        )
    return declaration_of(prior)(**given)


def declaration_of(prior: an.Belief) -> Callable[..., "pm.Model"]:
    """The function in ``ppl_models.conjugate`` that is named after the family's file."""
    if not isinstance(prior, an.Belief):
        raise ValueError(f"prior must be a family from analytic, but is a {type(prior).__name__}")
    family = next(kind for kind in type(prior).__mro__ if kind.__module__.startswith("analytic."))
    name = family.__module__.removeprefix("analytic.")
    return getattr(import_module(f"ppl_models.conjugate.{name}"), name)


def arguments(prior: Any, data: dict[str, ArrayLike]) -> dict[str, Any]:
    """The declaration's arguments: copies of the checked data, and the prior's own attributes."""
    wanted = inspect.signature(declaration_of(prior)).parameters
    require_arguments("the data", prior.validate, data)
    given: dict[str, Any] = prior.validate(**data)
    if isinstance(prior, an.GaussianProcess):
        given |= _process_prior(prior, given["X"])
    elif "directions" in wanted:
        given |= _weight_prior(prior, given["X"].shape[1])
    values = {name: given[name] if name in given else getattr(prior, name, None) for name in wanted}
    # PyTensor keeps a plain 2.0 in single precision, and then takes its logarithm there.
    values = {
        name: np.array(value, float)
        for name, value in values.items()
        if name != "columns" and value is not None
    }
    if "columns" in wanted:
        values["columns"] = _columns(prior, data, width=given["X" if "X" in given else "y"].shape[1])
    return values


def require_arguments(what: str, method: Callable[..., Any], given: Mapping[str, Any]) -> None:
    """Raise a ValueError unless the keywords are those that the method takes."""
    signature = inspect.signature(method)
    try:
        signature.bind(**given)
    except TypeError:
        raise ValueError(f"{what} must be given as {list(signature.parameters)}, not {list(given)}") from None


def _columns(prior: Any, data: dict[str, ArrayLike], width: int) -> Any:
    labels = getattr(prior, "columns", None)
    if labels is None:
        labels = getattr(data["X" if "X" in data else "y"], "columns", range(width))
    return list(labels)


def _weight_prior(prior: Any, width: int) -> dict[str, Any]:
    if np.ndim(prior.precision) < 2 and np.all(prior.precision > 0):
        return {
            "mean": np.broadcast_to(prior.mean, width),
            "precision": np.broadcast_to(prior.precision, width),
        }
    root, mean = prior.root_form(width)
    if len(root) < width:
        return {"mean": mean, "precision": np.ones(len(mean)), "directions": root}
    if np.linalg.cond(root / np.linalg.norm(root, axis=0)) < WELL_CONDITIONED:
        return {"mean": np.broadcast_to(prior.mean, width), "precision": prior.precision}
    # Directions with a determinant of one keep the prior's constant, and so the evidence.
    unit = np.exp(np.linalg.slogdet(root)[1] / width)
    return {"mean": mean / unit, "precision": np.full(width, unit**2), "directions": root / unit}


def _process_prior(prior: Any, X: Any) -> dict[str, Any]:
    noise = {"noise_precision": 1 / prior.noise_variance(X=X)}
    if prior.X is None:
        return {"mean": np.zeros(len(X)), "cov": prior.kernel(X, X), **noise}
    latent = prior.latent(X=np.vstack([prior.X, X]))
    return {"mean": latent.mean, "cov": latent.cov, **noise}
