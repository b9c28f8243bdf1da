"""The table of conjugate pairs: which prior each parameter of each distribution takes."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from .factors import Factor, symbols_in
from .reading import Structure


class Role(Enum):
    """The family that a free variable's posterior would belong to."""

    GAUSSIAN = "Gaussian"
    GAMMA = "Gamma"
    BETA = "Beta"
    DIRICHLET = "Dirichlet"
    WISHART = "Wishart"


class Slot(NamedTuple):
    """A parameter that has a conjugate prior.

    Where that is a Gamma on g, the parameter must be a constant times ``g ** power``.
    """

    noun: str
    roles: tuple[Role, ...]
    natural: str
    remedy: str
    power: float = 1.0


_PRECISION = "a Gamma prior on the precision (`tau=`), or an InverseGamma prior on the variance"
_RATE = "a Gamma prior on the rate itself, times known constants only"
MEAN = Slot("mean", (Role.GAUSSIAN,), "mean", "a Normal prior, and a mean that is linear in it")
_SD = Slot("sd", (Role.GAMMA,), "precision", _PRECISION, -0.5)
_COVARIANCE = Slot(
    "covariance",
    (Role.WISHART, Role.GAMMA),
    "precision",
    "a Wishart prior on the precision matrix (`tau=`), or a known matrix times a Gamma precision",
    -1.0,
)
_SCALE = Slot(
    "scale (1/rate)", (Role.GAMMA,), "rate", f"{_RATE}, or an InverseGamma prior on the scale", -1.0
)
_CHANCE = Slot("probability", (Role.BETA,), "probability", "a Beta prior on the probability itself")
_SHARES = Slot(
    "probabilities", (Role.DIRICHLET, Role.BETA), "probabilities", "a Dirichlet prior on the probabilities"
)
_SLOTS = {
    "Normal": {"mu": MEAN, "sigma": _SD},
    "LogNormal": {"mu": MEAN, "sigma": _SD},
    "MvNormal": {"mu": MEAN, "cov": _COVARIANCE},
    "HalfNormal": {"sigma": _SD},
    "Poisson": {"mu": Slot("rate", (Role.GAMMA,), "rate", _RATE)},
    "Gamma": {"scale": _SCALE},
    "Exponential": {"scale": _SCALE},
    "Laplace": {"b": _SCALE},
    "InverseGamma": {"beta": Slot("scale", (Role.GAMMA,), "scale", "a Gamma prior on the scale itself")},
    "Pareto": {"alpha": Slot("shape", (Role.GAMMA,), "shape", "a Gamma prior on the shape itself")},
    "Bernoulli": {"p": _CHANCE},
    "Binomial": {"p": _CHANCE},
    "Geometric": {"p": _CHANCE},
    "NegativeBinomial": {"p": _CHANCE},
    "Categorical": {"p": _SHARES},
    "Multinomial": {"p": _SHARES},
}
_ROLES = {
    **dict.fromkeys(["Normal", "MvNormal", "Flat"], Role.GAUSSIAN),
    **dict.fromkeys(["Gamma", "Exponential", "InverseGamma", "HalfFlat"], Role.GAMMA),
    "Beta": Role.BETA,
    "Dirichlet": Role.DIRICHLET,
    "Wishart": Role.WISHART,
}
# A variable v with one of these priors has v ** link ~ Gamma. Under a flat prior, its use decides the link.
LINKS = {"Gamma": 1.0, "Exponential": 1.0, "InverseGamma": -1.0}


def slots(factor: Factor) -> dict[str, Slot]:
    """The parameters of a factor that have a conjugate prior."""
    if factor.kind == "Weibull" and not symbols_in([factor.params["alpha"]]):
        shapes = np.unique(factor.params["alpha"].data)
        if len(shapes) == 1 and shapes[0] > 0:
            remedy = "a Gamma prior on the rate, scale ** -alpha"
            return {"beta": Slot("scale", (Role.GAMMA,), "rate", remedy, -1 / float(shapes[0]))}
    return _SLOTS.get(factor.kind, {})


def role(variable: Factor, structure: Structure) -> Role | None:
    """The family that a free variable's prior belongs to, if any."""
    if variable.kind == "Uniform" and not variable.parents:
        lower, upper = (bound.data for bound in variable.params.values())
        return Role.BETA if np.all(lower == 0) and np.all(upper == 1) else None
    if variable.kind == "Wishart" and len(variable.shape) > 2:
        return None
    if variable.kind == "Flat":
        uses = (
            child.params[name]
            for child in structure.children(variable)
            for name, slot in slots(child).items()
            if Role.GAMMA in slot.roles
        )
        if variable.value in symbols_in(uses):
            return Role.GAMMA  # Flat on a logarithm is the limit of a Gamma.
    return _ROLES.get(variable.kind)
