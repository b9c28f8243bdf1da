"""A case: a model, its data, its exact answer and the settings that it is sampled with."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import analytic as an
from ppl_models import extensions

from .declarations import arguments, declare

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Case(ABC):
    """A named problem with a known answer.

    Attributes
    ----------
    name, description
        What ``ppl-models list`` shows.
    data
        The observations and inputs, by name.
    method
        How the exact answer is found.
    settings
        Options for the default sampler, such as ``draws`` or ``target_accept``.
    hard
        A sound sampler may not pass it with ordinary settings, so it runs only on request.
    """

    name: str
    description: str
    data: Mapping[str, Any]
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    hard: bool = False
    conjugate: ClassVar[bool]
    discrete: ClassVar[bool] = False

    @abstractmethod
    def model(self) -> "pm.Model":
        """A new PyMC model, with the data observed."""

    @abstractmethod
    def reference(self) -> Any:
        """The exact posterior."""

    @abstractmethod
    def hyperparameters(self) -> dict[str, Any]:
        """The declaration's arguments, other than the data."""

    @property
    def title(self) -> str:
        """What heads the case's report."""
        return f"{self.name}: {self.description}"

    def __repr__(self) -> str:
        return f"<case {self.title}>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ConjugateCase(Case):
    """A case whose answer is ``prior.update(**data)``."""

    prior: an.Belief
    method: str = "closed form"
    conjugate = True

    def model(self) -> "pm.Model":
        return declare(self.prior, **self.data)

    def reference(self) -> an.Belief:
        return self.prior.update(**self.data)

    def hyperparameters(self) -> dict[str, Any]:
        given = arguments(self.prior, dict(self.data))
        return {name: value for name, value in given.items() if name not in {*self.data, "columns"}}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExtensionCase(Case):
    """A case of the function in ``ppl_models.extensions`` that ``declaration`` names."""

    declaration: str
    prior: Mapping[str, Any]
    method: str = "quadrature"
    conjugate = False

    def model(self) -> "pm.Model":
        return getattr(extensions, self.declaration)(**self.prior, **self.data)

    def reference(self) -> Any:
        from ppl_models.solving import solve

        return solve(self.model())

    def hyperparameters(self) -> dict[str, Any]:
        return dict(self.prior)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubsetCase(ExtensionCase):
    """A spike-and-slab case, whose answer is a finite sum."""

    method: str = "sum over subsets"
    discrete = True

    def reference(self) -> Any:
        from ppl_models.solving.subsets import SubsetPosterior

        return SubsetPosterior(**self.prior, **self.data)
