"""Carrying out the steps of elimination on arrays, whose last axis is the batch."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.arrays.numeric import Array, Chooser, Lottery, gathered
from plpcf.engines.elimination.steps import UNIT, Spread, Step, Steps

_GONE = np.empty(0)


class Factors:
    """The tables, and the results of the steps so far. Floats are rescaled by powers of 2 to stay in range."""

    def __init__(self, plan: Steps, tables: Sequence[Array]) -> None:
        self._plan = plan
        self.arrays = list(tables)
        self._shifts: dict[int, Array] = {}

    def run(self, last: int, add: np.ufunc = np.add, keep: Collection[int] | None = None) -> None:
        """Compute the factors up to `last`. With `keep`, all others are dropped once they are used up."""
        arrays, first = self.arrays, self._plan.first
        steps = self._plan.steps[: last + 1 - first]
        last_use = {} if keep is None else {source: step for step in steps for source in step[:2] if source not in keep}
        for result, step in enumerate(steps, first):
            check_time()
            product = self._product(step)
            if step.summed:
                product = add.reduce(product, axis=step.summed)
            if step.is_rescaled and product.dtype != object:
                _, shift = np.frexp(product.max(axis=tuple(range(product.ndim - 1))))
                product = np.ldexp(product, -shift)
                self._shifts[result] = shift
            arrays.append(product)
            for source in step[:2]:
                if last_use.get(source) is step:
                    arrays[source] = _GONE

    def exponent(self, total: int) -> Array:
        """The power of 2 that has been taken out of the total, which every earlier factor went into."""
        return sum((shift for factor, shift in self._shifts.items() if factor <= total), np.zeros(1, np.int64))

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
            if step.summed:
                above = np.expand_dims(above, step.summed)
            left, right = (step.left, step.left_spread), (step.right, step.right_spread)
            for (source, spread), (partner, partner_spread) in ((left, right), (right, left)):
                if wanted[source]:
                    slope = above if partner == UNIT else above * arrays[partner][partner_spread]
                    slope = _onto(slope, spread, arrays[source])
                    found[source] = found[source] + slope if source in found else slope
        return found

    def choose(self, total: int, chooser: Chooser, count: int) -> dict[int, Array]:
        """States for each variable, the last one eliminated first, each given the states of those before it."""
        plan, states = self._plan, dict[int, Array]()
        everyone = np.arange(count)
        for step in reversed(plan.steps[: total + 1 - plan.first]):
            if not step.summed:
                continue
            check_time()
            variable = min(plan.scopes[step.left] + plan.scopes[step.right])
            weights = self._given(step.left, variable, states) * self._given(step.right, variable, states)
            size, cases = weights.shape  # One case for each sample, or one for all.
            lottery = Lottery(weights.T.ravel(), np.full(cases, size), chooser)
            states[variable] = lottery.pick(everyone % cases) % size
        return states

    def _given(self, factor: int, variable: int, states: Mapping[int, Array]) -> Array:
        """A factor's entries with a row for each state of the variable, and a column for each sample."""
        array, scope = self.arrays[factor], self._plan.scopes[factor]
        if variable not in scope:
            array, scope = array[np.newaxis], (variable, *scope)
        if len(scope) == 1:
            return array
        return np.moveaxis(array[..., 0], 0, -1)[tuple([states[other] for other in scope[1:]])].T

    def _product(self, step: Step) -> Array:
        left = self.arrays[step.left][step.left_spread]
        return left if step.right == UNIT else left * self.arrays[step.right][step.right_spread]


def _onto(slope: Array, spread: Spread, factor: Array) -> Array:
    """Sum a derivative over the axes that were added to a factor."""
    slope = gathered(slope, factor.shape[-1])
    if spread is not ...:
        slope = slope.sum(axis=tuple([axis for axis, index in enumerate(spread) if index is None]))
    return slope if slope.shape == factor.shape else np.broadcast_to(slope, factor.shape)
