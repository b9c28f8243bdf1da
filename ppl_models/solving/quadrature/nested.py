"""Integrate one scalar after another: the density on a line is the mass of the lines inside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytic.belief import Array

from .adaptive import Goal, tabulate
from .modes import Modes
from .table import Index, Table
from .target import Target, batches

_CUTS = np.array([-6.5, -2.2, 2.2, 6.5])
_LINES_AT_ONCE = 4000


class Nested:
    """Conditional densities of the scalars, taken in one order.

    ``shift`` moves every first cut, so that runs with different shifts share no node.
    """

    def __init__(self, target: Target, modes: Modes, order: Sequence[int], shift: float = 0.0) -> None:
        self.target, self.order = target, list(order)
        self.cuts = _CUTS * (1 + shift / 5) + shift
        self.points, self.log_masses = modes.points[:, self.order], modes.log_masses
        # Triangular frames: a row moves its own scalar and those inside it.
        self.roots = np.linalg.qr(modes.frames[:, :, self.order], mode="r")

    def conditional(self, outer: Array, tolerance: float, goal: Goal | None = None) -> Table:
        """The density of the next scalar given each row of values for those before it."""
        return self._tabulate(outer, np.full(len(outer), tolerance), goal)

    def _tabulate(self, outer: Array, tolerance: Array, goal: Goal | None = None) -> Table:
        def density(line: Index, x: Array, tolerance: Array) -> Array:
            return self._log_mass(np.column_stack([outer[line], x]), tolerance)

        goal = goal or Goal()
        low, high = np.clip(goal.limits, *self.target.limits[self.order[outer.shape[1]]])
        goal = replace(goal, limits=(low, high))
        return tabulate(density, *self._first_cuts(outer, low, high), tolerance, goal)

    def _log_mass(self, outer: Array, tolerance: Array) -> Array:
        if outer.shape[1] == len(self.order):
            return self.target(outer[:, np.argsort(self.order)])
        parts = batches(len(outer), _LINES_AT_ONCE)
        return np.concatenate([self._tabulate(outer[rows], tolerance[rows]).log_mass for rows in parts])

    def _first_cuts(self, outer: Array, low: float, high: float) -> tuple[Array, Array]:
        """Cuts around where each mode's Gaussian would put the next scalar, and the likeliest such centre."""
        level = outer.shape[1]
        scores = (outer - self.points[:, None, :level]) @ np.linalg.inv(self.roots[:, :level, :level])
        centres = self.points[:, level, None] + (scores * self.roots[:, None, :level, level]).sum(axis=2)
        centres = np.clip(centres, low, high)
        widths = np.maximum(np.abs(self.roots[:, level, level, None]), 1e3 * np.spacing(np.abs(centres)))
        distances = np.linalg.norm(scores, axis=2)
        ranking = np.argsort(distances**2 / 2 - self.log_masses[:, None], axis=0)
        centres, widths, distances = (
            np.take_along_axis(a, ranking, axis=0) for a in (centres, widths, distances)
        )
        needed = distances < distances[0] + 8
        for k in range(1, len(centres)):
            covered = (np.abs(centres[:k] - centres[k]) < 4 * widths[:k]) & (widths[:k] < 3 * widths[k])
            needed[k] &= ~(covered & needed[:k]).any(axis=0)
        cuts = np.where(needed[..., None], centres[..., None] + widths[..., None] * self.cuts, np.nan)
        # Far from every mode, the least error in a correlation sends that guess off to where nothing is.
        home = self.points[ranking[0], level]
        astray = (distances[0] > 7) & (np.abs(centres[0] - home) > 6 * widths[0])
        anchors = np.where(astray[:, None], home[:, None] + widths[0, :, None] * self.cuts[1:3], np.nan)
        return np.hstack([*cuts, anchors]), centres[0]
