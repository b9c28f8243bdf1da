"""An observed variable's distribution given the scalars, with the Gaussian variables integrated out."""

from collections.abc import Iterator

import numpy as np
import pytensor.tensor as pt
from scipy import stats

from analytic.belief import Array

from ...structure import GAUSSIAN, Factor, affine_form, spread
from ...structure.folding import broadcast
from ..errors import NoReference
from ..likelihoods import FAMILIES, family_arguments
from .density import Density
from .mixture import DiscreteMixture, Mixture
from .program import Program
from .rules import Rules
from .target import batches


class GaussianOutcome:
    """A Gaussian factor's flattened value given the scalars: a Gaussian, elementwise."""

    def __init__(self, density: Density, factor: Factor) -> None:
        self.density, self.size = density, factor.size
        mean, sd = factor.params["mu"], spread(factor)
        if factor.kind == "MvNormal":
            sd = pt.sqrt(pt.diagonal(sd, axis1=-2, axis2=-1))
        outputs = [broadcast(each, factor.shape).reshape((factor.size,)) for each in (mean, sd)]
        outputs.append(affine_form(mean, density.gaussians.factors, factor.shape)[0])
        self.program = Program(outputs, density.scalars.symbols, density.gaussians.symbols)

    def given(self, points: Array) -> Iterator[Array]:
        """The mean and the sd, for a batch of points at a time."""
        density = self.density
        step = np.clip(2_000_000 // max(self.size * (density.gaussians.size + 1), 1), 1, density.target.batch)
        for rows in batches(len(points), step):
            mean, sd, design = self.program(*density.arguments(points[rows]))
            for _, fit in density.conditionals(points[rows]):
                mean, sd = mean + np.matvec(design, fit.shift), np.hypot(sd, fit.spread(design))
            yield np.stack([np.broadcast_to(each, (len(points[rows]), self.size)) for each in (mean, sd)])


def predict(density: Density, rules: Rules, factor: Factor) -> Mixture:
    """The posterior predictive of each element of an observed variable."""
    if factor.kind in GAUSSIAN:
        outcome = GaussianOutcome(density, factor)

        def normals(points: Array) -> dict[str, Array]:
            loc, scale = np.concatenate(list(outcome.given(points)), axis=1)
            return {"loc": loc, "scale": scale}

        return Mixture(factor.name, factor.shape, stats.norm, normals, rules)

    if factor.kind not in FAMILIES:
        raise NoReference(
            f"`{factor.name}` is {factor.kind}, for which there is no exact predictive. Draw from it with "
            "pm.sample_posterior_predictive(solution.to_datatree())."
        )
    family, _ = FAMILIES[factor.kind]
    program = Program(list(factor.params.values()), density.scalars.symbols)

    def components(points: Array) -> dict[str, Array]:
        parameters = program(*density.scalars.split(points).values())
        return family_arguments(factor, parameters, len(points))[1]

    kind = DiscreteMixture if hasattr(family, "pmf") else Mixture
    return kind(factor.name, factor.shape, family, components, rules)
