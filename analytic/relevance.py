"""Automatic relevance determination: the evidence as a function of one ratio β/λ for each column."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import OptimizeResult, minimize

from .belief import Array
from .ridge_profile import OVERWHELMING, TIE, Optimum, Problem
from .triangular import lengths, log_determinant, panel_width, solve

# Up to this many columns, each is also switched in or out of the best fit, to leave a local peak.
MAX_SWITCHED_COLUMNS = 30


def best_ratios(problem: Problem, shared: Optimum) -> Optimum:
    """Climb from the best shared ratio, from no columns and from all of them, and keep the highest.

    The search is over θ = log(1 + g), for columns of length one, so that dropping a column is the
    bound θ = 0 and not a plateau at infinity.
    """
    rank, width = problem.design.shape
    if shared.misfit == 0 or rank == 0:
        return shared._replace(ratio=np.zeros(width))
    sizes = lengths(problem.design)
    sizes[sizes == 0] = 1
    unit = float(np.hypot.reduce(problem.target, initial=problem.misfit))
    scaled = Problem(problem.design / sizes, problem.target / unit, problem.misfit / unit, problem.n_rows)
    start = np.log1p(shared.ratio * sizes**2)
    ceiling = max(np.log(OVERWHELMING) * (3 if problem.misfit else 1), start.max())

    def climb(theta: Array) -> OptimizeResult:
        options = {"ftol": 1e-14, "gtol": 1e-8, "maxcor": 30}
        bounds = [(0, ceiling)] * width
        return minimize(_cost, theta, (scaled,), "L-BFGS-B", jac=True, bounds=bounds, options=options)

    large = np.log1p(problem.n_rows / max(scaled.misfit**2, 1e-6))
    best = min(map(climb, [start, np.zeros(width), np.full(width, large)]), key=lambda found: found.fun)
    improved = width <= MAX_SWITCHED_COLUMNS
    while improved:
        switched = np.where(np.eye(width, dtype=bool), np.where(best.x > 0, 0, large), best.x)
        rival = min(map(climb, switched), key=lambda found: found.fun)
        if improved := rival.fun < best.fun - 1e-6:
            best = rival

    ratios = np.expm1(best.x)
    quieter = _cost(np.log1p(2 * ratios), scaled)[0]
    noise_free = bool(problem.misfit == 0 and ratios.any() and quieter <= best.fun + 1e3 * TIE)
    return Optimum(ratios / sizes**2, unit * float(np.sqrt(_whiten(ratios, scaled)[2])), noise_free)


def _whiten(ratios: Array, problem: Problem) -> tuple[Array, Array, float]:
    """T with TᵀT = I + X diag(g) Xᵀ, which is β times the covariance of y; T⁻ᵀy; and Q."""
    rank = len(problem.design)
    root = lapack.dtpqrt(0, panel_width(rank), np.eye(rank), (problem.design * np.sqrt(ratios)).T)[0]
    target = solve(root, problem.target, transposed=True)
    return root, target, problem.misfit**2 + float(target @ target)


def _cost(theta: Array, problem: Problem) -> tuple[float, Array]:
    """-2 log evidence up to a constant, with β at its best value, and the gradient."""
    root, target, left = _whiten(np.expm1(theta), problem)
    columns = solve(root, problem.design, transposed=True)
    slopes = np.square(columns).sum(axis=0) - problem.n_rows * (target @ columns) ** 2 / left
    return 2 * log_determinant(root) + problem.n_rows * np.log(left), slopes * np.exp(theta)
