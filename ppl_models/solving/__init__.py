"""Solve a PyMC model without MCMC."""

from .errors import NoReference
from .routes import solve
from .solution import Solution

__all__ = ["NoReference", "Solution", "solve"]
