"""New observations together with the unknowns that they are drawn at."""

from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from analytic.belief import Array, Distribution, Draws, Seed
from analytic.scores import continuous_scores, discrete_scores

from ..structure import Factor, Structure, evaluate_batch
from .errors import NoReference
from .likelihoods import FAMILIES, family_arguments
from .points import flatten

if TYPE_CHECKING:
    from .solution import Solution


class Replicates:
    """p(θ | y) · p(ỹ | θ), as a reference for predictions that have no closed form.

    Each prediction is judged at the posterior draw with the same chain and draw, as PyMC makes them.
    That is exact, and needs no integral. A plug-in shows as residuals that vary with θ.

    Attributes
    ----------
    given
        The free variables, which the draws check takes from the posterior.
    marginal
        One variable by itself, elementwise. It is there only if ``tabulated``.
    """

    def __init__(self, solution: "Solution", structure: Structure, new_data: Any, tabulated: bool) -> None:
        self._solution, self._structure, self._new_data = solution, structure, new_data
        self.given, self.labels = tuple(solution.shapes), solution.labels
        if tabulated:
            self.marginal = self._marginal
        for factor in structure.observed:
            if factor.kind not in (*FAMILIES, "MvNormal"):
                raise NoReference(f"`{factor.name}` is {factor.kind}, which has no exact predictive here.")
            if factor.size == 0:
                raise NoReference(f"`{factor.name}` has no rows to predict. Give some as new_data.")

    def _marginal(self, name: str) -> Distribution:
        if name in self.given:
            return self._solution.marginal(name)
        return self._solution.predictive(name, self._new_data)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of the observed variables, and of the unknowns behind each."""
        generator = np.random.default_rng(rng)
        unknowns = self._solution.sample(size, generator)
        return {name: law.draw(generator) for name, law in self._laws(unknowns).items()} | unknowns

    def logpdf(self, /, **point: ArrayLike) -> Array:
        """The joint log density, over any leading axes."""
        lead, unknowns, observed = self._split(point)
        total = self._solution.logpdf(**unknowns)
        for name, law in self._laws(unknowns).items():
            total = total + law.logpdf(observed[name]).reshape(len(total), -1).sum(axis=1)
        return np.where(np.isnan(total), -np.inf, total).reshape(lead)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """The unknowns' scores, and each observation's given them."""
        generator, (lead, unknowns, observed) = np.random.default_rng(rng), self._split(draws)
        scores = {name: law.scores(observed[name], generator) for name, law in self._laws(unknowns).items()}
        scores |= self._solution.standardize(generator, **unknowns)
        return {name: values.reshape(lead + values.shape[1:]) for name, values in scores.items()}

    def _laws(self, unknowns: Draws) -> dict[str, "_Elementwise | _Correlated"]:
        symbols = {self._structure[name].value: values for name, values in unknowns.items()}
        return {
            factor.name: (_Correlated if factor.kind == "MvNormal" else _Elementwise)(factor, symbols)
            for factor in self._structure.observed
        }

    def _split(self, values: dict[str, ArrayLike]) -> tuple[tuple[int, ...], Draws, Draws]:
        factors = [*self._structure.free, *self._structure.observed]
        lead, flat = flatten(values, {factor.name: factor.shape for factor in factors})
        return lead, {name: flat.pop(name) for name in self.given}, flat


class _Elementwise:
    """An observed variable with independent elements, at each of a batch of values of the unknowns."""

    def __init__(self, factor: Factor, symbols: dict) -> None:
        parameters = evaluate_batch(list(factor.params.values()), symbols)
        family, arguments = family_arguments(factor, parameters, len(parameters[0]))
        self.shape, self.discrete = (len(parameters[0]), *factor.shape), hasattr(family, "pmf")
        methods = ("support", "cdf", "sf", "ppf", *(("pmf", "logpmf") if self.discrete else ("logpdf",)))
        self.law: Any = SimpleNamespace(**{m: partial(getattr(family, m), **arguments) for m in methods})

    def draw(self, rng: np.random.Generator) -> Array:
        return self.law.ppf(rng.random(self.shape).reshape(self.shape[0], -1)).reshape(self.shape)

    def logpdf(self, values: Array) -> Array:
        return (self.law.logpmf if self.discrete else self.law.logpdf)(values.reshape(len(values), -1))

    def scores(self, values: Array, rng: np.random.Generator) -> Array:
        flat = values.reshape(len(values), -1)
        found = discrete_scores(self.law, flat, rng) if self.discrete else continuous_scores(self.law, flat)
        return found.reshape(self.shape)


class _Correlated:
    """The same for an MvNormal."""

    def __init__(self, factor: Factor, symbols: dict) -> None:
        mean = pt.broadcast_to(factor.params["mu"], factor.shape)
        root = pt.atleast_Nd(pt.linalg.cholesky(factor.params["cov"]), n=len(factor.shape) + 1)
        self.mean, self.root = evaluate_batch([mean, root], symbols)

    def draw(self, rng: np.random.Generator) -> Array:
        return self.mean + np.matvec(self.root, rng.normal(size=self.mean.shape))

    def logpdf(self, values: Array) -> Array:
        scales = np.diagonal(self.root, axis1=-2, axis2=-1)
        return -(self.scores(values) ** 2 + np.log(2 * np.pi)) / 2 - np.log(scales)

    def scores(self, values: Array, rng: Seed = None) -> Array:
        return np.linalg.solve(self.root, (values - self.mean)[..., None])[..., 0]
