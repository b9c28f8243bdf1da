"""The exact spike-and-slab posterior: one conjugate regression for each subset of the features."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats
from scipy.optimize.elementwise import find_root

import analytic as an
from analytic.belief import Array, Distribution, Draws, Seed
from analytic.scores import discrete_scores

from ..extensions import spike_and_slab_regression
from ..structure import Structure
from .errors import NoReference
from .points import flatten
from .quadrature.continuous import Tabulated
from .solution import NewData, Solution

MOST_FEATURES = 12


class SubsetPosterior(Solution):
    """The posterior of ``extensions.spike_and_slab_regression``, which takes the same arguments.

    A subset's probability is its prior times its evidence. Given the subset, ``slab`` is Gaussian, and
    a feature that is left out keeps its prior.

    Examples
    --------
    >>> X, y = [[1, 0], [1, 0], [1, 0]], [3, 4, 5]
    >>> posterior = SubsetPosterior(X=X, y=y, inclusion=0.4, slab_sd=3, noise_sd=2)
    >>> posterior.marginal("included").mean().round(2)
    array([0.98, 0.4 ])
    """

    method = "sum over subsets"

    def __init__(
        self, *, X: ArrayLike, y: ArrayLike, inclusion: float, slab_sd: float, noise_sd: float
    ) -> None:
        model = spike_and_slab_regression(X=X, y=y, inclusion=inclusion, slab_sd=slab_sd, noise_sd=noise_sd)
        prior = an.LinearRegression(precision=slab_sd**-2, noise_precision=noise_sd**-2)
        design, response = prior.validate(X=X, y=y).values()
        width = design.shape[1]
        if width > MOST_FEATURES:
            raise NoReference(f"{width} features have too many subsets to sum. The limit is {MOST_FEATURES}.")
        # In this order, a subset's position is its row read as a binary number.
        self.subsets = np.array(list(product([0, 1], repeat=width)))
        self._slabs = [prior.update(X=design * subset, y=response) for subset in self.subsets]
        evidences = [prior.log_evidence(X=design * subset, y=response) for subset in self.subsets]
        joint = stats.bernoulli.logpmf(self.subsets, inclusion).sum(axis=1) + evidences
        super().__init__(Structure(model), float(special.logsumexp(joint)))
        self._log_weights = joint - self.log_evidence
        self.probabilities = np.exp(self._log_weights)

    def marginal(self, name: str) -> Distribution:
        """The posterior of each element of ``included`` or of ``slab``."""
        if name == "included":
            return stats.bernoulli(np.minimum(self.probabilities @ self.subsets, 1))
        if name != "slab":
            raise ValueError(f"name must be 'included' or 'slab', but is {name!r}")
        return _NormalMixture(self.probabilities, [slab.marginal("w") for slab in self._slabs])

    def predictive(self, name: str, new_data: NewData = None) -> Distribution:
        """Each new observation, averaged over the subsets."""
        X = self._at(new_data, name).data["X"]
        parts = [
            slab.predictive(X=X * subset) for slab, subset in zip(self._slabs, self.subsets, strict=True)
        ]
        return _NormalMixture(self.probabilities, parts)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``included`` and ``slab``."""
        rng = np.random.default_rng(rng)
        chosen = rng.choice(len(self.subsets), size, p=self.probabilities)
        slab = np.empty((size, self.subsets.shape[1]))
        for index in np.unique(chosen):
            slab[chosen == index] = self._slabs[index].sample(np.sum(chosen == index), rng)["w"]
        return {"included": self.subsets[chosen], "slab": slab}

    def logpdf(self, /, **point: ArrayLike) -> Array:
        """The joint log density, over any leading axes."""
        lead, values = flatten(point, self.shapes)
        chosen, slab = self._position(values["included"]), values["slab"]
        density = np.full(chosen.shape, -np.inf)
        for index in np.unique(chosen[chosen >= 0]):
            rows = chosen == index
            density[rows] = self._log_weights[index] + self._slabs[index].logpdf(w=slab[rows])
        return density.reshape(lead)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Each indicator given those before it, and then the slab given the subset."""
        lead, values = flatten(draws, self.shapes)
        included, slab = values["included"], values["slab"]
        rng, chosen = np.random.default_rng(rng), self._position(included)
        indicators, slabs = np.full((2, *slab.shape), np.nan)
        width = self.subsets.shape[1]
        for column in range(width):
            # Rows are the indicators before this one, and columns are its own value.
            masses = special.logsumexp(self._log_weights.reshape(2**column, 2, -1), axis=2)
            chance = special.softmax(masses, axis=1)[np.maximum(chosen, 0) >> (width - column), 1]
            indicators[..., column] = discrete_scores(stats.bernoulli(chance), included[:, column], rng)
        for index in np.unique(chosen[chosen >= 0]):
            slabs[chosen == index] = self._slabs[index].standardize(w=slab[chosen == index])["w"]
        return {"included": indicators.reshape(*lead, width), "slab": slabs.reshape(*lead, width)}

    def _position(self, included: ArrayLike) -> NDArray[np.int64]:
        """Each draw's subset, or -1 for one that is not all zeros and ones."""
        places = 2 ** np.arange(self.subsets.shape[1])[::-1]
        return np.where(np.isin(included, (0, 1)).all(axis=-1), np.equal(included, 1) @ places, -1)


class _NormalMixture(Tabulated):
    """Elementwise mixtures of elementwise normal distributions."""

    def __init__(self, weights: Array, parts: list[Distribution]) -> None:
        self.weights = weights
        self.means = np.column_stack([part.mean() for part in parts])
        self.sds = np.column_stack([part.std() for part in parts])

    def support(self) -> tuple[Array, Array]:
        return np.full(len(self.means), -np.inf), np.full(len(self.means), np.inf)

    def _moment(self, order: int) -> Array:
        mean = self.means @ self.weights
        return mean if order == 1 else (self.sds**2 + (self.means - mean[:, None]) ** 2) @ self.weights

    def _tail(self, x: Array, upper: bool) -> Array:
        return special.ndtr((x[..., None] - self.means) / self.sds * (-1 if upper else 1)) @ self.weights

    def _logpdf(self, x: Array) -> Array:
        return special.logsumexp(
            stats.norm.logpdf(x[..., None], self.means, self.sds), b=self.weights, axis=-1
        )

    def _quantile(self, tail: Array, upper: NDArray[np.bool_]) -> Array:
        def excess(x: Array, tail: Array, sign: Array, element: NDArray) -> Array:
            scores = (x[..., None] - self.means[element]) / self.sds[element]
            return special.ndtr(sign[..., None] * scores) @ self.weights - tail

        ends = (self.means - 40 * self.sds).min(axis=1), (self.means + 40 * self.sds).max(axis=1)
        return find_root(excess, ends, args=(tail, np.where(upper, -1, 1), np.arange(len(self.means)))).x
