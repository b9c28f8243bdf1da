"""New observations under a closed-form posterior."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from analytic.belief import Distribution

from ...structure import Factor, Structure
from ...structure.conjugacy import MOST_ENTRIES, Conjugacy
from ..errors import NoReference
from .blocks import Blocks
from .changes import one_hot
from .composite import Composite, Field, Part
from .elementwise import Categories, gather
from .families import viewed
from .rows import Batch, Rows, read_rows


@dataclass(frozen=True)
class JointPredictive(Composite):
    """New values of all observed variables together: a reference."""

    each: Callable[[str], Distribution] | None = None

    def marginal(self, name: str) -> Distribution:
        """One observed variable by itself, elementwise."""
        if name not in self.fields or self.each is None:
            raise ValueError(f"name must be one of {list(self.fields)}, but is {name!r}")
        return self.each(name)


def predictive(blocks: Blocks, structure: Structure, name: str) -> Distribution:
    """Each element of one observed variable by itself."""
    [rows], found = _read(blocks, structure, [structure[name]], elementwise=True)
    pieces = [(batch.slots, _each(blocks, batch)) for batch in found]
    if rows.change.affine is not None:
        return gather(pieces, rows.shape, *rows.change.affine)
    inner = gather(pieces, rows.shape)
    if rows.factor.kind == "Categorical":
        return Categories(inner.mean())
    if rows.factor.kind == "LogNormal" and inner.dist.name == "norm" and (outward := rows.change.outward):
        median = outward(inner.mean())
        return stats.lognorm(structure[name].params["sigma"].data * inner.std(), scale=median)
    raise NoReference(
        f"The predictive of `{name}` is not a standard distribution. Draw from it with "
        "`pm.sample_posterior_predictive(solution.to_datatree(), model)`."
    )


def joint_predictive(blocks: Blocks, structure: Structure) -> JointPredictive:
    """All observed variables together."""
    tables, found = _read(blocks, structure, structure.observed, elementwise=False)
    counts = Counter(batch.owner for batch in found)
    if mixed := sorted({name for batch in found if counts[batch.owner] > 1 for name in batch.names}):
        raise NoReference(
            f"{mixed} see one unknown through unlike likelihoods, so they have no joint predictive."
        )
    for rows in tables:
        if rows.family == "waiting" or rows.change.outward is None:
            raise NoReference(
                f"There is no joint predictive for a {rows.factor.kind}, as `{rows.factor.name}` is."
            )
    fields = {rows.factor.name: Field(rows.factor.shape, rows.change, rows.shape) for rows in tables}
    parts = [Part(_together(blocks, batch), {"y": batch.slots}) for batch in found]
    return JointPredictive(fields, parts, True, lambda name: predictive(blocks, structure, name))


def _read(
    blocks: Blocks, structure: Structure, factors: list[Factor], elementwise: bool
) -> tuple[list[Rows], list[Batch]]:
    old = blocks.conjugacy
    new = old if structure is old.structure else Conjugacy(structure)
    if new.breaches or list(new.links.values()) != list(old.links.values()):
        raise NoReference("At the new data, the model is not the conjugate one that was solved.")
    blocks.require_room(factors)
    if empty := [each.name for each in factors if each.size == 0]:
        raise NoReference(f"{empty} have no rows to predict. Give some as new_data.")
    tables = [_as_counts(read_rows(new, each, elementwise)) for each in factors]
    found = blocks.batches(tables)
    if sum(batch.slots.size for batch in found) < sum(np.prod(rows.shape) for rows in tables):
        raise NoReference("Some observations depend on no unknown, so they have no posterior predictive.")
    return tables, found


def _as_counts(rows: Rows) -> Rows:
    """Categories are predicted as rows of counts with one trial."""
    if rows.family != "categorical":
        return rows
    width = int(rows.setting)
    if rows.owner.size * width > MOST_ENTRIES:
        raise NoReference(f"Rows times categories may be {MOST_ENTRIES:,} at most. Give fewer as new_data.")
    trials = {"trials": np.ones(rows.owner.size)}
    return replace(
        rows, family="multinomial", change=one_hot(width), inputs=trials, setting=0.0, width=(width,)
    )


def _together(blocks: Blocks, batch: Batch) -> Any:
    inputs: dict[str, Any] = batch.inputs or {"size": len(batch.slots)}
    return viewed(blocks.beliefs[batch.owner], batch).joint_predictive(**inputs)


def _each(blocks: Blocks, batch: Batch) -> Distribution:
    if batch.family in ("multinomial", "wishart"):
        return _together(blocks, batch).marginal("y")
    return viewed(blocks.beliefs[batch.owner], batch).predictive(**batch.inputs)
