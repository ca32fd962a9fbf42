"""Gumbel-max noise (Oberst and Sontag 2019), for the actual world and one other.

The actual world makes its picks as usual. Given the actual row and its value, a further choice says to which value
another row would have moved it, and a policy makes that the what-if world's pick.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol, TypeVar

from plpcf.base.progress import check_time
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import FALSE, Clause, Struct, Term, Var, make_list, negation
from plpcf.transform.annotations import GUMBEL, named, number, parameters_in
from plpcf.transform.interventions import Intervention
from plpcf.transform.noise import NO_VALUE, GroundRow, NoiseTables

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


class Start(NamedTuple):
    """What the actual world may have done, as far as the evidence says."""

    row: GroundRow
    value: Term


class GumbelPicks:
    """The picks of one variable in the worlds whose rows differ from the actual ones."""

    def __init__(self, tables: NoiseTables, variable: Struct, targets: Sequence[GroundRow], is_varied: bool) -> None:
        self._tables, self._variable, self._targets, self._is_varied = tables, variable, targets, is_varied

    def policies(self, world: int) -> list[Intervention]:
        return [
            Intervention(world, self._atom("pick", row.label, value), self._atom("moved", row.label, value), row.span)
            for row in self._targets
            for value in row.chances
        ]

    def clauses(self, starts: Sequence[Start], is_sure: bool) -> Iterator[Clause]:
        """If `is_sure`, the evidence shows that one of the starts took place."""
        for case, start in enumerate(starts, 1):
            seen = () if is_sure and len(starts) == 1 else (self._atom("seen", case),)
            if seen:
                yield Clause(seen, (), self._conditions(start), start.row.span)
            yield from self._moves(case, start, seen, "moved")
        # If no actual row left anything to chance, nothing is known of the noise.
        labels = dict.fromkeys(start.row.label for start in starts)
        unseen = [negation(self._atom("row", label, Var(f"_#{at}"))) for at, label in enumerate(labels)]
        for target in self._targets:
            for value in target.chances:
                moved, picked = (self._atom(part, target.label, value) for part in ("moved", "pick"))
                yield Clause((moved,), (), (FALSE,) if is_sure else (*unseen, picked), target.span)

    def after_pick(self, first: GroundRow) -> Iterator[Clause]:
        """The one other row's pick, from the first row's. With only two rows, that serves any number of worlds."""
        for case, value in enumerate(first.outcomes(), 1):
            start = Start(first, value)
            yield from self._moves(case, start, self._conditions(start)[1:], "pick")

    def _moves(self, case: int, start: Start, conditions: tuple[Term, ...], result: str) -> Iterator[Clause]:
        for target in self._targets:
            check_time()
            chances = self._chances(start, target)
            heads = {value: self._atom("move", case, target.label, value) for value in chances}
            if heads:
                yield Clause(tuple(heads.values()), tuple(chances.values()), (), target.span)
            for value, head in heads.items():
                yield Clause((self._atom(result, target.label, value),), (), (*conditions, head), target.span)

    def _conditions(self, start: Start) -> tuple[Term, ...]:
        label = start.row.label
        holds = self._atom("row", label, Var("_#others"))
        if start.value != NO_VALUE:
            return holds, self._atom("pick", label, start.value)
        return holds, *(negation(self._atom("pick", label, value)) for value in start.row.chances)

    def _chances(self, start: Start, target: GroundRow) -> dict[Term, Term]:
        """The annotation of each value that the start may move to."""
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
            if value in target.chances and (found.get(at) or (has_parameters and self._is_varied)):
                formula = Struct(GUMBEL, (*map(make_list, written), origin, at))
                chance = number(found.get(at, Fraction(0)))
                chances[value] = named(formula, chance) if has_parameters else chance
        return chances

    def _atom(self, part: str, *more: Term) -> Struct:
        return self._tables.helper(part, self._variable, *more)


def _normalised(row: list[Term]) -> list[Fraction]:
    """Rounding may have lifted the total above 1."""
    chances = [rational(chance) for chance in row]
    whole = sum(chances)
    return [chance / whole for chance in chances]
