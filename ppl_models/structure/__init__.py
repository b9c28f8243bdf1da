"""Read a PyMC model's graph: what is affine, and what is conjugate. Nothing here compiles."""

from .affine import affine_arrays, affine_form, affine_images, is_affine
from .evaluation import evaluate, evaluate_batch
from .explanation import Explanation, explain
from .factors import Factor, symbols_in
from .gaussian import GAUSSIAN, conditionally_gaussian, residual, spread
from .reading import Structure

__all__ = [
    "GAUSSIAN",
    "Explanation",
    "Factor",
    "Structure",
    "affine_arrays",
    "affine_form",
    "affine_images",
    "conditionally_gaussian",
    "evaluate",
    "evaluate_batch",
    "explain",
    "is_affine",
    "residual",
    "spread",
    "symbols_in",
]
