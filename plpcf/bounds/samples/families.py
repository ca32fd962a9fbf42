"""The probability of a table's row as a product of conditional probabilities, one for each column, causes first.

A family is one conditional distribution, and an entry is the probability of one of its outcomes. Rows, arms and tables
that read the same family pool their counts in it. That is the factorisation of Tian and Pearl (2002).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Indices
from plpcf.base.errors import LimitError, Source
from plpcf.base.progress import check_time
from plpcf.bounds.constraints.causes import districts, event_of, row_at
from plpcf.bounds.samples.columns import GroundArm, GroundColumn
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.constraint import Statement
from plpcf.bounds.unknowns.forms import Block, Event, block_of, chance_of, form_of
from plpcf.bounds.unknowns.formulas import PROBABILITY, Value, draw, ratio
from plpcf.bounds.unknowns.polytope import Classes, classes_of
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.weights import Intervals, Row, Unknown
from plpcf.fitting.arms import BLANK
from plpcf.fitting.completions import Completions, completion_counts, completions
from plpcf.measures.measure import Expectation
from plpcf.syntax.terms import Struct, Term
from plpcf.transform.parameters.mechanisms import Mechanism

_MAX_CELLS = 2_000_000
_MAX_TRUTHS = 12  # Of several columns with unknown blanks. Past these, no search would end.
_LARGE_STRATUM = 50


class Floor(NamedTuple):
    """A probability that is at least the sum of some of a family's entries."""

    value: Value
    outcomes: list[int]


class Response(NamedTuple):
    """A family that is one row of a mechanism, given what some independent sets of its confounded mates did."""

    row: Row
    given: list[Event]

    def event(self, value: int) -> Event:
        return frozenset({(self.row, value)}).union(*self.given)


class EntryFamily(NamedTuple):
    entries: range
    statement: Statement  # Its subject is that of the whole family.
    floors: Sequence[Floor] = ()  # If there are any, they say all that the entries do, and more simply.
    is_loose: bool = False  # It says nothing of the model.
    response: Response | None = None


class Cells(NamedTuple):
    """An arm's rows, with a cell for each way to fill in the blanks that are missing at random."""

    arm: GroundArm
    rows: Indices  # For each cell.
    outcomes: Indices  # For each cell and step.
    entries: Indices  # For each cell and step.
    steps: list[list[GroundColumn]]  # The columns of each step. Those whose blanks may hide anything are one last step.
    codes: Indices  # For each cell and each column of the table, the position of its value.

    def subject(self, cell: int, step: int) -> str:
        """The conditional frequency that a step of a cell stands for."""

        def shown(columns: Sequence[GroundColumn]) -> list[Term]:
            return [at.literals[code] for at in columns if (code := self.codes[cell, at.position]) != BLANK]

        return self.arm.subject(shown(self.steps[step]), shown(list(itertools.chain(*self.steps[:step]))))


class Families:
    def __init__(self, mechanisms: Mapping[Struct, Mechanism]) -> None:
        self._mechanisms = mechanisms
        self.families: list[EntryFamily] = []
        self.values: list[Value] = []  # The formula of each entry.
        self.blanking: set[Block] = set()  # The unknown chances that a subject's cells are left blank.
        self.loose: set[Block] = set()  # Those of which the tables say more than the constraints do.
        self._starts: dict[Hashable, int] = {}

    def cells_of(self, arm: GroundArm) -> Cells:
        codes, rows = _completed(arm)
        hidden = self._hidden_columns(arm, codes)
        shown = [column for column in arm.columns if column not in hidden]
        starts, outcomes = [], []
        for number, column in enumerate(shown):
            if arm.is_readable(column):
                starts.append(self._readable_step(arm, codes, column))
            else:
                starts.append(self._weighed_step(arm, codes, column, shown[:number]))
            outcomes.append(codes[:, column.position])
        steps = [[column] for column in shown]
        if hidden:
            step = self._hidden_step if _can_be_exact(arm, codes, hidden, shown) else self._loose_step
            start, outcome = step(arm, codes, hidden, shown)
            starts.append(start)
            outcomes.append(outcome)
            steps.append(hidden)
        return Cells(arm, rows, np.array(outcomes).T, np.add(starts, outcomes).T, steps, codes)

    def _readable_step(self, arm: GroundArm, codes: Indices, column: GroundColumn) -> Indices:
        """The first entry of each cell's family. Here it is a row of a mechanism, given what its blanket did."""
        mechanism = self._mechanisms[column.variable]
        blanket, read = arm.context(column)
        firsts, labels = _alike(codes, read)
        starts = []
        for cell in codes[firsts].tolist():
            setting = arm.imposed | {each.variable: cell[each.position] for each in read}
            row, given = row_at(mechanism, setting), event_of(blanket, setting)
            if (row, given) not in self._starts:
                whole = draw(row.group, chance_of(given)) if given else 1
                parts = [draw(row.group, chance_of(given | {(row, value)})) for value in range(row.size)]
                values = [ratio(part, whole, PROBABILITY) for part in parts]
                response = Response(row, [event_of(district, setting) for district in districts(blanket)])
                self._add((row, given), values, _statement(arm, [column], read, cell), response=response)
            starts.append(self._starts[row, given])
        return np.array(starts)[labels]

    def _weighed_step(
        self, arm: GroundArm, codes: Indices, column: GroundColumn, earlier: list[GroundColumn]
    ) -> Indices:
        """The same for any other column, whose probabilities take a diagram."""
        gates = [*column.gates, -arm.circuit.any(column.gates)]  # Its clauses may leave it with no value.
        kept = [each for each in earlier if not arm.is_readable(each)]
        relevant = arm.reads([arm.selection, *gates]).union(*(each.choices for each in kept))
        imposed = [each for each in earlier if arm.is_readable(each) and each.choices <= relevant]
        firsts, labels = _alike(codes, [*kept, *imposed])
        cells = codes[firsts].tolist()
        keys = [(arm, *_questions(arm, gates, kept, imposed, cell)) for cell in cells]
        new = dict(zip(keys, cells, strict=True))
        asked = [Expectation.probability(gate, given) for _, given, own in new for gate in own]
        chances = iter(arm.chances(asked))
        for key, cell in new.items():
            *values, none = map(without_cancelled, itertools.islice(chances, len(gates)))
            self._add(key, [*values, none] if none else values, _statement(arm, [column], [*kept, *imposed], cell))
        return np.array([self._starts[key] for key in keys])[labels]

    def _hidden_step(
        self, arm: GroundArm, codes: Indices, hidden: list[GroundColumn], earlier: list[GroundColumn]
    ) -> tuple[Indices, Indices]:
        """The family and the outcome of each cell. An outcome is what a row shows of the hidden columns."""
        truths = list(itertools.product(*(range(len(column.gates)) for column in hidden)))
        gates = [arm.circuit.all(at.gates[code] for at, code in zip(hidden, truth, strict=True)) for truth in truths]
        mechanisms = filter(None, (self._mechanisms.get(column.variable) for column in hidden))
        tied = {mate for mechanism in mechanisms for mate in mechanism.group}
        imposed = [each for each in earlier if arm.is_readable(each) and each.variable not in tied]
        kept = [each for each in earlier if each not in imposed]
        firsts, labels = _alike(codes, earlier)
        cells = codes[firsts].tolist()
        questions = [_questions(arm, gates, kept, imposed, cell) for cell in cells]
        chances = iter(arm.chances([Expectation.probability(at, given) for given, own in questions for at in own]))
        shown = list(map(tuple, codes[:, [column.position for column in hidden]].tolist()))
        starts, outcomes = np.zeros(len(codes), int), np.zeros(len(codes), int)
        for label, cell in enumerate(cells):
            members = np.flatnonzero(labels == label).tolist()
            patterns = list(dict.fromkeys([*truths, *(shown[member] for member in members)]))
            covers = [{at for at, truth in enumerate(truths) if _agrees(truth, pattern)} for pattern in patterns]
            own = [without_cancelled(chance) for chance in itertools.islice(chances, len(gates))]
            starts[members] = len(self.values)
            outcomes[members] = [patterns.index(shown[member]) for member in members]
            statement = _statement(arm, hidden, earlier, cell)
            self._add((arm, label), self._blanked(own, covers), statement, _floors(own, covers))
        return starts, outcomes

    def _loose_step(
        self, arm: GroundArm, codes: Indices, hidden: list[GroundColumn], earlier: list[GroundColumn]
    ) -> tuple[Indices, Indices]:
        """The same, with families that are tied to nothing. Only `worst_cases` then constrains the hidden columns."""
        read = arm.reads([gate for column in hidden for gate in column.gates])
        for choice in read.difference(*(column.choices for column in earlier)):
            if isinstance(weight := arm.circuit.choices[choice][0], Unknown):
                self.loose.add(block_of(weight.of))
        firsts, labels = _alike(codes, earlier)
        starts, outcomes = np.zeros(len(codes), int), np.zeros(len(codes), int)
        for label, cell in enumerate(codes[firsts].tolist()):
            members = np.flatnonzero(labels == label)
            patterns, outcomes[members] = _alike(codes[members], hidden)
            starts[members] = len(self.values)
            self.values += self._any_chances(len(patterns))
            entries = range(starts[members[0]], len(self.values))
            self.families.append(EntryFamily(entries, _statement(arm, hidden, earlier, cell), is_loose=True))
        return starts, outcomes

    def _any_chances(self, count: int) -> list[Value]:
        """A new unknown distribution, which has to do with why cells are blank."""
        if count == 1:
            return [1]
        site = Source(f"<blanks {len(self.blanking)}>", "").whole()
        block = Intervals(site, tuple((Fraction(0), Fraction(1)) for _ in range(count)))
        self.blanking.add(block)
        return [draw(block, form_of(block, value)) for value in range(count)]

    def _blanked(self, chances: list[Value], covers: list[set[int]]) -> list[Value]:
        """The probability of each pattern, if each truth has unknown chances to show as the patterns that cover it."""
        values: list[Value] = [0 for _ in covers]
        for truth, chance in enumerate(chances):
            showing = [pattern for pattern, cover in enumerate(covers) if truth in cover]
            for pattern, share in zip(showing, self._any_chances(len(showing)), strict=True):
                values[pattern] += chance * share
        return values

    def _hidden_columns(self, arm: GroundArm, codes: Indices) -> list[GroundColumn]:
        """Those whose blanks may hide anything, and their effects."""
        blank = [column for column in arm.columns if (codes[:, column.position] == BLANK).any()]
        return [column for column in arm.columns if any(each.choices <= column.choices for each in blank)]

    def _add(
        self,
        key: Hashable,
        values: list[Value],
        statement: Statement,
        floors: Sequence[Floor] = (),
        response: Response | None = None,
    ) -> None:
        check_time()
        if key not in self._starts:
            start = self._starts[key] = len(self.values)
            self.values += values
            self.families.append(EntryFamily(range(start, len(self.values)), statement, floors, response=response))


def _completed(arm: GroundArm) -> Completions:
    """Blanks that are not missing at random stay blank."""
    if arm.table.missing != "at_random":
        return Completions(arm.codes, np.arange(len(arm.codes)))
    if completion_counts(arm.codes, arm.sizes).sum() > _MAX_CELLS:
        message = f"the blanks of this table can be filled in more than the limit of {_MAX_CELLS:,} ways"
        raise LimitError(message, arm.table.span, "leave out the columns that are mostly blank")
    return completions(arm.codes, arm.sizes)


def _can_be_exact(arm: GroundArm, codes: Indices, hidden: list[GroundColumn], earlier: list[GroundColumn]) -> bool:
    """Whether the exact constraints on columns with unknown blanks are worth stating, and can be trusted.

    Each stratum of the earlier columns has its own chances of a blank. If several strata read one row of a mechanism,
    each bounds it. But small strata would disagree by chance, and so seem to pin it down.
    """
    strata = _alike(codes, earlier).labels
    truths = math.prod(len(column.gates) for column in hidden)
    if len(hidden) > 1 and truths > _MAX_TRUTHS:
        return False
    if all(map(arm.is_readable, hidden)):
        read = [each for column in hidden for each in arm.context(column).columns if each in earlier]
        if len(_alike(codes, read).firsts) > strata.max():
            return True
    return not arm.table.has_counts or np.bincount(strata, np.array(arm.counts, float)).min() >= _LARGE_STRATUM


def _alike(codes: Indices, columns: Sequence[GroundColumn]) -> Classes:
    """The cells, sorted by their values in some columns."""
    return classes_of([np.zeros(len(codes), int), *(codes[:, column.position] for column in columns)])


def _questions(
    arm: GroundArm, gates: list[Gate], kept: list[GroundColumn], imposed: list[GroundColumn], cell: list[int]
) -> tuple[Gate, tuple[Gate, ...]]:
    """A condition and some gates, in a cell. To see a readable column is as good as to impose it, and far cheaper."""
    check_time()
    given = arm.circuit.all([arm.selection, *(column.gates[cell[column.position]] for column in kept)])
    constants = {
        gate: ALWAYS if code == cell[column.position] else NEVER
        for column in imposed
        for code, gate in enumerate(column.gates)
        if abs(gate) != ALWAYS
    }
    now = arm.circuit.fixed([given, *gates], constants)
    return now[given], tuple(now[gate] for gate in gates)


def _statement(
    arm: GroundArm, columns: Sequence[GroundColumn], given: Sequence[GroundColumn], cell: list[int]
) -> Statement:
    condition = [column.literals[cell[column.position]] for column in given]
    return Statement(arm.subject([column.variable for column in columns], condition), arm.table.span, arm.table.name)


def _agrees(truth: Sequence[int], pattern: Sequence[int]) -> bool:
    return all(shown in (code, BLANK) for code, shown in zip(truth, pattern, strict=True))


def _floors(chances: list[Value], covers: list[set[int]]) -> list[Floor]:
    """Some truths are at least as likely as the rows that only they can explain.

    It is enough to say so of the rows' own sets of truths, and of the unions of those that overlap (Hall 1935).
    """
    found = list(map(frozenset, covers))
    for truths in found:
        found += {truths | cover for cover in covers if truths & cover}.difference(found)
    return [
        Floor(sum((chances[truth] for truth in truths), 0), [at for at, cover in enumerate(covers) if cover <= truths])
        for truths in found
    ]
