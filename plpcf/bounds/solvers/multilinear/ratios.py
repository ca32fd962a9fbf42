"""The least value of a multilinear ratio, by a search for the least of `top - level * bottom` (Dinkelbach 1967)."""

from __future__ import annotations

import math
from fractions import Fraction

from plpcf.bounds.solvers.multilinear.search import CornerSearch
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import Quotient
from plpcf.bounds.unknowns.formulas import BlockDraw, Extended, Formula
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_GAP = 1e-9


class RatioSearch:
    """`bound` is proved, and `best` is the lowest model that was found. The denominator must stay above 0."""

    def __init__(self, space: ModelSpace, quotient: Quotient, attained: Extended) -> None:
        self._space = space
        self._quotient = quotient
        self._least_bottom = Fraction(range_of(space, quotient.bottom).low)
        if not self._least_bottom or math.isinf(attained):
            raise Unsuitable
        self.bound = -math.inf
        self.best: Candidate = {}
        self._least_taken = math.inf
        self._start(float(attained))

    def refine(self) -> bool:
        """Says whether more such steps could help."""
        can_go_on = self._search.refine()
        self.bound = max(self.bound, self._level + min(0, self._search.bound))
        if self._search.least >= self._least_taken:
            return can_go_on
        self.best = self._search.best()
        top, bottom = self._quotient
        # With a constant denominator, any level leads to the same model.
        ratio = self._space.at(self.best, top / bottom) if isinstance(bottom, Formula) else None
        if ratio is not None and float(ratio) < self._level:
            self._start(float(ratio))
            return True
        self._least_taken = self._search.least
        return can_go_on

    def _start(self, level: float) -> None:
        top, bottom = self._quotient
        excess = (top - bottom * Fraction(level)) * (1 / self._least_bottom)
        if not isinstance(excess, BlockDraw):
            raise Unsuitable
        self._search = CornerSearch(self._space, excess, _GAP * min(1, abs(level)))
        self._level = level
        self._least_taken = math.inf
