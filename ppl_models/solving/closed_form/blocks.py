"""Update each independent block of a conjugate model with the rows that belong to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import analytic as an
from analytic.belief import Array
from analytic.gamma_noise import GammaNoise

from ...structure import Factor, evaluate
from ...structure.conjugacy import KNOWN, MOST_ENTRIES, Conjugacy
from ...structure.folding import Folder
from ...structure.pairs import Role
from ...structure.printing import names
from ..errors import NoReference
from .families import restored, viewed
from .rows import Batch, Rows, batches, read_rows, regressors

MOST_WEIGHTS = 5_000
# A Gamma this faint adds nothing to a float, so its update is what the data add to an improper prior.
_FAINT = GammaNoise(1e-300, 1e-300)


class Blocks:
    """The posterior of each block.

    Attributes
    ----------
    beliefs
        By the element that owns the block. KNOWN owns the weights whose scales are known.
    weights
        The elements that are weights of regressions, in the order of a design's columns.
    columns
        For each owner of a regression, which of those weights are in it.
    """

    def __init__(self, conjugacy: Conjugacy) -> None:
        self.conjugacy = conjugacy
        variables = regressors(conjugacy)
        self.weights = _joined([conjugacy.elements[each] for each in variables])
        owners = _joined([conjugacy.scales[each] for each in variables])
        self.columns = {int(owner): np.flatnonzero(owners == owner) for owner in np.unique(owners)}
        self.is_improper = any(each.kind in ("Flat", "HalfFlat") for each in conjugacy.roles)
        self.require_room(list(conjugacy.structure.factors.values()))

        self.beliefs: dict[Any, Any] = {}
        for variable in conjugacy.roles:
            with _blaming([variable.name], "prior"):
                self.beliefs |= _priors(conjugacy, variable)
        self._log_evidence = 0.0
        priors = [read_rows(conjugacy, each) for each in variables if each.kind != "Flat"]
        self._tables = [read_rows(conjugacy, each) for each in conjugacy.structure.observed]
        seen, assumed = self.batches(self._tables), self.batches(priors)
        # Whatever bears on a precision alone comes first, and leaves the prior of its regression.
        self._absorb([each for each in seen if each.family != "gaussian"], _values(self._tables), True)
        self.beliefs |= {owner: self._open_regression(owner) for owner in self.columns}
        self._absorb(assumed, _values(priors), False)
        self._absorb([each for each in seen if each.family == "gaussian"], _values(self._tables), True)
        self._require_proper()
        self._log_evidence += sum(self._log_jacobian(rows) for rows in self._tables)
        self._inert = {rows.factor: mask for rows in self._tables if (mask := self._is_inert(rows)).any()}
        del self._tables

    def log_evidence(self, point: dict[str, Array]) -> float | None:
        """log p(data). Rows that no unknown reaches add PyMC's log density, the same at any point."""
        if self.is_improper:
            return None
        values = {each.value: point[each.name] for each in self.conjugacy.roles}
        total = self._log_evidence
        for factor, mask in self._inert.items():
            [terms] = evaluate([Folder({})(factor.logp())], values)
            total += terms.sum() if mask.all() else terms[mask].sum()
        return float(total)

    def require_room(self, factors: Sequence[Factor]) -> None:
        """Refuse a design that is too large to hold."""
        width = len(self.weights)
        height = sum(each.size for each in factors if each.kind in ("Normal", "MvNormal", "LogNormal"))
        if width > MOST_WEIGHTS or width * height > MOST_ENTRIES:
            raise NoReference(
                f"The model is conjugate, but its design is {height:,} x {width:,}, and the limits are "
                f"{MOST_WEIGHTS:,} Gaussian unknowns and {MOST_ENTRIES:,} entries."
            )

    def batches(self, tables: Sequence[Rows]) -> list[Batch]:
        """The rows that some block takes, each design cut down to its block's columns."""
        found = []
        for batch in batches(tables):
            if batch.family == "gaussian":
                columns, design = self.columns.get(batch.owner, _joined([])), batch.inputs["X"]
                if len(columns) < design.shape[1]:
                    if np.delete(design, columns, axis=1).any():
                        raise NoReference(f"{batch.names} mix unknowns that have different scales.")
                    design = design[:, columns]
                batch = replace(batch, inputs={"X": design})
                if not len(columns):
                    batch = replace(batch, family="precision", inputs={})
            if batch.owner != KNOWN or batch.family == "gaussian":
                found.append(batch)
        return found

    def _is_inert(self, rows: Rows) -> NDArray:
        return np.asarray((rows.owner == KNOWN) & (rows.family != "gaussian" or KNOWN not in self.columns))

    def _log_jacobian(self, rows: Rows) -> float:
        terms = np.broadcast_to(rows.change.log_slope(rows.factor.data), rows.factor.shape)
        return float(terms[~self._is_inert(rows)].sum())

    def _open_regression(self, owner: int) -> Any:
        """A regression that knows nothing yet of its weights."""
        size = len(self.columns[owner])
        if owner == KNOWN:
            return an.LinearRegression(precision=0, noise_precision=1).with_columns(size)
        noise = GammaNoise(self.beliefs[owner].shape, self.beliefs[owner].rate)
        # The constructor refuses an improper Gamma.
        return an.NormalGammaRegression.flat().with_columns(size)._replace(_noise=noise)

    def _absorb(self, found: list[Batch], values: Array, is_data: bool) -> None:
        for batch in found:
            belief, data = self.beliefs[batch.owner], {"y": values[batch.slots], **batch.inputs}
            with _blaming(batch.names, "data" if is_data else "prior"):
                if batch.family == "multinomial" and np.any(data["y"].sum(axis=1) != data.pop("trials")):
                    raise ValueError("the counts in each row must sum to n")
                if isinstance(belief, GammaNoise) and not belief.is_proper:
                    gain = viewed(_FAINT, batch).update(**data)
                    shape, rate = gain.shape - _FAINT.shape, gain.rate - _FAINT.rate
                    self.beliefs[batch.owner] = GammaNoise(belief.shape + shape, belief.rate + rate)
                    continue
                prior = viewed(belief, batch)
                if is_data and not self.is_improper:
                    self._log_evidence += prior.log_evidence(**data)
                self.beliefs[batch.owner] = restored(prior.update(**data), batch)

    def _require_proper(self) -> None:
        for owner, belief in self.beliefs.items():
            if belief.is_proper and (owner not in self.columns or _is_identified(belief)):
                continue
            elements = {owner, *self.weights[self.columns.get(owner, [])]}
            inside = [
                v for v, numbers in self.conjugacy.elements.items() if elements.intersection(numbers.flat)
            ]
            if flat := [each for each in inside if each.kind in ("Flat", "HalfFlat")] or [
                each
                for each in self.conjugacy.scales
                if each.kind == "Flat" and owner in self.conjugacy.scales[each]
            ]:
                raise NoReference(
                    f"The posterior is improper: the data do not settle the flat prior of {names(flat)}."
                )
            raise NoReference(
                f"The priors of {names(inside)} are too weak to settle them in double precision."
            )


def _is_identified(regression: Any) -> bool:
    try:
        return bool(np.isfinite(regression.mean).all())
    except ValueError:
        return False


def _joined(arrays: Sequence[NDArray]) -> NDArray:
    return np.concatenate([np.empty(0, int), *(each.ravel() for each in arrays)])


def _values(tables: Sequence[Rows]) -> Array:
    """Every row's ``y``, end to end. A prior's residual is seen to be zero."""
    given = [rows.factor.data if rows.factor.is_observed else np.zeros(rows.factor.shape) for rows in tables]
    with np.errstate(all="ignore"):
        return _joined(
            [np.asarray(rows.change.inward(each), float) for rows, each in zip(tables, given, strict=True)]
        )


@contextmanager
def _blaming(variables: list[str], part: str) -> Iterator[None]:
    """Put the model's own names on what a family finds wrong."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in the {part} of {', '.join(map(repr, variables))}: {error}") from None


def _priors(conjugacy: Conjugacy, variable: Factor) -> dict[int, Any]:
    """The prior of each block that a variable owns."""
    role, elements = conjugacy.roles[variable], conjugacy.elements[variable]
    if role is Role.GAUSSIAN:
        return {}
    params = [param.data for param in variable.params.values()]
    if role is Role.WISHART:
        return {
            int(elements.flat[0]): _wishart(conjugacy, variable, float(params[0]), params[1] @ params[1].T)
        }
    if role is Role.DIRICHLET:
        rows = zip(
            elements[..., 0].flat,
            np.broadcast_to(params[0], variable.shape).reshape(-1, variable.shape[-1]),
            strict=True,
        )
        return {int(owner): an.DirichletMultinomial(alpha=alpha) for owner, alpha in rows}
    first, second = {
        "Uniform": lambda: (1.0, 1.0),
        "Gamma": lambda: (params[0], 1 / params[1]),
        "Exponential": lambda: (1.0, 1 / params[0]),
        "Flat": lambda: (0.0, 0.0),
        "HalfFlat": lambda: (1 / conjugacy.links.get(variable, 1.0), 0.0),
    }.get(variable.kind, lambda: params)()
    pairs = np.broadcast(elements, first, second)
    if role is Role.BETA:
        return {int(owner): an.BetaBinomial(alpha=a, beta=b) for owner, a, b in pairs}
    family: Any = an.GammaPoisson if params else GammaNoise
    return {int(owner): family(shape=float(a), rate=float(b)) for owner, a, b in pairs}


def _wishart(conjugacy: Conjugacy, precision: Factor, df: float, scale: Array) -> Any:
    means = conjugacy.scaled_by(precision)
    if not means:
        return an.WishartPrecision(df=df, scale=scale, known_mean=np.zeros(len(scale)))
    if means[0].kind == "Flat":
        return an.NormalWishart(mean=np.zeros(len(scale)), kappa=0, df=df, scale=scale)
    centre = np.broadcast_to(means[0].params["mu"].data, means[0].shape)
    kappa = 1 / float(conjugacy.terms[means[0]].coefficient)
    return an.NormalWishart(mean=centre, kappa=kappa, df=df, scale=scale)
