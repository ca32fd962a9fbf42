"""Writing one fitting model as a precise program."""

from __future__ import annotations

import decimal
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction

from plpcf.bounds.unknowns.forms import Block, Slot, size_of
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.weighing import forms_of_values
from plpcf.circuit.weights import Row, Unknown, distribution, is_unknown
from plpcf.syntax.printer import show_clause
from plpcf.syntax.terms import FALSE, Clause, Struct, Term
from plpcf.transform.annotations import number
from plpcf.transform.parameters import with_names_restored
from plpcf.transform.program import Program

_LONGEST_FRACTION, _DIGITS = 10**15, 17


def witness(program: Program, point_of: Callable[[Block], Point], title: str) -> str:
    """The program with a number for each interval, and a choice among response functions for each mechanism."""
    name = program.fresh("response")
    clauses: list[Clause] = []
    rows: dict[Block, dict[Slot, Clause]] = defaultdict(dict)
    for clause in program.clauses:
        weights = distribution(clause.weights, clause.span) if any(map(is_unknown, clause.weights)) else ()
        if not weights or not isinstance(weights[0], Unknown):
            clauses.append(clause)
        elif isinstance(slot := weights[0].of, Row):
            rows[slot.group][slot] = clause
        else:
            chances = [point_of(slot).value(form) for form in forms_of_values(weights[0])]
            clauses.append(clause._replace(weights=_numbers(chances)[: len(clause.heads)]))
    names = (f"{name}{rank}" for rank in itertools.count(1))
    for block, found in rows.items():
        clauses += _mechanisms(found, point_of(block), names)
    kept = [
        Clause((), (), (term,), span) for kind in ("values", "quantity") for term, span in program.declarations[kind]
    ]
    questions = [
        clause
        for found in program.questions.values()
        for clause in found
        if clause.heads[0].signature not in program.definitions
    ]
    lines = map(show_clause, [*program.directives, *with_names_restored(program, clauses), *kept, *questions])
    return "\n".join([f"% {' '.join(title.splitlines())} Ask it the same question, with the same options.", *lines, ""])


def _mechanisms(rows: dict[Slot, Clause], point: Point, names: Iterator[str]) -> Iterator[Clause]:
    """For each part, a choice among its response functions, and the rules that apply them."""
    for polytope in point.region.polytopes():
        for (slots, responses), name in zip(point.mixture(polytope).responses(), names, strict=False):
            choices = tuple(Struct(name, (rank + 1,)) for rank in range(len(responses)))
            yield Clause(choices, _numbers(list(responses.values())), (), rows[slots[0]].span)
            for position, slot in enumerate(slots):
                heads, _, body, span = rows[slot]
                made = [
                    (heads[values[position]], choice)
                    for values, choice in zip(responses, choices, strict=True)
                    if values[position] < len(heads)
                ]
                yield from (Clause((head,), (), (*body, choice), span) for head, choice in made or [(heads[0], FALSE)])
    for slot, clause in rows.items():
        if not point.region.polytope_of(slot):
            yield clause._replace(weights=(Struct("/", (1, size_of(slot))),) * len(clause.heads))


def _numbers(chances: list[Fraction]) -> tuple[Term, ...]:
    """Each chance exactly, if that is short. Otherwise they are rounded, and the largest makes the sum 1."""
    if max(chance.denominator for chance in chances) > _LONGEST_FRACTION:
        rounding = decimal.Context(prec=_DIGITS)
        chances = [Fraction(rounding.divide(*chance.as_integer_ratio())) for chance in chances]
        chances[chances.index(max(chances))] += 1 - sum(chances)
    return tuple(map(number, chances))
