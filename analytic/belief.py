"""What every conjugate family has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]
type Draws = dict[str, Array]
type Seed = int | np.random.Generator | None
# SciPy has no public type for a frozen distribution.
type Distribution = Any


class Belief(ABC):
    """An immutable distribution over a model's parameters, which data turn into another of its kind."""

    @abstractmethod
    def validate(self, *args: Any, **data: Any) -> dict[str, Array]:
        """The data as clean arrays with defaults filled in, or a ValueError that names the fault."""

    @abstractmethod
    def update(self, *args: Any, **data: Any) -> Self:
        """The posterior after seeing the data."""

    @abstractmethod
    def log_evidence(self, *args: Any, **data: Any) -> float:
        """log p(data) under this belief, with every constant."""

    @abstractmethod
    def marginal(self, name: str) -> Distribution:
        """One parameter's distribution, elementwise for a vector."""

    @abstractmethod
    def predictive(self, *args: Any, **inputs: Any) -> Distribution:
        """The distribution of one new observation at each input."""

    @abstractmethod
    def joint_predictive(self, *args: Any, **inputs: Any) -> Any:
        """Several new observations together, as a reference for ``y``."""

    @abstractmethod
    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws, by parameter name."""

    @abstractmethod
    def logpdf(self, *args: Any, **point: Any) -> Array:
        """The log density, over any leading axes."""

    @abstractmethod
    def standardize(self, *args: Any, **draws: Any) -> Draws:
        """Map draws through the exact conditional CDFs to independent standard normals."""

    @abstractmethod
    def _describe(self, latex: bool) -> list[str]:
        """One line for each distribution in the belief, as plain text or as LaTeX."""

    @property
    def is_proper(self) -> bool:
        """Whether the density integrates to one."""
        return True

    def rivals(self) -> Mapping[str, Any]:
        """Wrong answers that a faulty sampler might give for this belief, by the mistake in words."""
        return {}

    def misreadings(self) -> Mapping[str, "Belief"]:
        """This prior as a careless declaration would have it, by the mistake in words."""
        return {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}: " + "; ".join(self._describe(latex=False))

    def _repr_latex_(self) -> str:
        return r"$$\begin{gathered}" + r" \\ ".join(self._describe(latex=True)) + r"\end{gathered}$$"


class SummarizedBelief(Belief):
    """A belief that sees data only through sufficient statistics, which merge with ``+``."""

    @abstractmethod
    def summarize(self, *args: Any, **data: Any) -> Any:
        """The sufficient statistics of the data."""

    @abstractmethod
    def absorb(self, summary: Any) -> Self:
        """The posterior after the data behind a summary."""

    def update(self, **data: ArrayLike) -> Self:
        """The posterior after seeing the data."""
        return self.absorb(self.summarize(**data))

    def stream(self, chunks: Iterable[Mapping[str, ArrayLike]]) -> Self:
        """The posterior after every chunk of data, holding one chunk at a time."""
        total = None
        for chunk in chunks:
            if not isinstance(chunk, Mapping):
                raise ValueError(
                    f"each chunk must be a dict of update's arguments, not a {type(chunk).__name__}"
                )
            summary = self.summarize(**chunk)
            total = summary if total is None else total + summary
        return self if total is None else self.absorb(total)


def show(value: ArrayLike, latex: bool = False, spread: ArrayLike | None = None) -> str:
    """A number, vector or matrix for printing, with enough digits to resolve ``spread``.

    >>> show(1e9 + 0.25, spread=0.5), show([1 / 3, 2])
    ('1000000000.25', '[0.3333, 2]')
    """
    array = np.asarray(value, dtype=float)
    if array.ndim == 0:
        digits = 4
        if spread is not None and array != 0 and 0 < (step := float(np.asarray(spread))) < np.inf:
            digits = int(np.clip(np.ceil(np.log10(abs(array) / step)) + 3, 4, 16))
        text = f"{float(array):.{digits}g}"
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa} \times 10^{{{int(exponent)}}}" if latex and exponent else text
    if max(array.shape) > (12 if array.ndim == 1 else 6):
        shape = " x ".join(map(str, array.shape))
        return rf"[\text{{{shape} values}}]" if latex else f"[{shape} values]"
    spreads = np.broadcast_to(np.inf if spread is None else spread, array.shape)
    if not latex:
        return (
            "["
            + ", ".join(show(*pair) for pair in zip(array, [False] * len(array), spreads, strict=True))
            + "]"
        )
    rows = zip(array.reshape(len(array), -1), spreads.reshape(len(array), -1), strict=True)
    body = r" \\ ".join(" & ".join(show(v, True, s) for v, s in zip(*row, strict=True)) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
