"""Decide whether a model is within reach of quadrature, and solve it if so."""

import pymc as pm

from ...structure import Factor, Structure, conditionally_gaussian
from ...structure.obstacles import constraint, has_stray_draw
from ..errors import NoReference
from .density import Density
from .groups import GroupsOverlap
from .joint import MOST_SCALARS, Joint
from .posterior import QuadratureSolution
from .scalars import landmarks
from .verification import verify


def integrate(model: pm.Model, structure: Structure | None = None) -> QuadratureSolution:
    """Solve a model by quadrature over its scalars θ, with its Gaussian variables w integrated out exactly.

    p(θ, w | y) = p(w | θ, y) · p(θ, y) / ∫ p(θ, y) dθ

    Parameters
    ----------
    model : pm.Model
        It is neither changed nor kept.
    structure : Structure, optional
        The model as already read, to save reading it again.

    Returns
    -------
    QuadratureSolution
        Good to 1e-4 posterior sd; ``.error`` is its own estimate.

    Raises
    ------
    NoReference
        If the model is out of reach, its posterior is improper, or the answer cannot be vouched for.

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = pm.Normal("y", pm.Normal("mu", 0, 5), pm.HalfNormal("sigma", 2), observed=[1.0, 2.0, 6.0])
    >>> solution = integrate(model)
    >>> print(f"{solution.marginal('sigma').mean():.3f} {solution.marginal('mu').mean():.3f}")
    2.572 2.742
    """
    structure = structure or Structure(model)
    gaussians = _choose_gaussians(model, structure)
    try:
        return _integrate(model, Density(model, structure, gaussians, by_groups=True))
    except GroupsOverlap:
        return _integrate(model, Density(model, structure, gaussians, by_groups=False))


def _integrate(model: pm.Model, density: Density) -> QuadratureSolution:
    structure = density.structure
    kinds = {factor.kind for factor in structure.factors.values()}
    flat = not kinds.isdisjoint({"Flat", "HalfFlat"})
    surely_proper = not flat and kinds.isdisjoint({"Potential", "custom"})
    joint = Joint(
        density.target, landmarks(structure), surely_proper, lambda modes: verify(model, density, modes)
    )
    return QuadratureSolution(density, joint, has_evidence=not flat)


def _choose_gaussians(model: pm.Model, structure: Structure) -> list[Factor]:
    """The variables to integrate out exactly, or NoReference if the rest are out of reach."""
    for factor in structure.factors.values():
        if factor.is_free and not factor.value.dtype.startswith("float"):
            raise NoReference(f"`{factor.name}` is discrete, and quadrature needs continuous variables.")
        fenced = factor.is_free and constraint(
            model[factor.name], model.rvs_to_transforms[model[factor.name]]
        )
        if factor.obstacle and factor.kind != "Potential" and not fenced:
            raise NoReference(factor.obstacle)
        op = None if factor.dist is None else factor.dist.owner.op
        if has_stray_draw(op, factor.params.values()):
            raise NoReference(f"`{factor.name}` depends on a random variable that is not in the model.")
    total = sum(factor.size for factor in structure.free)
    if total == 0:
        raise NoReference("The model has no free variable.")
    gaussians = conditionally_gaussian(structure)
    scalars = [factor for factor in structure.free if factor not in gaussians]
    if not any(factor.size for factor in scalars):
        gaussians, scalars = [], structure.free
    if (count := sum(factor.size for factor in scalars)) > MOST_SCALARS:
        sizes = ", ".join(f"`{factor.name}` has {factor.size}" for factor in scalars)
        raise NoReference(
            f"Quadrature handles at most {MOST_SCALARS} scalars besides those that are Gaussian given the "
            f"rest, and this model has {count}: {sizes}."
        )
    return gaussians
