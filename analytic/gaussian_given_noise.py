"""The Normal-Gamma distribution: a Gaussian whose precision is proportional to a Gamma τ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .belief import Array, Distribution, Draws, Seed
from .gamma_noise import NAMES, GammaNoise, precisions
from .gaussian import Gaussian, StudentT
from .points import require_name
from .spreads import Independent, Replicates


@dataclass(frozen=True)
class GaussianGivenNoise:
    """τ ~ ``noise``, and given τ a variable that is ``unit`` with its covariance divided by τ."""

    unit: Gaussian
    noise: GammaNoise

    def marginal(self, name: str) -> Distribution:
        require_name(name, self.unit.name, *NAMES)
        if name in NAMES:
            return self.noise.marginal(name)
        return self.noise.student(self.unit.mean[()], self.unit.sd[()])

    def mode(self) -> dict[str, Any]:
        return self.unit.mode() | self.noise.mode(self.unit.mean.size)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        generator = np.random.default_rng(rng)
        tau = self.noise.sample(size, generator)["tau"]
        normals = generator.normal(size=(size, self.unit.mean.size))
        return {self.unit.name: self.unit.colour(normals / np.sqrt(tau)[:, None]), "tau": tau}

    def logpdf(self, **point: ArrayLike) -> Array:
        tau, _ = precisions(point)
        with np.errstate(over="ignore"):
            exponent = (self.unit.mean.size * np.log(tau) - tau * self.unit.distance(point)) / 2
        return self.noise.logpdf(**point) + self.unit.log_peak + exponent

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        tau, inside = precisions(draws)
        scores = self.unit.whiten(draws) * np.where(inside, np.sqrt(tau), np.nan)[..., None]
        return self.unit.as_scores(scores) | self.noise.standardize(**draws)

    def rivals(self) -> dict[str, "GaussianGivenNoise"]:
        unit = self.unit
        rivals = {mistake: GaussianGivenNoise(unit, noise) for mistake, noise in self.noise.rivals().items()}
        if unit.mean.size > 1:
            uncorrelated = Gaussian(unit.name, unit.mean, Independent(unit.sd))
            rivals["lost correlations"] = GaussianGivenNoise(uncorrelated, self.noise)
        return rivals


def student_replicates(noise: GammaNoise, mean: Array, shared: Array) -> StudentT:
    """y = mean + (shared · u + e) / √τ, for standard normal u and e, with τ integrated out."""
    noise.require_proper()
    scale = np.sqrt(noise.rate / noise.shape)
    return StudentT(Gaussian("y", mean, Replicates(Independent(scale), scale * shared)), 2 * noise.shape)
