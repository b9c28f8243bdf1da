"""Say whether a model is conjugate, and why."""

import textwrap
from dataclasses import dataclass

import pymc as pm

from .conjugacy import KNOWN, Conjugacy
from .factors import Factor
from .pairs import Role
from .printing import a_kind, listing, names
from .reading import Structure

_UPDATES = {
    Role.GAMMA: "the data add to its shape and its rate",
    Role.BETA: "successes and failures add to its two parameters",
    Role.DIRICHLET: "the counts add to its concentrations",
    Role.WISHART: "the data add to its degrees of freedom, and their scatter to its inverse scale",
}


@dataclass(frozen=True, repr=False)
class Explanation:
    """Whether a model is conjugate, and why. It prints as prose.

    Attributes
    ----------
    conjugate
        Whether the posterior is made of the conjugate families.
    reasons
        Why each block is conjugate, or else each thing that breaks conjugacy.
    conditionally_conjugate
        The variables that are conjugate when all the others are held fixed.
    nearest
        The changes that lead to the nearest conjugate model; none if this one is.
    """

    conjugate: bool
    reasons: tuple[str, ...]
    conditionally_conjugate: tuple[str, ...]
    nearest: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [f"This model is {'' if self.conjugate else 'not '}conjugate.", *map(_bullet, self.reasons)]
        if not self.conjugate:
            if given := listing([f"`{name}`" for name in self.conditionally_conjugate]):
                lines += [_wrap(f"Conjugate when the other unknowns are held fixed: {given}.", "")]
            lines += ["The nearest conjugate model:", *map(_bullet, self.nearest)]
        return "\n".join(lines)


def explain(model: pm.Model) -> Explanation:
    """Whether a model is conjugate, and if not, which term breaks it.

    The answer is proved from the model's graph. Nothing is compiled, and the model is not changed.

    Parameters
    ----------
    model : pymc.Model

    Returns
    -------
    Explanation

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = pm.Normal("y", 0, pm.math.sqrt(pm.Gamma("variance", 2, 3)), observed=[0.3, -1.2])
    >>> explanation = explain(model)
    >>> explanation.conjugate
    False
    >>> explanation.reasons[0].split(", which")[0]
    'The sd of `y` is `sqrt(variance)`, so the Gamma prior of `variance` is on the variance'
    """
    return describe(Conjugacy(Structure(model, copy_data=False)))


def describe(conjugacy: Conjugacy) -> Explanation:
    """An analysis in words."""
    free = conjugacy.structure.free
    if not conjugacy.breaches:
        return Explanation(True, tuple(_blocks(conjugacy)), tuple(each.name for each in free), ())
    reasons, remedies = (tuple(dict.fromkeys(texts)) for texts in zip(*conjugacy.breaches, strict=True))
    given = tuple(each.name for each in free if conjugacy.is_conditionally_conjugate(each))
    return Explanation(False, reasons, given, remedies)


def _blocks(conjugacy: Conjugacy) -> list[str]:
    structure = conjugacy.structure

    def seen(variables: list[Factor]) -> str:
        users = dict.fromkeys(child for each in variables for child in structure.children(each))
        data = listing([f"`{each.name}` ({each.kind})" for each in users if each.is_observed])
        return f"The data are {data}." if data else "No data depend on it."

    blocks = []
    if known := [each for each, owners in conjugacy.scales.items() if KNOWN in owners]:
        blocks.append(
            f"The posterior of {names(known)} is Gaussian: every mean is linear in the unknowns and every "
            f"spread is known, so the log density is quadratic. {seen(known)}"
        )
    for variable, found in conjugacy.roles.items():
        if found is None or found is Role.GAUSSIAN:
            continue
        if means := conjugacy.scaled_by(variable):
            blocks.append(
                f"The posterior of {names([*means, variable])} is Normal-{found.value}: every mean is "
                f"linear in {names(means)}, and `{variable.name}` scales every spread alike, so it factors "
                f"out. {seen([variable])}"
            )
        else:
            blocks.append(
                f"`{variable.name}` has {a_kind(variable)} prior, and the posterior of "
                f"{_subject(conjugacy, variable)} is a {found.value}: {_UPDATES[found]}. {seen([variable])}"
            )
    return blocks or ["It has no unknowns."]


def _subject(conjugacy: Conjugacy, variable: Factor) -> str:
    link = conjugacy.links.get(variable, 1.0)
    if variable.kind == "Flat":
        return f"`exp({'' if link == 1 else f'{link:g} * '}{variable.name})`"
    return f"`{variable.name}`" if link == 1 else f"`{variable.name} ** {link:g}`"


def _wrap(text: str, marker: str) -> str:
    # Names are the user's text, and may hold terminal escapes.
    text = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
    return textwrap.fill(
        text,
        100,
        initial_indent=marker,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _bullet(text: str) -> str:
    return _wrap(text, "- ")
