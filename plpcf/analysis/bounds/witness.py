"""Writing one fitting model as a precise program."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction

from plpcf.analysis.bounds.formulas import Block, Slot, ring
from plpcf.analysis.bounds.polytope import Point
from plpcf.errors import Error, Source
from plpcf.inference.weights import Row, Unknown, distribution, is_unknown
from plpcf.outputs import whole_file
from plpcf.results import Result
from plpcf.syntax.printer import show_clause
from plpcf.syntax.terms import FALSE, Clause, Real, Struct, Term
from plpcf.transform import Program

_MAX_NAME = 80


def witness(program: Program, point_of: Callable[[Block], Point], title: str) -> str:
    """The program with a number for each interval, and a choice among response functions for each mechanism."""
    name, clauses = program.fresh("response"), list[Clause]()
    rows: dict[Block, dict[Slot, Clause]] = defaultdict(dict)
    for clause in program.clauses:
        weights = distribution(clause.weights, clause.span) if any(map(is_unknown, clause.weights)) else ()
        if not weights or not isinstance(weights[0], Unknown):
            clauses.append(clause)
        elif isinstance(slot := weights[0].of, Row):
            rows[slot.group][slot] = clause
        else:
            chances = [point_of(slot).value(chance.form) for chance in ring(weights)]
            clauses.append(clause._replace(weights=_numbers(chances)[: len(clause.heads)]))
    parts = (Struct(f"{name}{number}") for number in range(1, 10**9))
    for block, found in rows.items():
        clauses += _mechanisms(found, point_of(block), parts)
    kept = [
        Clause((), (), (term,), span) for kind in ("values", "quantity") for term, span in program.declarations[kind]
    ]
    questions = [
        clause
        for found in program.questions.values()
        for clause in found
        if clause.heads[0].signature not in program.definitions
    ]
    lines = map(show_clause, [*program.directives, *clauses, *kept, *questions])
    return "\n".join([f"% {' '.join(title.splitlines())} Ask it the same question, with the same options.", *lines, ""])


def _mechanisms(rows: dict[Slot, Clause], point: Point, names: Iterator[Struct]) -> Iterator[Clause]:
    rows = dict(rows)
    for (slots, responses), name in zip(point.responses(), names, strict=False):
        choices = tuple(Struct(name.name, (number + 1,)) for number in range(len(responses)))
        yield Clause(choices, _numbers([Fraction(weight) for _, weight in responses]), (), rows[slots[0]].span)
        for position, slot in enumerate(slots):
            heads, _, body, span = rows.pop(slot)
            made = [
                (heads[values[position]], choice)
                for (values, _), choice in zip(responses, choices, strict=True)
                if values[position] < len(heads)
            ]
            yield from (Clause((head,), (), (*body, choice), span) for head, choice in made or [(heads[0], FALSE)])
    for slot, clause in rows.items():  # Nothing depends on these rows.
        assert isinstance(slot, Row)
        yield clause._replace(weights=(Struct("/", (1, slot.size)),) * len(clause.heads))


def _numbers(chances: list[Fraction]) -> tuple[Term, ...]:
    """Decimals that sum to exactly 1."""
    numbers = [Decimal(f"{float(chance):.15g}") for chance in chances]
    numbers[numbers.index(max(numbers))] += 1 - sum(numbers)
    return tuple(Real(number) for number in numbers)


def write_witnesses(result: Result, folder: str | os.PathLike[str]) -> list[str]:
    """Write NAME.lower.pl and NAME.upper.pl for each sharp interval. Returns the paths."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as fault:
        raise Error(f"cannot make the folder {folder}: {fault.strerror}", Source(str(folder), "").whole()) from None
    paths, stems = [], set[str]()
    for name, interval in result.intervals().items():
        stem = (
            re.sub(r"\W+", "_", name.replace("'", "_prime").replace("\\+", "not_"), flags=re.ASCII).strip("_")[
                :_MAX_NAME
            ]
            or "answer"
        )
        stem = next(
            each for number in range(1, 10**9) if (each := stem + f"-{number}" * (number > 1)).casefold() not in stems
        )
        stems.add(stem.casefold())
        for end, write in zip(("lower", "upper"), interval.witnesses or (), strict=False):
            if write:
                paths.append(os.path.join(folder, f"{stem}.{end}.pl"))
                with whole_file(paths[-1]) as file:
                    file.write(write())
    return paths
