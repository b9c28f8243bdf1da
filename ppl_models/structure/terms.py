"""Judge one parameter of one factor: does it hold its unknowns in the conjugate way?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable

from analytic.belief import Array

from . import breaches
from .affine import first_nonlinearity
from .breaches import Breach, Use
from .factors import Factor
from .pairs import MEAN, Role
from .powers import Base, Powers, powers, shared_power
from .wishart import inverse_multiple


class Term(NamedTuple):
    """How a scale, a rate or a probability depends on the unknowns, for each draw of its factor.

    Attributes
    ----------
    owner
        The element of the unknowns that it is made of (the first of a simplex or matrix); -1 if known.
    coefficient
        The constant that multiplies it. For a covariance this is a matrix, or a number beside a Wishart.
    flipped
        Whether a probability is one minus its unknown.
    """

    owner: NDArray
    coefficient: Array
    flipped: NDArray | bool = False


def judge(
    use: Use, expression: TensorVariable, roles: dict[Factor, Role | None], links: dict[Factor, float]
) -> Term | Breach | None:
    """A parameter's `Term`, with owners counted through ``use.variables``; None for a linear mean.

    It records in ``links`` the power of each flat variable that has to be Gamma.
    """
    if use.slot is MEAN and (step := first_nonlinearity(expression, use.variables)) is not None:
        return breaches.nonlinear_mean(use, step)
    if misfits := [each for each in use.variables if roles[each] not in use.slot.roles]:
        return breaches.wrong_prior(use, misfits)
    if use.slot is MEAN:
        return None
    found = {roles[each] for each in use.variables}
    if found == {Role.WISHART} and len(use.variables) == 1:
        multiple = inverse_multiple(expression, use.variables[0])
        return breaches.wrong_form(use) if multiple is None else Term(np.array(0), np.array(multiple))
    form = powers(expression, use.variables) if len(found) == 1 else None
    if form is None:
        return breaches.wrong_form(use)
    if found == {Role.GAMMA}:
        return _rate(use, form, links)
    term = _shares(use, form) if found == {Role.DIRICHLET} else _chance(use, form)
    return term or breaches.wrong_form(use)


def _rate(use: Use, form: Powers, links: dict[Factor, float]) -> Term | Breach:
    start = 0
    for variable in use.variables:
        mine = (form.element >= start) & (form.element < start + variable.size)
        start += variable.size
        if np.any(form.base[mine] != (Base.EXP if variable.kind == "Flat" else Base.POSITIVE)):
            return breaches.wrong_form(use)
        for link in np.unique(form.exponent[mine] / use.slot.power):
            if not np.isclose(links.setdefault(variable, float(link)), link, rtol=1e-14, atol=0):
                return breaches.wrong_power(use, variable, float(link))
    if use.factor.kind != "MvNormal":
        return Term(form.element, form.coefficient)
    shared = shared_power(form)
    return breaches.wrong_form(use) if shared is None else Term(np.array(shared[1]), form.coefficient)


def _is_plain(form: Powers) -> bool:
    return bool(
        np.all(
            (form.element < 0) | ((form.coefficient == 1) & (form.exponent == 1) & (form.base != Base.EXP))
        )
    )


def _chance(use: Use, form: Powers) -> Term | None:
    flipped = form.base == Base.COMPLEMENT
    if not _is_plain(form):
        return None
    if use.slot.roles == (Role.BETA,):
        return Term(form.element, form.coefficient, flipped)
    # Two categories, with probabilities p and 1 - p. The term is about the second.
    if form.element.shape[-1] != 2 or np.any(np.diff(form.element)) or not np.all(np.diff(flipped)):
        return None
    return Term(form.element[..., 1], form.coefficient[..., 1], flipped[..., 1])


def _shares(use: Use, form: Powers) -> Term | None:
    """Each row of probabilities must be one whole simplex, in its own order."""
    width = form.element.shape[-1]
    whole = all(each.shape[-1] == width for each in use.variables) and np.all(
        form.element[..., 0] % width == 0
    )
    if (
        whole
        and _is_plain(form)
        and np.all(form.base == Base.POSITIVE)
        and np.all(np.diff(form.element) == 1)
    ):
        return Term(form.element[..., 0], form.coefficient[..., 0])
    return None
