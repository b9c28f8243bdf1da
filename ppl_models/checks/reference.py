"""What the checks need from an exact answer, and SciPy distributions dressed as one."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy import linalg, stats

from analytic.scores import continuous_scores, discrete_scores

type Array = np.typing.NDArray[Any]
type Draws = dict[str, Array]
type Shapes = dict[str, tuple[int, ...]]


@runtime_checkable
class Reference(Protocol):
    """An exact distribution over named variables: a belief, a joint predictive or a solution.

    Further members are used where they exist. ``marginal(name)`` is a frozen SciPy distribution,
    elementwise, for tables and figures. ``labels`` maps a name to the labels of its elements.
    ``rivals()`` maps a mistake in words to the wrong answer that it would give. ``given`` names its last
    variables, where those are the unknowns that predictions were drawn at.
    """

    def sample(self, size: int, rng: Any = None) -> Draws:
        """Independent draws, each shaped (size, ...)."""

    def logpdf(self, *args: Any, **point: Any) -> Array:
        """The joint log density over any leading axes, and -inf off the support."""

    def standardize(self, *args: Any, **draws: Any) -> Draws:
        """Send draws through the exact conditional CDFs, to independent standard normals.

        A draw off the support gives NaN. The one positional argument randomises discrete CDFs.
        """


type ReferenceLike = Reference | Mapping[str, Any]
type Rivals = Mapping[str, ReferenceLike]

MULTIVARIATE_NORMAL = type(stats.multivariate_normal())
_DECILES = np.linspace(0.05, 0.95, 10)


class Independent:
    """Independent SciPy distributions by name. Each is repeated to fill its variable's shape."""

    def __init__(self, distributions: Mapping[str, Any], shapes: Shapes) -> None:
        self.distributions = dict(distributions)
        self.shapes = {}
        for name, distribution in distributions.items():
            joint = isinstance(distribution, MULTIVARIATE_NORMAL)
            if not joint and not all(hasattr(distribution, need) for need in ("rvs", "sf", "support")):
                raise ValueError(
                    f"the reference for {name!r} must be a frozen univariate SciPy distribution, such as "
                    f"stats.gamma(2), or a multivariate_normal, but is {type(distribution).__name__}"
                )
            median = distribution.mean if joint else distribution.median()
            if np.isnan(median).any():
                raise ValueError(f"the reference for {name!r} has parameters that SciPy rejects")
            if hasattr(distribution, "pmf") and any(np.any(distribution.ppf(q) % 1) for q in _DECILES):
                raise ValueError(f"the reference for {name!r} is discrete, so it must be on whole numbers")
            self.shapes[name] = np.shape(median) or shapes.get(name, ())

    def sample(self, size: int, rng: Any = None) -> Draws:
        rng, draws = np.random.default_rng(rng), {}
        for name, distribution in self.distributions.items():
            shape = (size, *self.shapes[name])
            count = size if isinstance(distribution, MULTIVARIATE_NORMAL) else shape
            draws[name] = np.reshape(distribution.rvs(size=count, random_state=rng), shape)
        return draws

    def logpdf(self, /, **point: Array) -> Array:
        total = np.zeros(())
        for name, distribution in self.distributions.items():
            lead = point[name].shape[: point[name].ndim - len(self.shapes[name])]
            density = distribution.logpmf if hasattr(distribution, "logpmf") else distribution.logpdf
            total = total + np.reshape(density(point[name]), (*lead, -1)).sum(-1)
        return total

    def standardize(self, rng: Any = None, /, **draws: Array) -> Draws:
        rng, scores = np.random.default_rng(rng), {}
        for name, distribution in self.distributions.items():
            if isinstance(distribution, MULTIVARIATE_NORMAL):
                deviations = (draws[name] - distribution.mean).reshape(-1, distribution.dim)
                root = np.linalg.cholesky(distribution.cov)
                white = linalg.solve_triangular(root, deviations.T, lower=True, check_finite=False)
                scores[name] = white.T.reshape(draws[name].shape)
            elif hasattr(distribution, "pmf"):
                scores[name] = discrete_scores(distribution, draws[name], rng)
            else:
                scores[name] = continuous_scores(distribution, draws[name])
        return scores

    def marginal(self, name: str) -> Any:
        distribution = self.distributions[name]
        if isinstance(distribution, MULTIVARIATE_NORMAL):
            return stats.norm(distribution.mean, np.sqrt(np.diag(distribution.cov)))
        return distribution


def as_reference(reference: ReferenceLike, shapes: Shapes) -> Reference:
    """The reference itself, or a dict of SciPy distributions as one for variables of these shapes."""
    if isinstance(reference, Reference):
        return reference
    if isinstance(reference, Mapping) and reference:
        return Independent(reference, shapes)
    raise ValueError(
        "reference must have sample, logpdf and standardize, or be a dict from names to SciPy "
        f"distributions, but is {reference!r:.80}"
    )


def shapes_of(reference: Reference) -> Shapes:
    """The name and shape of each variable."""
    return {name: np.shape(draw)[1:] for name, draw in reference.sample(1, 0).items()}


def all_rivals(reference: Reference, given: Rivals | None, shapes: Shapes) -> dict[str, Reference]:
    """The caller's rivals and the reference's own, without those that are no distribution."""
    offered = {**(given or {})}
    for mistake, rival in getattr(reference, "rivals", dict)().items():
        offered.setdefault(mistake, rival)
    proper = {mistake: rival for mistake, rival in offered.items() if getattr(rival, "is_proper", True)}
    rivals = {mistake: as_reference(rival, shapes) for mistake, rival in proper.items()}
    for mistake, rival in rivals.items():
        if (found := shapes_of(rival)) != shapes:
            raise ValueError(
                f"the rival {mistake!r} has the variables {found}, but the reference has {shapes}"
            )
    return rivals
