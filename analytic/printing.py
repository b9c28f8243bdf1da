"""Lines of a belief's description, as plain text or as LaTeX."""

from collections.abc import Hashable, Sequence

from numpy.typing import ArrayLike

from .belief import show

_GREEK = {"mu": r"\mu", "tau": r"\tau"}
_ESCAPES = {c: "\\" + c for c in "_#$%&{} "} | {
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "<": r"\lt ",
    ">": r"\gt ",
}


def words(text: str, latex: bool) -> str:
    """Text that stays text: no control character, and nothing that LaTeX would act on."""
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return r"\mathrm{" + "".join(_ESCAPES.get(c, c) for c in printable) + "}" if latex else printable


def law(variable: str, family: str, latex: bool, **arguments: str) -> str:
    """A distribution with named arguments. A ``variable`` may be conditional, as in ``"w | tau"``.

    >>> law("tau", "Gamma", False, shape="2", rate="3")
    'tau ~ Gamma(shape=2, rate=3)'
    """
    inside = ", ".join(f"{words(name, latex)}={value}" for name, value in arguments.items())
    if not latex:
        return f"{variable} ~ {family}({inside})"
    left = r" \mid ".join(symbol(name, latex) for name in variable.split(" | "))
    return rf"{left} \sim {words(family, latex)}\left({inside}\right)"


def symbol(name: str, latex: bool) -> str:
    """A variable's name, as a Greek letter where it spells one."""
    if not latex:
        return words(name, latex)
    return _GREEK.get(name, name if name.isalpha() and len(name) == 1 else words(name, latex))


def times_tau(value: ArrayLike, latex: bool) -> str:
    """A precision that scales with τ."""
    return show(value, latex) + (r"\,\tau" if latex else " * tau")


def listing(labels: Sequence[Hashable], limit: int = 12) -> str:
    """Labels in a sentence, cut short where they are many."""
    rest = f" and {len(labels) - limit} more" if len(labels) > limit else ""
    return ", ".join(repr(label) for label in labels[:limit]) + rest
