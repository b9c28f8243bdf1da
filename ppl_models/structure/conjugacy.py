"""Decide whether a model is conjugate, and gather what is needed to solve it."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from . import breaches
from .affine import affine_arrays
from .breaches import Breach, Use
from .evaluation import constant
from .factors import Factor, symbols_in
from .folding import Folder
from .gaussian import GAUSSIAN, residual, spread
from .pairs import LINKS, MEAN, Role, role, slots
from .powers import powers
from .reading import Structure
from .terms import Term, judge

KNOWN = -1
# A design is dense, and this many entries fill 800 MB.
MOST_ENTRIES = 100_000_000


class Conjugacy:
    """What keeps a model from being conjugate, or else how its pieces fit together.

    The elements of all free variables are numbered end to end.

    Attributes
    ----------
    breaches
        Each reason why the model is not conjugate. The other attributes are complete only if there is none.
    roles
        The family of each free variable.
    elements
        The numbers of each free variable's elements, in its shape.
    links
        For a variable v of the Gamma family, the power of v that is Gamma; of exp(v), if v is Flat.
    terms
        For a factor with an unknown scale, rate or probability, how that is made.
    scales
        For each element of a Gaussian variable, the element that is its unknown precision, or KNOWN.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        free = structure.free
        self.roles = {variable: role(variable, structure) for variable in free}
        ends = accumulate(variable.size for variable in free)
        self.elements = {
            v: np.arange(end - v.size, end).reshape(v.shape) for v, end in zip(free, ends, strict=True)
        }
        self.links = {variable: LINKS[variable.kind] for variable in free if variable.kind in LINKS}
        self.terms: dict[Factor, Term] = {}
        self.scales: dict[Factor, NDArray] = {}
        self.breaches = [breach for factor in structure.factors.values() for breach in self._read(factor)]
        if not self.breaches:
            self.breaches = [b for variable in self.of(Role.GAUSSIAN) if (b := self._place(variable))]

    def of(self, wanted: Role) -> list[Factor]:
        """The free variables of one family."""
        return [variable for variable, found in self.roles.items() if found is wanted]

    def holder(self, element: int) -> Factor:
        """The variable that an element belongs to."""
        return next(variable for variable, numbers in self.elements.items() if element in numbers)

    def scaled_by(self, precision: Factor) -> list[Factor]:
        """The Gaussian variables that have a part in the blocks of an unknown precision."""
        return [
            each for each, owners in self.scales.items() if np.isin(owners, self.elements[precision]).any()
        ]

    def owners(self, factor: Factor) -> NDArray:
        """For each element of a Gaussian factor, its unknown precision or KNOWN, flattened."""
        return np.broadcast_to(
            self.terms[factor].owner if factor in self.terms else KNOWN, factor.shape
        ).ravel()

    def is_conditionally_conjugate(self, variable: Factor) -> bool:
        """Whether a variable is conjugate when all the others are held fixed."""
        if self.roles[variable] is None or variable.obstacle:
            return False
        links = {variable: LINKS[variable.kind]} if variable.kind in LINKS else {}
        for child in self.structure.children(variable):
            for name, expression in child.params.items():
                if variable.value not in symbols_in([expression]):
                    continue
                if child.obstacle or (slot := slots(child).get(name)) is None:
                    return False
                others = self._among(symbols_in([expression]) - {variable.value})
                try:
                    given = (
                        expression
                        if slot is MEAN
                        else Folder({v.value: _typical(v) for v in others})(expression)
                    )
                    verdict = judge(Use(child, name, slot, [variable]), given, self.roles, links)
                except np.linalg.LinAlgError:
                    return False
                if isinstance(verdict, Breach):
                    return False
        return True

    def _among(self, symbols: frozenset) -> list[Factor]:
        return [variable for variable in self.roles if variable.value in symbols]

    def _read(self, factor: Factor) -> list[Breach]:
        if factor.obstacle:
            return [breaches.obstacle(factor, self._among(factor.parents))]
        found = []
        if factor.is_free and self.roles[factor] is None and not self.structure.children(factor):
            found.append(breaches.lone_prior(factor))
        if factor.parents and not slots(factor):
            return [*found, breaches.no_pair(factor, self._among(factor.parents))]
        for name, expression in factor.params.items():
            if not (variables := self._among(symbols_in([expression]))):
                continue
            if (slot := slots(factor).get(name)) is None:
                found.append(breaches.no_slot(factor, name, variables))
                continue
            use = Use(factor, name, slot, variables, () if slot is MEAN else self._unscaled(factor))
            verdict = judge(use, expression, self.roles, self.links)
            if isinstance(verdict, Breach):
                found.append(verdict)
            elif factor.is_free and factor.kind not in GAUSSIAN:
                found.append(breaches.hidden_layer(use))
            elif verdict is not None:
                numbers = np.concatenate([*(self.elements[each].ravel() for each in variables), [KNOWN]])
                self.terms[factor] = verdict._replace(owner=numbers[verdict.owner])
        return found

    def _unscaled(self, factor: Factor) -> tuple[Factor, ...]:
        means = self._among(symbols_in([factor.params["mu"]])) if factor.kind in GAUSSIAN else []
        return tuple(each for each in means if each.kind in GAUSSIAN and not symbols_in([spread(each)]))

    def _place(self, variable: Factor) -> Breach | None:
        """Find the one precision that scales every factor in which an element of the variable appears."""
        factors = [variable] * (variable.kind != "Flat") + self.structure.children(variable)
        owners = {factor: np.unique(self.owners(factor)) for factor in factors}
        distinct = np.unique(np.concatenate([[], *owners.values()])).astype(int)
        wisharts = [v for v in self.of(Role.WISHART) if self.elements[v].flat[0] in distinct]
        if len(distinct) > 1 and (wisharts or not self._separate(variable, factors)):
            scalers = {factor: self._among(symbols_in([spread(factor)])) for factor in factors}
            return breaches.mixed_scales(variable, scalers)
        if len(distinct) <= 1:
            self.scales[variable] = np.full(variable.size, distinct[0] if len(distinct) else KNOWN)
        # Every user of a Wishart precision must share the one mean, or none may have an unknown mean.
        if wisharts and not all(
            _is_plain_mean(each, variable) for each in self.structure.children(wisharts[0])
        ):
            return breaches.wishart_mean(variable, wisharts[0])
        return None

    def _separate(self, variable: Factor, factors: list[Factor]) -> bool:
        """Whether each element meets only one precision, as in a vector of independent groups."""
        if variable in factors and any(
            not np.isin(self.owners(each), self.owners(variable)).any() for each in factors
        ):
            return False
        low, high = np.full(variable.size, np.iinfo(int).max), np.full(variable.size, KNOWN)
        for factor in factors:
            if max(factor.size, variable.size) * variable.size > MOST_ENTRIES:
                return False
            others = {each.value: constant(np.zeros(each.shape)) for each in self.of(Role.GAUSSIAN)}
            del others[variable.value]
            design, _ = affine_arrays(Folder(others)(residual(factor)), [variable], factor.shape)
            owners, present = np.broadcast_to(self.owners(factor)[:, None], design.shape), design != 0
            low = np.minimum(low, owners.min(axis=0, where=present, initial=np.iinfo(int).max))
            high = np.maximum(high, owners.max(axis=0, where=present, initial=KNOWN))
        self.scales[variable] = high
        return bool(np.all(low >= high))


def _is_plain_mean(factor: Factor, mean: Factor) -> bool:
    """Whether a factor is the prior of a Normal-Wishart mean, or data that have exactly that mean."""
    if factor is mean:
        return len(mean.shape) == 1 and not symbols_in([mean.params["mu"]])
    form = powers(factor.params["mu"], [mean]) if factor.is_observed else None
    return (
        form is not None
        and form.element.shape[-1:] == mean.shape == factor.shape[-1:]
        and bool(np.all((form.element == np.arange(mean.size)) & (form.coefficient == 1)))
    )


def _typical(variable: Factor) -> object:
    """A valid value with nothing special about it."""
    if variable.kind == "Wishart":
        return constant(np.broadcast_to(np.eye(variable.shape[-1]) + 0.3, variable.shape))
    if not variable.value.dtype.startswith("float"):
        return constant(np.zeros(variable.shape, variable.value.dtype))
    return constant(
        np.linspace(0.31, 0.43, variable.size, dtype=variable.value.dtype).reshape(variable.shape)
    )
