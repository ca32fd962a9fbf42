"""Monotone noise: one uniform draw for a variable, against the running sums of whichever row holds."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction

from plpcf.base.errors import Error
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Struct, Term
from plpcf.transform.annotations import number
from plpcf.transform.noise import GroundRow, NoiseTables, has_two_values
from plpcf.transform.noise.draws import Draw, DrawNames, running_sums
from plpcf.transform.noise.moves import Start


class Monotone:
    """The rows that one variable can take."""

    def __init__(self, tables: NoiseTables, variable: Struct, rows: Sequence[GroundRow]) -> None:
        self._tables, self._variable, self._rows = tables, variable, rows
        self._places = _places(tables, variable, rows)

    def picks(self, is_varied: bool) -> list[Clause]:
        """They serve any number of worlds."""
        helper, variable = self._tables.helper, self._variable
        ordered = [self._ordered(row) for row in self._rows]
        names = DrawNames(helper("band", variable).name, helper("below", variable).name)
        span = self._tables.noise_of(variable).span
        draw = Draw(names, variable.args, [list(chances.values()) for chances in ordered], span, is_varied)
        return draw.clauses + [
            Clause.rule(helper("pick", variable, row.label, value), draw.takes(at, head), row.span)
            for at, row in enumerate(self._rows)
            for head, value in enumerate(ordered[at])
        ]

    def moves(self, start: Start, target: GroundRow) -> dict[Term, Term]:
        """The draw is uniform over the start's stretch, of which each of the target's values covers a share."""
        lower, upper = self._stretches(start.row)[start.value]
        overlaps = {
            value: min(upper, end) - max(lower, begin) for value, (begin, end) in self._stretches(target).items()
        }
        return {value: number(overlap / (upper - lower)) for value, overlap in overlaps.items() if overlap > 0}

    def _ordered(self, row: GroundRow) -> dict[Term, Term]:
        return {value: row.chances[value] for value in sorted(row.chances, key=self._places.__getitem__)}

    def _stretches(self, row: GroundRow) -> dict[Term, tuple[Fraction, Fraction]]:
        chances = self._ordered(row)
        sums = map(rational, running_sums(list(chances.values())))
        return dict(zip(chances, itertools.pairwise(sums), strict=True))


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
