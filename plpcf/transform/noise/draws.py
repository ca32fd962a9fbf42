"""One uniform draw that several rows of probabilities share: each takes the head whose running sum first passes it.

The rows' running sums cut the unit interval into bands, and a choice says in which band the draw lies.

0.6::pass.      0.6::band(1); 0.2::band(2).             pass :- below(1).
0.8::pass.      below(1) :- band(1).                    pass :- below(2).
                below(2) :- below(1) ; band(2).
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Span
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import FALSE, OR, Clause, Struct, Term, chain, is_ground, negation
from plpcf.transform.annotations import applied, number, parameters_in, total


class DrawNames(NamedTuple):
    band: str
    below: str


class Draw:
    """`key` says which draw it is. If `is_varied`, the clauses stay right when the parameters take other values."""

    def __init__(
        self, names: DrawNames, key: Sequence[Term], rows: Sequence[Sequence[Term]], span: Span, is_varied: bool
    ) -> None:
        self._names, self._key, self._span = names, key, span
        self._sums = [running_sums(row) for row in rows]
        levels = list(dict.fromkeys(level for sums in self._sums for level in sums if level not in (0, 1)))
        is_ordered = all(map(is_ground, levels)) and not (is_varied and parameters_in(*levels))
        if is_ordered:
            levels.sort(key=rational)
        self._places = {level: place for place, level in enumerate(levels, 1)}
        self.clauses = [] if not levels else self._in_order(levels) if is_ordered else self._in_any_order(levels)

    def takes(self, row: int, head: int) -> tuple[Term, ...]:
        """The goals which say that the row takes this head."""
        lower, upper = self._sums[row][head : head + 2]
        if lower == upper:
            return (FALSE,)
        goals: list[Term] = [] if lower == 0 else [negation(self._below(lower))]
        return tuple(goals if upper == 1 else [*goals, self._below(upper)])

    def _in_order(self, levels: list[Term]) -> list[Clause]:
        clauses = [self._choice(levels, [_width(lower, upper) for lower, upper in itertools.pairwise([0, *levels])])]
        narrower: list[Term] = []
        for level in levels:
            clauses.append(Clause.rule(self._below(level), (chain(OR, [*narrower, self._band(level)]),), self._span))
            narrower = [self._below(level)]
        return clauses

    def _in_any_order(self, levels: list[Term]) -> list[Clause]:
        """The order of the levels is not known yet, so the annotations work it out. They compute 1 or 0 for it."""

        def precedes(one: Term, other: Term) -> Term:
            sign = Struct("sign", (applied("-", other, one),))
            wins_ties = self._places[one] < self._places[other]
            return applied("min", 1, applied("+", 1, sign)) if wins_ties else applied("max", 0, sign)

        widths, clauses = [], []
        for level in levels:
            others = [other for other in levels if other != level]
            # A level that does not precede this one is moved below 0, where it cannot be the floor.
            floors = [applied("+", other, applied("*", 2, applied("-", precedes(other, level), 1))) for other in others]
            widths.append(applied("-", level, applied("max", 0, *floors)))
            below = self._below(level)
            clauses.append(Clause.rule(below, (self._band(level),), self._span))
            clauses += [
                Clause((below,), (precedes(other, level),), (self._band(other),), self._span) for other in others
            ]
        return [self._choice(levels, widths), *clauses]

    def _choice(self, levels: list[Term], widths: list[Term]) -> Clause:
        return Clause(tuple(map(self._band, levels)), tuple(widths), (), self._span)

    def _band(self, level: Term) -> Struct:
        """The draw lies in the band that ends at this level."""
        return Struct(self._names.band, (*self._key, self._places[level]))

    def _below(self, level: Term) -> Struct:
        return Struct(self._names.below, (*self._key, self._places[level]))


def running_sums(row: Sequence[Term]) -> list[Term]:
    """From 0 to the row's total. They are numbers, unless the row holds parameters or variables."""
    if not _is_constant(*row):
        return [total(row[:count]) for count in range(len(row) + 1)]
    sums = list(itertools.accumulate(map(rational, row), initial=Fraction(0)))
    return [number(each / max(1, sums[-1])) for each in sums]  # Rounding may have lifted the total above 1.


def _width(lower: Term, upper: Term) -> Term:
    if _is_constant(lower, upper):
        return number(rational(upper) - rational(lower))
    return upper if lower == 0 else applied("-", upper, lower)


def _is_constant(*terms: Term) -> bool:
    return all(map(is_ground, terms)) and not parameters_in(*terms)
