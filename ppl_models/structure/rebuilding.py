"""Declare a snapshot of a model as a new PyMC model."""

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph import Variable, graph_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random.type import RandomType

from .reading import Structure


def rebuild(structure: Structure) -> pm.Model:
    """A new model with the same random variables, for forward sampling. Its data are constants."""
    variables: dict[Variable, Variable] = {}
    with pm.Model(model=None) as model:
        for factor in structure.factors.values():
            if factor.dist is None:
                continue
            seeds = [each for each in graph_inputs([factor.dist]) if isinstance(each.type, RandomType)]
            fresh = {seed: pytensor.shared(np.random.default_rng()) for seed in seeds}
            draw = graph_replace(
                factor.dist, fresh | {parent: variables[parent] for parent in factor.parents}
            )
            observed = factor.data if factor.is_observed else None
            variables[factor.value] = model.register_rv(draw, factor.name, observed=observed)
    return model
