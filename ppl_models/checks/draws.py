"""Is the sampler right? Test its draws against an exact answer."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from analytic.validation import scalar

from .battery import TRUSTED_ESS, Examination, examine
from .findings import Outcome, Rows, Subject, tabulate
from .quantities import MOST_DIAGNOSED, tabulate_quantities
from .reference import Array, Draws, Reference, ReferenceLike, Rivals, all_rivals, as_reference, shapes_of
from .report import Report
from .samples import (
    Run,
    Samples,
    as_tree,
    count_divergences,
    drawn_at,
    element_shapes,
    read_run,
    stack,
    variables_of,
)
from .scoring import score, score_names
from .suspects import RIVAL_LEVEL, either, lost_correlations
from .verdicts import draws_needed, judge_draws, obstacles

PREDICTIVE_GROUPS = ("predictions", "posterior_predictive")
# A fail stands only if the reference's own draws pass, and this is the chance that they do not.
CONTROL_LEVEL = 1e-4
UNRESOLVED = (
    "The reference's own draws fail these tests too, so they say nothing about yours. Most likely floating "
    "point cannot resolve it: its mass is piled against a bound, or its spread is near the rounding error."
)


def check_draws(
    samples: Samples,
    reference: ReferenceLike,
    rivals: Rivals | None = None,
    *,
    false_alarm: float = 1e-3,
    group: str = "posterior",
    seed: int | None = 0,
) -> Report:
    """Test whether draws come from an exact distribution.

    The reference's conditional CDFs turn right draws into independent standard normals z. Location,
    spread, shape, tails and dependence are then means of known functions f, and each is tested by
    t = mean f(z) / sqrt(var f / ESS).

    Parameters
    ----------
    samples : DataTree, Dataset or dict
        The draws, each shaped (chain, draw, ...). Labelled elements are matched by label.
    reference : Reference or dict
        A belief, a joint predictive, a solution, or frozen SciPy distributions by name.
    rivals : dict, optional
        Wrong answers by the mistake in words, beside the reference's own. One that fits draws which
        fail becomes the report's ``suspect``.
    false_alarm : float
        The most that right draws may fail, over all the tests together.
    group : str
        The DataTree's group. "predictions" and "posterior_predictive" make this the predictive check.
    seed : int, optional
        Randomises the CDFs of discrete variables.

    Returns
    -------
    Report

    Examples
    --------
    >>> from scipy import stats
    >>> draws = {"x": np.random.default_rng(0).gamma(3, size=(4, 1000))}
    >>> check_draws(draws, {"x": stats.gamma(3)}).verdict
    'pass'
    >>> check_draws(draws, {"x": stats.gamma(4)}, {"a lost Jacobian": {"x": stats.gamma(3)}}).suspect
    'a lost Jacobian'
    """
    if not 0 < scalar("false_alarm", false_alarm) < 1:
        raise ValueError(f"false_alarm must lie between 0 and 1, but is {false_alarm}")
    unknowns = getattr(reference, "given", ())
    variables = drawn_at(samples, variables_of(samples, group), unknowns)
    exact = as_reference(reference, element_shapes(variables))
    shapes = shapes_of(exact)
    given = read_run(variables, shapes, exact)
    run, repeats = _distinct_chains(given)
    subject: Subject = "predictive" if group in PREDICTIVE_GROUPS else "posterior"
    quantities, divergences = tabulate_quantities(run, exact), count_divergences(samples)
    # Predictions of a rare event rightly stand still.
    ess, stuck, frozen = _movement(run, quantities, must_move=subject == "posterior")
    # A stream of its own: the caller may have made the draws with the same seed.
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0xC4EC,)))

    def against(answer: Reference, level: float, run: Run = run) -> Examination:
        scores = score(run, answer, rng)
        if impossible := _impossible_draws(run, scores):
            return Examination(tabulate(impossible), ess, None)
        return examine(stack(scores), score_names(run, scores, answer, subject), level, ess, stuck)

    def fits(rival: Reference) -> bool:
        trial = against(rival, RIVAL_LEVEL)
        return trial.ess >= TRUSTED_ESS and bool((trial.findings["reading"] == "").all())

    examination, length = against(exact, false_alarm), run.size[1]
    hindrances = obstacles(examination.ess, quantities["r_hat"].max(), length, divergences, frozen)
    verdict, reasons = judge_draws(examination, hindrances)
    if verdict == "fail" and np.isfinite(stack(run.draws)).all():
        control = against(exact, min(false_alarm, CONTROL_LEVEL), _exact_run(exact, run, rng))
        if control.findings["failed"].any():
            findings = examination.findings.assign(trusted=False, failed=False)
            examination = replace(examination, findings=findings)
            verdict, reasons = "inconclusive", (UNRESOLVED,)
    suspect = None
    if verdict == "fail":
        suspect = either([name for name, rival in all_rivals(exact, rivals, shapes).items() if fits(rival)])
        if suspect is None and subject == "posterior":
            suspect = lost_correlations(run, exact, examination.ess, rng)
    outcome = Outcome(
        subject,
        verdict,
        reasons + repeats,
        examination.findings,
        suspect,
        quantities=quantities.head(len(quantities) - sum(len(run.names[name]) for name in unknowns)),
        ess=examination.ess if np.isfinite(examination.ess) else None,
        divergences=divergences,
        resolution=examination.resolution if examination.ess >= TRUSTED_ESS else None,
        draws_needed=draws_needed(examination.ess, length) if verdict == "inconclusive" else None,
        false_alarm=false_alarm,
        run=run,
        reference=exact,
    )
    return Report((outcome,), samples=as_tree(samples, given, group))


def diagnose(samples: Samples, reason: str) -> Report:
    """An inconclusive report with diagnostics alone, for draws that have no exact answer.

    Parameters
    ----------
    samples : DataTree, Dataset or dict
        The posterior draws.
    reason : str
        Why they could not be checked.

    Examples
    --------
    >>> diagnose({"x": np.random.default_rng(0).normal(size=(4, 500))}, "No closed form.").verdict
    'inconclusive'
    """
    variables = variables_of(samples, "posterior")
    shapes = element_shapes(variables)
    if not shapes:
        raise ValueError("samples has no variables")
    small = {name: shape for name, shape in shapes.items() if np.prod(shape) <= MOST_DIAGNOSED} or shapes
    run = read_run(variables, small)
    quantities, divergences = tabulate_quantities(run, None), count_divergences(samples)
    ess, _, frozen = _movement(run, quantities, must_move=True)
    # Each paragraph and each bullet becomes one sentence of the report, which wraps it again.
    reasons = [" ".join(part.split()) for part in re.split(r"\n(?=\S)", reason) if part.strip()]
    reasons += obstacles(ess, quantities["r_hat"].max(), run.size[1], divergences, frozen)
    reasons += [
        f"{name} has NaN or infinite draws." for name in small if not np.isfinite(run.draws[name]).all()
    ]
    if large := [name for name in shapes if name not in small]:
        reasons.append(f"Too large to list: {', '.join(large)}.")
    outcome = Outcome(
        "posterior",
        "inconclusive",
        tuple(reasons),
        quantities=quantities,
        ess=ess if np.isfinite(ess) else None,
        divergences=divergences,
        run=run,
    )
    return Report((outcome,), samples=as_tree(samples, run, "posterior"))


def _exact_run(reference: Reference, like: Run, rng: np.random.Generator) -> Run:
    """Right draws, as many as in a run and rounded as its are."""
    with np.errstate(all="ignore"):
        exact = reference.sample(int(np.prod(like.size)), rng)
        draws = {
            name: np.reshape(exact[name], old.shape).astype(old.dtype) for name, old in like.draws.items()
        }
    return replace(like, draws=draws)


def _distinct_chains(run: Run) -> tuple[Run, tuple[str, ...]]:
    """Chains that share a seed are one chain, and counting each would shrink every error bar."""
    values = stack(run.draws)
    first: dict[bytes | int, int] = {}
    for chain in range(run.size[0]):
        moves = np.any(values[:, chain] != values[:, chain, :1])
        first.setdefault(values[:, chain].tobytes() if moves else chain, chain)
    if len(first) == run.size[0]:
        return run, ()
    distinct = replace(run, draws={name: draws[list(first.values())] for name, draws in run.draws.items()})
    return distinct, (
        f"Identical chains were counted once, leaving {len(first)} of {run.size[0]}. Do they share a seed?",
    )


def _movement(run: Run, quantities: pd.DataFrame, must_move: bool) -> tuple[float, bool, list[int]]:
    """ArviZ's smallest ESS, whether a quantity stands still in some chain, and the chains that never move."""
    values = stack(run.draws)
    still = np.all(values == values[..., :1], axis=-1) & must_move
    varies = quantities["ess"].notna().to_numpy()
    ess = float(np.min(quantities["ess"].to_numpy()[varies], initial=np.inf))
    if still.all():
        ess = min(ess, run.size[0])
    return ess, bool(still[varies].any()), np.flatnonzero(still.all(0)).tolist() if run.size[1] > 1 else []


def _impossible_draws(run: Run, scores: Draws) -> list[Rows]:
    """Draws that are not finite or, failing those, outside the support. Either spoils the other scores."""

    def rows(quantity: str, bad: Array, values: Array, fault: str) -> Rows:
        chain, draw = np.argwhere(bad)[0]
        value = np.array2string(values[chain, draw].ravel(), precision=4, threshold=6, max_line_width=200)
        reading = f"{fault}, first at chain {chain}, draw {draw}: {value.strip('[]')}"
        return {
            "quantity": quantity,
            "test": "support",
            "error": float(bad.sum()),
            "limit": 0.0,
            "unit": "draws",
            "reading": reading,
        }

    elements = stack(run.draws)
    found = [
        rows(run.quantities[index], ~np.isfinite(elements[index]), elements[index], "NaN or infinite")
        for index in np.flatnonzero(~np.isfinite(elements).all((1, 2)))
    ]
    outside = {name: np.isnan(values).reshape(*run.size, -1).any(-1) for name, values in scores.items()}
    return found or [
        rows(name, bad, run.draws[name], "outside the support") for name, bad in outside.items() if bad.any()
    ]
