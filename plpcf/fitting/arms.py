"""Tables and examples in one form: for each survey or arm of an experiment, its distinct rows and their counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Indices
from plpcf.base.errors import Error, Span
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.files.data import Dataset
from plpcf.grounding.worlds import Worlds
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Resolver, Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import NOT, TRUE, Goal, Struct, Term, is_ground, matches, negation
from plpcf.transform import Intervention

BLANK = -1


class ColumnVariable(NamedTuple):
    """What a column shows. A cell's code is the position of its literal."""

    name: Term
    literals: list[Term]
    span: Span

    @property
    def is_boolean(self) -> bool:
        return self.literals[0] == self.name

    @property
    def atoms(self) -> list[Term]:
        return self.literals[:1] if self.is_boolean else self.literals


class Arm(NamedTuple):
    """Subjects who were all treated and selected alike."""

    variables: list[ColumnVariable]
    codes: Indices  # For each row and variable.
    counts: list[Fraction]  # For each row.
    spans: list[Span]  # For each row.
    imposed: tuple[tuple[ColumnVariable, int], ...] = ()  # What the experiment set, with the code of its value.
    given: Goal | None = None

    def describe(self, row: int) -> str:
        cells = zip(self.variables, self.codes[row].tolist(), strict=True)
        return ", ".join(key(variable.literals[code]) for variable, code in cells if code != BLANK)


class ArmGates(NamedTuple):
    """An arm in the circuit of its own world."""

    worlds: Worlds
    atoms: list[list[Gate]]  # For each variable, the gate of each of its atoms.
    selection: Gate


def arms_of_table(table: Dataset, resolver: Resolver) -> Iterator[Arm]:
    span = table.span
    given = resolver.observation(table.given.term, span=span) if table.given else None
    if given:
        _require_observable(given, resolver)
    variables = {name: ColumnVariable(name, list(own.values()), span) for name, own in table.literals.items()}
    code_of: dict[Struct, dict[Term | None, int]] = {
        name: {value: code for code, value in enumerate(own)} for name, own in table.literals.items()
    }
    for setting, tally in table.arms.items():
        counts = {row: count for row, count in tally.items() if count}
        columns = zip(table.observed, zip(*counts, strict=True), strict=True)
        codes = [[code_of[name].get(value, BLANK) for value in values] for name, values in columns]
        imposed = zip(table.imposed, setting, strict=True)
        yield Arm(
            [variables[name] for name in table.observed],
            np.array(codes, np.intp).T,
            list(counts.values()),
            [span] * len(counts),
            tuple((variables[name], code_of[name][value]) for name, value in imposed),
            given,
        )


def arm_of_examples(examples: Sequence[Sequence[Goal]], resolver: Resolver) -> Arm:
    """Each atom that some example mentions is a variable."""
    columns: dict[Term, int] = {}
    variables: list[ColumnVariable] = []
    known: dict[Term, tuple[int, int]] = {}  # The column and the code of each literal, as it is written.

    def cell_of(literal: Goal) -> tuple[int, int]:
        atom, span = resolver.observation(literal.term, span=literal.span)
        is_negated = False
        while matches(atom, NOT, 1):
            atom, is_negated = atom.args[0], not is_negated
        if atom not in columns:
            _require_observable(Goal(atom, span), resolver)
            columns[atom] = len(variables)
            variables.append(ColumnVariable(atom, [atom, negation(atom)], span))
        return columns[atom], int(is_negated)

    counts: dict[frozenset[tuple[int, int]], Fraction] = {}
    spans = []
    for example in filter(None, examples):
        row: dict[int, int] = {}
        for literal in example:
            column, code = known.get(literal.term) or known.setdefault(literal.term, cell_of(literal))
            if row.setdefault(column, code) != code:
                hint = "a line of dashes, ---, separates one example from the next"
                raise Error(f"this example has {key(variables[column].name)} both true and false", literal.span, hint)
        cells = frozenset(row.items())
        if cells not in counts:
            spans.append(example[0].span)
        counts[cells] = counts.get(cells, Fraction(0)) + 1
    codes = np.full((len(counts), len(variables)), BLANK, np.intp)
    for own, cells in zip(codes, counts, strict=True):
        shown, values = zip(*cells, strict=True)
        own[list(shown)] = values
    return Arm(variables, codes, list(counts.values()), spans)


def gates_of_arm(arm: Arm, session: Session) -> ArmGates:
    resolver = session.resolver
    world = 1 if arm.imposed else 0
    interventions = tuple(each for variable, code in arm.imposed for each in _imposing(variable, code, resolver))
    atoms = [[Goal(resolver.within(atom, world), each.span) for atom in each.atoms] for each in arm.variables]
    given = [Goal(resolver.within(arm.given.term, world), arm.given.span)] if arm.given else []
    goals = [*(goal for own in atoms for goal in own), *given]
    setting = Setting((), interventions)
    resolver.check_spelling(setting, goals)
    session.coupler.check_tables(setting, goals)
    worlds = session.reasoner.worlds(interventions, goals)
    gates = [list(map(worlds.gate, own)) for own in atoms]
    return ArmGates(worlds, gates, worlds.gate(given[0]) if given else ALWAYS)


def _imposing(variable: ColumnVariable, code: int, resolver: Resolver) -> list[Intervention]:
    literal = variable.literals[code]
    assert type(literal) is Struct
    action = literal if variable.is_boolean else Struct("=", (variable.name, literal.args[-1]))
    return resolver.intervention(action, TRUE, span=variable.span)


def _require_observable(goal: Goal, resolver: Resolver) -> None:
    if not resolver.is_actual(goal.term):
        hint = "put an experiment in a table, and list what it set: :- data('trial.csv', [treated])."
        raise Error(f"{key(goal.term)} is about a what-if world, so data cannot show it", goal.span, hint)
    if not is_ground(goal.term) and type(goal.term) is Struct and goal.term.name.isidentifier():
        raise Error(f"{key(goal.term)} must be ground to be observed", goal.span)
