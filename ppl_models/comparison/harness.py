"""``compare``: sample a model, and make the density, posterior and predictive checks."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

import analytic as an
from ppl_models.catalog import Case
from ppl_models.checks import Report, check_density, check_draws, diagnose
from ppl_models.checks.battery import PASSING_ESS

from .bambi_fits import refuse_moved_intercept
from .problem import Problem, from_belief, from_case, from_model
from .samplers import Sampler, run_sampler

FALSE_ALARM = 1e-3
# 160 MB of replicated observations, which serve only ArviZ's predictive plots.
MOST_REPLICATED_VALUES = 20_000_000
BY_QUADRATURE = (
    "The exact answer is the model's own density, integrated by quadrature with an estimated error of "
    "{:.0e} sd, so there is no separate check of the density."
)


def compare(
    subject: Any,
    samples: Any = None,
    *,
    new_data: Mapping[str, Any] | None = None,
    sampler: Sampler = "default",
    false_alarm: float = FALSE_ALARM,
    seed: int | np.random.Generator | None = None,
    rewrite: bool = False,
    draws: int | None = None,
    tune: int | None = None,
    chains: int | None = None,
    target_accept: float | None = None,
    progressbar: bool | None = None,
    **data: Any,
) -> Report:
    """Check a PyMC model, its posterior draws and its predictions against the exact answer.

    Parameters
    ----------
    subject : belief, pymc.Model or Case
        A prior from ``analytic``, with its data as keywords; your own model, which ``solve`` solves; or
        one of ``CASES``.
    samples : DataTree, Dataset or dict, optional
        Draws to judge instead of sampling. With ``new_data``, their ``predictions`` are judged too.
    new_data : dict, optional
        Where to check predictions: the arguments of a belief's ``joint_predictive``, or new values for a
        model's ``pm.Data``. By default, a belief is checked at a few points inside and beyond its data,
        and a model at its own inputs.
    sampler : str or callable
        "default", "pymc", "nutpie", "numpyro", "metropolis", "slice", "advi", or a function from the
        model to draws.
    false_alarm : float
        The most that a right model and sampler may fail, over the whole report.
    seed : int or Generator, optional
        Repeats a run. The report states the one that it used.
    rewrite : bool
        Let the default sampler compress and whiten the model. It is off, so that the draws owe nothing
        to ``analytic``.
    draws, tune, chains, target_accept, progressbar
        As for ``sample``.

    Returns
    -------
    Report
        It is inconclusive, with diagnostics alone, for a model that has no exact answer.
    """
    if not 0 < false_alarm < 1:
        raise ValueError(f"false_alarm must lie between 0 and 1, but is {false_alarm}")
    if not isinstance(new_data, Mapping | None):
        raise ValueError(
            f"new_data must be a dict such as {{'X': X_new}}, but is a {type(new_data).__name__}"
        )
    problem = _problem(subject, data, new_data)
    seed = _plain_seed(seed)
    provenance: dict[str, Any] = {"seed": seed}
    predictions = None
    if samples is None:
        asked = {
            "draws": draws,
            "tune": tune,
            "chains": chains,
            "target_accept": target_accept,
            "progressbar": progressbar,
        }
        options = dict(subject.settings) if isinstance(subject, Case) else {}
        options |= {name: value for name, value in asked.items() if value is not None}
        samples = run_sampler(sampler, problem.posterior.model, seed, rewrite, **options)
        provenance["sampler"] = getattr(sampler, "__name__", str(sampler))
    elif new_data is not None and isinstance(samples, xr.DataTree) and "predictions" in samples:
        predictions = samples["predictions"].to_dataset()
    if isinstance(samples, xr.DataTree) and "posterior" in samples and "route" in samples["posterior"].attrs:
        provenance["route"] = samples["posterior"].attrs["route"]

    reports, tree, notes = _check(problem, samples, predictions, false_alarm, seed)
    slow = any((outcome.ess or np.inf) < PASSING_ESS for one in reports for outcome in one.outcomes)
    if provenance.get("sampler") == "default" and not rewrite and slow:
        notes.append("If the model's inputs are far from zero or correlated, rewrite=True mixes better.")
    if provenance.get("sampler") == "advi" and any(one.fault == "the sampler" for one in reports):
        notes.append(
            "Mean-field ADVI fits independent Gaussians: it loses correlations, and so is too narrow."
        )
    return Report.combine(reports, title=problem.title, samples=tree, notes=notes, provenance=provenance)


def _problem(subject: Any, data: dict[str, Any], new_data: Mapping[str, Any] | None) -> Problem:
    import pymc as pm

    if isinstance(subject, Problem):
        return subject
    if isinstance(subject, an.Belief):
        return from_belief(type(subject).__name__, subject, data, new_data)
    if not isinstance(subject, Case | pm.Model):
        raise ValueError(
            f"compare takes a belief, a PyMC model or a case, but got a {type(subject).__name__}"
        )
    if data:
        raise ValueError(f"unknown options {list(data)}: a model or a case already holds its data")
    if isinstance(subject, Case):
        return from_case(subject, new_data)
    return from_model(subject.name or "PyMC model", subject, new_data)


def _plain_seed(seed: int | np.random.Generator | None) -> int:
    """A whole number, which a report can state."""
    if seed is None:
        return secrets.randbelow(10**6)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**31))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be a whole number of at least 0 or a Generator, but is {seed!r}")
    return int(seed)


def _check(
    problem: Problem, samples: Any, predictions: xr.Dataset | None, false_alarm: float, seed: int
) -> tuple[list[Report], Any, list[str]]:
    """The reports of the checks that apply, the draws with their predictions, and notes."""
    from ppl_models.checks.matching import free_draws
    from ppl_models.sampling import sample_predictive

    posterior, forecast = problem.posterior, problem.forecast
    if posterior.reference is None:
        report = diagnose(samples, problem.gap)
        return [report], report.samples, []
    share = false_alarm if forecast is None else false_alarm / 2
    if getattr(posterior.reference, "method", None) == "quadrature":
        reports, notes = [], [BY_QUADRATURE.format(posterior.reference.error)]
    else:
        reports = [
            check_density(posterior.model, posterior.reference, problem.log_evidence, posterior.rivals)
        ]
        notes = []
    fit = check_draws(samples, posterior.reference, posterior.rivals, false_alarm=share, seed=seed)
    assert fit.samples is not None
    tree = fit.samples.copy()
    if fit.verdict == "fail":
        refuse_moved_intercept(posterior.model, tree)
    if (fit.findings["test"] == "support").any():
        return (
            [*reports, fit],
            tree,
            [*notes, "Predictions were not checked: some posterior draws are impossible."],
        )

    # The sampler has used the seed itself, and the noise in predictions must be independent of its draws.
    for_new, for_replicates = np.random.default_rng(seed).spawn(2)
    unknowns = free_draws(posterior.model, posterior.reference, tree)
    observed = sum(posterior.model.rvs_to_values[one].eval().size for one in posterior.model.observed_RVs)
    sizes = tree["posterior"].sizes
    if (
        "posterior_predictive" not in tree
        and observed * sizes["chain"] * sizes["draw"] <= MOST_REPLICATED_VALUES
    ):
        tree["posterior_predictive"] = sample_predictive(posterior.model, unknowns, seed=for_replicates)
    if forecast is None:
        return [*reports, fit], tree, [*notes, f"Predictions were not checked. {problem.gap}"]
    tree["predictions"] = (
        sample_predictive(forecast.model, unknowns, seed=for_new) if predictions is None else predictions
    )
    ahead = check_draws(
        tree, forecast.reference, forecast.rivals, false_alarm=share, group="predictions", seed=seed + 1
    )
    return [*reports, fit, ahead], tree, notes
