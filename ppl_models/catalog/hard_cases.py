"""Made-up cases with exact answers, each aimed at one known weakness of samplers."""

import numpy as np

import analytic as an

from .case import ConjugateCase

_RIDGE = np.array([[1, 0.999], [0.999, 1]])
_SCALES = np.diag([1e-3, 1e3]) ** 2
_rng = np.random.default_rng(100)

HARD_CASES = (
    ConjugateCase(
        name="narrow-ridge",
        description="Two means with a correlation of 0.999",
        prior=an.MvGaussianMean(mean=[0.5, 0.5], cov=4 * _RIDGE, noise_cov=2 * _RIDGE),
        data={"y": [[1.2, 1.25], [-0.4, -0.45]]},
        settings={"draws": 5000},
        hard=True,
    ),
    ConjugateCase(
        name="far-scales",
        description="Two means whose scales are a million apart",
        prior=an.MvGaussianMean(mean=[2e-3, 500], cov=4 * _SCALES, noise_cov=2 * _SCALES),
        data={"y": [[1e-3, 1200], [4e-3, -300]]},
        hard=True,
    ),
    ConjugateCase(
        name="hundred-weights",
        description="A regression in 100 dimensions",
        prior=an.LinearRegression(precision=2, noise_precision=0.25),
        data={"X": _rng.normal(size=(150, 100)), "y": 5 * _rng.normal(size=150)},
        hard=True,
    ),
    ConjugateCase(
        name="funnel",
        description="A Normal-Gamma funnel from two observations",
        prior=an.NormalGamma(mean=0.5, kappa=0.01, shape=0.05, rate=0.02),
        data={"y": [-0.3, 1.1]},
        settings={"draws": 4000, "target_accept": 0.99},
        hard=True,
    ),
    ConjugateCase(
        name="boundary",
        description="No success in twenty trials: mass piled against zero",
        prior=an.BetaBinomial(alpha=0.1, beta=2),
        data={"y": [0], "trials": [20]},
        settings={"draws": 3000, "target_accept": 0.99},
        hard=True,
    ),
)
