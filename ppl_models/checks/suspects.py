"""Name the likely mistake, where one fits."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from scipy.special import ndtri

from .battery import BLOCK, TRUSTED_ESS
from .reference import Array, Reference
from .samples import Run, stack

# A rival is dropped on weaker evidence than a reference is, since a wrong name misleads more than none.
RIVAL_LEVEL = 0.01
EXACT_DRAWS = 4000


def either(mistakes: Sequence[str]) -> str | None:
    """All the mistakes that fit, since nothing here tells them apart."""
    return "; or ".join(mistakes) or None


def lost_correlations(run: Run, reference: Reference, ess: float, rng: np.random.Generator) -> str | None:
    """The one rival that is fitted to the draws: independent quantities, each in about the right place.

    An optimiser such as mean-field ADVI stops too far from its own optimum for any fixed rival to fit.
    """
    sampled = stack(run.draws)[:BLOCK].reshape(-1, int(np.prod(run.size)))
    if len(sampled) < 2 or ess < TRUSTED_ESS or not np.isfinite(sampled).all():
        return None
    draws = reference.sample(EXACT_DRAWS, rng)
    exact = stack({name: draws[name][None] for name in run.draws})[:BLOCK, 0]
    low, high = np.quantile(exact, [0.025, 0.975], axis=1)
    centre = np.median(sampled, axis=1)
    rows, columns = np.triu_indices(len(sampled), 1)
    found, wanted = (rank_correlation(values)[rows, columns] for values in (sampled, exact))
    noise = -ndtri(RIVAL_LEVEL / (2 * len(rows))) / np.sqrt(min(ess, EXACT_DRAWS))
    worst = np.argmax(np.abs(wanted))
    in_place = np.all((low <= centre) & (centre <= high))
    if not (in_place and np.abs(found).max() < noise and abs(wanted[worst]) > 3 * noise):
        return None
    first, second = run.quantities[rows[worst]], run.quantities[columns[worst]]
    return (
        f"lost correlations, as in a mean-field approximation: {first} and {second} should have a rank "
        f"correlation of {wanted[worst]:.2f}, but the draws are uncorrelated"
    )


def rank_correlation(values: Array) -> Array:
    """Spearman's correlations between rows, and 0 for a constant row."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.corrcoef(stats.rankdata(values, axis=1)))
