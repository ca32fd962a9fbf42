"""A table of facts must spell its cells as the rest of the model does. Otherwise its rows silently match nothing."""

from __future__ import annotations

import re

from plpcf.base.errors import Error, Span
from plpcf.files.fact_rows import no_header
from plpcf.files.reports import TableReport
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Real, Struct, Term
from plpcf.transform.program import Program
from plpcf.transform.slips.domains import Place
from plpcf.transform.slips.names import Names
from plpcf.transform.slips.sorts import Sorts

_SHORTEST = 3  # In a shorter name, letter case often has a meaning, as in the genotypes aa and Aa.


def check_joins(program: Program, reports: list[TableReport]) -> None:
    """There is a report for each `facts` declaration, in order."""
    names, sorts = Names(program), Sorts(program)
    for report, (_, span) in zip(reports, program.declarations["facts"], strict=True):
        assert report.facts
        for position, header in enumerate(report.columns):
            place = Place(report.facts, position)
            if report.is_header_assumed and Struct(header) in names and sorts.has(place, Struct(header)):
                raise no_header(header, span)
            cells = sorts.in_heads(place)
            others = {
                cell: plain
                for cell, plain in _plainer(cells).items()
                if plain not in cells and (type(plain) is not Struct or plain in names) and sorts.has(place, plain)
            }
            if others:
                cell = min(others, key=key)
                raise _mismatch(cell, others[cell], header, span)


def _plainer(cells: set[Term]) -> dict[Term, Term]:
    """What a model would more likely write for some of a column's cells: 2 for 2.0, and new_york for 'New York'."""
    whole: dict[Term, Term] = {cell: int(cell.value) for cell in cells if type(cell) is Real and _is_whole(cell)}
    if len(whole) == len(cells):
        return whole
    texts = (cell.name for cell in cells if type(cell) is Struct and len(cell.name) >= _SHORTEST)
    plain = {text: re.sub("[ -]", "_", text.strip("'").lower()) for text in texts}
    return {Struct(text): Struct(other) for text, other in plain.items() if other != text}


def _is_whole(number: Real) -> bool:
    return number.value == number.value.to_integral_value()


def _mismatch(cell: Term, plain: Term, column: str, span: Span) -> Error:
    message = f"the column {column} has {key(cell)}, which never matches the {key(plain)} elsewhere in the model"
    return Error(message, span, "spell them alike")
