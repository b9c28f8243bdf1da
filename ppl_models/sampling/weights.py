"""Find the variables that act as regression weights, and the scales that multiply them."""

from collections.abc import Collection, Sequence
from math import prod

import numpy as np
import pymc as pm
import pytensor.scalar as ps
from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.tensor.math import Max

from ppl_models.structure import Factor, Structure, symbols_in
from ppl_models.structure.affine import first_nonlinearity
from ppl_models.structure.evaluation import constant
from ppl_models.structure.folding import Folder, is_random, shape_of
from ppl_models.structure.operations import core, linear_inputs

from .compression import LOCATIONS

# The first step of an inverse link function. A softmax begins with a maximum.
LINKS = (ps.Exp, ps.Sigmoid, ps.Softplus, ps.Erf, ps.Erfc, Max)
# With their usual links, these are log-concave in the weights, and so give them one mode.
LOG_CONCAVE = {
    *("Normal", "MvNormal", "Flat", "Laplace", "Logistic", "LogNormal", "Gamma", "Exponential"),
    *("Bernoulli", "Binomial", "Poisson", "NegativeBinomial", "Categorical", "Multinomial"),
}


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


def bounded_weights(model: pm.Model, structure: Structure, weights: Sequence[Factor]) -> list[Factor]:
    """The variables that would be weights but for a transform, such as a slope with a Uniform prior.

    A transform is close to linear across a narrow posterior, which is where whitening is needed.
    """
    found: list[Factor] = []

    def is_predictor(parameter: Variable, child: Factor, variables: list[Factor]) -> bool:
        if node := first_nonlinearity(parameter, variables):
            return _is_link(node, child) and variables[-1].value in symbols_in(node.inputs)
        return child.is_observed and parameter is child.params.get(LOCATIONS.get(child.kind, ""))

    for factor in structure.free:
        uses = [
            (parameter, child)
            for child in structure.children(factor)
            for parameter in _parameters(child)
            if factor.value in symbols_in([parameter])
        ]
        has_transform = model.rvs_to_transforms[model[factor.name]] is not None
        if has_transform and uses and all(is_predictor(*use, [*weights, *found, factor]) for use in uses):
            found.append(factor)
    return found


def is_rugged(structure: Structure, weights: Sequence[Factor]) -> bool:
    """Whether a term, such as a heavy-tailed likelihood, may give the weights several modes."""
    terms = [*weights, *(child for weight in weights for child in structure.children(weight))]
    return any(term.kind not in LOG_CONCAVE for term in terms)


def unknown_spreads(structure: Structure, weights: Sequence[Factor]) -> dict[Factor, tuple[Variable, ...]]:
    """The weights z ~ N(μ, σ²) that reach the data as s · z with σ or s unknown, each with (μ, σ, s).

    A σ that only follows the noise, as in a Normal-Gamma prior, is well determined and makes no funnel.
    """
    symbols = {weight.value for weight in weights}
    nodes = list(toposort([p for factor in structure.observed for p in _parameters(factor)]))
    in_likelihood = frozenset().union(*(factor.parents for factor in structure.observed))
    found: dict[Factor, tuple[Variable, ...]] = {}
    for weight in weights:
        if weight.kind != "Normal":
            continue
        mean, sd = weight.params["mu"], weight.params["sigma"]
        ones = constant(np.ones(weight.shape))
        multiplier = Folder({weight.value: ones})(_scaled(weight, nodes, symbols))
        if isinstance(multiplier, Constant):
            multiplier = constant(1.0)
        unknowns = symbols_in([multiplier]) | (symbols_in([sd]) - in_likelihood)
        if unknowns and symbols.isdisjoint(symbols_in([sd])):
            found[weight] = (mean, sd, multiplier)
    return found


def has_moving_design(structure: Structure, weights: Sequence[Factor], funnels: Collection[Factor]) -> bool:
    """Whether a weight outside the funnels is multiplied by an unknown, as by a Cholesky factor."""
    symbols = {weight.value for weight in weights}
    plain = symbols - {funnel.value for funnel in funnels}
    for node in toposort([p for factor in structure.observed for p in _parameters(factor)]):
        parents = {i: found for i, each in enumerate(node.inputs) if (found := symbols_in([each]))}
        if (
            any(found & plain for found in parents.values())
            and any(symbols.isdisjoint(found) for found in parents.values())
            and not set(parents) <= set(linear_inputs(node, list(parents)))
        ):
            return True
    return False


def has_local_scales(scale: Variable) -> bool:
    """Whether a scale depends on an unknown with several elements."""
    return any(prod(symbol.type.shape) > 1 for symbol in symbols_in([scale]))


def _scaled(weight: Factor, nodes: Sequence[Apply], symbols: set[Variable]) -> Variable:
    """The last of the elementwise products that begin with a weight and involve no other."""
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
    return product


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
