"""Bayes' rule for a Gaussian seen through a linear map. Every Gaussian family here updates by it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from .belief import Array
from .printing import listing
from .spreads import PrecisionRoot
from .triangular import lengths, log_determinant, panel_width, solve, unit_columns

# With columns scaled to length one, a direction weaker than this cannot be told from rounding.
RANK_TOLERANCE = 1e-13
MAX_CANCELLATION = 1e3


@dataclass(frozen=True, eq=False)
class SquareRootForm:
    """The belief p(w) ∝ exp(-|R(w - origin) - offset|²/2), where R is ``root``.

    R has one row for each direction that is not flat, and is upper triangular when none is.
    ``origin`` stays near the mean, so that ``offset`` keeps the digits which a large mean would lose.
    """

    root: Array
    origin: Array
    offset: Array

    @classmethod
    def centred(cls, mean: Array, root: Array) -> "SquareRootForm":
        """N(mean, (RᵀR)⁻¹)."""
        return cls(root, mean, np.zeros(len(root)))

    @classmethod
    def flat(cls, size: int) -> "SquareRootForm":
        return cls.centred(np.zeros(size), np.empty((0, size)))

    @classmethod
    def from_cov(cls, mean: Array, cov: Array) -> "SquareRootForm":
        """N(mean, cov). Factoring from the last row up gives cov = UUᵀ, and then RU = I."""
        upper = np.linalg.cholesky(cov[::-1, ::-1])[::-1, ::-1]
        return cls.centred(mean, solve(upper, np.eye(len(cov))))

    @property
    def size(self) -> int:
        return len(self.origin)

    @property
    def rank(self) -> int:
        return len(self.root)

    @property
    def is_proper(self) -> bool:
        return self.rank == self.size

    @cached_property
    def is_identified(self) -> bool:
        """Whether it is proper, with no direction so weak that rounding decides it."""
        if not self.is_proper:
            return False
        scaled = unit_columns(self.root)
        # The estimate is cheap, and settles all but the close calls.
        return (
            lapack.dtrcon(scaled)[0] > 1e3 * RANK_TOLERANCE or np.linalg.svdvals(scaled)[-1] > RANK_TOLERANCE
        )

    @cached_property
    def mean(self) -> Array:
        return self.origin + solve(self.root, self.offset)

    @property
    def spread(self) -> PrecisionRoot:
        return PrecisionRoot(self.root)

    def identified(self, name: str, labels: Sequence[Hashable] | None = None) -> "SquareRootForm":
        """This belief, or a ValueError that names the columns of which it leaves a combination open."""
        if self.is_identified:
            return self
        scaled = unit_columns(self.root)
        _, strengths, directions = np.linalg.svd(scaled)
        open_directions = directions[np.count_nonzero(strengths > RANK_TOLERANCE) :]
        involved = np.flatnonzero(lengths(open_directions) > 1e-6).tolist()
        columns = listing(involved if labels is None else [labels[j] for j in involved])
        prior = "too weak for double precision" if self.is_proper else "flat"
        where = f" in columns {columns}" if name == "w" or self.size > 1 else ""
        raise ValueError(
            f"{name} is not identified{where}: the prior is {prior} and the data do not settle it"
        )

    def condition(self, design: Array, residuals: Callable[[Array], Array]) -> tuple["SquareRootForm", float]:
        """The posterior after seeing t ~ N(design · w, I), and the length of what it leaves unfitted.

        ``residuals(w)`` is t - design · w. Stacking ``design`` under R makes this a least squares
        problem, which Householder reflections bring back to triangular form.
        """
        if len(design) == 0:
            return self, 0.0
        size = self.size
        if self.rank + len(design) < size:
            offset = np.concatenate([self.offset, residuals(self.origin)])
            return self._independent_rows(np.vstack([self.root, design]), offset, 0.0)
        top = self.root if self.is_proper else np.zeros((size, size))
        below = design if self.is_proper else np.vstack([self.root, design])
        root, reflectors, panels, _ = lapack.dtpqrt(0, panel_width(size), top, below)

        def around(point: Array) -> tuple[Array, float]:
            prior = self.offset - self.root @ (point - self.origin)
            stacked = np.concatenate([np.zeros(0 if self.is_proper else size), prior, residuals(point)])[
                :, None
            ]
            fitted, left, _ = lapack.dtpmqrt(0, reflectors, panels, stacked[:size], stacked[size:], trans="T")
            return fitted[:, 0], blas.dnrm2(left[:, 0])

        offset, misfit = around(self.origin)
        if not (np.isfinite(misfit) and np.isfinite(root).all()):
            raise ValueError(
                "the data are too large for their precision: the update overflows, so rescale them"
            )
        posterior = SquareRootForm(root, self.origin, offset)
        if not posterior.is_identified:
            return (posterior, misfit) if self.is_proper else self._independent_rows(root, offset, misfit)
        # Residuals about the new mean are small, so a second round recovers what rounding took.
        refined, misfit = around(posterior.mean)
        # Early rows of an ill-conditioned fit give a wild mean, and later rows must not be measured from it.
        wild = lengths(root) @ np.abs(posterior.mean - self.origin) > MAX_CANCELLATION * blas.dnrm2(offset)
        return posterior if wild else SquareRootForm(root, posterior.mean, refined), misfit

    def _independent_rows(self, rows: Array, offset: Array, misfit: float) -> tuple["SquareRootForm", float]:
        """A posterior that is still flat somewhere, cut to one row for each direction that is not."""
        turn, strengths, _ = np.linalg.svd(unit_columns(rows), full_matrices=False)
        rank = int(np.clip(np.count_nonzero(strengths > RANK_TOLERANCE), self.rank, self.size - 1))
        root, offset = turn.T[:rank] @ rows, turn.T @ offset
        return SquareRootForm(root, self.origin, offset[:rank]), float(
            np.hypot.reduce(offset[rank:], initial=misfit)
        )

    def log_evidence(self, posterior: "SquareRootForm", count: int, misfit: float) -> float:
        """log p(t) for ``count`` observations of unit noise, from what ``condition`` returned."""
        occam = log_determinant(self.root) - log_determinant(posterior.root)
        return occam - float(count * np.log(2 * np.pi) + misfit * misfit) / 2

    def loadings(self, design: Array) -> Array:
        """design · R⁻¹, which turns standard normals into the uncertainty of design · w."""
        return solve(self.root, design.T, transposed=True).T
