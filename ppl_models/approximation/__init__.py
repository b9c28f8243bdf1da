"""How far a conjugate answer or a Laplace approximation is from the true posterior."""

from .laplace import NoApproximation
from .measuring import approximation_error, sweep

__all__ = ["NoApproximation", "approximation_error", "sweep"]
