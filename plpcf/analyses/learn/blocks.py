"""The probability of every row, as factors whose entries come from a few circuits that are compiled once."""

from __future__ import annotations

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from plpcf import engines
from plpcf.analyses.learn.pieces import Cut, Piece
from plpcf.analyses.learn.weights import WeightTable
from plpcf.base import progress
from plpcf.base.arrays import Indices
from plpcf.circuit.gates import Circuit, Gate
from plpcf.fitting.arms import BLANK, Arm, gates_of_arm
from plpcf.fitting.completions import FilledIn
from plpcf.fitting.tally import RowFactors, combined
from plpcf.measures.reweighing import for_arrays, sites_under
from plpcf.questions.pipeline import Session
from plpcf.syntax.terms import Struct
from plpcf.transform.annotations import parameters_in

_SHARED_EFFORT = 300_000  # For a circuit that serves many rows. Past it, rows are compiled in smaller groups.
_LEAST_FILLED = 0.1  # Rows that leave more of their cells blank than this allows have too little in common.
_WORTH_FILLING = 20_000  # Numbers that a piece works out for all the rows.
_MAX_TABLE_CELLS = 4_000_000


class Places(NamedTuple):
    """Where the weights of some choices are in the table."""

    choices: list[int]
    indexes: Indices  # (choices, values, cases). The last axis has length 1 if all the cases are alike.

    def in_cases(self, cases: Indices) -> Places:
        return self if self.indexes.shape[2] == 1 else Places(self.choices, self.indexes[:, :, cases])

    def spread(self, cases: int) -> Places:
        return Places(self.choices, np.broadcast_to(self.indexes, (*self.indexes.shape[:2], cases)))


class CaseBlock(NamedTuple):
    """One compiled circuit, and the distinct cases in which it is weighed."""

    compiled: engines.Compiled
    places: list[Places]
    entries: Indices  # The entry that each case gives.


class Factorised(NamedTuple):
    blocks: list[CaseBlock]
    factors: list[RowFactors]


class _Shape(NamedTuple):
    """Each use has a provisional entry, until equal cases are merged."""

    compiled: engines.Compiled
    starts: list[Indices]  # For each piece of this shape, an array (uses, choices) of places in the table.
    entries: list[Indices]


class Factoriser:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._options = for_arrays(session.options)
        self.table = WeightTable()
        self.uses: list[Counter[Struct]] = []  # For each arm, in how many choices of a subject each parameter stands.
        self.row_count = 0
        self._shapes: dict[Hashable, _Shape] = {}
        self._factors: list[RowFactors] = []
        self._entry_count = 0

    def add(self, arm: Arm) -> None:
        worlds, gates, selection = gates_of_arm(arm, self._session)
        rows = self.row_count + np.arange(len(arm.codes))
        self.row_count += len(rows)
        codes = arm.codes
        if arm.given:
            selected = np.zeros((len(rows), 1), np.intp)
            self._add_rows(worlds.circuit, [[selection]], selected, rows, power=-1)
            gates, codes = [*gates, [selection]], np.hstack((codes, selected))
        self._add_rows(worlds.circuit, gates, codes, rows, power=1)
        sites = sites_under(worlds.circuit, [gate for column in gates for gate in column])
        self.uses.append(
            Counter(name for site in sites for name in parameters_in(*site.annotations) for _ in site.choices)
        )

    def factorised(self) -> Factorised:
        blocks, final, count = [], np.zeros(self._entry_count, np.intp), 0
        for compiled, starts, entries in self._shapes.values():
            if sum(map(len, starts)):
                distinct, cases = _distinct_rows(np.concatenate(starts))
                final[np.concatenate(entries)] = count + cases
                places = _places(distinct.T, compiled.problem.circuit)
                blocks.append(CaseBlock(compiled, places, count + np.arange(len(distinct))))
                count += len(distinct)
        return Factorised(blocks, combined(each._replace(entries=final[each.entries]) for each in self._factors))

    def _add_rows(self, circuit: Circuit, gates: list[list[Gate]], codes: Indices, rows: Indices, power: int) -> None:
        """Try them all together, then those with the same blanks together, and then each by itself."""
        is_shown = codes != BLANK
        columns = np.flatnonzero(is_shown.any(axis=0))
        if is_shown.sum() >= _LEAST_FILLED * len(rows) * len(columns):
            cut = Cut(circuit, [gates[column] for column in columns], codes[:, columns])
            with contextlib.suppress(engines.TooLarge):
                self._add_group(cut, rows, power, _SHARED_EFFORT if (codes != codes[0]).any() else math.inf)
                return
        patterns = defaultdict(list)
        for position, pattern in enumerate(is_shown):
            patterns[pattern.tobytes()].append(position)
        groups = [*patterns.values()] if len(patterns) > 1 else [[position] for position in range(len(rows))]
        for done, group in enumerate(groups):
            progress.check_time()
            progress.update(f"{done} of {len(groups)} groups of rows")
            self._add_rows(circuit, gates, codes[group], rows[group], power)

    def _add_group(self, cut: Cut, rows: Indices, power: int, effort: float) -> None:
        """Everything is compiled before anything is added, as a piece may prove too large."""
        cut.require_one_value(self._options, effort)
        pieces = {piece: self._compiled(piece, effort, len(rows)).size for piece in cut.pieces()}
        tables = {piece: self._tables(cut, piece, size, effort) for piece, size in pieces.items()}
        for piece, size in pieces.items():
            left = np.arange(len(rows))
            if tables[piece]:
                filled = FilledIn(cut.codes, cut.sizes, [_scope(cut, table) for table in tables[piece]], size)
                entries = self._cells(cut, tables[piece], filled)
                for own in filled.factors:
                    self._factors.append(RowFactors(rows[own.rows], own.owners, entries[own.entries], power))
                left = left[filled.is_left_out]
            entries = self._cases(cut, piece, cut.codes[left])
            self._factors.append(RowFactors.plain(rows[left], entries[:, np.newaxis], power))

    def _cells(self, cut: Cut, tables: list[Piece], filled: FilledIn) -> Indices:
        """A provisional entry for each cell of the tables that is read."""
        cases = [self._cases(cut, table, filled.settings(number)) for number, table in enumerate(tables)]
        entries = np.zeros(len(filled.is_read), np.intp)
        entries[filled.is_read] = np.concatenate(cases)
        return entries

    def _tables(self, cut: Cut, piece: Piece, size: int, effort: float) -> list[Piece]:
        """The compiled tables of a piece, if it is so large that blanks are better filled in. Otherwise none."""
        if size * len(cut.codes) < _WORTH_FILLING:
            return []
        tables = cut.tables(piece)
        cells = [math.prod(cut.sizes[_scope(cut, table)].tolist()) for table in tables]
        if len(tables) == 1 or sum(cells) > _MAX_TABLE_CELLS:
            return []
        for table, count in zip(tables, cells, strict=True):
            self._compiled(table, effort, min(count, len(cut.codes)))
        return tables

    def _compiled(self, piece: Piece, effort: float, rows: int) -> engines.Compiled:
        if piece.shape not in self._shapes:
            self._shapes[piece.shape] = _Shape(piece.compile(self._options, effort, rows), [], [])
        return self._shapes[piece.shape].compiled

    def _cases(self, cut: Cut, piece: Piece, codes: Indices) -> Indices:
        """A provisional entry for the weight of a piece in each of some rows."""
        starts = np.zeros((len(codes), len(piece.choices)), np.intp)
        for position, choice in enumerate(piece.choices):
            starts[:, position] = cut.starts(choice, self.table, codes)
        entries = self._entry_count + np.arange(len(codes))
        self._entry_count += len(codes)
        self._shapes[piece.shape].starts.append(starts)
        self._shapes[piece.shape].entries.append(entries)
        return entries


def _scope(cut: Cut, piece: Piece) -> list[int]:
    """The columns that a piece reads."""
    return [cut.columns[choice] for choice in piece.choices if choice in cut.columns]


def _places(starts: Indices, circuit: Circuit) -> list[Places]:
    """`starts` has a line for each choice, and a column for each case."""
    varies = (starts != starts[:, :1]).any(axis=1).tolist()
    alike = defaultdict(list)
    for choice, weights in enumerate(circuit.choices):
        alike[len(weights), starts.shape[1] if varies[choice] else 1].append(choice)
    return [
        Places(choices, starts[choices, np.newaxis, :cases] + np.arange(values)[:, np.newaxis])
        for (values, cases), choices in alike.items()
    ]


def _distinct_rows(matrix: Indices) -> tuple[Indices, Indices]:
    """The distinct rows, and which of them each row is."""
    varying = matrix[:, (matrix != matrix[0]).any(axis=0)]
    if not varying.size:
        return matrix[:1], np.zeros(len(matrix), np.intp)
    as_bytes = np.ascontiguousarray(varying).view(np.dtype((np.void, varying.itemsize * varying.shape[1])))
    _, first, which = np.unique(as_bytes.ravel(), return_index=True, return_inverse=True)
    return matrix[first], which
