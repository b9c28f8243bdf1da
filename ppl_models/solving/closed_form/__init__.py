"""Solve a conjugate model by handing each of its blocks to a family in ``analytic``."""

from .answer import ClosedForm

__all__ = ["ClosedForm"]
