"""Tables and examples in one form: for each experiment or survey, its distinct rows and their counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.errors import Error, Span
from plpcf.files.data import Dataset
from plpcf.questions.derivatives import Array
from plpcf.questions.resolver import Resolver
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, NOT, TRUE, Goal, Struct, Term, is_ground, matches, negation
from plpcf.transform import Intervention

# A column is a list of goals. A cell is the position of the one that held, or their number if none did.
Cells: TypeAlias = dict[int, int]  # By column. A blank cell is left out.


class Arm(NamedTuple):
    """Subjects who were all treated and selected alike."""

    interventions: tuple[Intervention, ...]
    columns: list[list[Goal]]
    rows: list[Cells]
    counts: Array
    spans: list[Span]  # One for each row.
    given: Goal | None = None

    def describe(self, row: int) -> str:
        literals = []
        for column, value in self.rows[row].items():
            terms = [goal.term for goal in self.columns[column]]
            literals.append(terms[value] if value < len(terms) else negation(terms[0]))
        return ", ".join(map(key, literals))


def arms_of_table(dataset: Dataset, resolver: Resolver) -> Iterator[Arm]:
    span = dataset.span
    if dataset.missing == "unknown" and dataset.blank:
        hint = "write missing(at_random) if that is so; for blanks that may hide anything, use mechanisms and bounds"
        raise Error("learning takes blank cells as missing at random", span.at("missing"), hint)
    given = resolver.observation(dataset.given.term, span=span) if dataset.given else None
    if given:
        _require_observable(given, resolver)
    world = 1 if dataset.imposed else 0
    columns, positions = [], []
    for variable in dataset.observed:
        literals = dataset.literals[variable]
        values = [TRUE, FALSE] if _is_boolean(variable, literals) else list(literals)
        atoms = [variable] if _is_boolean(variable, literals) else literals.values()
        columns.append([Goal(resolver.within(atom, world), span) for atom in atoms])
        positions.append({value: position for position, value in enumerate(values)})
    for setting, cells in dataset.arms.items():
        actions = [
            _assignment(variable, value, dataset.literals[variable])
            for variable, value in zip(dataset.imposed, setting, strict=True)
        ]
        counts = {cell: count for cell, count in cells.items() if count}
        yield Arm(
            tuple(each for action in actions for each in resolver.intervention(action, span=span)),
            columns,
            [{at: positions[at][value] for at, value in enumerate(cell) if value is not None} for cell in counts],
            np.array([*map(float, counts.values())]),
            [span] * len(counts),
            given and Goal(resolver.within(given.term, world), span),
        )


def arm_of_examples(examples: Sequence[Sequence[Goal]], resolver: Resolver) -> Arm:
    """Each atom that some example mentions is a column."""
    columns: dict[Term, int] = {}
    goals: list[list[Goal]] = []
    known: dict[Term, tuple[int, int]] = {}  # The column and the cell of each literal, as it is written.

    def cell_of(literal: Goal) -> tuple[int, int]:
        atom, span = resolver.observation(literal.term, span=literal.span)
        is_negated = False
        while matches(atom, NOT, 1):
            atom, is_negated = atom.args[0], not is_negated
        if atom not in columns:
            _require_observable(Goal(atom, span), resolver)
            columns[atom] = len(goals)
            goals.append([Goal(atom, span)])
        return columns[atom], int(is_negated)

    counts: dict[frozenset[tuple[int, int]], int] = {}
    rows, spans = [], []
    for example in filter(None, examples):
        row: Cells = {}
        for literal in example:
            column, cell = known.get(literal.term) or known.setdefault(literal.term, cell_of(literal))
            if row.setdefault(column, cell) != cell:
                hint = "a line of dashes, ---, separates one example from the next"
                raise Error(f"this example has {key(goals[column][0].term)} both true and false", literal.span, hint)
        cells = frozenset(row.items())
        if cells not in counts:
            rows.append(row)
            spans.append(example[0].span)
        counts[cells] = counts.get(cells, 0) + 1
    return Arm((), goals, rows, np.array([*counts.values()], float), spans)


def _is_boolean(variable: Struct, literals: dict[Term, Term]) -> bool:
    return literals.get(TRUE) == variable


def _assignment(variable: Struct, value: Term, literals: dict[Term, Term]) -> Term:
    return literals[value] if _is_boolean(variable, literals) else Struct("=", (variable, value))


def _require_observable(goal: Goal, resolver: Resolver) -> None:
    if not resolver.is_actual(goal.term):
        hint = "put an experiment in a table, and list what it set: :- data('trial.csv', [treated])."
        raise Error(f"{key(goal.term)} is about a what-if world, so data cannot show it", goal.span, hint)
    if not is_ground(goal.term) and type(goal.term) is Struct and goal.term.name.isidentifier():
        raise Error(f"{key(goal.term)} must be ground to be observed", goal.span)
