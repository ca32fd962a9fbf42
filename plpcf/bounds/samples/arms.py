"""A survey, or one arm of a trial, as gates: one for each value of each column."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plpcf.bounds.constraints.causes import districts
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.known import row_of
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.circuit.gates import ALWAYS, LEAF, Gate
from plpcf.files.data import Dataset, Setting
from plpcf.questions.measure import Expectation
from plpcf.questions.pipeline import Session
from plpcf.syntax.goals import map_atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, NOT, TRUE, Goal, Struct, Term, matches
from plpcf.transform.parameters.mechanisms import Mechanism, settings
from plpcf.transform.worlds.interventions import Intervention


class Heading(NamedTuple):
    """One column. A value goes by its position in `literals`."""

    variable: Struct
    position: int  # In the table's rows.
    values: list[Term]
    literals: list[Term]
    gates: list[Gate]
    choices: frozenset[int]  # Those that its gates depend on.


class GroundArm:
    def __init__(self, session: Session, mechanisms: Mapping[Struct, Mechanism], table: Dataset, arm: Setting) -> None:
        self.table = table
        self.counts = {row: count for row, count in table.arms[arm].items() if count}
        self._mechanisms = mechanisms
        imposed = dict(zip(table.imposed, arm, strict=True))
        self.imposed = {variable: list(table.literals[variable]).index(value) for variable, value in imposed.items()}
        self._suffix = f" under do({_listed([table.literals[at][value] for at, value in imposed.items()])})"

        world = 1 if imposed else 0
        literals = [literal for variable in table.observed for literal in table.literals[variable].values()]
        goals = {at: Goal(map_atoms(at, lambda atom: atom.within(world), ()), table.span) for at in literals}
        self._given: list[Term] = []
        if table.given:
            given = session.resolver.goal(*table.given)
            session.resolver.require_actual(given)
            self._given = [given.term]
            goals[given.term] = Goal(session.resolver.within(given.term, world), given.span)
        worlds = session.reasoner.worlds(_interventions(table, imposed), list(goals.values()))
        gates = {literal: worlds.gate(goal) for literal, goal in goals.items()}
        self.circuit = worlds.circuit
        self._measure = SymbolicMeasure(worlds, {}, session.options)
        self.selection = gates[self._given[0]] if self._given else ALWAYS

        columns = []
        for position, variable in enumerate(table.observed):
            own = table.literals[variable]
            own_gates = [gates[literal] for literal in own.values()]
            columns.append(Heading(variable, position, list(own), list(own.values()), own_gates, self.reads(own_gates)))
        self._readable = self._readable_mechanisms(session)
        # An effect reads all the choices that its cause does.
        columns.sort(key=lambda column: (len(column.choices), column.variable not in self._readable))
        # Given the last of its causes, the selection cancels out of the earlier ones, as in a case-control study.
        selecting = self.reads([self.selection])
        causes = [column for column in reversed(columns) if column.choices <= selecting]
        self.columns = [*causes, *(column for column in columns if column not in causes)]

    def is_readable(self, column: Heading) -> bool:
        """Whether each row of the table shows which row of the column's mechanism was read, and what it gave."""
        return column.variable in self._readable

    def blanket(self, column: Heading, earlier: Sequence[Heading]) -> list[Mechanism]:
        """The earlier mechanisms that hidden causes link a readable column to."""
        own = self._mechanisms[column.variable]
        mates = [self._mechanisms[each.variable] for each in earlier if each.variable in own.group]
        return districts([own, *mates])[0][1:]

    def reads(self, gates: Sequence[Gate]) -> frozenset[int]:
        nodes = map(self.circuit.nodes.__getitem__, self.circuit.cone(gates))
        return frozenset(node.inputs[0] for node in nodes if node.kind == LEAF)

    def chances(self, asked: Sequence[Expectation]) -> list[Value]:
        """0 where no model can give the condition."""
        return [value or 0 for value in self._measure.expectations(asked)] if asked else []

    def subject(self, event: Sequence[Term], given: Sequence[Term] = ()) -> str:
        """A probability in the user's terms."""
        sides = [_listed(side) for side in (event, [*given, *self._given]) if side]
        return f"P({' | '.join(sides)}){self._suffix if self.imposed else ''}"

    def _readable_mechanisms(self, session: Session) -> set[Struct]:
        table = self.table
        shown = {at for at, own in table.literals.items() if list(own) == list(settings(at, session.program))}
        rows = (row_of(self.circuit.choices[choice]) for choice in self.reads([self.selection]))
        selected = {row.group for row in rows if row}

        def is_shown(member: Struct) -> bool:
            return member in self.imposed or shown.issuperset([member, *self._mechanisms[member].parents])

        groups = {self._mechanisms[variable].group for variable in table.observed if variable in self._mechanisms}
        readable = (group for group in groups if group[0] not in selected and all(map(is_shown, group)))
        return set(itertools.chain(*readable))


def _interventions(table: Dataset, imposed: Mapping[Struct, Term]) -> list[Intervention]:
    return [
        Intervention(1, literal, TRUE if value == chosen else FALSE, table.span)
        for variable, chosen in imposed.items()
        for value, literal in table.literals[variable].items()
        if type(literal) is Struct and not matches(literal, NOT, 1)
    ]


def _listed(literals: Sequence[Term]) -> str:
    return ", ".join(map(key, literals))
