"""The closed-form posterior of a conjugate model."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

import analytic as an
from analytic.belief import Array, Distribution, Draws, Seed

from ...structure import Factor
from ...structure.conjugacy import KNOWN, Conjugacy
from ...structure.pairs import Role
from ..errors import NoReference
from ..solution import NewData, Solution
from . import changes, marginals, predictives
from .blocks import Blocks
from .composite import Composite, Field, Part
from .elementwise import Stack


class ClosedForm(Solution):
    """An exact posterior, made of the beliefs in ``analytic``."""

    method = "closed form"

    def __init__(self, conjugacy: Conjugacy) -> None:
        self._blocks = Blocks(conjugacy)
        fields = {
            each.name: Field(each.shape, _change(conjugacy, each), each.shape) for each in conjugacy.roles
        }
        self._joint = Composite(fields, list(_parts(self._blocks)))
        point = {name: draws[0] for name, draws in self._joint.sample(1, 0).items()}
        super().__init__(conjugacy.structure, self._blocks.log_evidence(point))

    def marginal(self, name: str) -> Distribution:
        """The frozen SciPy distribution of a free variable or a Deterministic, elementwise for an array.

        A Deterministic has one if it is affine in Gaussian variables, a power of a Gamma variable, the
        inverse of a Wishart one, or a variable rescaled.
        """
        if name in self.shapes:
            return marginals.of_variable(self._blocks, self.structure[name])
        if name not in self.structure.deterministics:
            known = [*self.shapes, *self.structure.deterministics]
            raise ValueError(f"name must be one of {known}, but is {name!r}")
        found = marginals.of_expression(self._blocks, self.structure.deterministics[name])
        if found is None:
            raise NoReference(
                f"`{name}` has no standard distribution, but `to_datatree` has exact draws of it."
            )
        return found

    def sample(self, size: int, rng: Seed = None) -> Draws:
        return self._joint.sample(size, rng)

    def logpdf(self, /, **point: ArrayLike) -> Array:
        return self._joint.logpdf(**point)

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        return self._joint.standardize(rng, **draws)

    def rivals(self) -> dict[str, Composite]:
        """Wrong answers that a faulty sampler might give, by the mistake in words."""
        return self._joint.rivals()

    def predictive(self, name: str, new_data: NewData = None) -> Distribution:
        return predictives.predictive(self._blocks, self._at(new_data, name), name)

    def joint_predictive(self, new_data: NewData = None) -> predictives.JointPredictive:
        return predictives.joint_predictive(self._blocks, self._at(new_data))


def _change(conjugacy: Conjugacy, variable: Factor) -> changes.Change:
    if variable not in conjugacy.links:
        return changes.affine()
    return (changes.exponential if variable.kind == "Flat" else changes.power)(conjugacy.links[variable])


def _parts(blocks: Blocks) -> Iterator[Part]:
    conjugacy, beliefs = blocks.conjugacy, blocks.beliefs
    for owner, columns in blocks.columns.items():
        noise = {} if owner == KNOWN else {"tau": np.array(owner)}
        yield Part(beliefs[owner], {"w": blocks.weights[columns], **noise})
    for variable, role in conjugacy.roles.items():
        elements = conjugacy.elements[variable]
        alone = np.setdiff1d(elements, list(blocks.columns))
        if role is Role.WISHART:
            means = conjugacy.scaled_by(variable)
            mean = {"mu": conjugacy.elements[means[0]]} if means else {}
            yield Part(beliefs[elements.flat[0]], {"precision": elements, **mean})
        elif role is Role.DIRICHLET:
            yield from (
                Part(beliefs[row[0]], {"theta": row}) for row in elements.reshape(-1, variable.shape[-1])
            )
        elif role is Role.BETA and alone.size:
            yield Part(Stack([beliefs[each] for each in alone]), {"x": alone})
        elif role is Role.GAMMA and alone.size:
            gammas = [an.GammaPoisson(shape=beliefs[each].shape, rate=beliefs[each].rate) for each in alone]
            yield Part(Stack(gammas), {"x": alone})
