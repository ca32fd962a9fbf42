"""Quick outer bounds, by interval arithmetic in which each draw picks its own best distribution."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import nodes
from plpcf.bounds.unknowns.forms import Form, add
from plpcf.bounds.unknowns.formulas import (
    ANYTHING,
    BlockDraw,
    Combinator,
    Extended,
    Extent,
    Formula,
    Operation,
    Value,
    limits_of,
)
from plpcf.bounds.unknowns.space import ModelSpace

_BITS = 100  # The ends of a range are rounded outwards to so many, or deep formulas would make them ever longer.


class Ranges:
    """The range of each node in some values."""

    def __init__(self, space: ModelSpace, *values: Value) -> None:
        self._space = space
        self._known = space.ranges
        for node in nodes(*values):
            if node not in self._known:
                check_time()
                low, high = self._of_draw(node) if isinstance(node, BlockDraw) else self._of_operation(node)
                self._known[node] = Extent(_rounded(low, math.floor), _rounded(high, math.ceil))

    def __getitem__(self, value: Value) -> Extent:
        return self._known[value] if isinstance(value, Formula) else Extent(Fraction(value), Fraction(value))

    def _of_draw(self, node: BlockDraw) -> Extent:
        lowest: Form = {}
        highest: Form = {}
        for rest, form in node.terms.items():
            low, high = Fraction(self[rest].low), Fraction(self[rest].high)
            lowest = add(lowest, {event: weight * (low if weight > 0 else high) for event, weight in form.items()})
            highest = add(highest, {event: weight * (high if weight > 0 else low) for event, weight in form.items()})
        return self._space.conditions(node.block).outer_range(lowest, highest)

    def _of_operation(self, node: Operation) -> Extent:
        return _combined(node, self[node.args[0]], self[node.args[-1]])


def range_of(space: ModelSpace, value: Value) -> Extent:
    return Ranges(space, value)[value]


def stated_range(value: Value) -> Extent:
    """What a figure lies within whatever the unknowns are. This needs no linear program, and so next to no time."""
    if isinstance(value, Operation) and value.candidates:
        lows, highs = zip(*map(stated_range, value.candidates), strict=True)
        return Extent(min(lows), max(highs))
    if isinstance(value, Operation) and value.limits == ANYTHING:
        return _combined(value, stated_range(value.args[0]), stated_range(value.args[-1]))
    return limits_of(value)


def _combined(node: Operation, first: Extent, last: Extent) -> Extent:
    """The range of an operation, from those of its first and last argument."""
    if node.operator is Combinator.ABS:
        return Extent(max(0, first.low, -first.high), first.size)
    if node.operator is Combinator.SUM:
        return first.plus(last)
    if node.operator is Combinator.PRODUCT:
        return first.times(last)
    low, high = first.times(_reciprocal(last)).within(node.limits)
    if node.operator is Combinator.SHARE and last.low <= 0:
        return Extent(min(low, 0), max(high, 0))
    return Extent(low, high)


def _reciprocal(of: Extent) -> Extent:
    def inverse(end: Extended, at_zero: float) -> Extended:
        if not end:
            return at_zero
        return 0 if abs(end) == math.inf else 1 / Fraction(end)

    return ANYTHING if of.low < 0 < of.high else Extent(inverse(of.high, -math.inf), inverse(of.low, math.inf))


def _rounded(end: Extended, to_whole: Callable[[Fraction], int]) -> Extended:
    if not isinstance(end, Fraction) or end.numerator.bit_length() <= 2 * _BITS:
        return end
    unit = Fraction(2) ** (end.numerator.bit_length() - end.denominator.bit_length() - _BITS)
    return to_whole(end / unit) * unit
