"""Integrate out group effects, no two of which share a row, in time that is linear in their number."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.belief import Array

from ..errors import NoReference
from .elimination import Elimination, GivenScalars

FEWEST_GROUPS = 12


class GroupsOverlap(NoReference):
    """Columns that seemed to share no row do share one at other values of the scalars."""


class Groups:
    """Columns of a design that share no row with each other, chosen from where it is not zero.

    Attributes
    ----------
    columns, others
        Their positions, and those of all the rest.
    owner
        For each row, which of them it has, or -1.
    """

    def __init__(self, pattern: NDArray[np.bool_]) -> None:
        by_column = np.ascontiguousarray(pattern.T)
        chosen: list[int] = []
        self.owner = np.full(len(pattern), -1)
        for column in np.argsort(by_column.sum(axis=1), kind="stable"):
            rows = by_column[column]
            if rows.any() and self.owner[rows].max() < 0:
                self.owner[rows] = len(chosen)
                chosen.append(column)
        self.columns = np.array(chosen, dtype=np.intp)
        self.others = np.setdiff1d(np.arange(pattern.shape[1]), self.columns)
        self._by_owner = np.argsort(self.owner, kind="stable")
        self._starts = np.searchsorted(self.owner[self._by_owner], np.arange(len(chosen)))

    def project(self, entries: Array, rest: Array) -> tuple[Array, Array, Array]:
        """A step of Gram-Schmidt for each column, given each row's one entry in them, over a batch.

        Returns
        -------
        The columns' lengths, the components of ``rest`` along them, and what is left of ``rest``.
        """
        lengths = np.sqrt(self._totals(entries**2))
        units = (entries / lengths[:, self.owner])[..., None]
        along = self._totals(units * rest)
        return lengths, along, rest - units * along[:, self.owner]

    def _totals(self, values: Array) -> Array:
        return np.add.reduceat(values[:, self._by_owner], self._starts, axis=1)

    @cached_property
    def directions(self) -> Array:
        """Rows for a design to multiply: all groups together, each with a tag, and each other column."""
        directions = np.zeros((2 + len(self.others), len(self.columns) + len(self.others)))
        directions[0, self.columns] = 1
        directions[1, self.columns] = np.random.default_rng(0).uniform(1, 2, len(self.columns))
        directions[2 + np.arange(len(self.others)), self.others] = 1
        return directions

    def entries(self, images: Array) -> Array:
        """Each row's one entry, from the images of `directions`. The tags prove that it has no other."""
        entries, tagged = images[..., 0], images[..., 1]
        tags = np.append(self.directions[1, self.columns], 0)[self.owner]
        if np.any(np.abs(tagged - tags * entries) > 1e-9 * np.abs(tagged)):
            raise GroupsOverlap("Which Gaussian variables share a row depends on the other unknowns.")
        return entries


class GroupedElimination(GivenScalars):
    """`Elimination` in two steps: the groups u given the others v, one by one, and then v.

    Each group leaves the row ``length · u + along · (v, 1)``, which is a standard normal.
    """

    def __init__(self, groups: Groups, images: Array, residuals: Array, origin: Array) -> None:
        self.origin, self.size, self._u, self._v = origin, len(origin), groups.columns, groups.others
        rest = np.concatenate([images[..., 2:], residuals[..., None]], axis=2)
        self._lengths, along, left = groups.project(groups.entries(images), rest)
        self._others = Elimination(left[..., :-1], left[..., -1], np.zeros(len(self._v)))
        slopes = -along / self._lengths[..., None]
        self._slopes, self._intercepts = slopes[..., :-1], slopes[..., -1]
        self.misfit = self._others.misfit
        self.log_determinant = self._others.log_determinant + np.log(self._lengths).sum(axis=1)

    @cached_property
    def shift(self) -> Array:
        return self._joined(self._given(self._others.shift), self._others.shift)

    @cached_property
    def sds(self) -> Array:
        return self._joined(np.hypot(1 / self._lengths, self._others.spread(self._slopes)), self._others.sds)

    def spread(self, design: Array) -> Array:
        on_groups = design[..., self._u]
        own = np.sqrt(np.matvec(on_groups**2, self._lengths**-2))
        return np.hypot(own, self._others.spread(design[..., self._v] + on_groups @ self._slopes))

    def colour(self, normals: Array) -> Array:
        v = self._others.colour(normals[:, self._v])
        return self.origin + self._joined(self._given(v) + normals[:, self._u] / self._lengths, v)

    def whiten(self, w: Array) -> Array:
        u, v = (w - self.origin)[:, self._u], (w - self.origin)[:, self._v]
        return self._joined((u - self._given(v)) * self._lengths, self._others.whiten(v))

    def _given(self, v: Array) -> Array:
        return self._intercepts + np.matvec(self._slopes, v)

    def _joined(self, u: Array, v: Array) -> Array:
        w = np.empty((len(u), self.size))
        w[:, self._u], w[:, self._v] = u, v
        return w
