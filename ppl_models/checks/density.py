"""Is the model right? Compare its log density with an exact answer's, without MCMC."""

from dataclasses import dataclass

import numpy as np
import pymc as pm

from analytic.validation import scalar

from .findings import Outcome, Rows, tabulate
from .joint_density import JointDensity
from .matching import Link, match, model_shapes, to_model
from .points import Points, choose_points, jitter, log_density
from .reference import Array, Reference, ReferenceLike, Rivals, all_rivals, as_reference, shapes_of
from .report import Report
from .suspects import either
from .verdicts import COARSEST, judge_density, judge_evidence
from .wording import number

# The tolerance is this many times the estimated rounding error...
SAFETY = 16
# ...and allows ten correct digits for the closed form's own parameters, whose rounding cannot be seen here.
FLOOR = 1e-10
# Where the reference ends, a model's density this far below the bulk's is as good as none.
NEGLIGIBLE = 30
MOST_SHOWN = 3


def check_density(
    model: pm.Model,
    reference: ReferenceLike,
    log_evidence: float | None = None,
    rivals: Rivals | None = None,
    seed: int | None = 0,
) -> Report:
    """Test whether a model's posterior is an exact distribution.

    By Bayes' rule, log p(θ, y) - log p(θ | y) = log p(y) at every θ. The first term is PyMC's and the second
    the reference's. A difference that varies means that they disagree, and a constant but wrong one means
    that the evidence is off. It is evaluated in the bulk and out to a million standard deviations.

    Parameters
    ----------
    model : pm.Model
        The model, with its data.
    reference : Reference or dict
        The exact posterior of all free variables. A name may also be that of a ``Deterministic`` which is
        the exponential of a free variable.
    log_evidence : float, optional
        The exact log p(y), to be checked too.
    rivals : dict, optional
        Wrong answers by the mistake in words, beside the reference's own. One that is the model's true
        posterior becomes the report's ``suspect``.
    seed : int, optional
        Chooses the points.

    Returns
    -------
    Report
        Its ``tolerance`` comes from an estimate of the rounding error.

    Examples
    --------
    >>> from scipy import stats
    >>> with pm.Model() as model:
    ...     _ = pm.Binomial("y", 8, pm.Beta("theta", 2, 3), observed=3)
    >>> check_density(model, {"theta": stats.beta(5, 8)}).verdict
    'pass'
    >>> check_density(model, {"theta": stats.beta(5, 8.001)}).verdict
    'fail'
    """
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a pm.Model, but is {type(model).__name__}")
    if log_evidence is not None:
        log_evidence = scalar("log_evidence", log_evidence)
    shapes = model_shapes(model)
    exact = as_reference(reference, shapes)
    links = match(model, exact, shapes)
    whole = [rv.name for rv in model.free_RVs if not rv.dtype.startswith("float")]
    points = choose_points(exact, whole, np.random.default_rng(seed))

    joint = _evaluate_model(JointDensity(model), links, points)
    gap = _compare(joint, exact, points)
    if gap.failed == ["tails"]:
        # As written, log(1 - sigmoid(x)) and the like overflow out there. PyMC samples a rewritten graph.
        joint = _evaluate_model(JointDensity(model, stabilize=True), links, points)
        gap = _compare(joint, exact, points)

    findings, suspect = tabulate(gap.rows), None
    verdict, reasons = judge_density(findings, gap.tolerance, len(points.group))
    if verdict == "fail":
        candidates = all_rivals(exact, rivals, shapes_of(exact)).items()
        suspect = either([mistake for mistake, rival in candidates if _compare(joint, rival, points).agrees])
    outcomes = [Outcome("density", verdict, reasons, findings, suspect, gap.tolerance, gap.by_point)]
    if log_evidence is not None and verdict != "fail" and np.isfinite(gap.constant):
        limit = gap.tolerance + FLOOR * abs(log_evidence)
        outcomes.append(judge_evidence(log_evidence, gap.constant, limit, verdict))
    return Report(tuple(outcomes))


@dataclass(frozen=True)
class _Evaluation:
    """A log density at each point, and an estimate of its rounding error."""

    density: Array
    rounding: Array


@dataclass(frozen=True)
class _Gap:
    """How the model's log density differs from a reference's."""

    constant: float
    tolerance: float
    rows: list[Rows]
    by_point: Array | None = None

    @property
    def failed(self) -> list[str]:
        return [rows["test"] for rows in self.rows if abs(rows["error"]) > rows["limit"]]

    @property
    def agrees(self) -> bool:
        return not self.failed and self.tolerance <= COARSEST


def _change(before: Array, after: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(np.abs(after - before), nan=0, posinf=0)


def _evaluate_model(joint: JointDensity, links: list[Link], points: Points) -> _Evaluation:
    """Rounding is what the last digits of the parameters and the data change, and what the sums lose."""
    values, log_jacobian = to_model(links, points.values)
    density, lost = joint(values)
    moved, _ = joint({name: jitter(column) for name, column in values.items()}, jittered=True)
    rounding = _change(density, moved) + lost
    return _Evaluation(density + log_jacobian, rounding)


def _evaluate_reference(reference: Reference, points: Points) -> _Evaluation:
    density = log_density(reference, points.values)
    moves = [{name: jitter(column, salt) for name, column in points.values.items()} for salt in (2, 3, 4)]
    return _Evaluation(
        density, np.max([_change(density, log_density(reference, one)) for one in moves], axis=0)
    )


def _compare(joint: _Evaluation, reference: Reference, points: Points) -> _Gap:
    exact = _evaluate_reference(reference, points)
    inside, bulk = np.isfinite(exact.density), points.group == 0
    shared = inside & np.isfinite(joint.density)
    if not (inside & bulk).any():
        return _Gap(np.nan, np.inf, [])
    anchor = shared & bulk
    with np.errstate(invalid="ignore"):
        difference = joint.density - exact.density
    constant = float(np.median(difference[anchor])) if anchor.any() else np.nan
    typical = np.median(exact.density[inside & bulk])

    # One point's estimate can be small by luck, so it takes the largest among the points like it.
    rounding = np.zeros(points.group.max() + 1)
    np.maximum.at(rounding, points.group[shared], (joint.rounding + exact.rounding)[shared])
    drop = np.abs(np.where(inside, exact.density, typical) - typical)
    limit = SAFETY * np.maximum(rounding[points.group], rounding[0]) + FLOOR * (1 + drop)
    error = np.where(shared, difference - np.nan_to_num(constant), 0)
    error[inside & ~shared] = -np.inf
    error[(exact.density == -np.inf) & (joint.density - constant > typical - NEGLIGIBLE)] = np.inf

    # A ray can end back among the bulk, and such a point is named only if no farther one fails.
    far = ~bulk & (~shared | (drop > drop[bulk].max()))
    tails = far if np.any(np.abs(error[far]) > limit[far]) else ~bulk
    rows = []
    for test, region in (("bulk", bulk), ("tails", tails)):
        if region.any():
            worst = np.flatnonzero(region)[np.argmax(np.abs(error[region]) / limit[region])]
            rows.append(_finding(test, points, int(worst), error[worst], limit[worst]))
    return _Gap(
        constant, float(limit[bulk].max()), rows, np.array([drop, error, limit])[:, inside | (error != 0)]
    )


def _finding(test: str, points: Points, index: int, error: float, limit: float) -> Rows:
    variables = list(points.values.items())[:MOST_SHOWN]
    place = ", ".join(f"{name} = {_show(values, index, points.group == 0)}" for name, values in variables)
    if np.isfinite(error):
        reading = f"the model's is too {'high' if error > 0 else 'low'} at {place}"
    else:
        reading = f"only the {'model' if error > 0 else 'exact answer'} allows {place}"
    quantity = f"Density in the {test}"
    return {
        "quantity": quantity,
        "test": test,
        "error": error,
        "limit": limit,
        "unit": "nats",
        "reading": reading,
    }


def _show(values: Array, index: int, bulk: Array) -> str:
    """A variable's first few elements at one point, with the digits that tell it from other points."""
    flat = values.reshape(len(values), -1)[:, :MOST_SHOWN]
    spreads = np.minimum(np.abs(flat[index] - flat[bulk]).mean(0), np.abs(flat[index]))
    text = ", ".join(map(number, flat[index], spreads))
    return f"[{text}{', ...' * (values[0].size > MOST_SHOWN)}]" if values.ndim > 1 else text
