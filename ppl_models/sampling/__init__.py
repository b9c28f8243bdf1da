"""NUTS for any PyMC model: compiled once for a structure, compressed and whitened where that pays."""

from .density import LogDensity, log_density
from .diagnostics import SamplingWarning
from .posterior import sample
from .predictive import sample_predictive

__all__ = ["LogDensity", "SamplingWarning", "log_density", "sample", "sample_predictive"]
