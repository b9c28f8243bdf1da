"""Set a sampler's answer beside the exact one: the model's density, its posterior and its predictions."""

from .harness import compare
from .suites import Trial, on_vector, suite

__all__ = ["Trial", "compare", "on_vector", "suite"]
