"""Bounds on each row of a mechanism, whatever the blanks hide (Horowitz and Manski 1998).

With `missing(unknown)` in several columns, the exact constraints tie many blocks together. These are linear, and hold
for the fit to every way of filling in the blanks, so there are useful outer bounds even if no search ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.bounds.constraints.causes import event_of, row_at
from plpcf.bounds.samples.columns import GroundArm, GroundColumn
from plpcf.bounds.samples.families import Cells
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Event, Rational, chance_of
from plpcf.bounds.unknowns.formulas import PROBABILITY, draw, ratio
from plpcf.circuit.weights import Row
from plpcf.fitting.arms import BLANK


class _Outcome(NamedTuple):
    row: Row
    value: int
    given: Event  # What the mechanism's confounded mates did.


class _Votes(NamedTuple):
    sure: Rational  # The subjects who surely had an outcome.
    against: Rational  # Those who may have had another in its place.
    statement: Statement


def worst_cases(
    arms: Iterable[tuple[Cells, np.ndarray]], settled: Container[Row], known: Mapping[Event, Fraction]
) -> Iterator[Constraint]:
    """Each arm comes with the counts of its rows. The `settled` rows of mechanisms are known from other tables."""
    pooled = defaultdict(list)
    for cells, counts in arms:
        for column in filter(cells.arm.is_readable, cells.steps[-1]):
            for outcome, votes in _votes(cells.arm, counts, column):
                pooled[outcome].append(votes)
    for (row, value, given), found in pooled.items():
        sure, against = sum(each.sure for each in found), sum(each.against for each in found)
        if sure and row not in settled:
            chance, least = draw(row.group, chance_of(given | {(row, value)})), Fraction(sure, sure + against)
            if given in known:
                least *= known[given]
            elif given:
                chance = ratio(chance, draw(row.group, chance_of(given)), PROBABILITY)
            yield Constraint(chance, Relation.AT_LEAST, least, found[0].statement)


def _votes(arm: GroundArm, counts: np.ndarray, column: GroundColumn) -> Iterator[tuple[_Outcome, _Votes]]:
    mechanism = arm.mechanisms[column.variable]
    blanket, context = arm.context(column)
    shown, own = arm.codes[:, [each.position for each in context]], arm.codes[:, column.position]
    for codes in np.unique(shown[(shown != BLANK).all(axis=1)], axis=0).tolist():
        is_sure = (shown == codes).all(axis=1)
        is_possible = ((shown == codes) | (shown == BLANK)).all(axis=1)
        setting = arm.imposed | {each.variable: code for each, code in zip(context, codes, strict=True)}
        condition = [each.literals[code] for each, code in zip(context, codes, strict=True)]
        for value, literal in enumerate(column.literals):
            statement = Statement(arm.subject([literal], condition), arm.table.span, arm.table.name)
            votes = _Votes(
                counts[is_sure & (own == value)].sum(), counts[is_possible & (own != value)].sum(), statement
            )
            yield _Outcome(row_at(mechanism, setting), value, event_of(blanket, setting)), votes
