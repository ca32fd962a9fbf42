"""A survey, or one arm of a trial, as gates: one for each value of each column."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Indices
from plpcf.bounds.constraints.causes import districts, event_of
from plpcf.bounds.unknowns.forms import Event
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.known import row_of
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.circuit.gates import ALWAYS, LEAF, Gate
from plpcf.files.data import Dataset
from plpcf.fitting.arms import BLANK, Arm, arms_of_table, gates_of_arm
from plpcf.measures.measure import Expectation
from plpcf.questions.pipeline import Session
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term
from plpcf.transform.parameters.mechanisms import Mechanism, settings


class GroundColumn(NamedTuple):
    """A value goes by its position in `literals`."""

    variable: Struct
    position: int  # In the arm's rows.
    literals: list[Term]
    gates: list[Gate]
    choices: frozenset[int]  # Those that its gates depend on.


class ColumnContext(NamedTuple):
    """All that a column depends on, among the earlier ones."""

    blanket: list[Mechanism]  # The earlier mechanisms that hidden causes link it to.
    columns: list[GroundColumn]  # Those, their parents, and its own.


class GroundArm:
    def __init__(self, session: Session, mechanisms: Mapping[Struct, Mechanism], table: Dataset, arm: Arm) -> None:
        self.table = table
        self.codes, self.counts = arm.codes, arm.counts
        self.mechanisms = mechanisms
        self.imposed = dict(zip(table.imposed, (code for _, code in arm.imposed), strict=True))
        self._suffix = f" under do({_listed([variable.literals[code] for variable, code in arm.imposed])})"
        self._given = [arm.given.term] if arm.given else []
        worlds, atoms, self.selection = gates_of_arm(arm, session)
        self.circuit = worlds.circuit
        self._measure = SymbolicMeasure(worlds, {}, session.options)

        columns = []
        for position, (name, variable, own) in enumerate(zip(table.observed, arm.variables, atoms, strict=True)):
            gates = [*own, -own[0]] if variable.is_boolean else own
            columns.append(GroundColumn(name, position, variable.literals, gates, self.reads(gates)))
        self.sizes = np.array([len(column.gates) for column in columns], np.intp)
        self._shown = {at for at, own in table.literals.items() if list(own) == list(settings(at, session.program))}
        self._arrange(columns)

    def _arrange(self, columns: list[GroundColumn]) -> None:
        """Causes come before their effects, but those of the selection come first of all, and backwards.

        Given the columns that it reads directly, the selection then cancels out of the others.
        """
        selecting = self.reads([self.selection])
        self._readable = self._readable_mechanisms({at.variable for at in columns if at.choices <= selecting})
        # An effect reads all the choices that its cause does.
        columns = sorted(columns, key=lambda column: (len(column.choices), column.variable not in self._readable))
        selectors = [column for column in reversed(columns) if column.choices <= selecting]
        self.deciders = self._deciders(selectors)
        self.selectors = [*self.deciders, *(column for column in selectors if column not in self.deciders)]
        self.columns = [*self.selectors, *(column for column in columns if column not in selectors)]

    def unselected(self, codes: Indices) -> GroundArm:
        """Some rows of the causes of the selection, as if there were none."""
        arm = copy.copy(self)
        arm.codes, arm.counts = codes, [Fraction(1) for _ in codes]
        arm.selection, arm._given = ALWAYS, []
        arm._arrange(self.selectors)
        return arm

    def is_readable(self, column: GroundColumn) -> bool:
        """Whether each row of the table shows which row of the column's mechanism was read, and what it gave."""
        return column.variable in self._readable

    def context(self, column: GroundColumn) -> ColumnContext:
        """Of a readable column."""
        earlier = self.columns[: self.columns.index(column)]
        own = self.mechanisms[column.variable]
        mates = [self.mechanisms[each.variable] for each in earlier if each.variable in own.group]
        blanket = districts([own, *mates])[0][1:]
        needed = {variable for member in (own, *blanket) for variable in member.sizes}
        return ColumnContext(blanket, [each for each in earlier if each.variable in needed])

    def occurred(self) -> Iterator[Event]:
        """What each group of confounded mechanisms was seen to do, in each row."""
        groups = {each.group for each in self.mechanisms.values() if len(each.group) > 1}
        for row in self.codes.tolist():
            shown = {at.variable: row[at.position] for at in self.columns if at.variable in self._shown}
            setting = self.imposed | {variable: code for variable, code in shown.items() if code != BLANK}
            for group in groups:
                members = (self.mechanisms[member] for member in group if member not in self.imposed)
                yield event_of((each for each in members if each.sizes.keys() <= setting.keys()), setting)

    def reads(self, gates: Sequence[Gate]) -> frozenset[int]:
        return frozenset(self.circuit.choices_under(gates))

    def chances(self, asked: Sequence[Expectation]) -> list[Value]:
        """0 where no model can give the condition."""
        return [value or 0 for value in self._measure.expectations(asked)] if asked else []

    def subject(self, event: Sequence[Term], given: Sequence[Term] = ()) -> str:
        """A probability in the user's terms."""
        sides = [_listed(side) for side in (event, [*given, *self._given]) if side]
        return f"P({' | '.join(sides)}){self._suffix if self.imposed else ''}"

    def _deciders(self, selectors: list[GroundColumn]) -> list[GroundColumn]:
        """The columns that the selection reads directly. None, if it also reads their choices in some other way."""
        stops = {abs(gate) for column in selectors for gate in column.gates}
        reached, choices = {abs(self.selection)}, set()
        for node in reversed(self.circuit.cone([self.selection])):
            kind, inputs = self.circuit.nodes[node]
            if node in self.circuit.cycles:
                return []
            if node in reached and node not in stops:
                if kind == LEAF:
                    choices.add(inputs[0])
                else:
                    reached.update(map(abs, inputs))
        if not self._units(choices).isdisjoint(self._units(at for column in selectors for at in column.choices)):
            return []
        return [column for column in selectors if column.choices and not reached.isdisjoint(map(abs, column.gates))]

    def _units(self, choices: Iterable[int]) -> set[Struct | int]:
        """What is independent of the rest: a group of mechanisms, or any other choice."""
        return {row.group if (row := row_of(self.circuit.choices[choice])) else choice for choice in choices}

    def _readable_mechanisms(self, selectors: set[Struct]) -> set[Struct]:
        """Once the causes of the selection are given, it tells nothing more of any other mechanism."""
        rows = (row_of(self.circuit.choices[choice]) for choice in self.reads([self.selection]))
        selected = {row.variable for row in rows if row}

        def is_shown(member: Struct) -> bool:
            is_given = member in selectors or member not in selected
            has_columns = self._shown.issuperset([member, *self.mechanisms[member].parents])
            return member in self.imposed or (is_given and has_columns)

        groups = {self.mechanisms[variable].group for variable in self.table.observed if variable in self.mechanisms}
        return {member for group in groups if all(map(is_shown, group)) for member in group} - selected


def ground_arms(session: Session, mechanisms: Mapping[Struct, Mechanism], tables: Sequence[Dataset]) -> list[GroundArm]:
    return [GroundArm(session, mechanisms, at, arm) for at in tables for arm in arms_of_table(at, session.resolver)]


def _listed(literals: Sequence[Term]) -> str:
    return ", ".join(map(key, literals))
