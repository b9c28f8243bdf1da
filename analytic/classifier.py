"""Classification by Bayes' rule, from a Gaussian model of each class."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax

from . import tables, validation
from .belief import Array
from .dirichlet_multinomial import DirichletMultinomial
from .normal_wishart import NormalWishart
from .printing import listing, words


@dataclass(frozen=True, init=False, repr=False, eq=False)
class GenerativeClassifier:
    """Quadratic discriminant analysis with every parameter integrated out.

    ::

        model       yᵢ ~ Categorical(θ),  θ ~ Dirichlet(α),  xᵢ ~ N(μ, Λ⁻¹) of class yᵢ,
                    and each class's (μ, Λ) is Normal-Wishart
        update      each class absorbs its own rows, and α' = α + the count of each class
        predictive  p(y = c given x) ∝ α_c · StudentT_c(x)
        evidence    that of the labels, times that of each class's rows

    A class with fewer rows than columns, or with none, is no problem. After an update, ``components``
    holds each class's `NormalWishart`, and ``weights`` the `DirichletMultinomial`.

    Parameters
    ----------
    classes : sequence
        The labels, in the order of the columns of `predict_proba`.
    prior : NormalWishart, or a mapping from each label to one
    alpha : float or array_like, default 1
        α: one prior count for all classes, or one for each.

    Examples
    --------
    >>> prior = NormalWishart(mean=[3], kappa=0.1, df=3, scale=[[0.5]])
    >>> untrained = GenerativeClassifier(classes=["low", "high"], prior=prior)
    >>> trained = untrained.update(X=[[1], [2], [5], [4]], y=["low", "low", "high", "high"])
    >>> trained.predict_proba(X=[[3]]), trained.predict(X=[[0], [6]]).tolist()
    (array([[0.5, 0.5]]), ['low', 'high'])
    """

    classes: tuple[Hashable, ...]
    weights: DirichletMultinomial
    _components: tuple[NormalWishart, ...]
    columns: tables.Labels

    def __init__(
        self,
        *,
        classes: Iterable[Hashable],
        prior: NormalWishart | Mapping[Any, NormalWishart],
        alpha: ArrayLike = 1.0,
    ) -> None:
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in classes)
        if not len(labels) == len(set(labels)) > 1:
            raise ValueError(f"classes must be two or more distinct labels, but is {listing(labels)}")
        priors: list[Any] = [prior.get(label) if isinstance(prior, Mapping) else prior for label in labels]
        if not all(isinstance(each, NormalWishart) for each in priors):
            raise ValueError("prior must be a NormalWishart, or map every class to one")
        if len({(len(each.mean), each.columns) for each in priors}) > 1:
            raise ValueError("the priors of all classes must have the same columns")
        if np.ndim(alpha) and np.size(alpha) != len(labels):
            raise ValueError(f"alpha must be one number, or one for each of {len(labels)} classes")
        counts = alpha if np.ndim(alpha) else np.full(len(labels), validation.scalar("alpha", alpha))
        weights = DirichletMultinomial(alpha=counts, columns=labels)
        vars(self).update(
            classes=labels, weights=weights, _components=tuple(priors), columns=priors[0].columns
        )

    @property
    def components(self) -> dict[Hashable, NormalWishart]:
        """The belief about each class's mean and precision."""
        return dict(zip(self.classes, self._components, strict=True))

    def update(self, *, X: ArrayLike, y: ArrayLike) -> Self:
        """The classifier after seeing rows X with labels y."""
        rows, members = self._labelled(X, y)
        posterior = copy.copy(self)
        vars(posterior).update(
            _components=tuple(
                c.update(y=rows[own]) for c, own in zip(self._components, members.T, strict=True)
            ),
            weights=self.weights.update(y=[members.sum(axis=0)]),
            columns=self.columns or (tables.labels_of("X", X) if np.ndim(X) == 2 else None),
        )
        return posterior

    def log_evidence(self, *, X: ArrayLike, y: ArrayLike) -> float:
        """log p(X, y): a generative model accounts for the inputs too."""
        rows, members = self._labelled(X, y)
        within = (c.log_evidence(y=rows[own]) for c, own in zip(self._components, members.T, strict=True))
        return self.weights.log_evidence(y=members) + sum(within)

    def predict_log_proba(self, *, X: ArrayLike) -> Array:
        """log p(class given x), shaped (N, classes)."""
        rows, densities = self._rows(X), []
        for label, component in self.components.items():
            if not component.is_proper:
                raise ValueError(f"class {label!r} has a flat prior (kappa = 0) and no rows yet")
            densities.append(component.predictive().logpdf(rows))
        return log_softmax(np.log(self.weights.alpha) + np.column_stack(densities), axis=1)

    def predict_proba(self, *, X: ArrayLike) -> Array:
        """p(class given x), shaped (N, classes)."""
        return np.exp(self.predict_log_proba(X=X))

    def predict(self, *, X: ArrayLike) -> NDArray[Any]:
        """The most probable label of each row."""
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, object if mixed else None)[self.predict_log_proba(X=X).argmax(axis=1)]

    def _rows(self, X: ArrayLike) -> Array:
        width = len(self._components[0].mean)
        table, labels = tables.as_matrix("X", X, width)
        return validation.rows(
            "X", tables.dense("X", table, tables.column_order("X", labels, self.columns)), width
        )

    def _labelled(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """The rows, and their labels one-hot."""
        rows, labels = self._rows(X), np.atleast_1d(np.asarray(y, dtype=object))
        if labels.shape[1:] not in ((), (1,)):
            raise ValueError(f"y must have one label a row, but has shape {labels.shape}")
        tables.require_paired(X if hasattr(X, "columns") else rows, y if hasattr(y, "iloc") else labels)
        position = {label: index for index, label in enumerate(self.classes)}
        codes = np.array([position.get(label, -1) for label in labels.ravel()], dtype=int)
        if np.any(codes < 0):
            row = int(codes.argmin())
            raise ValueError(
                f"y must be one of {listing(self.classes)}, but row {row} is {labels.flat[row]!r}"
            )
        return rows, codes[:, None] == np.arange(len(self.classes))

    def __repr__(self) -> str:
        lines = [f"{label!r}: {component!r}" for label, component in self.components.items()]
        return "\n  ".join(
            ["GenerativeClassifier", *(words(line, False) for line in (repr(self.weights), *lines))]
        )
