"""Find the variables that act as regression weights, and the scales that multiply them."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pymc as pm
import pytensor.scalar as ps
from pytensor.graph import Apply, Variable
from pytensor.graph.traversal import toposort
from pytensor.tensor.math import Max

from ppl_models.structure import Factor, Structure, symbols_in
from ppl_models.structure.affine import first_nonlinearity
from ppl_models.structure.evaluation import constant
from ppl_models.structure.folding import Folder, is_random, shape_of
from ppl_models.structure.operations import core

# The first step of an inverse link function. A softmax begins with a maximum.
LINKS = (ps.Exp, ps.Sigmoid, ps.Softplus, ps.Erf, ps.Erfc, Max)


def find_weights(model: pm.Model, structure: Structure) -> tuple[list[Factor], list[Factor]]:
    """The weights, and the variables that may give the posterior several modes.

    Weights have no transform, and reach all that depends on them through one affine predictor and perhaps
    a link. The posterior is then close to Gaussian in them, whatever their scales and correlations are.
    """
    weights = [factor for factor in structure.free if model.rvs_to_transforms[model[factor.name]] is None]
    nonlinear = []
    children = [factor for factor in structure.factors.values() if factor.kind != "Potential"]
    for child in children:
        for parameter in _parameters(child):
            while (node := first_nonlinearity(parameter, weights)) and not _is_link(node, child):
                involved = symbols_in(node.inputs)
                # The exponential of a single number is a scale.
                if not isinstance(core(node), LINKS):
                    nonlinear += [weight for weight in weights if weight.value in involved]
                weights = [weight for weight in weights if weight.value not in involved]
    # A variable that only Potentials use may enter them in any way.
    used = frozenset().union(*(child.parents for child in children))
    in_potentials = frozenset().union(*(factor.parents for factor in structure.factors.values())) - used
    nonlinear += [weight for weight in weights if weight.value in in_potentials]
    return [weight for weight in weights if weight.value not in in_potentials], nonlinear


def multipliers(structure: Structure, weights: Sequence[Factor]) -> dict[Factor, Variable]:
    """For each weight z that is used as s · z, as in a non-centred prior, the unknown scale s."""
    symbols = {weight.value for weight in weights}
    nodes = list(toposort([p for factor in structure.observed for p in _parameters(factor)]))
    found = {}
    for weight in weights:
        product = weight.value
        for node in nodes:
            operands = node.inputs[:1] if isinstance(core(node), ps.TrueDiv) else node.inputs
            if (
                isinstance(core(node), ps.Mul | ps.TrueDiv)
                and product in operands
                and shape_of(node.outputs[0]) == weight.shape
                and symbols.isdisjoint(symbols_in(v for v in node.inputs if v is not product))
            ):
                product = node.outputs[0]
        if len(symbols_in([product])) > 1:
            found[weight] = Folder({weight.value: constant(np.ones(weight.shape))})(product)
    return found


def _parameters(factor: Factor) -> list[Variable]:
    """A factor's parameters, with those of a censored distribution in place of that distribution."""
    return [
        inner
        for parameter in factor.params.values()
        for inner in (
            parameter.owner.inputs if factor.kind == "Censored" and is_random(parameter) else [parameter]
        )
    ]


def _is_link(node: Apply, child: Factor) -> bool:
    size = prod(shape_of(node.inputs[0]) or ()) if isinstance(core(node), LINKS) else 0
    return child.is_observed and size >= max(child.size, 2)
