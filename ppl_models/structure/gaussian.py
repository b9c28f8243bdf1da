"""Find the variables that are jointly Gaussian once the others are fixed."""

from collections.abc import Sequence

from pytensor.tensor import TensorVariable

from .affine import is_affine
from .factors import Factor, symbols_in
from .reading import Structure

GAUSSIAN = ("Normal", "MvNormal")


def spread(factor: Factor) -> TensorVariable:
    """The sd of a Normal factor, or the covariance of an MvNormal one."""
    return factor.params["cov" if factor.kind == "MvNormal" else "sigma"]


def residual(factor: Factor) -> TensorVariable:
    """A Gaussian factor's mean minus its value, which has mean zero and the factor's `spread`."""
    return factor.params["mu"] - factor.value


def is_gaussian_in(factor: Factor, variables: Sequence[Factor]) -> bool:
    """Whether a factor is Gaussian with a mean that is affine in the variables, and a spread free of them."""
    return (
        factor.kind in GAUSSIAN
        and factor.obstacle is None
        and symbols_in([spread(factor)]).isdisjoint(variable.value for variable in variables)
        and is_affine(factor.params["mu"], variables)
    )


def conditionally_gaussian(structure: Structure) -> list[Factor]:
    """Free variables that are jointly Gaussian given the rest, with as many elements as can be found.

    Each has a Normal, MvNormal or Flat prior. Every factor that depends on one of them is a Normal or an
    MvNormal, with no obstacle, whose mean is affine in all of them together and whose spread is free of them.

    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     effect = pm.Normal("mu") + pm.Normal("gain") * pm.Normal("z", shape=3)
    ...     _ = pm.Normal("y", effect, pm.HalfNormal("sigma"), observed=[1.0, 2.0, 4.0])
    >>> sorted(factor.name for factor in conditionally_gaussian(Structure(model)))
    ['mu', 'z']
    """

    def fits(variables: list[Factor]) -> bool:
        symbols = {variable.value for variable in variables}
        users = (factor for factor in structure.factors.values() if not symbols.isdisjoint(factor.parents))
        return all(is_gaussian_in(factor, variables) for factor in users)

    candidates = [each for each in structure.free if each.kind in (*GAUSSIAN, "Flat") and not each.obstacle]
    if fits(candidates):
        return candidates
    candidates = [each for each in candidates if fits([each])]
    if fits(candidates):
        return candidates

    def cost(variable: Factor) -> float:
        """How many elements are ruled out for each that this variable brings."""
        return sum(other.size for other in candidates if not fits([variable, other])) / max(variable.size, 1)

    chosen: list[Factor] = []
    for variable in sorted(candidates, key=cost):
        if fits([*chosen, variable]):
            chosen.append(variable)
    return [each for each in candidates if each in chosen]
