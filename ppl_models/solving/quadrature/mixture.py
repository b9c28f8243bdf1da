"""A distribution that is known given the scalars, averaged over their posterior."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize.elementwise import bracket_root, find_root

from analytic.belief import Array

from ..errors import Unsettled
from .continuous import ACCURACY, Tabulated
from .rules import Rule, Rules
from .table import Index
from .target import batches

type Components = Callable[[Array], dict[str, Array]]
"""From points (count, scalars) to a SciPy family's arguments, each (count, elements)."""

type Level = tuple[Rule, dict[str, Array]]

_MOST_VALUES = 3e7
# Nodes deeper than this matter to moments alone.
_DEEPEST = 30


class Mixture(Tabulated):
    """Σ weight · family(components(node)), elementwise.

    Every answer is worked out on finer rules until two agree. If none do, a moment is NaN, and anything
    else raises NoReference.
    """

    def __init__(
        self, name: str, shape: tuple[int, ...], family: Any, components: Components, rules: Rules
    ) -> None:
        self.name, self.shape, self.family, self.components, self.rules = (
            name,
            shape,
            family,
            components,
            rules,
        )
        self.discrete = hasattr(family, "pmf")
        self._arguments: list[dict[str, Array]] = []

    def support(self) -> tuple[Array, Array]:
        ends = self.family.support(**next(self._levels())[1])
        low, high = (np.broadcast_to(end, (len(np.atleast_2d(end)), prod(self.shape))) for end in ends)
        return low.min(axis=0).reshape(self.shape)[()], high.max(axis=0).reshape(self.shape)[()]

    def _levels(self) -> Iterator[Level]:
        for level, rule in enumerate(self.rules.up_to(_MOST_VALUES / max(prod(self.shape), 1))):
            if level == len(self._arguments):
                if len(rule.weights) * prod(self.shape) > _MOST_VALUES:
                    raise Unsettled(f"`{self.name}` has too many elements to average at once. Ask for fewer.")
                self._arguments.append(self.components(rule.points))
            yield rule, self._arguments[level]

    def _moment(self, order: int) -> Array:
        return self._moments[order - 1].reshape(self.shape)

    @cached_property
    def _moments(self) -> Array:
        answer = previous = np.full((2, prod(self.shape)), np.nan)
        settled = np.zeros(answer.shape, dtype=bool)
        for rule, arguments in self._levels():
            means, variances = self.family.stats(**arguments, moments="mv")
            offsets = means - np.nan_to_num(self._bulk[0])
            shift = rule.weights @ offsets
            squares = variances + (offsets - shift) ** 2
            # The mean exists only if the components' widths have a mean as well.
            sizes = np.abs(offsets) + np.sqrt(np.where(np.isfinite(variances), variances, 0))
            now = np.stack([shift, np.sqrt(rule.weights @ squares)])
            endless = np.stack([_diverges(rule, sizes), _diverges(rule, squares)])
            unit = np.where(endless[1] | ~np.isfinite(now[1]), self._bulk[1], now[1])
            agree = (np.abs(now - previous) <= ACCURACY / 4 * unit) & ~endless
            fresh = ~settled & (agree | ~np.isfinite(now))
            answer, settled, previous = np.where(fresh, now, answer), settled | fresh, now
            if settled.all():
                break
        signed = np.where(np.asarray(self.support()[0]).ravel() >= 0, np.inf, np.nan)
        mean = np.where(np.isfinite(answer[0]), self._bulk[0] + answer[0], np.nan)
        mean = np.where((~settled[0] & endless[0]) | np.isinf(answer[0]), signed, mean)
        lost = endless[1] | endless[0] | ~np.isfinite(now[1])
        return np.stack([mean, np.where(np.isnan(answer[1]) & lost, np.inf, answer[1] ** 2)])

    @cached_property
    def _bulk(self) -> tuple[Array, Array]:
        """The centre and width of the heaviest component."""
        rule, arguments = next(self._levels())
        heaviest = {key: value[rule.weights.argmax()] for key, value in arguments.items()}
        low, centre, high = (self.family.ppf(q, **heaviest) for q in (0.16, 0.5, 0.84))
        return centre, np.maximum((high - low) / 2, 0.1 * self.discrete)

    @cached_property
    def _spread(self) -> Array:
        """About the width of the whole mixture, whether or not it has a variance."""
        rule, arguments = next(self._levels())
        centres = self.family.median(**arguments)
        low, high = np.quantile(centres, [0.16, 0.84], axis=0, weights=rule.weights, method="inverted_cdf")
        return np.fmax((high - low) / 2, self._bulk[1])

    def _elementwise(self, *values: NDArray) -> tuple[tuple[int, ...], Index, list[NDArray]]:
        element, *rest = np.broadcast_arrays(np.arange(prod(self.shape)).reshape(self.shape), *values)
        return element.shape, element.ravel(), [each.ravel() for each in rest]

    def _by_node(
        self, method: str, level: Level, x: Array, element: Index
    ) -> Iterator[tuple[slice, Index, Array]]:
        """For each batch of points: its rows, the nodes, and their components' ``method`` at the points."""
        rule, arguments = level
        nodes = np.flatnonzero(rule.depths < _DEEPEST)
        for rows in batches(len(x), max(1_000_000 // len(nodes), 1)):
            chosen = {key: value[nodes[:, None], element[rows]] for key, value in arguments.items()}
            yield rows, nodes, getattr(self.family, method)(x[rows], **chosen)

    def _average(self, method: str, level: Level, x: Array, element: Index) -> Array:
        rule, total = level[0], np.empty(len(x))
        for rows, nodes, values in self._by_node(method, level, x, element):
            total[rows] = rule.weights[nodes] @ values
        return total

    def _slack(self, method: str, p: Array, element: Index) -> Array:
        """How far two rules may differ on a probability or a density."""
        if method in ("cdf", "sf"):
            return ACCURACY * np.sqrt(np.abs(p * (1 - p))) + 1e-9
        return (1 if self.discrete else 30) * ACCURACY * (p + 0.1 / self._spread[element])

    def _flanks(self, level: Level, x: Array, element: Index) -> Array:
        """A point on each side of the component that gives the most density to x."""
        rule, arguments = level
        nearest = np.empty(len(x), dtype=np.intp)
        for rows, nodes, values in self._by_node("logpmf" if self.discrete else "logpdf", level, x, element):
            shares = np.log(rule.weights[nodes, None]) + values
            nearest[rows] = nodes[np.nan_to_num(shares, nan=-np.inf).argmax(axis=0)]
        chosen = {key: value[nearest, element] for key, value in arguments.items()}
        return self.family.ppf([[0.16], [0.84]], **chosen)

    def _agree_around(
        self, method: str, coarse: Level, fine: Level, x: Array, element: Index
    ) -> NDArray[np.bool_]:
        """Components narrower than their spacing make a comb, and two combs can agree between their teeth."""
        flanks, both = self._flanks(coarse, x, element).ravel(), np.tile(element, 2)
        before, now = (self._average(method, level, flanks, both) for level in (coarse, fine))
        apart = np.abs(now - before) > self._slack(method, now, both)
        return ~apart.reshape(2, -1).any(axis=0)

    def _settle(
        self, method: str, element: Index, estimate: Callable[..., tuple[Array, Array]], at: Array | None
    ) -> Array:
        """Refine each answer until it moves by less than the tolerance that comes with it.

        The answers are values of ``method`` at the points ``at``, or without those, points themselves.
        """
        answer, todo, coarse = np.full(len(element), np.nan), np.arange(len(element)), None
        points = answer if at is None else at
        for level in self._levels():
            before = answer[todo]
            answer[todo], tolerance = estimate(level, todo, before)
            if coarse is not None:
                done = (np.abs(answer[todo] - before) <= tolerance) | (answer[todo] == before)
                done[done] = self._agree_around(
                    method, coarse, level, points[todo[done]], element[todo[done]]
                )
                todo = todo[~done]
            if not todo.size:
                return answer
            coarse = level
        what = "quantile" if at is None else method
        raise Unsettled(
            f"Quadrature cannot vouch for the {what} of `{self.name}`: finer rules keep changing it."
        )

    def _at(self, method: str, x: Array) -> Array:
        shape, element, [given] = self._elementwise(x)
        points = np.where(np.isnan(given), 0, given)

        def estimate(level: Level, todo: Index, _: Array) -> tuple[Array, Array]:
            values = self._average(method, level, points[todo], element[todo])
            return values, self._slack(method, values, element[todo])

        values = self._settle(method, element, estimate, points)
        return np.where(np.isnan(given), np.nan, values).reshape(shape)

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._at("sf" if upper else "cdf", x)

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._at("pmf" if self.discrete else "pdf", x))

    def _quantile(self, tail: Array, upper: NDArray[np.bool_]) -> Array:
        shape, element, [tails, uppers] = self._elementwise(tail, upper)
        centre, width = (each[element] for each in self._bulk)
        sd = np.sqrt(self._moments[1])[element]

        def estimate(level: Level, todo: Index, before: Array) -> tuple[Array, Array]:
            first = np.isnan(before)
            start = np.where(first, centre[todo], before)
            unit = np.where(np.isfinite(sd[todo]), sd[todo], width[todo] + np.abs(start - centre[todo]))
            step = np.ones(len(todo)) if self.discrete else np.where(first, width[todo], unit / 300)

            def excess(t: Array, k: Index) -> Array:
                x, which, result = start[k] + step[k] * t, todo[k], np.empty(t.shape)
                for method, sign, rows in (("cdf", 1, ~uppers[which]), ("sf", -1, uppers[which])):
                    p = self._average(method, level, x[rows], element[which[rows]])
                    result[rows] = sign * np.log(np.maximum(p, 1e-300) / tails[which[rows]])
                return np.where(result == 0, 1e-16, result)

            k = np.arange(len(todo))
            bracket = bracket_root(excess, -1.0, 1.0, factor=4.0, args=(k,), maxiter=200).bracket
            precision = {"xatol": 0.2 if self.discrete else 1e-5 if first.all() else 1e-4, "xrtol": 1e-12}
            x = start + step * find_root(excess, bracket, args=(k,), tolerances=precision).x
            if self.discrete:
                return np.round(x), np.floor(ACCURACY * unit)
            return x, ACCURACY * unit + np.spacing(np.abs(x))

        return self._settle("cdf", element, estimate, None).reshape(shape)


class DiscreteMixture(Mixture):
    """A mixture of distributions over counts or classes."""

    def logpmf(self, k: ArrayLike) -> Array:
        """The log probability of each value."""
        return self.logpdf(k)

    def pmf(self, k: ArrayLike) -> Array:
        """The probability of each value."""
        return self.pdf(k)


def _diverges(rule: Rule, values: Array) -> NDArray[np.bool_]:
    """Whether the outer nodes add as much to an expectation as those further in, so that it has no limit."""
    inner, outer = (
        (rule.weights * np.exp(-(((rule.depths - share * rule.depth) / (0.12 * rule.depth)) ** 2))) @ values
        for share in (0.45, 0.7)
    )
    return (outer > 0.9 * inner) & (outer > 1e-12 * (rule.weights @ values))
