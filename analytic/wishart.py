"""The Wishart distribution through Bartlett's decomposition."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .belief import Array, Draws, Seed
from .log_densities import log_gamma
from .points import pick
from .scores import from_tails
from .tails import gamma_tails
from .totals import shaped

LOG_2PI = np.log(2 * np.pi)


def diagonal(matrices: Array) -> Array:
    """The diagonal of each matrix in a stack."""
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def lower_root(rows: Array) -> Array:
    """The lower triangular W, with a positive diagonal, for which WᵀW = rowsᵀ rows."""
    root = np.linalg.qr(rows[..., ::-1], mode="r")[..., ::-1, ::-1]
    return root * np.copysign(1, diagonal(root))[..., None]


def invert_lower(root: Array) -> Array:
    """The inverses of lower triangular matrices. Transposed, they need no pivoting, and stay triangular."""
    return np.linalg.inv(root.mT).mT


@dataclass(frozen=True, eq=False)
class Wishart:
    """Λ = LLᵀ with W L = A, where WᵀW is the inverse scale: a reference for ``precision``.

    All three factors are lower triangular. The entries of A are independent: standard normal under
    the diagonal, and Aᵢᵢ² ~ χ²(dfsᵢ). Wishart(df, scale) has dfs = df, df - 1, ..., df - D + 1.
    """

    dfs: Array
    root: Array

    @classmethod
    def from_scale(cls, df: float, scale: Array) -> Self:
        """Wishart(df, scale), whose mean is df · scale."""
        return cls(df - np.arange(len(scale), dtype=float), invert_lower(np.linalg.cholesky(scale)))

    @property
    def scale(self) -> Array:
        """(WᵀW)⁻¹."""
        factor = invert_lower(self.root)
        return factor @ factor.T

    def given(self, rows: Array, count: float) -> Self:
        """The posterior after ``count`` observations from N(0, Λ⁻¹) whose scatter is rowsᵀ rows."""
        root = np.broadcast_to(self.root, (*rows.shape[:-2], *self.root.shape[-2:]))
        return replace(self, dfs=self.dfs + count, root=lower_root(np.concatenate([root, rows], axis=-2)))

    def log_evidence(self, rows: Array, count: float) -> Array:
        """Their log density, as likelihood × prior / posterior at the posterior mean, where none cancels."""
        # Whitening first makes the prior's root the identity, whose conditioning costs no digits.
        rows = rows @ invert_lower(self.root)
        prior = replace(self, root=np.eye(len(self.dfs)))
        posterior = prior.given(rows, count)
        factor = np.sqrt(posterior.dfs[0]) * invert_lower(posterior.root)
        log_height = np.log(diagonal(factor) / diagonal(self.root)).sum(axis=-1) - len(self.dfs) * LOG_2PI / 2
        likelihood = count * log_height - np.sum((rows @ factor) ** 2, axis=(-2, -1)) / 2
        return likelihood + prior.log_density(factor) - posterior.log_density(factor)

    def log_density(self, factor: Array) -> Array:
        """The log density of the lower triangle of Λ, from its Cholesky factor L."""
        size, bartlett = len(self.dfs), self.root @ factor
        chi, index = diagonal(bartlett), np.arange(size)
        normals = -np.sum(np.tril(bartlett, -1) ** 2, axis=(-2, -1)) / 2 - size * (size - 1) * LOG_2PI / 4
        jacobian = (size - index - 1) * np.log(diagonal(factor)) - (index + 2) * np.log(diagonal(self.root))
        return normals + np.sum(log_gamma(chi**2, self.dfs / 2, 0.5) - jacobian, axis=-1)

    def sample_factors(self, size: int, rng: np.random.Generator) -> Array:
        """Draws of L."""
        width = len(self.dfs)
        bartlett = np.tril(rng.standard_normal((size, width, width)), -1)
        # Near zero degrees of freedom a draw can underflow, and a singular precision has no Gaussian.
        squares = np.maximum(rng.chisquare(self.dfs, (size, width)), 1e-200)
        bartlett[:, range(width), range(width)] = np.sqrt(squares)
        return invert_lower(self.root) @ bartlett

    def factors(self, precision: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """Each matrix's L, or the identity if it is not symmetric positive definite, and which are."""
        matrices = shaped("precision", precision, self.root.shape)
        factor = np.zeros_like(matrices)
        # NumPy's Cholesky rejects a whole stack for one bad matrix.
        with np.errstate(all="ignore"):
            for j in range(len(self.dfs)):
                column = matrices[..., j:, j] - np.matvec(factor[..., j:, :j], factor[..., j, :j])
                factor[..., j:, j] = column / np.sqrt(column[..., :1])
            sd = np.sqrt(diagonal(matrices))
            symmetric = np.abs(matrices - matrices.mT) <= 1e-5 * sd[..., :, None] * sd[..., None, :]
        inside = np.asarray(np.all(symmetric & np.isfinite(factor), axis=(-2, -1)))
        return np.where(inside[..., None, None], factor, np.eye(len(self.dfs))), inside

    def scores(self, factor: Array) -> Array:
        """The D(D + 1) / 2 entries of A as standard normals, the diagonal first."""
        bartlett = self.root @ factor
        rows, columns = np.tril_indices(len(self.dfs), -1)
        chi = from_tails(*gamma_tails(self.dfs / 2, diagonal(bartlett) ** 2 / 2))
        return np.concatenate([chi, bartlett[..., rows, columns]], axis=-1)

    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of ``precision``."""
        factor = self.sample_factors(size, np.random.default_rng(rng))
        return {"precision": factor @ factor.mT}

    def logpdf(self, **point: ArrayLike) -> Array:
        """The log density of the lower triangle, over any leading axes."""
        factor, inside = self.factors(pick(point, "precision"))
        return np.where(inside, self.log_density(factor), -np.inf)[()]

    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Draws of ``precision`` as independent standard normal scores."""
        factor, inside = self.factors(pick(draws, "precision"))
        return {"precision": np.where(inside[..., None], self.scores(factor), np.nan)}

    def misreadings(self) -> dict[str, Self]:
        """What a careless declaration makes of the scale and of fractional degrees of freedom."""
        df, inverted = self.dfs[0], lower_root(invert_lower(self.root).T)
        readings = {
            "the Wishart's scale is inverted": replace(self, root=inverted),
            "the Wishart's scale is taken for its mean": replace(self, root=self.root * np.sqrt(df)),
            "the Wishart's df is rounded down": replace(self, dfs=np.floor(self.dfs)),
        }
        return {
            mistake: wrong
            for mistake, wrong in readings.items()
            if wrong.dfs[-1] > 0 and not (wrong.dfs[0] == df and np.allclose(wrong.root, self.root, atol=0))
        }

    def rivals(self) -> dict[str, Self]:
        """The misreadings, and the loss of the log-Cholesky factor's Jacobian Π Lᵢᵢ^(D - i + 2)."""
        df, size, rivals = self.dfs[0], len(self.dfs), self.misreadings()
        if df > size + 1:
            lost = replace(self, dfs=np.full(size, df - size - 1))
            rivals["the Jacobian of the Cholesky transform is lost"] = lost
        return rivals
