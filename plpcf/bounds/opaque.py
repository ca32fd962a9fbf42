"""What can still be said when a formula is out of reach: it becomes a new unknown, between outer bounds."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.errors import LimitError, Source
from plpcf.bounds.unknowns.forms import Block, Rational, form_of
from plpcf.bounds.unknowns.formulas import Extent, Value, draw, ratio
from plpcf.circuit.gates import ALL, ALWAYS, Circuit, Gate
from plpcf.circuit.weights import Intervals
from plpcf.measures.joint import possible_totals
from plpcf.measures.measure import Column, Joint, Statistic

_MAX_CONJUNCTS = 4
_MAX_OUTCOMES = 1_000_000


class Opaque:
    def __init__(self, circuit: Circuit, precise_weight: Callable[[Gate], Fraction | None]) -> None:
        """Known tables often settle what a gate of one world weighs."""
        self.blocks: set[Block] = set()
        self._circuit = circuit
        self._precise = functools.cache(precise_weight)

    def between(self, low: Rational, high: Rational) -> Value:
        if low >= high:
            return Fraction(high)
        anything = Fraction(0), Fraction(1)
        block = Intervals(Source(f"<opaque {len(self.blocks)}>", "").whole(), (anything, anything))
        self.blocks.add(block)
        return ratio(draw(block, form_of(block, 0)) * (high - low) + low, 1, Extent(low, high))

    def weights(self, evidence: list[Gate], gates: list[Gate]) -> list[Value]:
        """The weight of the evidence, then that of each gate together with it."""
        seen = self._circuit.all(evidence)
        if (total := self._weight(seen)) is None:
            whole = self.between(0, 1)
            return [whole, *(whole * self.between(0, 1) for _ in gates)]
        return [total, *(self._within(seen, total, gate) for gate in gates)]

    def _weight(self, gate: Gate) -> Fraction | None:
        if gate == ALWAYS:
            return Fraction(1)
        weight = self._precise(abs(gate))
        return weight if weight is None or gate > 0 else 1 - weight

    def _within(self, seen: Gate, total: Fraction, gate: Gate) -> Value:
        """By Fréchet's bounds on a conjunction, whose parts as a rule are about one world each."""
        node = self._circuit.nodes[abs(gate)]
        is_conjunction = gate > 0 and node.kind == ALL and len(node.inputs) <= _MAX_CONJUNCTS
        low = high = total
        for part in node.inputs if is_conjunction else [gate]:
            if (together := self._weight(self._circuit.all([seen, part]))) is not None:
                low, high = low - (total - together), min(high, together)
            elif (alone := self._weight(part)) is not None:
                low, high = low - (1 - alone), min(high, alone)
            else:
                low = Fraction(0)
        return self.between(max(low, Fraction(0)), high)


class OpaqueJoint(Joint):
    """Each sum may have any total that its amounts allow. A statistic of just one sum may yet be weighed."""

    def __init__(
        self, opaque: Opaque, sums: Sequence[Mapping[Gate, int]], alone: Callable[[Mapping[Gate, int]], Joint]
    ) -> None:
        self._opaque = opaque
        totals = list(map(_totals, sums))
        self._shape = [len(each) for each in totals]
        if math.prod(self._shape) > _MAX_OUTCOMES:
            raise _too_many()
        self._grid = [each.ravel() for each in np.meshgrid(*totals, indexing="ij")]

        @functools.cache
        def marginal(axis: int) -> Joint | None:
            with contextlib.suppress(LimitError):
                return alone(sums[axis])
            return None

        self._marginal = marginal

    def mean(self, statistic: Statistic) -> Value:
        column = statistic(self._grid)
        for axis in range(len(self._shape)):
            table = np.moveaxis(column.reshape(self._shape), axis, 0).reshape(self._shape[axis], -1)
            if (table == table[:, :1]).all() and (joint := self._marginal(axis)):
                return joint.mean(functools.partial(self._along, axis, statistic))
        return self._anywhere(column)

    def means_by(self, label: Statistic, statistic: Statistic) -> dict[int, Value]:
        labels, column = label(self._grid), statistic(self._grid)
        return {each: self._anywhere(column[labels == each]) for each in sorted(set(labels.tolist()))}

    def sum_of_means(self, label: Statistic, statistic: Statistic) -> Value:
        """A label that turns out to be impossible adds 0."""
        labels, column = label(self._grid), statistic(self._grid)
        return sum(self._anywhere(np.append(column[labels == each], 0)) for each in set(labels.tolist()))

    def _along(self, axis: int, statistic: Statistic, own: Sequence[Column]) -> Column:
        """The statistic of one sum, with the others at 0."""
        return statistic([own[0] if at == axis else 0 * own[0] for at in range(len(self._shape))])

    def _anywhere(self, column: Column) -> Value:
        listed = column.tolist()
        return self._opaque.between(min(listed), max(listed))


def _totals(amounts: Mapping[Gate, int]) -> Column:
    if (totals := possible_totals(amounts, _MAX_OUTCOMES)) is None:
        raise _too_many()
    return np.array(totals, object)


def _too_many() -> LimitError:
    return LimitError(f"these sums are too hard to weigh, and have more than {_MAX_OUTCOMES:,} outcomes to bound")
