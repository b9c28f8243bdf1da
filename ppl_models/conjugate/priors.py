"""The two priors that several declarations share, each with its flat form."""

import pymc as pm
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable


def gamma_precision(shape: float, rate: float) -> TensorVariable:
    """τ ~ Gamma(shape, rate). With both at zero this is the reference prior, flat on log τ."""
    if shape > 0 and rate > 0:
        return pm.Gamma("tau", alpha=shape, beta=rate)
    log_tau = pm.Flat("log_tau")
    tau = pm.Deterministic("tau", pm.math.exp(log_tau))
    if shape != 0 or rate != 0:
        pm.Potential("tau_prior", shape * log_tau - rate * tau)
    return tau


def gaussian_weights(mean: NDArray, precision: TensorVariable, directions: NDArray | None) -> TensorVariable:
    """w ~ N(mean, precision⁻¹), for a vector or a matrix of precisions.

    A partly flat prior knows only some ``directions`` of w. PyMC has no such distribution, so there w is
    flat, and what the prior knows enters as an observation of ``directions @ w``. That form also
    keeps the digits of a prior whose precision matrix is nearly singular.
    """
    if directions is None:
        normal = pm.MvNormal if precision.ndim == 2 else pm.Normal
        return normal("w", mu=mean, tau=precision, dims="feature")
    w = pm.Flat("w", dims="feature")
    if len(directions):
        pm.Normal("w_prior", mu=directions @ w, tau=precision, observed=mean)
    return w
