"""Quick outer bounds, by interval arithmetic in which each draw picks its own best distribution."""

from __future__ import annotations

import functools
import math
from fractions import Fraction
from typing import Any

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.formulas import Draw, Form, Formula, Operation, Value, add, nodes
from plpcf.bounds.unknowns.space import Space

Range = tuple[Any, Any]  # Fractions, or infinite floats.


class Ranges:
    """The range of each node in some values."""

    def __init__(self, space: Space, *values: Value) -> None:
        self.regions = space.regions(*values)
        self._known = space.ranges
        for node in nodes(*values):
            if node not in self._known:
                check_time()
                self._known[node] = self._of_draw(node) if isinstance(node, Draw) else self._of_operation(node)

    def __getitem__(self, value: Value) -> Range:
        return self._known[value] if isinstance(value, Formula) else (Fraction(value), Fraction(value))

    def _of_draw(self, node: Draw) -> Range:
        def extreme(pick: Any) -> Form:
            forms = (
                {event: pick(weight * end for end in self[rest]) for event, weight in form.items()}
                for rest, form in node.terms.items()
            )
            return functools.reduce(add, forms, {})

        return self.regions[node.block].range(extreme(min), extreme(max))

    def _of_operation(self, node: Operation) -> Range:
        (low, high), other = self[node.args[0]], self[node.args[-1]]
        if node.name == "abs":
            return max(0, low, -high), max(-low, high)
        if node.name == "+":
            return low + other[0], high + other[1]
        if node.name == "*":
            return _product((low, high), other)
        low, high = _product((low, high), _reciprocal(*other))
        low, high = max(low, node.limits[0]), min(high, node.limits[1])
        return (min(low, 0), max(high, 0)) if node.name == "share" and other[0] <= 0 else (low, high)


def range_of(space: Space, value: Value) -> Range:
    return Ranges(space, value)[value]


def _product(one: Range, other: Range) -> Range:
    products = [left * right if left and right else 0 for left in one for right in other]
    return min(products), max(products)


def _reciprocal(low: Any, high: Any) -> Range:
    def inverse(end: Any, at_zero: float) -> Any:
        return at_zero if not end else 0 if abs(end) == math.inf else 1 / Fraction(end)

    return (-math.inf, math.inf) if low < 0 < high else (inverse(high, -math.inf), inverse(low, math.inf))
