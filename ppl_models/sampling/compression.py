"""Replace the rows of a regression by a few that have the same sums of squares and products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors

from analytic.summaries import summarize_regression
from ppl_models.structure import Factor, Structure, affine_arrays
from ppl_models.structure.folding import Folder, shape_of
from ppl_models.structure.operations import linear_inputs

from .density import LogDensity
from .interpreter import evaluate_draws

# Likelihoods whose data scatter about a location, with that parameter's name.
LOCATIONS = {"Normal": "mu", "Laplace": "mu", "StudentT": "1", "Cauchy": "0", "Logistic": "0"}
# Costs are in multiplications. A row of a Normal likelihood takes a few besides its row of the design.
ROW_COST = 5
LEAST_SAVING = 5_000
CHEAP_SUMMARY = 10**9
LARGEST_DESIGN = 2 * 10**8


@dataclass(frozen=True)
class Regression:
    """A likelihood whose location is X f + b, with ``rows`` standing in for [X, y - b].

    The features f are whatever the location is affine in: weights, or products such as scale · z.
    Where the noise is known, the rows are already divided by it.
    """

    factor: Factor
    features: Variable
    rows: NDArray
    compresses: bool

    def log_likelihood(self) -> Variable:
        """-|y - b - X f|² / 2σ² - N log(σ √2π), from the few rows."""
        design, response = np.ascontiguousarray(self.rows[:, :-1]), self.rows[:, -1].copy()
        squares = pt.sum(pt.sqr(response - pt.dot(design, self.features)))
        count, sigma = float(self.factor.size), self.factor.params["sigma"]
        constant = count * np.log(2 * np.pi) / 2
        if isinstance(sigma, Constant):
            return -squares / 2 - (constant + count * np.log(sigma.data).mean())
        sigma = sigma.squeeze() if set(sigma.type.shape) <= {1} else sigma.sum()
        return -squares / (2 * sigma**2) - count * pt.log(sigma) - constant


def regressions(structure: Structure) -> Iterator[Regression]:
    """The likelihoods that are worth compressing, and those that are cheap to summarise anyway."""
    for factor in structure.observed:
        if factor.kind not in LOCATIONS or factor.obstacle or factor.data.size != factor.size:
            continue
        location = factor.params[LOCATIONS[factor.kind]]
        shapes = {feature: shape_of(feature) for feature in _features(location)}
        known = {feature: shape for feature, shape in shapes.items() if shape is not None}
        width = sum(map(prod, known.values()))
        if len(known) < len(shapes) or not 0 < width < factor.size:
            continue
        compresses = _compresses(factor, width)
        if compresses or factor.size * width**2 <= CHEAP_SUMMARY:
            rows = _summary_rows(factor, location, known)
            if rows is not None:
                yield Regression(factor, pt.concatenate([f.ravel() for f in known]), rows, compresses)


def least_squares(
    structure: Structure, regressions: Sequence[Regression], density: LogDensity, block: NDArray
) -> NDArray | None:
    """The density's initial point, with the weights in ``block`` that fit best whatever their prior is."""
    if not regressions:
        return None
    points = np.tile(density.initial_point, (len(block) + 1, 1))
    points[1:, block] += np.eye(len(block))
    values = density.constrain(points, [factor.name for factor in structure.free])
    symbols = {factor.value: values[factor.name] for factor in structure.free}
    features = evaluate_draws([regression.features for regression in regressions], symbols, len(points))
    pairs = list(zip((regression.rows for regression in regressions), features, strict=True))
    design = np.vstack([rows[:, :-1] @ (f[1:] - f[0]).T for rows, f in pairs])
    residuals = np.concatenate([rows[:, -1] - rows[:, :-1] @ f[0] for rows, f in pairs])
    if not (np.isfinite(design).all() and np.isfinite(residuals).all()):
        return None
    lengths = np.where(design.any(axis=0), np.linalg.norm(design, axis=0), 1)
    points[0, block] += np.linalg.lstsq(design / lengths, residuals)[0] / lengths
    return points[0]


def _features(expression: Variable) -> Iterator[Variable]:
    """Go up from the expression for as long as each step is linear."""
    pending, seen = [expression], set()
    while pending:
        variable = pending.pop()
        if isinstance(variable, Constant) or variable in seen:
            continue
        seen.add(variable)
        node = variable.owner
        varying = [i for i, v in enumerate(node.inputs) if not isinstance(v, Constant)] if node else []
        if node and set(varying) <= set(linear_inputs(node, varying)):
            pending += [node.inputs[i] for i in reversed(varying)]
        else:
            yield variable


def _compresses(factor: Factor, width: int) -> bool:
    if factor.kind != "Normal":
        return False
    sigma = factor.params["sigma"]
    if not isinstance(sigma, Constant) and prod(shape_of(sigma) or (1,)) != 1:
        return False
    data = sum(np.size(v.data) for v in ancestors([factor.params["mu"]]) if isinstance(v, Constant))
    saving = ROW_COST * factor.size + data - 2 * width**2
    return saving > LEAST_SAVING and factor.size * width <= max(LARGEST_DESIGN, 2 * data)


def _summary_rows(factor: Factor, location: Variable, shapes: dict[Variable, tuple]) -> NDArray | None:
    symbols = {feature: pt.tensor(dtype=feature.dtype, shape=shape) for feature, shape in shapes.items()}
    weights = [Factor("", "feature", {}, symbol, symbol.type.shape, None) for symbol in symbols.values()]
    design, offset = affine_arrays(Folder(symbols)(location), weights, factor.shape)
    response = factor.data.ravel() - offset
    sigma = factor.params.get("sigma")
    if isinstance(sigma, Constant):
        if not np.all(sigma.data > 0):
            return None
        noise = np.broadcast_to(sigma.data, factor.shape).ravel()
        design, response = design / noise[:, None], response / noise
    try:
        return summarize_regression(design, response).rows
    except ValueError:
        # The data are not finite. The model as written reports that under the model's own names.
        return None
