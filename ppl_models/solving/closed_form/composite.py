"""Independent references, each over some of a model's values, as one reference in the model's names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytic import validation
from analytic.belief import Array, Draws, Seed

from .changes import Change


class Field(NamedTuple):
    """A variable of the model: its shape, and its change to the families' terms, with the shape there."""

    shape: tuple[int, ...]
    change: Change
    inner_shape: tuple[int, ...]


class Part(NamedTuple):
    """A reference, and for each of its own names, where the values lie among all fields end to end."""

    reference: Any
    slots: dict[str, NDArray]


@dataclass(frozen=True)
class Composite:
    """The product of its parts. With ``shared_first``, each part's first scores precede all later ones."""

    fields: dict[str, Field]
    parts: Sequence[Part]
    shared_first: bool = False

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws, by name."""
        rng, spans = np.random.default_rng(rng), self._spans()
        values = np.empty((size, sum(map(len, spans.values()))))
        for reference, slots in self.parts:
            for name, draws in reference.sample(size, rng).items():
                values[:, slots[name]] = draws
        with np.errstate(over="ignore"):
            return {
                name: field.change.outward(values[:, spans[name]].reshape(size, *field.inner_shape))  # type: ignore[misc]
                for name, field in self.fields.items()
            }

    def logpdf(self, /, **point: ArrayLike) -> Array:
        """The joint log density, over any leading axes."""
        given, values = self._inward(point)
        with np.errstate(all="ignore"):
            total = sum(reference.logpdf(**_pick(values, slots)) for reference, slots in self.parts)
            for name, field in self.fields.items():
                terms = np.broadcast_to(field.change.log_slope(given[name]), given[name].shape)
                total = total + terms.sum(axis=tuple(range(-len(field.shape), 0)))
        return np.where(np.isnan(total), -np.inf, total)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Draws as independent standard normals."""
        rng, (_, values) = np.random.default_rng(rng), self._inward(draws)
        lead = values.shape[:-1]
        scores, ranks = np.empty(values.shape), np.full(values.shape[-1], -1)
        for reference, slots in self.parts:
            for name, found in reference.standardize(rng, **_pick(values, slots)).items():
                # A simplex or a symmetric matrix has fewer scores than values.
                count = prod(np.shape(found)[len(lead) :])
                places = slots[name].ravel()[:count]
                scores[..., places], ranks[places] = np.reshape(found, (*lead, count)), np.arange(count)
        result = {}
        for name, span in self._spans().items():
            places = span[ranks[span] >= 0]
            places = places[np.argsort(ranks[places], kind="stable")] if self.shared_first else places
            result[name] = scores[..., places if self.fields[name].inner_shape else places[0]]
        return result

    def rivals(self) -> dict[str, Self]:
        """Each mistake that a part knows, made in every part that knows it."""
        known = [part.reference.rivals() for part in self.parts]
        return {
            mistake: replace(
                self,
                parts=[
                    Part(own.get(mistake, part.reference), part.slots)
                    for own, part in zip(known, self.parts, strict=True)
                ],
            )
            for mistake in dict.fromkeys(mistake for own in known for mistake in own)
        }

    def _spans(self) -> dict[str, NDArray]:
        sizes = [prod(field.inner_shape) for field in self.fields.values()]
        return {
            name: np.arange(end - size, end)
            for name, size, end in zip(self.fields, sizes, accumulate(sizes), strict=True)
        }

    def _inward(self, point: dict[str, ArrayLike]) -> tuple[Draws, Array]:
        """The values as given, and in the families' terms, end to end."""
        given, pieces = {}, []
        for name, field in self.fields.items():
            if name not in point:
                raise ValueError(f"{name!r} is missing: values are needed for all of {list(self.fields)}")
            given[name] = value = validation.numbers(name, point[name])
            lead = value.shape[: value.ndim - len(field.shape)]
            if value.shape != lead + field.shape:
                raise ValueError(f"{name} must end in shape {field.shape}, but has shape {value.shape}")
            with np.errstate(all="ignore"):
                pieces.append(np.reshape(field.change.inward(value), (*lead, prod(field.inner_shape))))
        lead = np.broadcast_shapes(*(piece.shape[:-1] for piece in pieces))
        return given, np.concatenate(
            [np.broadcast_to(each, (*lead, each.shape[-1])) for each in pieces], axis=-1
        )


def _pick(values: Array, slots: dict[str, NDArray]) -> Draws:
    return {name: values[..., places] for name, places in slots.items()}
