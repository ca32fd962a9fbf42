"""Quick outer bounds, by interval arithmetic in which each draw picks its own best distribution."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from plpcf.analysis.bounds.formulas import Block, Draw, Formula, Operation, Value, nodes
from plpcf.analysis.bounds.polytope import Polytope

Range = tuple[Any, Any]  # Fractions, or infinite floats.

EVERYTHING = -math.inf, math.inf


class Ranges:
    def __init__(self, polytopes: Mapping[Block, Polytope], *values: Value) -> None:
        self._polytopes = polytopes
        self._known: dict[Formula, Range] = {}
        for node in nodes(*values):
            self._known[node] = self._of_draw(node) if isinstance(node, Draw) else self._of_operation(node)  # type: ignore[arg-type]

    def __getitem__(self, value: Value) -> Range:
        return self._known[value] if isinstance(value, Formula) else (Fraction(value), Fraction(value))

    def _of_draw(self, node: Draw) -> Range:
        polytope = self._polytopes[node.block]
        terms = [(*polytope.vector(form), self[rest]) for rest, form in node.terms.items()]
        unit = max(scale * max(map(abs, ends)) for scale, _, ends in terms)
        if not unit:
            return Fraction(0), Fraction(0)
        ends = np.array([[vector * float(scale * end / unit) for end in ends] for scale, vector, ends in terms])
        low, high = polytope.lowest(ends.min(axis=1).sum(axis=0)), -polytope.lowest(-ends.max(axis=1).sum(axis=0))
        return unit * Fraction(low), unit * Fraction(max(low, high))

    def _of_operation(self, node: Operation) -> Range:
        (low, high), (other_low, other_high) = self[node.args[0]], self[node.args[-1]]
        if node.name == "abs":
            return max(0, low, -high), max(-low, high)
        if node.name == "+":
            return low + other_low, high + other_high
        if node.name == "*":
            return _hull(
                [end * other if end and other else 0 for end in (low, high) for other in (other_low, other_high)]
            )
        return self._of_ratio(node)

    def _of_ratio(self, node: Operation) -> Range:
        (low, high), (least, most) = self[node.args[0]], self[node.args[1]]
        if least > 0 or most < 0:
            found = _hull(
                [end / other if math.isfinite(other) else 0 for end in (low, high) for other in (least, most)]
            )
        elif least == 0 < most:
            found = low / most if low >= 0 else -math.inf, high / most if high <= 0 else math.inf
        else:
            found = EVERYTHING
        found = max(found[0], node.limits[0]), min(found[1], node.limits[1])
        return (min(found[0], 0), max(found[1], 0)) if node.name == "share" and least <= 0 else found


def _hull(values: list[Any]) -> Range:
    return min(values), max(values)
