"""Choose how to solve a model."""

import pymc as pm

from ..checks import check_density
from ..structure import Structure
from ..structure.conjugacy import Conjugacy
from ..structure.explanation import describe
from . import quadrature
from .closed_form import ClosedForm
from .errors import NoReference
from .solution import Solution


def solve(model: pm.Model) -> Solution:
    """A model's posterior without MCMC, in the model's own names.

    A conjugate model is solved in closed form, and the answer is verified against the model's own log
    density. Any other is tried by quadrature, over up to three continuous scalars, with the variables
    that are Gaussian given those integrated out exactly. The model is neither changed nor kept.

    Parameters
    ----------
    model : pymc.Model

    Returns
    -------
    Solution
        With ``marginal``, ``log_evidence``, ``predictive``, ``to_datatree`` and ``method``.

    Raises
    ------
    NoReference
        If neither route reaches the model, its posterior is improper, or the answer cannot be vouched for.

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = pm.Binomial("heads", 8, pm.Beta("p", 2, 3), observed=4)
    >>> solution = solve(model)
    >>> solution.method, round(float(solution.marginal("p").mean()), 4)
    ('closed form', 0.4615)
    """
    conjugacy = Conjugacy(Structure(model))
    if not conjugacy.roles:
        raise NoReference("The model has no unknowns, so there is no posterior.")
    if conjugacy.breaches:
        try:
            return quadrature.integrate(model, conjugacy.structure)
        except NoReference as error:
            raise NoReference(f"{error}\n\n{describe(conjugacy)}") from None
    solution = ClosedForm(conjugacy)
    report = check_density(model, solution, solution.log_evidence)
    if report.verdict != "pass":
        raise NoReference(
            f"The model reads as conjugate, but its log density does not confirm that.\n\n{report}"
        )
    return solution
