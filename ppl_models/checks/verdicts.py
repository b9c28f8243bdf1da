"""From findings to a verdict, and from several verdicts to the place of the fault."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, floor, isfinite, log10

import pandas as pd

from .battery import PASSING_ESS, SHORTEST_CHAIN, TRUSTED_ESS, Examination
from .findings import Outcome, Subject, Verdict, tabulate
from .probes import LOCATION, SHAPES, SPREAD

# In the order of blame: a wrong model spoils the draws, and wrong draws spoil the predictions.
PLACES: dict[Subject, str] = {
    "density": "the model",
    "evidence": "the evidence constant",
    "posterior": "the sampler",
    "predictive": "the predictive code",
}
MOST_REASONS = 3
DISAGREEING = 1.3
# A log density that is this uncertain could hide a shift of a few hundredths of a standard deviation.
COARSEST = 0.05


def failures(findings: pd.DataFrame) -> tuple[str, ...]:
    """The worst failed tests in words, one of each kind."""
    failed = findings[findings["failed"]]
    # A shape's reading presupposes the right location and spread.
    misplaced = failed.loc[failed["test"].isin([LOCATION.test, SPREAD.test]), "quantity"]
    knock_on = failed["test"].isin([probe.test for probe in SHAPES]) & failed["quantity"].isin(misplaced)
    worst = failed[~knock_on].drop_duplicates("reading").head(MOST_REASONS)
    reasons = [
        f"{row['quantity']}: {row['reading']}{_amount(abs(row['error']), row['limit'], row['unit'])}."
        for row in worst.to_dict("records")
    ]
    if len(failed) > len(worst):
        reasons.append(f"In all, {len(failed)} tests failed; report.findings lists them.")
    return tuple(reasons)


def _amount(error: float, limit: float, unit: str) -> str:
    if limit == 0:
        return f" ({error:,.0f} in all)"
    return f" ({error:.3g} {unit}; the limit is {limit:.3g})" if isfinite(error) else ""


def draws_needed(ess: float, length: int) -> int | None:
    """About how many draws a chain give a passing ESS. A low ESS is overestimated, hence the margin."""
    if ess >= PASSING_ESS:
        return None
    margin = 1.5 if ess >= TRUSTED_ESS else 2
    needed = max(margin * length * PASSING_ESS / max(ess, 1), SHORTEST_CHAIN)
    step = 10 ** (floor(log10(needed)) - 1)
    return ceil(needed / step) * step


def obstacles(
    ess: float, r_hat: float, length: int, divergences: int | None, frozen: Sequence[int]
) -> list[str]:
    """What keeps a run from a pass, and what would mend it."""
    reasons = []
    if needed := draws_needed(ess, length):
        if frozen:
            which = f"Chain {frozen[0]} is" if len(frozen) == 1 else f"{len(frozen)} chains are"
            reasons.append(f"{which} stuck at one point, which the sampler's settings must mend first.")
        shortfall = (
            f"Chains of {length} draws are too short to show how they mix (the shape is chain, draw)"
            if length < SHORTEST_CHAIN
            else f"The slowest mean or spread has an effective sample size of {floor(ess)}, and a pass needs "
            f"{PASSING_ESS}"
        )
        remedy = (
            f"The chains disagree (R-hat {r_hat:.2f}), so do not use these draws. It would take at least "
            f"{needed:,} draws a chain, and no length helps chains that are trapped apart"
            if r_hat > DISAGREEING
            else f"About {needed:,} draws a chain would settle it"
        )
        reasons.append(f"{shortfall}. {remedy}.")
    if divergences:
        reasons.append(
            f"{divergences:,} divergent transition{'s' * (divergences > 1)}: the sampler may have missed a "
            "region. Raise target_accept or reparameterise the model."
        )
    return reasons


def judge_draws(examination: Examination, hindrances: list[str]) -> tuple[Verdict, tuple[str, ...]]:
    """A trusted test that fails is a fail. Without one, any doubt is inconclusive."""
    findings = examination.findings
    if findings["failed"].any():
        return "fail", failures(findings)
    if hindrances:
        return "inconclusive", tuple(hindrances)
    if findings["reading"].iloc[0]:
        row = findings.iloc[0]
        doubt = f"{row['quantity']} looks {row['reading']}, but mixes too slowly to be sure."
        return "inconclusive", (doubt, "About four times the draws would settle it.")
    return "pass", (f"No test failed. A shift of {examination.resolution:.2g} sd would have been caught.",)


def judge_density(findings: pd.DataFrame, tolerance: float, points: int) -> tuple[Verdict, tuple[str, ...]]:
    """A difference beyond rounding is a fail. Agreement counts only if rounding is small."""
    if findings["failed"].any():
        return "fail", failures(findings)
    if tolerance > COARSEST:
        return "inconclusive", (
            f"Rounding alone could move the log density by {tolerance:.2g}, too coarse a tolerance to mean "
            "anything. Centre and scale the data.",
        )
    spread = findings.loc[findings["test"] == "bulk", "error"].abs().max()
    return "pass", (
        f"Agrees at {points} points, far tails included: to {spread:.1e} in the bulk, "
        f"tolerance {tolerance:.1e}.",
    )


def judge_evidence(claimed: float, implied: float, tolerance: float, density: Verdict) -> Outcome:
    """Compare a log evidence with the density check's constant. Agreement is as sure as that check is."""
    error = claimed - implied
    reading = "too high" if error > 0 else "too low"
    row = {"quantity": "Log evidence", "test": "constant", "error": error, "limit": tolerance}
    verdict: Verdict = "fail" if abs(error) > tolerance else density
    reason = f"Given as {claimed:.12g}, and the model implies {implied:.12g} (tolerance {tolerance:.1e})."
    return Outcome("evidence", verdict, (reason,), tabulate([row | {"unit": "nats", "reading": reading}]))


def reconcile(outcomes: Sequence[Outcome]) -> tuple[Outcome, ...]:
    """The outcomes in the order of blame.

    Predictive draws inherit the posterior's mixing and hide it under noise. If the posterior's error bars
    cannot be trusted, then neither can theirs.
    """
    ordered = sorted(outcomes, key=lambda outcome: list(PLACES).index(outcome.subject))
    slow = any(
        one.subject == "posterior" and one.ess is not None and one.ess < TRUSTED_ESS for one in ordered
    )
    return tuple(_distrust(one) if slow and one.subject == "predictive" else one for one in ordered)


def _distrust(outcome: Outcome) -> Outcome:
    findings = outcome.findings
    certain = findings["ess"].isna()
    if outcome.verdict != "fail" or (findings["failed"] & certain).any():
        return outcome
    reason = "These draws look wrong, but the posterior draws behind them mix too slowly to be sure."
    findings = findings.assign(trusted=certain, failed=False)
    return replace(outcome, verdict="inconclusive", reasons=(reason,), findings=findings, suspect=None)


def overall(outcomes: Sequence[Outcome]) -> Verdict:
    """The worst of the verdicts."""
    verdicts = {outcome.verdict for outcome in outcomes}
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass"


def blamed(outcomes: Sequence[Outcome]) -> Outcome | None:
    """The first check that failed."""
    return next((outcome for outcome in outcomes if outcome.verdict == "fail"), None)


def headline(outcomes: Sequence[Outcome]) -> str:
    """The verdict in plain words. For a fail, it begins with where the fault lies."""
    verdicts = {outcome.subject: outcome.verdict for outcome in outcomes}
    culprit = blamed(outcomes)
    if culprit is None:
        if any(one.run is not None and one.reference is None for one in outcomes):
            return "There is no exact answer to check these draws against."
        if overall(outcomes) == "inconclusive":
            return "No fault was shown, but this run could have missed one."
        nouns = {
            "density": "model",
            "evidence": "evidence",
            "posterior": "draws",
            "predictive": "predictions",
        }
        *most, last = (f"the {nouns[subject]}" for subject in verdicts)
        return f"The exact answer agrees with {', '.join(most)}{' and ' * bool(most)}{last}."
    place = f"The fault lies in {PLACES[culprit.subject]}"
    if culprit.subject == "density":
        return f"{place}: its density and the exact answer disagree."
    if culprit.subject == "evidence":
        return f"{place}: the posterior is right, but the log evidence is not."
    if culprit.subject == "posterior":
        cleared = verdicts.get("density") == "pass"
        return (
            f"{place}: the density is right, but the draws are not."
            if cleared
            else f"{place}, or in what it was given."
        )
    cleared = verdicts.get("posterior") == "pass"
    return (
        f"{place}: the posterior draws are right."
        if cleared
        else f"{place}, or in the draws that it was given."
    )
