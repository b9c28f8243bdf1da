"""From a belief to its PyMC declaration, and the ready-made cases built on that."""

from collections.abc import Iterable
from types import MappingProxyType

from .case import Case, ConjugateCase, ExtensionCase
from .conjugate_cases import CONJUGATE_CASES
from .declarations import declare
from .extension_cases import EXTENSION_CASES
from .hard_cases import HARD_CASES

__all__ = ["CASES", "Case", "ConjugateCase", "ExtensionCase", "declare", "find_cases"]

CASES = MappingProxyType({case.name: case for case in (*CONJUGATE_CASES, *EXTENSION_CASES, *HARD_CASES)})


def find_cases(names: Iterable[str]) -> list[Case]:
    """The cases of these names, each once, or a ValueError that lists the real names."""
    unique = list(dict.fromkeys(names))
    for name in unique:
        if name not in CASES:
            raise ValueError(f"unknown case {name!r}; choose from {', '.join(CASES)}")
    return [CASES[name] for name in unique]
