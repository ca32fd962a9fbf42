"""Carrying out the steps of elimination on arrays, whose last axis is the batch."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from plpcf.base.machine import SMALLEST_FLOAT
from plpcf.base.progress import check_time
from plpcf.engines.arrays.numeric import Array, Lottery, gathered
from plpcf.engines.elimination.steps import UNIT, Spread, Step, Steps
from plpcf.engines.elimination.templates import Template
from plpcf.engines.rings import Element

_GONE = np.empty(0)


def table_nodes(steps: Steps) -> list[Array]:
    """For each table, the node of its template in each place of its factor."""

    @functools.cache
    def nodes(template: Template, shape: tuple[int, ...], axes: tuple[int, ...]) -> Array:
        return np.array(template.nodes).reshape(shape).transpose(axes)

    return [nodes(table.template, steps.shape(table), steps.axes(table)) for table in steps.tables]


def in_objects(steps: Steps, weights: Sequence[list[Element]]) -> dict[int, list[Element]]:
    """The factors that are results, from the weights of the nodes of each table's template."""
    factors = _run_once(steps, [np.fromiter(own, object, len(own)) for own in weights])
    return {factor: factors.arrays[factor].ravel().tolist() for factor in steps.results}


def in_floats(steps: Steps, weights: Sequence[list[Decimal]]) -> dict[int, list[Decimal]] | None:
    """As `in_objects`, but far quicker. None if some number leaves the range of floats."""
    distinct = {id(own): own for own in weights}
    if min(min(filter(None, own)) for own in distinct.values()) < SMALLEST_FLOAT:
        return None
    floats = {key: np.array(own, float) for key, own in distinct.items()}
    try:
        with np.errstate(under="raise", over="raise"):
            factors = _run_once(steps, [floats[id(own)] for own in weights])
    except FloatingPointError:
        return None
    total = Decimal(factors.arrays[steps.total][0]) * Decimal(2) ** int(factors.exponent()[0])

    def with_the_total(factor: int) -> list[Decimal]:
        entries = list(map(Decimal, factors.arrays[factor].ravel().tolist()))
        whole = sum(entries)
        return [entry / whole * total if total else total for entry in entries]

    return {factor: with_the_total(factor) for factor in steps.results}


def _run_once(steps: Steps, weights: Sequence[Array]) -> Factors:
    tables = zip(weights, table_nodes(steps), strict=True)
    factors = Factors(steps, [own[:, np.newaxis].take(nodes, axis=0) for own, nodes in tables])
    factors.run(len(steps.scopes), steps.last_uses())
    return factors


class Factors:
    """The tables, and the results of the steps so far. Floats are rescaled by powers of 2 to stay in range."""

    def __init__(self, plan: Steps, tables: Sequence[Array]) -> None:
        self._plan = plan
        self.arrays = list(tables)
        self._shifts: dict[int, Array] = {}

    def run(self, last: int, last_uses: Mapping[int, Step] | None = None) -> None:
        """Compute the factors up to `last`, and drop each after its last use, if those are given."""
        arrays, first = self.arrays, self._plan.first
        for result, step in enumerate(self._plan.steps[: last + 1 - first], first):
            check_time()
            left, right, alignment, is_rescaled = step
            product = arrays[left] if right == UNIT else arrays[left][alignment.left] * arrays[right][alignment.right]
            if alignment.summed:
                product = np.add.reduce(product, axis=alignment.summed)
            if is_rescaled and product.dtype != object:
                _, shift = np.frexp(product.max(axis=tuple(range(product.ndim - 1))))
                product = np.ldexp(product, -shift)
                self._shifts[result] = shift
            arrays.append(product)
            for source in (left, right):
                if last_uses and last_uses.get(source) is step:
                    arrays[source] = _GONE

    def exponent(self) -> Array:
        """The power of 2 that has been taken out of the total, which every earlier factor went into."""
        shifts = (shift for factor, shift in self._shifts.items() if factor <= self._plan.total)
        return sum(shifts, np.zeros(1, np.int64))

    def backward(self, by_outputs: Mapping[int, Array], wanted: Sequence[bool]) -> dict[int, Array]:
        """The derivatives by the `wanted` tables, from those by some factors. It also marks their products."""
        arrays, plan = self.arrays, self._plan
        found = dict(by_outputs)
        for result in reversed(range(plan.first, len(arrays))):
            if (above := found.pop(result, None)) is None:
                continue
            check_time()
            step = plan.steps[result - plan.first]
            if result in self._shifts:
                above = np.ldexp(above, -self._shifts[result])
            if step.alignment.summed:
                above = np.expand_dims(above, step.alignment.summed)
            left, right = (step.left, step.alignment.left), (step.right, step.alignment.right)
            for (source, spread), (partner, partner_spread) in ((left, right), (right, left)):
                if wanted[source]:
                    slope = above if partner == UNIT else above * arrays[partner][partner_spread]
                    slope = _onto(slope, spread, arrays[source])
                    found[source] = found[source] + slope if source in found else slope
        return found

    def sample(self, count: int, rng: np.random.Generator) -> dict[int, Array]:
        """States for each variable, the last one eliminated first, each given the states of those before it."""
        plan, states = self._plan, dict[int, Array]()
        everyone = np.arange(count)
        for step in reversed(plan.steps[: plan.total + 1 - plan.first]):
            if not step.alignment.summed:
                continue
            check_time()
            variable = plan.scopes[step.left][0]
            weights = self._given(step.left, states) * self._given(step.right, states)
            size, cases = weights.shape  # One case for each sample, or one for all.
            lottery = Lottery(weights.T.ravel(), np.full(cases, size), rng)
            states[variable] = lottery.pick(everyone % cases) % size
        return states

    def _given(self, factor: int, states: Mapping[int, Array]) -> Array:
        """A factor's entries with a row for each state of its first variable, and a column for each sample."""
        array, scope = self.arrays[factor], self._plan.scopes[factor]
        if len(scope) <= 1:
            return array
        return np.moveaxis(array[..., 0], 0, -1)[tuple([states[other] for other in scope[1:]])].T


def _onto(slope: Array, spread: Spread, factor: Array) -> Array:
    """Sum a derivative over the axes that were added to a factor."""
    slope = gathered(slope, factor.shape[-1])
    if None in spread:
        slope = slope.sum(axis=tuple([axis for axis, index in enumerate(spread) if index is None]))
    return slope if slope.shape == factor.shape else np.broadcast_to(slope, factor.shape)
