"""What the Gaussian families have in common."""

import copy
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import tables
from . import validation as check
from .belief import Array, Distribution, Draws, Seed, SummarizedBelief
from .moments import Moments, summarize_column
from .points import all_in_order


class GaussianFamily(SummarizedBelief):
    """A belief that cannot be changed, and that leaves its density and its draws to a reference."""

    columns: tables.Labels = None

    @abstractmethod
    def _reference(self, point: Mapping[str, ArrayLike]) -> Any:
        """The distribution of the parameters. ``point`` gives their number where the belief does not."""

    @property
    def labels(self) -> Mapping[str, Sequence[Hashable]]:
        """The names of each vector's elements, where the data had any."""
        return {}

    def marginal(self, name: str) -> Distribution:
        """One parameter's frozen SciPy distribution. With ``tau`` there are ``sigma`` and ``variance``."""
        return self._reference({}).marginal(name)

    def mode(self) -> dict[str, Any]:
        """The joint peak of the density, which for a posterior is the MAP."""
        return self._reference({}).mode()

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws, by parameter name."""
        return self._reference({}).sample(size, rng)

    def logpdf(self, **point: ArrayLike) -> Array:
        """The log density, over any leading axes."""
        return self._reference(point).logpdf(**all_in_order(point, self.columns))

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Map draws through the exact conditional CDFs to independent standard normals."""
        return self._reference(draws).standardize(**all_in_order(draws, self.columns))

    def rivals(self) -> Mapping[str, Any]:
        """Wrong answers that a faulty sampler might give, by the mistake in words."""
        return self._reference({}).rivals()

    def _require_evidence(self) -> None:
        if not self.is_proper:
            raise ValueError("an improper (flat) prior has no evidence")

    def _set(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def _replace(self, **attributes: Any) -> Self:
        other = copy.copy(self)
        other._set(**attributes)
        return other

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a belief is immutable, so {name} cannot be set: make a new one")


class ScalarFamily(GaussianFamily):
    """A family whose observations are single numbers."""

    def validate(self, *, y: ArrayLike) -> dict[str, Array]:
        """The observations as a finite array shaped (N,)."""
        return {"y": tables.dense("y", tables.as_column("y", y))[:, 0]}

    def summarize(self, *, y: ArrayLike) -> Moments:
        """The count, mean and scatter of the observations."""
        return summarize_column(y)


def require_summary[S](summary: S, kind: type) -> S:
    """The summary, if it is of the kind that a family's ``summarize`` makes."""
    if not isinstance(summary, kind):
        raise ValueError(
            f"summary must be a {kind.__name__} from summarize, but is a {type(summary).__name__}"
        )
    return summary


def replicate_count(size: int) -> int:
    """The ``size`` of a joint predictive."""
    if check.positive("size", size) % 1:
        raise ValueError(f"size must be a whole number, but is {size}")
    return int(size)


def misread_precisions(what: str, precision: Array | float) -> dict[str, Any]:
    """The precisions that come of passing one on the wrong scale. Flat directions stay flat."""
    given = np.asarray(precision)
    powers = {
        "variance passed as an sd": 2,
        "precision passed as an sd": -2,
        "precision passed as a variance": -1,
    }
    with np.errstate(divide="ignore", over="ignore", under="ignore"):
        wrong = {mistake: np.where(given > 0, given ** float(power), 0) for mistake, power in powers.items()}
    return {
        f"the {what} {mistake}": value[()]
        for mistake, value in wrong.items()
        if np.isfinite(value).all() and np.array_equal(value > 0, given > 0) and np.any(value != given)
    }
