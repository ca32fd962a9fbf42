"""A ratio of multilinear forms in independent blocks has its extremes at corners, one for each block.

With all blocks but one held still, the ratio falls below r exactly where `top - r * bottom` is negative, which a
linear program decides (Dinkelbach 1967).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import (
    Quotient,
    as_form,
    as_quotient,
    forms_of,
    is_multilinear,
    substitute,
)
from plpcf.bounds.unknowns.forms import Block, Form, add, scaled
from plpcf.bounds.unknowns.formulas import Extended, Value
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_COST_BITS = 44


class Corners:
    """`least` is the lowest value found so far, and `best` gives it. It is -inf if the ratio is unbounded."""

    def __init__(self, space: ModelSpace, quotient: Quotient, at_interior: Fraction) -> None:
        self._space = space
        self.quotient = quotient
        self._forms = forms_of(*quotient)
        self._regions = space.regions(*quotient)
        self.best: Candidate = {}
        self.least: Extended = at_interior

    @classmethod
    def of(cls, space: ModelSpace, value: Value) -> Corners | None:
        """None if the value is no such ratio."""
        quotient = as_quotient(value)
        if not quotient or not all(map(is_multilinear, quotient)):
            return None
        top, bottom = (space.at({}, side) for side in quotient)
        if top is None or not bottom:
            return None
        if bottom < 0:
            quotient = Quotient(-quotient.top, -quotient.bottom)
        forms = itertools.chain(*forms_of(quotient.bottom).values())
        is_positive = all(min(form.values()) > 0 for form in forms) or range_of(space, quotient.bottom).low >= 0
        return cls(space, quotient, top / bottom) if is_positive else None

    def descend(self) -> bool:
        """Improve each block in turn, which finds good models and proves nothing. Says whether that gained anything."""
        before = self.least
        for block in self._regions:
            self._improve(block, self.best, _rounded)
        return self.least < before

    def exhaust(self, limit: int) -> bool:
        """Solve for the largest block at every corner of the others, unless there are more of them than the limit.

        Says whether it did, which proves `least`.
        """
        *others, largest = sorted(self._forms, key=lambda block: self._regions[block].size)
        corners: list[list[Point]] = []
        for block in others:
            corners.append(self._regions[block].corners(self._forms[block], limit))
            if not corners[-1]:
                return False
            limit //= len(corners[-1])
        for points in itertools.product(*corners):
            self._improve(largest, dict(zip(others, points, strict=True)), dict)
        return True

    def _improve(self, block: Block, others: Candidate, as_cost: Callable[[Form], Form]) -> None:
        def held(at: Block, form: Form) -> Fraction | None:
            return None if at == block else self._space.point(others, at).value(form)

        check_time()
        top, bottom = (as_form(substitute(side, held)) for side in self.quotient)
        if top is None or bottom is None:
            raise Unsuitable
        while not isinstance(self.least, float):
            excess = add(top, scaled(bottom, -self.least))
            _, point = self._regions[block].lowest(as_cost(excess))
            if (gap := point.value(excess)) >= 0:
                break
            whole = point.value(bottom)
            self.least = self.least + gap / whole if whole else -math.inf
            self.best = {**others, block: point}
            if not any(bottom):  # The denominator is constant, so one step is enough.
                break


def _rounded(form: Form) -> Form:
    """Nearly in proportion, with short whole weights and no constant, which makes a large program much quicker."""
    unit = max((abs(weight) for event, weight in form.items() if event), default=Fraction(1)) / 2**_COST_BITS
    return {event: Fraction(round(weight / unit)) for event, weight in form.items() if event}
