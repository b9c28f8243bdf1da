"""Solving a family's declaration gives the family's own update."""

import numpy as np
import pytest
from conjugate_spellings import X, Y

import analytic as an
from ppl_models.catalog import CASES, declare
from ppl_models.solving import solve

PROBLEMS = {
    name: (case.prior, case.data)
    for name, case in CASES.items()
    if case.conjugate and not isinstance(case.prior, an.GaussianProcess)
} | {
    "flat mean and precision": (an.NormalGamma.flat(), {"y": Y}),
    "flat regression": (an.NormalGammaRegression.flat(), {"X": X, "y": Y}),
    "flat intercept": (an.LinearRegression(precision=[0, 2.5], noise_precision=3), {"X": X, "y": Y}),
    "flat intercept and unknown noise": (
        an.NormalGammaRegression(precision=[0, 2.5], shape=2, rate=3),
        {"X": X, "y": Y},
    ),
}


@pytest.mark.parametrize("updates", [0, 1], ids=["prior", "posterior as prior"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_solve_of_declare_is_update(name, updates):
    prior, data = PROBLEMS[name]
    prior = prior.update(**data) if updates else prior
    solution, posterior = solve(declare(prior, **data)), prior.update(**data)
    assert solution.method == "closed form"
    assert solution.log_evidence == (
        pytest.approx(prior.log_evidence(**data), rel=1e-8) if prior.is_proper else None
    )
    for parameter in posterior.sample(1, 0):
        found, exact = solution.marginal(parameter), posterior.marginal(parameter)
        # A mean near 1e9 has only so many digits.
        allowed = 1e-8 * exact.std() + 4 * np.spacing(np.abs(exact.mean()))
        assert np.all(np.abs(found.mean() - exact.mean()) <= allowed)
        assert found.std() == pytest.approx(exact.std(), rel=1e-8)
