"""One term of a model's joint density: a prior, a likelihood or a Potential."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Constant
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable

from analytic.belief import Array

# By the name of PyMC's operation: the kind, its support, and its parameters as the graph stores them.
KINDS = {
    "NormalRV": ("Normal", "real", ("mu", "sigma")),
    "MvNormalRV": ("MvNormal", "real", ("mu", "cov")),
    "FlatRV": ("Flat", "real", ()),
    "LaplaceRV": ("Laplace", "real", ("mu", "b")),
    "HalfFlatRV": ("HalfFlat", "positive", ()),
    "GammaRV": ("Gamma", "positive", ("alpha", "scale")),
    "InvGammaRV": ("InverseGamma", "positive", ("alpha", "beta")),
    "ExponentialRV": ("Exponential", "positive", ("scale",)),
    "LogNormalRV": ("LogNormal", "positive", ("mu", "sigma")),
    "HalfNormalRV": ("HalfNormal", "positive", ("loc", "sigma")),
    "HalfCauchyRV": ("HalfCauchy", "positive", ("beta",)),
    "HalfStudentTRV": ("HalfStudentT", "positive", ("nu", "sigma")),
    "WeibullBetaRV": ("Weibull", "positive", ("alpha", "beta")),
    "ParetoRV": ("Pareto", "positive", ("alpha", "m")),
    "BetaRV": ("Beta", "positive", ("alpha", "beta")),
    "DirichletRV": ("Dirichlet", "positive", ("a",)),
    "UniformRV": ("Uniform", "other", ("lower", "upper")),
    "WishartRV": ("Wishart", "other", ("nu", "scale_chol")),
    "BernoulliRV": ("Bernoulli", "other", ("p",)),
    "BinomialRV": ("Binomial", "other", ("n", "p")),
    "GeometricRV": ("Geometric", "other", ("p",)),
    "NegBinomialRV": ("NegativeBinomial", "other", ("n", "p")),
    "PoissonRV": ("Poisson", "other", ("mu",)),
    "CategoricalRV": ("Categorical", "other", ("p",)),
    "MultinomialRV": ("Multinomial", "other", ("n", "p")),
}


@dataclass(frozen=True, eq=False, repr=False)
class Factor:
    """A prior, a likelihood or a Potential, written in plain symbols.

    Its expressions belong to a private copy of the model's graph. Their only inputs are the ``value``
    symbols of the free variables; data and all else that is known are constants.

    Attributes
    ----------
    name
        The model's name for it.
    kind
        The distribution as PyMC's users call it ("Normal", "StudentT"), or "Potential".
    params
        Its parameters, broadcastable against it. `KINDS` names them; those of any other distribution
        are "0", "1" and so on, and a Potential has "term".
    value
        The symbol of a free variable, the data (a constant) of an observed one, or None for a Potential.
    shape
        The shape of the variable.
    dist
        The distribution with these parameters, as ``pm.logp`` and ``pm.draw`` take it; None for a Potential.
    positive
        Whether its distribution allows only positive values.
    obstacle
        Why its density is not simply that of its kind and parameters, as a sentence, or None. The causes
        are a Potential, a constraining transform, an unregistered random variable, a minibatch and data
        that broadcast against their parameters.
    """

    name: str
    kind: str
    params: dict[str, TensorVariable]
    value: TensorVariable
    shape: tuple[int, ...]
    dist: TensorVariable
    positive: bool = False
    obstacle: str | None = None

    @property
    def size(self) -> int:
        """The number of elements."""
        return prod(self.shape)

    @property
    def is_observed(self) -> bool:
        """Whether this is a likelihood."""
        return isinstance(self.value, Constant)

    @property
    def is_free(self) -> bool:
        """Whether this is the prior of an unknown."""
        return self.value is not None and not self.is_observed

    @property
    def data(self) -> Array:
        """The observations of a likelihood."""
        return self.value.data

    @cached_property
    def parents(self) -> frozenset[TensorVariable]:
        """The symbols that the parameters depend on."""
        return symbols_in(self.params.values())

    def logp(self) -> TensorVariable:
        """PyMC's own elementwise log density of this factor, in the symbols, with no Jacobian."""
        return self.params["term"] if self.dist is None else pm.logp(self.dist, self.value)

    def __repr__(self) -> str:
        return f"{self.name} ~ {self.kind}"


def symbols_in(expressions: Iterable[TensorVariable]) -> frozenset[TensorVariable]:
    """The symbols of the free variables that some expressions depend on."""
    roots = (each for each in ancestors(expressions) if each.owner is None)
    return frozenset(each for each in roots if type(each) is pt.TensorVariable)
