"""What ``compare`` needs to know, gathered from a belief and its data or from a PyMC model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import analytic as an
from ppl_models.catalog import Case, ConjugateCase, declare
from ppl_models.catalog.declarations import arguments, require_arguments

from .new_inputs import default_inputs

if TYPE_CHECKING:
    import pymc as pm

# The draws check tests every pair of values, so its cost grows with the square of this.
MOST_PREDICTED_VALUES = 500


@dataclass(frozen=True)
class Target:
    """A PyMC model, the exact distribution that its draws should have, and wrong ones by their mistake."""

    model: "pm.Model"
    reference: Any
    rivals: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    """A posterior to check. Where a reference is missing, ``gap`` says why."""

    title: str
    posterior: Target
    log_evidence: float | None = None
    forecast: Target | None = None
    gap: str = ""


def from_belief(
    title: str, prior: Any, data: Mapping[str, Any], new_data: Mapping[str, Any] | None
) -> Problem:
    """A conjugate problem."""
    model = declare(prior, **data)
    posterior = prior.update(**data)
    if new_data is not None:
        require_arguments("new_data", posterior.joint_predictive, new_data)
    inputs = default_inputs(posterior, posterior.validate(**data)) if new_data is None else dict(new_data)
    predictive = posterior.joint_predictive(**inputs)
    from_prior = (
        {"predictions drawn from the prior": prior.joint_predictive(**inputs)} if prior.is_proper else {}
    )
    return Problem(
        title,
        Target(model, posterior, posterior_rivals(prior, data)),
        prior.log_evidence(**data) if prior.is_proper else None,
        Target(_declare_at(prior, posterior, inputs, predictive), predictive, from_prior),
    )


def posterior_rivals(prior: Any, data: Mapping[str, Any]) -> dict[str, Any]:
    """The wrong posteriors that only the prior and the data can give, by their mistake."""
    rivals = {mistake: wrong.update(**data) for mistake, wrong in prior.misreadings().items()}
    if isinstance(prior, an.GaussianProcess):
        seen: Any = prior.update(**data)
        untouched = prior.latent(X=seen.X)
    else:
        summary = prior.summarize(**data)
        untouched = prior.with_columns(prior.absorb(summary).n_columns) if "X" in data else prior
        rivals["the data counted twice"] = prior.absorb(summary + summary)
    if prior.is_proper:
        rivals["the prior returned, as if there were no data"] = untouched
    return rivals


def _declare_at(prior: Any, posterior: Any, inputs: dict[str, Any], predictive: Any) -> "pm.Model":
    """The declaration at new inputs. Forward sampling ignores observed values, so any valid y will do."""
    from ppl_models.conjugate.gaussian_process import gaussian_process_forecast

    y = predictive.sample(1, rng=0)["y"][0]
    if y.size > MOST_PREDICTED_VALUES:
        raise ValueError(f"new_data asks for {y.size:,} values, and the limit is {MOST_PREDICTED_VALUES}")
    if isinstance(prior, an.GammaGamma):
        y = np.ones_like(y)  # A draw can underflow to zero.
    if isinstance(prior, an.GaussianProcess):
        seen = 0 if prior.X is None else len(prior.X)
        X = np.vstack([posterior.X[seen:], posterior.validate(y=y, **inputs)["X"]])
        given = arguments(prior, {"X": X, "y": np.zeros(len(X))})
        return gaussian_process_forecast(
            **given | {"y": y, "noise_precision": given["noise_precision"][-len(y) :]}
        )
    unused = {"size", "trials"} if isinstance(prior, an.DirichletMultinomial) else {"size"}
    data = posterior.validate(y=y, **{name: value for name, value in inputs.items() if name not in unused})
    return declare(prior, **data)


def from_model(
    title: str, model: "pm.Model", new_data: Mapping[str, Any] | None, reference: Any = None
) -> Problem:
    """A user's model, with whatever ``solve`` can say of it."""
    from ppl_models.solving import NoReference, solve

    try:
        reference = solve(model) if reference is None else reference
    except NoReference as error:
        return Problem(title, Target(model, None), gap=str(error))
    posterior = Target(model, reference)
    try:
        predictive = reference.joint_predictive(new_data)
    except NoReference as error:
        return Problem(title, posterior, reference.log_evidence, gap=str(error))
    count = sum(
        np.size(draw) for name, draw in predictive.sample(1, rng=0).items() if name not in reference.shapes
    )
    if count > MOST_PREDICTED_VALUES:
        gap = f"They have {count:,} values, and the limit is {MOST_PREDICTED_VALUES}. Give fewer as new_data."
        return Problem(title, posterior, reference.log_evidence, gap=gap)
    ahead = reference.model_at(new_data) if new_data else model
    return Problem(title, posterior, reference.log_evidence, Target(ahead, predictive))


def from_case(case: Case, new_data: Mapping[str, Any] | None) -> Problem:
    """A case from the catalog."""
    if isinstance(case, ConjugateCase):
        return from_belief(case.title, case.prior, case.data, new_data)
    return from_model(case.title, case.model(), new_data, case.reference())
