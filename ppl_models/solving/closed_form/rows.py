"""Turn a factor of a conjugate model into rows of data for a family in ``analytic``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from analytic import validation
from analytic.belief import Array

from ...structure import Factor, affine_arrays, residual, spread
from ...structure.conjugacy import KNOWN, Conjugacy
from ...structure.pairs import Role
from . import changes
from .changes import Change


@dataclass(frozen=True)
class Rows:
    """A factor as one family's observations, one row for each entry of ``owner``.

    Attributes
    ----------
    family
        "gaussian", "wishart", "poisson", "gamma", "binomial", "waiting", "categorical" or "multinomial";
        or "known", for data that depend on no unknown.
    change
        From the factor's value to the family's ``y``.
    owner
        The element of the unknowns whose belief each row updates.
    inputs
        The family's other arguments, with one entry for each row.
    setting
        What rows must share to be taken together: a known shape, a multiple of a covariance, a flip, or a
        number of categories.
    width
        The shape of one row of ``y``.
    """

    factor: Factor
    family: str
    change: Change
    owner: NDArray
    inputs: dict[str, Array] = field(default_factory=dict)
    setting: NDArray | float = 0.0
    width: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the family's ``y`` for the whole factor."""
        return self.owner.shape + self.width


@dataclass(frozen=True)
class Batch:
    """Rows that one belief can take in one call. ``slots`` are their places among all the values."""

    owner: int
    family: str
    setting: float
    inputs: dict[str, Array]
    slots: NDArray
    names: list[str]


def regressors(conjugacy: Conjugacy) -> list[Factor]:
    """The Gaussian variables that are weights of a regression: all but the means of Normal-Wisharts."""
    means = [mean for each in conjugacy.of(Role.WISHART) for mean in conjugacy.scaled_by(each)]
    return [variable for variable in conjugacy.scales if variable not in means]


def read_rows(conjugacy: Conjugacy, factor: Factor, elementwise: bool = False) -> Rows:
    """A factor's rows. With ``elementwise``, an MvNormal's correlations are left out."""
    term = conjugacy.terms.get(factor)
    holder = (
        conjugacy.holder(int(term.owner)) if term and factor.kind == "MvNormal" and term.owner >= 0 else None
    )
    if term and holder and holder.kind == "Wishart":
        change = changes.affine(0.0 if len(factor.parents) > 1 else factor.params["mu"].data)
        owner = np.broadcast_to(term.owner, factor.shape[:-1])
        return Rows(factor, "wishart", change, owner, setting=term.coefficient, width=factor.shape[-1:])
    if factor.kind in ("Normal", "MvNormal", "LogNormal"):
        return _gaussian(conjugacy, factor, term.coefficient if term else spread(factor).data, elementwise)
    if term is None:
        return Rows(factor, "known", changes.affine(), np.full(factor.shape, KNOWN))
    known = {name: param.data for name, param in factor.params.items() if hasattr(param, "data")}
    shape = factor.shape[:-1] if factor.kind == "Multinomial" else factor.shape
    owner = np.broadcast_to(term.owner, shape)
    if "p" not in factor.params:
        return _rates(factor, owner, term.coefficient, known)
    trials = {"trials": np.broadcast_to(known.get("n", 1), shape).ravel()}
    if factor.kind in ("Geometric", "NegativeBinomial"):
        return Rows(
            factor, "waiting", changes.affine(factor.kind == "Geometric"), owner, trials, term.flipped
        )
    simplex = next((each for each in conjugacy.of(Role.DIRICHLET) if each.value in factor.parents), None)
    if simplex is None:
        change = changes.second_count(known["n"]) if factor.kind == "Multinomial" else changes.affine()
        return Rows(factor, "binomial", change, owner, trials, term.flipped)
    if factor.kind == "Categorical":
        return Rows(factor, "categorical", changes.affine(), owner, setting=simplex.shape[-1])
    return Rows(factor, "multinomial", changes.affine(), owner, trials, width=simplex.shape[-1:])


def _rates(factor: Factor, owner: NDArray, multiple: Array, known: dict[str, Array]) -> Rows:
    """Counts, or values that a change of variable makes Gamma with the unknown as their rate."""
    if factor.kind == "Poisson":
        exposure = np.broadcast_to(multiple, factor.shape)
        # With no exposure a count is zero whatever the rate, so any rate may take it.
        owner = np.where(exposure == 0, owner.max(initial=KNOWN), owner)
        return Rows(factor, "poisson", changes.affine(), owner, {"exposure": exposure.ravel()})
    _require_positive(factor, multiple)
    shape: Array | float = 1.0
    match factor.kind:
        case "Gamma" | "Exponential":
            change, shape = changes.power(1, multiple), known.get("alpha", 1.0)
        case "InverseGamma":
            change, shape = changes.power(-1, multiple), known["alpha"]
        case "HalfNormal":
            change, shape = changes.power(2, np.sqrt(2) * multiple), 0.5
        case "Weibull":
            change = changes.power(float(known["alpha"].flat[0]), multiple)
        case "Pareto":
            change = changes.logarithm(np.log(known["m"]), 1 / multiple)
        case _:  # Laplace: the distance from the centre is exponential, and each side has half the mass.
            change = Change(
                lambda y: np.abs(y - known["mu"]) / multiple, None, lambda _: -np.log(2 * multiple)
            )
    return Rows(factor, "gamma", change, owner, setting=shape)


def _gaussian(conjugacy: Conjugacy, factor: Factor, scale: Array, elementwise: bool) -> Rows:
    """Rows of a regression whose noise has unit variance, or the variance of their unknown precision.

    A prior is such rows too: the variable minus its mean is seen to be zero.
    """
    mean = residual(factor) if factor.is_free else factor.params["mu"]
    design, offset = affine_arrays(mean, regressors(conjugacy), factor.shape)
    offset = validation.finite(f"the mean of {factor.name}", offset.reshape(factor.shape))
    if factor.kind == "MvNormal" and not elementwise:
        try:
            root = np.linalg.cholesky(scale)
        except np.linalg.LinAlgError:
            raise ValueError(f"the covariance of {factor.name} must be positive definite") from None
        change = changes.whitening(offset, root)
        design = (
            changes.whiten(root, design.T.reshape(design.shape[1], *factor.shape))
            .reshape(design.shape[::-1])
            .T
        )
    else:
        scale = np.sqrt(np.diagonal(scale, axis1=-2, axis2=-1)) if factor.kind == "MvNormal" else scale
        _require_positive(factor, scale)
        change = (changes.logarithm if factor.kind == "LogNormal" else changes.affine)(offset, scale)
        design = design / np.broadcast_to(scale, factor.shape).reshape(-1, 1)
    return Rows(factor, "gaussian", change, conjugacy.owners(factor).reshape(factor.shape), {"X": design})


def _require_positive(factor: Factor, scale: Array) -> None:
    validation.require(
        f"the scale of {factor.name}", scale, (scale > 0) & (scale < np.inf), "positive and finite"
    )


def batches(tables: Sequence[Rows]) -> Iterator[Batch]:
    """Rows from all the factors, gathered by what they update."""
    pieces: dict[tuple[int, str, float], list[tuple[str, dict[str, Array], NDArray]]] = {}
    starts = accumulate((int(np.prod(rows.shape)) for rows in tables), initial=0)
    for rows, start in zip(tables, starts, strict=False):
        owners, settings = rows.owner.ravel(), np.broadcast_to(rows.setting, rows.owner.shape).ravel()
        slots = start + np.arange(np.prod(rows.shape, dtype=int)).reshape(-1, *rows.width)
        for chosen in _groups(owners, settings.astype(float)):
            key = int(owners[chosen][0]), rows.family, float(settings[chosen][0])
            inputs = {name: values[chosen] for name, values in rows.inputs.items()}
            pieces.setdefault(key, []).append((rows.factor.name, inputs, slots[chosen]))
    for key, found in pieces.items():
        names, parts, places = zip(*found, strict=True)
        inputs = (
            parts[0]
            if len(parts) == 1
            else {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
        )
        yield Batch(*key, inputs, np.concatenate(places), list(names))


def _groups(owners: NDArray, settings: NDArray) -> list:
    """Indices of the rows that agree in both. One group is a slice, so that a long design is not copied."""
    order = np.lexsort((settings, owners))
    ends = np.flatnonzero((np.diff(owners[order]) != 0) | (np.diff(settings[order]) != 0)) + 1
    return list(np.split(order, ends)) if len(ends) else [slice(None)] * bool(len(order))
