"""One or two rows whose own distributions are known. Most draws in a twin are such, and need no linear program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from plpcf.bounds.unknowns.forms import CERTAIN, Condition, Form, Slot, size_of
from plpcf.bounds.unknowns.formulas import Extent

Marginal: TypeAlias = dict[int, Fraction]  # The values that a slot can have, with their probabilities.


def stated_marginal(slot: Slot, conditions: Sequence[Condition]) -> Marginal | None:
    """The slot's distribution, if conditions on it alone give it value by value."""
    chances = {}
    for form, is_equality in conditions:
        events = [event for event in form if event]
        if is_equality and len(events) == 1:
            ((_, value),) = events[0]
            chances[value] = -form.get(CERTAIN, 0) / form[events[0]]
    others = set(range(size_of(slot))) - chances.keys()
    rest = 1 - sum(chances.values(), Fraction(0))
    if len(others) > 1 and rest:
        return None
    return {value: chance for value, chance in (chances | dict.fromkeys(others, rest)).items() if chance}


class Pair:
    """A form in two slots, as the part that their marginals settle, and the interactions that they leave open."""

    def __init__(self, form: Form, marginals: Mapping[Slot, Marginal]) -> None:
        one, *others = marginals
        other = others[0] if others else None
        self._rows = marginals[one]
        self._columns = marginals[other] if other else {0: Fraction(1)}
        table = {row: dict.fromkeys(self._columns, Fraction(0)) for row in self._rows}
        for event, weight in form.items():
            values: dict[Slot | None, int] = dict(event)
            for row in self._rows.keys() & {values[one]} if one in values else self._rows:
                for column in self._columns.keys() & {values[other]} if other in values else self._columns:
                    table[row][column] += weight
        first_row, first_column = next(iter(self._rows)), next(iter(self._columns))
        corner = table[first_row][first_column]
        self.settled = -corner + sum(chance * table[row][first_column] for row, chance in self._rows.items())
        self.settled += sum(chance * table[first_row][column] for column, chance in self._columns.items())
        self.interactions = {
            (row, column): weight
            for row in list(self._rows)[1:]
            for column in list(self._columns)[1:]
            if (weight := table[row][column] - table[row][first_column] - table[first_row][column] + corner)
        }

    def extent(self) -> Extent | None:
        """By Fréchet's bounds on a conjunction. None if there are several interactions."""
        if not self.interactions:
            return Extent(self.settled, self.settled)
        if len(self.interactions) > 1:
            return None
        (((row, column), weight),) = self.interactions.items()
        one, other = self._rows[row], self._columns[column]
        low, high = sorted([weight * max(one + other - 1, Fraction(0)), weight * min(one, other)])
        return Extent(self.settled + low, self.settled + high)
