"""A threshold as a chain of decisions, one for each term of its sum."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

Formula = TypeVar("Formula")


class _Stretch(NamedTuple):
    """Bounds that no total of the remaining terms tells apart, and the number of the formula for them."""

    low: float
    high: float
    formula: int


class Unfolding(Generic[Formula]):
    """The formulas that say that a sum reaches a bound, for any bounds, with all their common parts shared.

    Each formula is remembered with the whole stretch of bounds that it serves, so the work follows the size of the
    result and not that of the amounts (Abío et al. 2012, "A new look at BDDs for pseudo-Boolean constraints").
    """

    def __init__(
        self,
        terms: Sequence[tuple[Formula, int]],
        decide: Callable[[Formula, Formula, Formula], Formula],
        never: Formula,
        always: Formula,
    ) -> None:
        """The amounts are positive. `decide(term, if_true, if_false)` joins two formulas, the first the weaker."""
        self._terms, self._decide = terms, decide
        self._formulas = [never, always]
        remaining = itertools.accumulate(reversed([amount for _, amount in terms]), initial=0)
        self._stretches = [[_Stretch(-math.inf, 0, 1), _Stretch(most + 1, math.inf, 0)] for most in remaining][::-1]

    def at_least(self, bound: int) -> Formula:
        pending = [bound]  # What is still needed, after each term that has been decided.
        while (whole := self._known(0, bound)) is None:
            position, needed = len(pending) - 1, pending[-1]
            amount = self._terms[position][1]
            if (if_true := self._known(position + 1, needed - amount)) is None:
                pending.append(needed - amount)
            elif (if_false := self._known(position + 1, needed)) is None:
                pending.append(needed)
            else:
                self._join(position, if_true, if_false)
                pending.pop()
        return self._formulas[whole.formula]

    def _known(self, position: int, bound: int) -> _Stretch | None:
        stretches = self._stretches[position]
        below = stretches[bisect.bisect(stretches, (bound + 1,)) - 1]
        return below if bound <= below.high else None

    def _join(self, position: int, if_true: _Stretch, if_false: _Stretch) -> None:
        term, amount = self._terms[position]
        formulas = self._formulas
        formula = if_true.formula
        if formula != if_false.formula:
            formula = len(formulas)
            formulas.append(self._decide(term, formulas[if_true.formula], formulas[if_false.formula]))
        low = max(if_true.low + amount, if_false.low)
        high = min(if_true.high + amount, if_false.high)
        bisect.insort(self._stretches[position], _Stretch(low, high, formula))
