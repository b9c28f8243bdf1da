"""The posterior of one free variable or one Deterministic, element by element."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable
from scipy import stats

from analytic import distributions
from analytic.belief import Array, Distribution
from analytic.gamma_noise import GammaNoise
from analytic.square_root_form import SquareRootForm

from ...structure import Factor, affine_arrays, is_affine, symbols_in
from ...structure.conjugacy import KNOWN
from ...structure.folding import shape_of
from ...structure.pairs import Role
from ...structure.powers import Base, powers
from ...structure.wishart import inverse_multiple
from .blocks import Blocks
from .elementwise import Stack, gather, minus_log_gamma
from .rows import regressors

_TINY = np.finfo(float).tiny


def of_variable(blocks: Blocks, variable: Factor) -> Distribution:
    """A free variable's marginal."""
    conjugacy, beliefs = blocks.conjugacy, blocks.beliefs
    role, elements = conjugacy.roles[variable], conjugacy.elements[variable]
    if role is Role.WISHART:
        return beliefs[elements.flat[0]].marginal("precision")
    if role is Role.GAUSSIAN and variable not in regressors(conjugacy):
        return beliefs[conjugacy.scales[variable][0]].marginal("mu")
    if role is Role.GAUSSIAN:
        pieces = [
            (blocks.weights[columns], beliefs[owner].marginal("w"))
            for owner, columns in blocks.columns.items()
        ]
        return _select(pieces, elements)
    if role is Role.DIRICHLET:
        rows = elements.reshape(-1, variable.shape[-1])
        return _select([(row, beliefs[row[0]].marginal("theta")) for row in rows], elements)
    if role is Role.BETA:
        return _select(
            [(elements.ravel(), Stack([beliefs[each] for each in elements.flat]).distribution)], elements
        )
    shape, rate = _gammas(blocks, elements)
    link = conjugacy.links.get(variable, 1.0)
    if variable.kind == "Flat":
        return (stats.loggamma if link > 0 else minus_log_gamma)(shape, -np.log(rate) / link, 1 / abs(link))
    return _power_of_gamma(shape, rate, np.array(1 / link), 1.0)


def of_expression(blocks: Blocks, expression: TensorVariable) -> Distribution | None:
    """The marginal of a Deterministic, where it is of a known family."""
    conjugacy, shape = blocks.conjugacy, shape_of(expression)
    variables = [each for each in conjugacy.roles if each.value in symbols_in([expression])]
    roles = {conjugacy.roles[each] for each in variables}
    if shape is None or not variables:
        return None
    if set(variables) <= set(regressors(conjugacy)):
        return _line(blocks, expression, shape) if is_affine(expression, variables) else None
    if roles == {Role.GAMMA} and (found := _power(blocks, expression, variables)) is not None:
        return found
    if len(variables) > 1:
        return None
    [variable] = variables
    if roles == {Role.WISHART} and (multiple := inverse_multiple(expression, variable)):
        covariance = blocks.beliefs[conjugacy.elements[variable].flat[0]].marginal("covariance")
        return gather(
            [(np.arange(variable.size).reshape(variable.shape), covariance)], shape, stretch=multiple
        )
    return _rescaled(blocks, expression, variable, shape) if is_affine(expression, variables) else None


def _select(pieces: list[tuple[NDArray, Distribution]], wanted: NDArray) -> Distribution:
    """The distribution of some elements, given those of groups of elements."""
    present = [(elements, frozen) for elements, frozen in pieces if np.isin(elements, wanted).any()]
    size = max(int(elements.max()) for elements, _ in present) + 1
    whole = gather(present, (size,))
    return whole.dist(
        *(each[wanted] for each in whole.args), **{key: value[wanted] for key, value in whole.kwds.items()}
    )


def _gammas(blocks: Blocks, elements: NDArray) -> Array:
    pairs = [(blocks.beliefs[each].shape, blocks.beliefs[each].rate) for each in elements.flat]
    return np.transpose(pairs).reshape(2, *elements.shape)


def _power_of_gamma(shape: Array, rate: Array, power: Array, multiple: Array | float) -> Distribution:
    """multiple * g ** power, for g ~ Gamma(shape, rate)."""
    scale = multiple * rate**-power
    named = {1: distributions.gamma, -1: distributions.inverse_gamma, -0.5: distributions.inverse_root_gamma}
    for exponent, family in named.items():
        if np.all(power == exponent):
            return family(shape, scale=scale)
    return distributions.generalized_gamma(shape, 1 / power, scale=scale)


def _power(blocks: Blocks, expression: TensorVariable, variables: list[Factor]) -> Distribution | None:
    """A multiple of a power of a Gamma, such as an sd."""
    conjugacy, form = blocks.conjugacy, powers(expression, variables)
    if form is None or np.any(form.element < 0) or np.any(form.coefficient <= 0):
        return None
    table = [
        (element, conjugacy.links.get(each, 1.0), Base.EXP if each.kind == "Flat" else Base.POSITIVE)
        for each in variables
        for element in conjugacy.elements[each].flat
    ]
    elements, links, bases = np.array(table).T[:, form.element]
    if np.any(form.base != bases):
        return None
    shape, rate = _gammas(blocks, np.asarray(elements, int))
    return _power_of_gamma(shape, rate, form.exponent / links, form.coefficient)


def _line(blocks: Blocks, expression: TensorVariable, shape: tuple[int, ...]) -> Distribution | None:
    """An affine function of weights, each element of which draws on one block."""
    design, offset = affine_arrays(expression, regressors(blocks.conjugacy), shape)
    uses = np.array([design[:, columns].any(axis=1) for columns in blocks.columns.values()])
    if np.any(uses.sum(axis=0) > 1):
        return None

    def pieces() -> Iterator[tuple[NDArray, Distribution]]:
        if (known := np.flatnonzero(~uses.any(axis=0))).size:
            yield known, stats.norm(0, _TINY)
        for used, (owner, columns) in zip(uses, blocks.columns.items(), strict=True):
            if used.any():
                belief, rows = blocks.beliefs[owner], design[np.ix_(used, columns)]
                form = SquareRootForm.centred(belief.mean, belief.root_form(len(columns))[0])
                moments = rows @ belief.mean, np.linalg.norm(form.loadings(rows), axis=1)
                family = stats.norm if owner == KNOWN else GammaNoise(belief.shape, belief.rate).student
                yield np.flatnonzero(used), family(*moments)

    return gather(list(pieces()), shape, offset.reshape(shape))


def _rescaled(
    blocks: Blocks, expression: TensorVariable, variable: Factor, shape: tuple[int, ...]
) -> Distribution | None:
    """Elements of one variable, each shifted and stretched. Only a Beta may be mirrored too."""
    design, offset = affine_arrays(expression, [variable], shape)
    if np.any(np.count_nonzero(design, axis=1) != 1):
        return None
    places = np.arange(variable.size).reshape(variable.shape)
    picked = _select([(places, of_variable(blocks, variable))], np.abs(design).argmax(axis=1).reshape(shape))
    slope, offset = design.sum(axis=1).reshape(shape), offset.reshape(shape)
    if picked.dist.name == "beta":
        alpha, beta = np.where(slope > 0, picked.args, picked.args[::-1])
        return picked.dist(alpha, beta, loc=offset + np.minimum(slope, 0), scale=np.abs(slope))
    everywhere = np.arange(slope.size).reshape(shape)
    return gather([(everywhere, picked)], shape, offset, slope) if np.all(slope > 0) else None
