"""Measure an approximation against ``solve``, for one model or along a knob."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm

from ppl_models.checks.labels import element_names, element_order, reference_labels
from ppl_models.solving import solve

from .laplace import Laplace, NoApproximation

PROBABILITY = 0.9
COLUMNS = ["true_mean", "true_sd", "mean", "sd", "shift", "spread_ratio", "coverage"]


def approximation_error(
    model: pm.Model, approximation: Any = "laplace", *, var_names: Sequence[str] | None = None
) -> pd.DataFrame:
    """How far an approximation is from the model's true posterior, which ``solve`` gives.

    For each quantity::

        shift = (mean - true mean) / true sd,   spread_ratio = sd / true sd,
        coverage = the true probability of the approximation's central 90% interval

    A perfect approximation has 0, 1 and 0.9. Where the true sd is infinite, the first two are NaN.

    Parameters
    ----------
    model : pymc.Model
    approximation : "laplace", belief or dict
        A Gaussian at the highest mode of PyMC's unconstrained variables; or anything with
        ``marginal(name)``, such as a conjugate posterior; or a dict from names to SciPy distributions.
    var_names : sequence of str, optional
        By default, every free variable that the approximation has under the same name.

    Returns
    -------
    DataFrame
        A row for each quantity: ``true_mean``, ``true_sd``, ``mean``, ``sd``, and the three measures.

    Raises
    ------
    NoReference
        If ``solve`` cannot find the true posterior.
    NoApproximation
        A ValueError, for "laplace" where the mode has no curvature, as at a kink.

    Examples
    --------
    >>> approximation_error(robust_model, prior.update(X=X, y=y), var_names=["w"])  # doctest: +SKIP
    """
    _require_approximation(approximation)
    return _measure(model, solve(model), approximation, var_names)


def sweep(
    model_at: Callable[[Any], pm.Model],
    values: Iterable[Any],
    approximations: Mapping[str, Any] | None = None,
    *,
    knob: str = "value",
    var_names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """`approximation_error` as one knob turns: the tails' weight, an outlier's size, N, or any other.

    Parameters
    ----------
    model_at : callable
        From a value of the knob to the model.
    values : iterable
    approximations : dict, optional
        From a label to an approximation, or to a function from the knob's value to one.
        The default is ``{"Laplace": "laplace"}``.
    knob : str
        The knob's name.
    var_names : sequence of str, optional

    Returns
    -------
    DataFrame
        Indexed by the knob, the approximation and the quantity, for ``plots.plot_sweep``. Where a model
        has no Laplace approximation, only the truth is given, and ``note`` says why.

    Examples
    --------
    >>> sweep(student_t_model, [2, 4, 30], {"Gaussian noise": posterior}, knob="ν")  # doctest: +SKIP
    """
    approximations = {"Laplace": "laplace"} if approximations is None else approximations
    if not isinstance(approximations, Mapping) or not approximations:
        raise ValueError("approximations must be a dict from labels, such as {'conjugate': posterior}")
    values = list(values)
    if not values or len(set(values)) < len(values):
        raise ValueError(f"values must hold at least one value, and none twice, but is {values}")
    tables = {}
    for value in values:
        model = model_at(value)
        truth = solve(model)
        for label, given in approximations.items():
            approximation = given(value) if callable(given) else given
            _require_approximation(approximation)
            try:
                table = _measure(model, truth, approximation, var_names).assign(note="")
            except NoApproximation as error:
                table = _measure(model, truth, truth, var_names).assign(note=str(error))
                table[COLUMNS[2:]] = np.nan
            tables[value, label] = table
    return pd.concat(tables, names=[knob, "approximation", "quantity"])


def _require_approximation(approximation: Any) -> None:
    known = (
        approximation == "laplace" if isinstance(approximation, str) else isinstance(approximation, Mapping)
    )
    if not known and not hasattr(approximation, "marginal"):
        raise ValueError(
            "approximation must be 'laplace', a posterior with marginal(name), or a dict from names to SciPy "
            f"distributions, but is {approximation!r:.80}"
        )
    if not getattr(approximation, "is_proper", True):
        raise ValueError("approximation is improper: pass the posterior, prior.update(...), not the prior")


def _names(truth: Any, var_names: Sequence[str] | None) -> list[str]:
    if var_names is None:
        return list(truth.shapes)
    names = [var_names] if isinstance(var_names, str) else list(var_names)
    if not names or not set(names) <= set(truth.shapes):
        raise ValueError(f"var_names must be among the free variables {list(truth.shapes)}, but is {names}")
    return names


def _rows(truth: Any, name: str) -> list[str]:
    shape = truth.shapes[name]
    return element_names(name, shape, reference_labels(truth, name, shape), [None] * len(shape))


def _measure(
    model: pm.Model, truth: Any, approximation: Any, var_names: Sequence[str] | None
) -> pd.DataFrame:
    names, tables = _names(truth, var_names), []
    if isinstance(approximation, str):
        size = sum(map(math.prod, truth.shapes.values()))
        approximation = Laplace(model, truth.sample(max(256, 4 * size), 0))
    for name in names:
        try:
            marginal = (
                approximation[name] if isinstance(approximation, Mapping) else approximation.marginal(name)
            )
        except NoApproximation:
            raise
        except (KeyError, ValueError) as error:
            if var_names is not None:
                raise ValueError(f"approximation has no marginal for {name!r}: {error}") from None
        else:
            tables.append(_compare(truth, name, approximation, marginal))
    if not tables:
        raise ValueError(f"approximation has none of the model's free variables {names}: use the same names")
    return pd.concat(tables).rename_axis("quantity")


def _compare(truth: Any, name: str, approximation: Any, marginal: Any) -> pd.DataFrame:
    shape, exact, rows = truth.shapes[name], truth.marginal(name), _rows(truth, name)
    given = np.array([marginal.mean(), marginal.std(), *marginal.interval(PROBABILITY)], dtype=float)
    if np.squeeze(given[0]).shape != np.empty(shape).squeeze().shape:
        raise ValueError(f"{name!r} has shape {shape} in the model, but {given[0].shape} in approximation")
    labels = [reference_labels(one, name, shape) for one in (truth, approximation)]
    order = element_order(name, (len(rows),), labels[0], labels[1:])
    mean, sd, low, high = given.reshape(4, -1)[:, order].reshape(4, *shape)
    true_mean, true_sd = exact.mean(), exact.std()
    unit = np.where(np.isfinite(true_sd), true_sd, np.nan)
    # An interval holds its own lower end, which matters for a count.
    coverage = exact.cdf(high) - exact.cdf(np.nextafter(low, -np.inf))
    with np.errstate(invalid="ignore"):
        columns = [true_mean, true_sd, mean, sd, (mean - true_mean) / unit, sd / unit, coverage]
    return pd.DataFrame(np.reshape(columns, (len(COLUMNS), -1)).T, rows, COLUMNS)
