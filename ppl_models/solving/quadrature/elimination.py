"""Integrate the Gaussian variables out of a least squares problem, for many values of the scalars at once.

This is `analytic.square_root_form` with a batch axis, which its LAPACK calls do not have.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from analytic.belief import Array


class GivenScalars(ABC):
    """The Gaussian variables w, given each of a batch of values of the scalars."""

    origin: Array
    size: int
    misfit: Array
    log_determinant: Array

    @property
    @abstractmethod
    def shift(self) -> Array:
        """The mean, less the origin."""

    @property
    @abstractmethod
    def sds(self) -> Array:
        """The sd of each element."""

    @abstractmethod
    def spread(self, design: Array) -> Array:
        """The sd of each row of design · w."""

    @abstractmethod
    def colour(self, normals: Array) -> Array:
        """One draw of w for each member of the batch."""

    @abstractmethod
    def whiten(self, w: Array) -> Array:
        """Scores of each element of w, given some of the others."""

    @property
    def log_integral(self) -> Array:
        """The log of the integral over w."""
        return (self.size * np.log(2 * np.pi) - self.misfit**2) / 2 - self.log_determinant

    def logpdf(self, w: Array) -> Array:
        """The log density of one w for each member of the batch."""
        squares = np.sum(self.whiten(w) ** 2, axis=1)
        return self.log_determinant - (self.size * np.log(2 * np.pi) + squares) / 2


class Elimination(GivenScalars):
    """exp(-|A(w - origin) + r|² / 2) as a Gaussian in w, for a batch of designs A and residuals r."""

    def __init__(self, design: Array, residuals: Array, origin: Array) -> None:
        count, (rows, self.size) = max(len(design), len(residuals)), design.shape[1:]
        self.origin = origin
        # Householder reflections keep the digits of light rows only if heavy rows and columns come first.
        sizes = np.abs(design)
        row_order = np.argsort(-sizes.max(axis=2, initial=0), axis=1)
        self.order = np.broadcast_to(np.argsort(-sizes.max(axis=1), axis=1), (count, self.size))
        stacked = np.zeros((count, max(rows, self.size + 1), self.size + 1))
        batch = np.arange(len(design))[:, None, None]
        stacked[:, :rows, :-1] = design[batch, row_order[:, :, None], self.order[: len(design), None]]
        stacked[:, :rows, -1] = np.take_along_axis(residuals, row_order, axis=1)
        triangle = np.linalg.qr(stacked, mode="r")
        self.root, self.offset, self.misfit = triangle[:, :-1, :-1], triangle[:, :-1, -1], triangle[:, -1, -1]
        self.log_determinant = np.log(np.abs(np.diagonal(self.root, axis1=1, axis2=2))).sum(axis=1)

    @cached_property
    def loadings(self) -> Array:
        """L with covariance LLᵀ."""
        usable = np.isfinite(self.log_determinant)[:, None, None]
        inverse = np.where(usable, np.linalg.inv(np.where(usable, self.root, np.eye(self.size))), np.nan)
        return np.take_along_axis(inverse, np.argsort(self.order, axis=1)[:, :, None], axis=1)

    @cached_property
    def shift(self) -> Array:
        return -np.matvec(self.loadings, self.offset)

    @cached_property
    def sds(self) -> Array:
        return np.linalg.norm(self.loadings, axis=2)

    def spread(self, design: Array) -> Array:
        return np.linalg.norm(design @ self.loadings, axis=2)

    def colour(self, normals: Array) -> Array:
        return self.origin + (self.shift + np.matvec(self.loadings, normals))

    def whiten(self, w: Array) -> Array:
        # Factoring with the columns reversed makes the last row involve the first element alone.
        backwards = np.argsort(self.order, axis=1)[:, None, ::-1]
        root = np.linalg.qr(np.take_along_axis(self.root, backwards, axis=2), mode="r")
        signs = np.sign(np.diagonal(root, axis1=1, axis2=2))
        return (signs * np.matvec(root, (w - self.origin - self.shift)[:, ::-1]))[:, ::-1]
