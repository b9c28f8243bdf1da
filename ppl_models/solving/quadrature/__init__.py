"""Solve a model by quadrature."""

from .integration import integrate
from .posterior import QuadratureSolution

__all__ = ["QuadratureSolution", "integrate"]
