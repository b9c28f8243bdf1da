"""The solution: scalars from quadrature, and Gaussian variables given the scalars."""

from functools import cached_property, partial
from math import prod

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from analytic.belief import Array, Distribution, Draws, Seed

from ..points import flatten
from ..solution import NewData, Solution
from .density import Density
from .joint import Joint
from .marginal import Elements
from .mixture import Mixture
from .predictive import predict
from .rosenblatt import Rosenblatt
from .rules import Rules


class QuadratureSolution(Solution):
    """A posterior found by quadrature.

    Attributes
    ----------
    error
        Its own estimate of its largest error: in the log evidence, and in the scalars' means, sds and
        quantiles in units of their sds. It is below 1e-4.
    evaluations
        How many times the density was evaluated to solve it.
    """

    method = "quadrature"

    def __init__(self, density: Density, joint: Joint, has_evidence: bool) -> None:
        super().__init__(density.structure, joint.log_mass if has_evidence else None)
        self.error, self.evaluations = joint.error, joint.target.evaluations
        self._density, self._joint = density, joint
        self._scalars, self._gaussians = density.scalars, density.gaussians
        self._rosenblatt, self._rules = Rosenblatt(joint), Rules(joint)
        self._predicts_quickly = self._scalars.size < 3
        self._at_nodes: dict[int, Array] = {}

    def marginal(self, name: str) -> Distribution:
        if name not in self.shapes:
            raise ValueError(f"name must be a free variable, one of {list(self.shapes)}, but is {name!r}")
        return self._marginals[name]

    @np.errstate(all="ignore")
    def sample(self, size: int, rng: Seed = None) -> Draws:
        if not isinstance(size, int | np.integer) or size < 0:
            raise ValueError(f"size must be a whole number from 0 up, but is {size!r}")
        generator = np.random.default_rng(rng)
        points = self._rosenblatt.from_scores(generator.normal(size=(size, self._scalars.size)))
        w = generator.normal(size=(size, self._gaussians.size))
        for rows, fit in self._density.conditionals(points):
            w[rows] = fit.colour(w[rows])
        draws = self._scalars.split(points) | self._gaussians.split(w)
        return {name: draws[name] for name in self.shapes}

    def logpdf(self, /, **point: ArrayLike) -> Array:
        lead, values = flatten(point, self.shapes)
        return (self._log_joint(values) - self._joint.log_mass).reshape(lead)[()]

    @np.errstate(all="ignore")
    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        lead, values = flatten(draws, self.shapes)
        points, w = (layout.join(values, prod(lead)) for layout in (self._scalars, self._gaussians))
        inside = np.flatnonzero(np.isfinite(self._density.target(self._density.target.within_limits(points))))
        first, second = np.full(points.shape, np.nan), np.full(w.shape, np.nan)
        first[inside] = self._rosenblatt.to_scores(points[inside])
        for rows, fit in self._density.conditionals(points[inside]):
            second[inside[rows]] = fit.whiten(w[inside[rows]])
        second[~np.isfinite(second).all(axis=1)] = np.nan
        scores = self._scalars.split(first) | self._gaussians.split(second)
        return {name: scores[name].reshape(lead + (prod(s),) * bool(s)) for name, s in self.shapes.items()}

    def predictive(self, name: str, new_data: NewData = None) -> Distribution:
        return predict(self._density, self._rules, self._at(new_data, name)[name])

    @cached_property
    def _marginals(self) -> dict[str, Distribution]:
        marginals: dict[str, Distribution] = {}
        for name, where in self._scalars.slices.items():
            marginals[name] = Elements(self._joint.marginals[where], self.shapes[name])
        for name, where in self._gaussians.slices.items():
            marginals[name] = Mixture(
                name, self.shapes[name], stats.norm, partial(self._normals, where), self._rules
            )
        return marginals

    @np.errstate(all="ignore")
    def _normals(self, where: slice, points: Array) -> dict[str, Array]:
        """The mean and sd of some Gaussian elements at a rule's nodes, which are worked out once for all."""
        if len(points) not in self._at_nodes:
            loc, scale = self._at_nodes[len(points)] = np.empty((2, len(points), self._gaussians.size))
            for rows, fit in self._density.conditionals(points):
                loc[rows], scale[rows] = fit.origin + fit.shift, fit.sds
        loc, scale = self._at_nodes[len(points)][..., where]
        return {"loc": loc, "scale": scale}

    def _log_joint(self, values: Draws) -> Array:
        count = len(next(iter(values.values())))
        finite = np.isfinite(
            np.hstack([self._scalars.join(values, count), self._gaussians.join(values, count)])
        )
        return np.where(finite.all(axis=1), self._density.joint(values), -np.inf)
