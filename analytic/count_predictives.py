"""New rows of counts that share one vector of probabilities."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .belief import Array, Distribution, Draws, Seed
from .distributions import Elementwise, beta_binomial, binomial
from .log_densities import log_dirichlet_multinomial, log_multinomial
from .points import in_order, require_name
from .scores import discrete_scores, from_tails
from .tables import Labels
from .tails import hypergeometric_tails
from .totals import is_count, shaped


def suffix_sums(values: Array, axis: int = -1) -> Array:
    """Each value plus all those after it."""
    return np.flip(np.flip(values, axis).cumsum(axis), axis)


def sums_of_others(values: Array) -> Array:
    """The total without each value, found without subtracting from a total that it may dominate."""
    return np.append(0, values[:-1].cumsum()) + np.append(suffix_sums(values)[1:], 0)


@dataclass(frozen=True, eq=False)
class Urn:
    """Multinomial counts given theta ~ Dirichlet(weights), or with ``plug_in``, given theta ∝ weights."""

    weights: Array
    plug_in: bool = False

    def split(self, trials: Array, inside: Array, outside: Array) -> Distribution:
        """How many trials fall in categories of weight ``inside`` and not in those of weight ``outside``."""
        if self.plug_in:
            return binomial(trials, inside / (inside + outside))
        return beta_binomial(trials, inside, outside)

    def each(self, trials: Array) -> Distribution:
        """The count in each category by itself."""
        return self.split(trials[..., None], self.weights, sums_of_others(self.weights))

    def draw(self, trials: Array, shape: tuple[int, ...], rng: Seed) -> Array:
        """Rows of counts, with an array of this shape of thetas broadcast against the trials."""
        rng = np.random.default_rng(rng)
        mean = np.tile(self.weights / self.weights.sum(), (*shape, 1))
        theta = mean if self.plug_in else rng.dirichlet(self.weights, shape)
        return rng.multinomial(trials.astype(np.int64), theta).astype(float)

    def log_probability(self, rows: Array, trials: Array) -> Array:
        """Of tables shaped (..., M, K) whose rows share one theta."""
        rows, possible = _clean(rows, trials)
        if self.plug_in:
            value = log_multinomial(rows, self.weights / self.weights.sum()).sum(axis=-1)
        else:
            value = log_dirichlet_multinomial(rows, self.weights)
        return np.where(possible, value, -np.inf)[()]


def _clean(rows: Array, trials: Array) -> tuple[Array, NDArray[np.bool_]]:
    """The counts, with zeros for those that are none, and which tables are possible."""
    whole = is_count(rows)
    rows = np.where(whole, rows, 0)
    return rows, np.asarray(np.all(whole.all(axis=-1) & (rows.sum(axis=-1) == trials), axis=-1))


@dataclass(frozen=True, eq=False)
class CountRows:
    """M rows of counts from one urn: a reference for ``y``."""

    urn: Urn
    trials: Array

    def marginal(self, name: str) -> Distribution:
        """Each count by itself."""
        require_name(name, "y")
        return self.urn.each(self.trials)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Draws shaped (size, M, K)."""
        return {"y": self.urn.draw(self.trials, (size, 1), rng)}

    def logpdf(self, *, y: ArrayLike) -> Array:
        """The log probability of all M rows together."""
        return self.urn.log_probability(self._table(y), self.trials)

    def standardize(self, rng: Seed = None, /, *, y: ArrayLike) -> Draws:
        """M (K - 1) scores: the category totals first, then how each row shares in them.

        Given the totals, theta drops out, and each count is hypergeometric given those before it.
        """
        rng = np.random.default_rng(rng)
        rows, possible = _clean(self._table(y), self.trials)
        totals, weights = rows.sum(axis=-2), self.urn.weights
        split = self.urn.split(suffix_sums(totals)[..., :-1], weights[:-1], suffix_sums(weights)[1:])
        first = discrete_scores(split, totals[..., :-1], rng)
        right, beneath = suffix_sums(rows), suffix_sums(rows, -2)
        corner = rows[..., :-1, :-1]
        table = corner, right[..., :-1, 1:], beneath[..., 1:, :-1], suffix_sums(beneath)[..., 1:, 1:]
        rest = from_tails(*hypergeometric_tails(*table, rng.random(corner.shape)))
        scores = np.concatenate([first[..., None, :], rest], axis=-2).reshape(*possible.shape, -1)
        return {"y": np.where(possible[..., None], scores, np.nan)}

    def rivals(self) -> dict[str, Self]:
        """The predictive that forgets the uncertainty in theta."""
        mistake = "a plug-in predictive, with theta fixed at its mean"
        return {} if self.urn.plug_in else {mistake: replace(self, urn=Urn(self.urn.weights, plug_in=True))}

    def _table(self, y: ArrayLike) -> Array:
        return shaped("y", y, (len(self.trials), len(self.urn.weights)))


@dataclass(frozen=True, eq=False)
class Successes:
    """M counts of successes that share one probability: the first of two categories of `CountRows`."""

    rows: CountRows

    def marginal(self, name: str) -> Distribution:
        """Each count by itself."""
        urn = self.rows.urn
        require_name(name, "y")
        return urn.split(self.rows.trials, *urn.weights)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Draws shaped (size, M)."""
        return {"y": self.rows.sample(size, rng)["y"][..., 0]}

    def logpdf(self, *, y: ArrayLike) -> Array:
        """The log probability of all M counts together."""
        return self.rows.logpdf(y=self._with_failures(y))

    def standardize(self, rng: Seed = None, /, *, y: ArrayLike) -> Draws:
        """M scores: the total first, then how each count shares in it."""
        return self.rows.standardize(rng, y=self._with_failures(y))

    def rivals(self) -> dict[str, "Successes"]:
        """The predictive that forgets the uncertainty in theta."""
        return {mistake: Successes(rows) for mistake, rows in self.rows.rivals().items()}

    def _with_failures(self, y: ArrayLike) -> Array:
        successes = shaped("y", y, self.rows.trials.shape)
        return np.stack([successes, self.rows.trials - successes], axis=-1)


class OneRow(Elementwise):
    """One new row of counts at each number of trials.

    As in SciPy's ``multinomial``, ``pmf``, ``logpmf`` and ``rvs`` are about whole rows. The moments,
    ``cdf``, ``ppf`` and ``interval`` are about each category by itself.
    """

    def __init__(self, urn: Urn, trials: Array, columns: Labels) -> None:
        super().__init__(urn.each(trials))
        self._urn, self._trials, self._columns = urn, trials, columns

    def logpmf(self, y: ArrayLike) -> Array:
        """The log probability of each row."""
        rows = shaped("y", in_order("y", y, self._columns), self._urn.weights.shape)
        return self._urn.log_probability(rows[..., None, :], self._trials[..., None])

    def pmf(self, y: ArrayLike) -> Array:
        """The probability of each row."""
        return np.exp(self.logpmf(y))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Array:
        """Independent rows, shaped (*size, K)."""
        trials = self._trials if size is None else np.broadcast_to(self._trials, size)
        return self._urn.draw(trials, trials.shape, random_state)
