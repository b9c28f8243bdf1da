"""Weighted nodes for expectations under the scalars' posterior, in ever finer and deeper sets."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from analytic.belief import Array

from .adaptive import Goal
from .joint import Joint
from .nested import Nested
from .target import batches

_DEPTHS = (18, 26, 38, 54, 72)
_LEVELS = 16
_MOST_NODES = 1_500_000


class Rule(NamedTuple):
    """Nodes (count, scalars) with their weights and depths, which reach to ``depth``.

    A node's depth is about -log of the probability of lying further out.
    """

    points: Array
    weights: Array
    depths: Array
    depth: float


class Rules:
    """The rules in order, each made when first needed, until they grow too large."""

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        self._made: list[Rule] = []

    def up_to(self, most_nodes: float) -> Iterator[Rule]:
        """The first two, and those expected to have no more nodes than this."""
        most_nodes = min(most_nodes, _MOST_NODES, self.joint.target.affordable / 4)
        growth = 1.6 ** len(self.joint.marginals)
        for level in count():
            if level == _LEVELS or (level > 1 and growth * len(self._made[level - 1].weights) > most_nodes):
                return
            if level == len(self._made):
                self._made.append(self._make(level))
            yield self._made[level]

    @np.errstate(all="ignore")
    def _make(self, level: int) -> Rule:
        joint, depth = self.joint, _DEPTHS[min(level, len(_DEPTHS) - 1)]
        size, fineness = len(joint.marginals), 0.5 * 1.7**level
        nested = Nested(joint.target, joint.modes, range(size), shift=level / 9 % 1 - 0.4)
        tolerance = joint.marginals[0].tolerance
        goal = Goal(power=0.6, margin=depth + np.log(tolerance) + 2)
        first = joint.marginals[0].table
        if depth > 30:
            first = nested.conditional(np.empty((1, 0)), tolerance, goal)
        # The first two rules come from one table, and their agreement proves nothing if they share nodes.
        _, x, weights, depths = first.rule(fineness, np.array([depth]), order=4 if level == 1 else 3)
        points = x[:, None]
        for _ in range(size - 1):
            parts = []
            for rows in batches(len(points), 2000):
                table = nested.conditional(points[rows], tolerance, goal)
                if table.line.size:
                    line, x, weight, deeper = table.rule(fineness, depth - depths[rows])
                    line = line + rows.start
                    parts.append(
                        (np.column_stack([points[line], x]), weights[line] * weight, depths[line] + deeper)
                    )
            points, weights, depths = map(np.concatenate, zip(*parts, strict=True))
        return Rule(joint.target.to_natural(points), weights / weights.sum(), depths, depth)
