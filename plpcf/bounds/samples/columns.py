"""A survey, or one arm of a trial, as gates: one for each value of each column."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.bounds.constraints.causes import districts
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.known import row_of
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.circuit.gates import LEAF, Gate
from plpcf.files.data import Dataset
from plpcf.fitting.arms import Arm, arms_of_table, gates_of_arm
from plpcf.questions.measure import Expectation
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


class GroundArm:
    def __init__(self, session: Session, mechanisms: Mapping[Struct, Mechanism], table: Dataset, arm: Arm) -> None:
        self.table = table
        self.codes, self.counts = arm.codes, arm.counts
        self._mechanisms = mechanisms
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
        selecting = self.reads([self.selection])
        self._readable = self._readable_mechanisms(session, {at.variable for at in columns if at.choices <= selecting})
        # An effect reads all the choices that its cause does.
        columns.sort(key=lambda column: (len(column.choices), column.variable not in self._readable))
        # Given the last of its causes, the selection cancels out of the earlier ones, as in a case-control study.
        self.selectors = [column for column in reversed(columns) if column.choices <= selecting]
        self.columns = [*self.selectors, *(column for column in columns if column not in self.selectors)]

    def is_readable(self, column: GroundColumn) -> bool:
        """Whether each row of the table shows which row of the column's mechanism was read, and what it gave."""
        return column.variable in self._readable

    def blanket(self, column: GroundColumn, earlier: Sequence[GroundColumn]) -> list[Mechanism]:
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

    def _readable_mechanisms(self, session: Session, selectors: set[Struct]) -> set[Struct]:
        """Once the causes of the selection are given, it tells nothing more of any other mechanism."""
        table = self.table
        shown = {at for at, own in table.literals.items() if list(own) == list(settings(at, session.program))}
        rows = (row_of(self.circuit.choices[choice]) for choice in self.reads([self.selection]))
        selected = {row.variable for row in rows if row}

        def is_shown(member: Struct) -> bool:
            is_given = member in selectors or member not in selected
            return member in self.imposed or (
                is_given and shown.issuperset([member, *self._mechanisms[member].parents])
            )

        groups = {self._mechanisms[variable].group for variable in table.observed if variable in self._mechanisms}
        return {member for group in groups if all(map(is_shown, group)) for member in group} - selected


def ground_arms(session: Session, mechanisms: Mapping[Struct, Mechanism], tables: Sequence[Dataset]) -> list[GroundArm]:
    return [GroundArm(session, mechanisms, at, arm) for at in tables for arm in arms_of_table(at, session.resolver)]


def _listed(literals: Sequence[Term]) -> str:
    return ", ".join(map(key, literals))
