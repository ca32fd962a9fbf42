"""Pearl's probabilities of causation: necessity, sufficiency, and both (Pearl 2009, chapter 9)."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.analyses.blame.result import PROBABILITIES, Figures
from plpcf.analyses.blame.variables import Candidate, Variable
from plpcf.base.progress import turns_left
from plpcf.circuit.gates import ALWAYS
from plpcf.measures.measure import Expectation, NotPrecise, Value
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Term


class Probabilities(NamedTuple):
    rows: dict[Candidate, Figures]
    obstacle: NotPrecise | None  # Why they are no plain numbers, if they are not.


class _Cell(NamedTuple):
    """The place of a figure in the result."""

    value: Term
    column: str
    other: Term | None = None

    def __str__(self) -> str:
        return key(self.value)


def by_variable(session: Session, setting: Setting, outcome: Goal, rows: Sequence[Candidate]) -> Probabilities:
    """From a twin for each variable, with a world for each of its values."""
    grouped = itertools.groupby(rows, key=lambda row: row.variable)
    selected = {variable: [row.value for row in own] for variable, own in grouped}
    found: dict[Candidate, Figures] = {}
    obstacle = None
    for done, (variable, values) in enumerate(selected.items()):
        with turns_left(len(selected) - done):
            own = _of_variable(session, setting, outcome, variable, values)
        found |= own.rows
        obstacle = own.obstacle
    return Probabilities(found, obstacle)


def _of_variable(
    session: Session, setting: Setting, outcome: Goal, variable: Variable, selected: list[Term]
) -> Probabilities:
    span, worlds = outcome.span, dict(enumerate(variable.values, 1))
    interventions = tuple(each for world, value in worlds.items() for each in variable.set_to(value, world, span))
    under = {value: Goal(session.resolver.within(outcome.term, world), span) for world, value in worlds.items()}
    goals = [outcome, *under.values(), *(Goal(value, span) for value in variable.values)]
    measure = pose(session, setting._replace(interventions=interventions), goals)

    gate, both = measure.worlds.gate, measure.circuit.both
    happened = gate(outcome)
    would = {value: gate(goal) for value, goal in under.items()}
    has = {value: gate(Goal(value, span)) for value in variable.values}
    asked = {}
    for value in selected:
        for other in variable.others(value):
            necessity = Expectation.probability(-would[other], both(has[value], happened))
            sufficiency = Expectation.probability(would[value], both(has[other], -happened))
            together = Expectation.probability(both(would[value], -would[other]), ALWAYS)
            for column, each in zip(PROBABILITIES, (necessity, sufficiency, together), strict=True):
                asked[_Cell(value, column, other)] = each
    against = dict(zip(asked, measure.expectations(list(asked.values())), strict=True))

    cells: dict[_Cell, Value] = {}
    for value in selected:
        for column in PROBABILITIES:
            own = [_Cell(value, column, other) for other in variable.others(value)]
            defined = {cell: against[cell] for cell in own if against[cell] is not None}
            if defined:
                cells[_Cell(value, column)] = measure.largest(list(defined.values()))
            if column == "necessity" and not variable.is_boolean:
                cells |= defined
    figures = measure.figures(cells)

    def row(value: Term) -> Figures:
        found: Figures = {column: figures.get(_Cell(value, column)) for column in PROBABILITIES}
        if not variable.is_boolean:
            others = variable.others(value)
            found["instead"] = {key(other): figures.get(_Cell(value, "necessity", other)) for other in others}
        return found

    rows = {Candidate(variable, value): row(value) for value in selected}
    try:
        measure.precise_ring()
    except NotPrecise as obstacle:
        return Probabilities(rows, obstacle)
    return Probabilities(rows, None)
