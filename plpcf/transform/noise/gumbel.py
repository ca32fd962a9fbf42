"""Gumbel-max noise (Oberst and Sontag 2019): the chance of each move from one row to another."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol, TypeVar

from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import Struct, Term, make_list
from plpcf.transform.annotations import GUMBEL, named, number, parameters_in
from plpcf.transform.noise import GroundRow
from plpcf.transform.noise.moves import Start

Chance = TypeVar("Chance", bound="Arithmetic")


class Arithmetic(Protocol):
    def __add__(self: Chance, other: Chance, /) -> Chance: ...
    def __sub__(self: Chance, other: Chance, /) -> Chance: ...
    def __mul__(self: Chance, other: Chance, /) -> Chance: ...
    def __truediv__(self: Chance, other: Chance, /) -> Chance: ...


def moves(before: Sequence[Chance], after: Sequence[Chance], order: Sequence[int], start: int) -> dict[int, Chance]:
    """The chance of each value under the row `after`, given that the row `before` took the value `start`.

    `order` lists the values that either row can take, by rising after/before. A value can only move along it.
    With S(x) the sum of max(before[k], x after[k]), the chance of a move from i to j is after[j] times the integral of
    1/S(x)^2 from before[j]/after[j] to before[i]/after[i]. Between two neighbours in the order, S is linear.
    """
    passed = list(itertools.accumulate(before[value] for value in order))
    gone = list(itertools.accumulate(after[value] for value in order))
    scales = {
        value: after[value] * passed[place] + before[value] * (gone[-1] - gone[place])
        for place, value in enumerate(order)
    }
    ahead = order[order.index(start) :]
    pieces = (
        (before[one] * after[other] - before[other] * after[one]) / (scales[one] * scales[other])
        for one, other in itertools.pairwise(ahead)
    )
    found = {value: after[value] * area for value, area in zip(ahead[1:], itertools.accumulate(pieces), strict=True)}
    return {start: after[start] / scales[start], **found}


def gumbel_moves(start: Start, target: GroundRow, is_varied: bool) -> dict[Term, Term]:
    """The annotation of each value that the start may move to. If `is_varied`, parameters may open more moves."""
    rows = start.row.outcomes(), target.outcomes()
    values = list(rows[0] | rows[1])
    written = [[row.get(value, 0) for value in values] for row in rows]
    before, after = (_normalised(row) for row in written)
    possible = [at for at in range(len(values)) if before[at] + after[at]]
    order = sorted(possible, key=lambda at: after[at] / (before[at] + after[at]))
    origin = values.index(start.value)
    found = moves(before, after, order, origin) if origin in order else {}
    has_parameters = bool(parameters_in(*written[0], *written[1]))
    chances = {}
    for at, value in enumerate(values):
        if value in target.chances and (found.get(at) or (has_parameters and is_varied)):
            formula = Struct(GUMBEL, (*map(make_list, written), origin, at))
            chance = number(found.get(at, Fraction(0)))
            chances[value] = named(formula, chance) if has_parameters else chance
    return chances


def _normalised(row: list[Term]) -> list[Fraction]:
    """Rounding may have lifted the total above 1."""
    chances = [rational(chance) for chance in row]
    whole = sum(chances)
    return [chance / whole for chance in chances]
