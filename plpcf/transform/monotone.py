"""Monotone noise: one uniform draw for a variable, against the running sums of whichever row holds."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.base.errors import Error
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Struct, Term
from plpcf.transform.draws import Draw, DrawNames
from plpcf.transform.noise import GroundRow, NoiseTables, has_two_values


def monotone_picks(tables: NoiseTables, variable: Struct, rows: Sequence[GroundRow], is_varied: bool) -> list[Clause]:
    places = _places(tables, variable, rows)
    ordered = [sorted(row.chances, key=places.__getitem__) for row in rows]
    chances = [[row.chances[value] for value in values] for row, values in zip(rows, ordered, strict=True)]
    names = DrawNames(tables.helper("band", variable).name, tables.helper("below", variable).name)
    draw = Draw(names, variable.args, chances, tables.noise_of(variable).span, is_varied)
    return draw.clauses + [
        Clause((tables.helper("pick", variable, row.label, value),), (), draw.takes(at, head), row.span)
        for at, row in enumerate(rows)
        for head, value in enumerate(ordered[at])
    ]


def _places(tables: NoiseTables, variable: Struct, rows: Sequence[GroundRow]) -> dict[Term, int]:
    """The order of the values. If there are only two, either order gives the same answers."""
    order = tables.order(variable)
    met = dict.fromkeys(value for row in rows for value in row.chances)
    unordered = [value for value in met if value not in order]
    if unordered and not has_two_values(rows):
        hint = f"declare the order with :- values({key(variable)}, [...]), or use gumbel noise, which needs none"
        message = f"{key(unordered[0])} is a computed value of {key(variable)}, so it has no place in the order"
        raise Error(message, tables.noise_of(variable).span, hint)
    return {value: place for place, value in enumerate([*order, *unordered])}
