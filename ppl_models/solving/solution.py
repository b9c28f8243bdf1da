"""What a solved model offers, whichever way it was solved."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import product
from typing import Any

import arviz_base
import numpy as np
import pandas as pd
import pymc as pm
from numpy.typing import ArrayLike
from xarray import DataTree

from analytic.belief import Array, Distribution, Draws, Seed, show

from ..structure import Structure, evaluate_batch
from ..structure.rebuilding import rebuild
from .errors import NoReference
from .replicates import Replicates

type NewData = Mapping[str, ArrayLike] | None


class Solution(ABC):
    """A model's posterior in the model's own names, and a reference for the checks.

    Attributes
    ----------
    method
        "closed form" or "quadrature".
    log_evidence
        log p(data), or None under an improper prior.
    structure
        The model as it was when it was solved.
    """

    method: str
    # Whether a report can afford every prediction's marginal, which its tests do not need.
    _predicts_quickly = True

    def __init__(self, structure: Structure, log_evidence: float | None) -> None:
        self.structure = structure
        self.log_evidence = log_evidence

    @abstractmethod
    def marginal(self, name: str) -> Distribution:
        """One variable's posterior, elementwise for an array."""

    @abstractmethod
    def sample(self, size: int, rng: Seed = None) -> Draws:
        """Independent draws of every free variable, by name."""

    @abstractmethod
    def logpdf(self, /, **point: ArrayLike) -> Array:
        """The joint posterior log density, over any leading axes."""

    @abstractmethod
    def standardize(self, rng: Seed = None, /, **draws: ArrayLike) -> Draws:
        """Map posterior draws to independent standard normals."""

    @abstractmethod
    def predictive(self, name: str, new_data: NewData = None) -> Distribution:
        """The distribution of each element of an observed variable, at new values of the ``pm.Data``."""

    def joint_predictive(self, new_data: NewData = None) -> Any:
        """New values of all observed variables together, as a reference."""
        return Replicates(self, self._at(new_data), new_data, self._predicts_quickly)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each free variable."""
        return {factor.name: factor.shape for factor in self.structure.free}

    @property
    def labels(self) -> dict[str, list[str]]:
        """For each array with coordinates, a label for each of its elements in flattened order."""
        coords, labels = self.structure.coords, {}
        for name, shape in self.shapes.items():
            dims = self.structure.dims.get(name, ())
            if len(dims) == len(shape) and any(dim in coords for dim in dims):
                axes = [coords.get(dim, range(length)) for dim, length in zip(dims, shape, strict=True)]
                labels[name] = [", ".join(map(str, index)) for index in product(*axes)]
        return labels

    def summary(self, probability: float = 0.9) -> pd.DataFrame:
        """The mean, the sd and a central interval of every element of every free variable."""
        if not 0 < probability < 1:
            raise ValueError(f"probability must be between 0 and 1, but is {probability}")
        tables, labels = [], self.labels
        for name, shape in self.shapes.items():
            marginal = self.marginal(name)
            values = (marginal.mean(), marginal.std(), *marginal.interval(probability))
            elements = labels.get(name) or [", ".join(map(str, index)) for index in np.ndindex(shape)]
            index = [f"{name}[{element}]" if shape else name for element in elements]
            columns = ["mean", "sd", "lower", "upper"]
            tables.append(pd.DataFrame(np.reshape(values, (4, -1)).T, index=index, columns=columns))
        return pd.concat(tables)

    def to_datatree(self, draws: int = 1000, chains: int = 4, seed: Seed = None) -> DataTree:
        """Independent draws, with the Deterministics, in the form that ``pm.sample`` returns."""
        for name, count in {"draws": draws, "chains": chains}.items():
            if not isinstance(count, int | np.integer) or count < 1:
                raise ValueError(f"{name} must be a positive whole number, but is {count!r}")
        structure = self.structure
        values = self.sample(draws * chains, seed)
        symbols = {structure[name].value: value for name, value in values.items()}
        derived = structure.deterministics
        values |= dict(zip(derived, evaluate_batch(list(derived.values()), symbols), strict=True))
        groups = {
            "posterior": {
                name: np.array(v).reshape(chains, draws, *v.shape[1:]) for name, v in values.items()
            },
            "observed_data": {factor.name: factor.data.copy() for factor in structure.observed},
            "constant_data": {name: value.copy() for name, value in structure.data.items()},
        }
        tree = arviz_base.from_dict(
            {group: content for group, content in groups.items() if content},
            coords={dim: list(labels) for dim, labels in structure.coords.items()},
            dims={name: list(dims) for name, dims in structure.dims.items() if None not in dims},
            sample_dims=["chain", "draw"],
            check_conventions=False,
        )
        tree["posterior"].attrs["route"] = f"independent draws, by {self.method}"
        return tree

    def model_at(self, new_data: NewData = None) -> pm.Model:
        """A new PyMC model at the new data, from which ``pm.sample_posterior_predictive`` can draw."""
        return rebuild(self._at(new_data))

    def _at(self, new_data: NewData, name: str | None = None) -> Structure:
        """The model at new data, for predicting the observed variable ``name``, or all of them."""
        observed = [factor.name for factor in self.structure.observed]
        if name is not None and name not in observed:
            raise ValueError(f"name must be an observed variable, one of {observed}, but is {name!r}")
        if not observed:
            raise NoReference("The model has no observed variable to predict.")
        if self.structure.chains_observations:
            raise NoReference(
                "One observed variable is a parameter of another, so there is no exact predictive."
            )
        return self.structure.with_data(new_data)

    def __repr__(self) -> str:
        table = self.summary()
        shown = table.head(20).apply(lambda row: row.map(lambda value: show(value, spread=row["sd"])), axis=1)
        # Coordinates are the user's text, and may hold terminal escapes.
        shown.index = shown.index.map(lambda label: label if label.isprintable() else repr(label))
        evidence = (
            "none, as the prior is improper" if self.log_evidence is None else f"{self.log_evidence:.6f}"
        )
        lines = [
            f"Posterior by {self.method}, with 90% intervals. Log evidence: {evidence}",
            shown.to_string(),
        ]
        return "\n".join(lines + [f"... and {len(table) - 20} more in summary()"] * (len(table) > 20))
