"""The catalog as a test suite for a sampler."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ppl_models.catalog import CASES, Case, ConjugateCase, find_cases
from ppl_models.checks import Report, check_draws

from .harness import FALSE_ALARM, compare
from .problem import posterior_rivals
from .samplers import Sampler

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True)
class Trial:
    """One case of a suite, with its share of the suite's false-alarm rate."""

    case: Case
    false_alarm: float

    def check(self, sampler: Sampler = "default", **options: Any) -> Report:
        """Run the sampler on the case. The options are those of ``compare``."""
        return compare(self.case, sampler=sampler, false_alarm=self.false_alarm, **options)

    def check_draws(self, samples: Any, seed: int = 0) -> Report:
        """Judge posterior draws that were made elsewhere, such as in Stan. A conjugate case needs no PyMC."""
        case = self.case
        rivals = posterior_rivals(case.prior, case.data) if isinstance(case, ConjugateCase) else None
        report = check_draws(samples, case.reference(), rivals, false_alarm=self.false_alarm, seed=seed)
        return Report.combine([report], title=case.title, provenance={"seed": seed})

    def __str__(self) -> str:
        return self.case.name


def suite(
    names: Iterable[str] | None = None,
    *,
    hard: bool = False,
    discrete: bool = False,
    false_alarm: float = FALSE_ALARM,
) -> list[Trial]:
    """Cases that share one false-alarm rate, ready for ``pytest.mark.parametrize``.

    Parameters
    ----------
    names
        The cases to run. By default, all that ``hard`` and ``discrete`` let in.
    hard
        Add the cases that a sound sampler may not pass.
    discrete
        Add the cases with a discrete parameter, which have no gradient.
    false_alarm
        The chance that a right sampler fails any case at all.

    Examples
    --------
    >>> [(str(trial), trial.false_alarm) for trial in suite(["wishart", "funnel"])]
    [('wishart', 0.0005), ('funnel', 0.0005)]
    """
    cases: list[Case]
    if names is None:
        cases = [case for case in CASES.values() if hard >= case.hard and discrete >= case.discrete]
    else:
        cases = find_cases([names] if isinstance(names, str) else names)
    return [Trial(case, false_alarm / len(cases)) for case in cases]


def on_vector(sampler: Callable[[Any], Any]) -> Sampler:
    """Adapt a sampler that knows nothing of PyMC.

    It is given a density on an unconstrained vector, with ``size``, ``initial_point`` and
    ``logp_and_grad(vector)``, and returns an array shaped (chain, draw, size).
    """

    def on_model(model: "pm.Model") -> Any:
        from ppl_models.sampling import log_density

        density = log_density(model)
        return density.constrain(sampler(density))

    on_model.__name__ = getattr(sampler, "__name__", type(sampler).__name__)
    return on_model
