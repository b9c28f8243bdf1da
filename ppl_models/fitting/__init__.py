"""Regression on a user's own table, from a formula."""

from .regression import fit
from .result import Fit

__all__ = ["Fit", "fit"]
