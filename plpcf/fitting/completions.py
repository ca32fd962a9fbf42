"""The ways to fill in the blanks of some rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time
from plpcf.fitting.arms import BLANK
from plpcf.fitting.tally import RowFactors


class Completions(NamedTuple):
    codes: Indices  # For each completion and column.
    rows: Indices  # For each completion, the row that it fills in. They are in order.


class _Gap(NamedTuple):
    """Blanks that must be filled in together, because tables link them, and the rows that have just that gap."""

    columns: Indices
    tables: Indices  # Those that read any of the columns.
    rows: Indices


def completion_counts(codes: Indices, sizes: Indices) -> Floats:
    """For each row. `sizes` has the number of values of each column."""
    with np.errstate(over="ignore"):
        return np.where(codes == BLANK, sizes, 1).prod(axis=1, dtype=float)


def completions(codes: Indices, sizes: Indices) -> Completions:
    is_blank = codes == BLANK
    counts = completion_counts(codes, sizes).astype(np.intp)
    rows = np.repeat(np.arange(len(codes)), counts)
    filled = codes[rows]
    # A completion's number within its row has a digit for each blank.
    numbers = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    for column in np.flatnonzero(is_blank.any(axis=0))[::-1]:
        own = is_blank[rows, column]
        numbers[own], filled[own, column] = np.divmod(numbers[own], sizes[column])
    return Completions(filled, rows)


class FilledIn:
    """Rows whose probability is a product of small tables, as factors whose entries are the cells of those tables.

    Each gap is summed by itself. Where blanks are few, that is far less work than to eliminate every column.
    """

    def __init__(self, codes: Indices, sizes: Indices, scopes: Sequence[list[int]], max_work: int) -> None:
        """`scopes` has the columns of each table.

        A row that needs more than `max_work` numbers is left out, unless most need far fewer.
        """
        self._sizes, self._scopes = sizes, scopes
        self._strides = np.zeros((codes.shape[1], len(scopes)), np.intp)
        for table, scope in enumerate(scopes):
            self._strides[scope, table] = np.cumprod([1, *sizes[scope]])[:-1]
        self._firsts = np.cumsum([0, *(sizes[scope].prod() for scope in scopes)])  # Of each table's cells.
        # The cell of each table that each row reads, with its blanks at their first value.
        self._cells = np.maximum(codes, 0) @ self._strides + self._firsts[:-1]
        gaps = list(_gaps(codes, self._strides.T > 0))
        work = np.zeros(len(codes))
        is_shown = np.ones(self._cells.shape, bool)
        for columns, tables, rows in gaps:
            work[rows] += len(tables) * sizes[columns].prod(dtype=float)
            is_shown[np.ix_(rows, tables)] = False
        self.is_left_out = (work > max_work) & (work.mean() > max_work / 4)
        rows, tables = np.nonzero(is_shown & ~self.is_left_out[:, np.newaxis])
        shown = RowFactors.plain(rows, self._cells[rows, tables][:, np.newaxis])
        self.factors = [shown, *(self._of_gap(gap) for gap in gaps if not self.is_left_out[gap.rows].all())]
        self.is_read = np.zeros(self._firsts[-1], bool)  # For each cell of each table.
        for factors in self.factors:
            self.is_read[factors.entries] = True

    def settings(self, table: int) -> Indices:
        """The cells of a table that are read, in order, each as a row that is blank outside the table's columns."""
        cells = np.flatnonzero(self.is_read[self._firsts[table] : self._firsts[table + 1]])
        codes = np.full((len(cells), len(self._sizes)), BLANK, np.intp)
        scope = self._scopes[table]
        codes[:, scope] = cells[:, np.newaxis] // self._strides[scope, table] % self._sizes[scope]
        return codes

    def _of_gap(self, gap: _Gap) -> RowFactors:
        check_time()
        rows = gap.rows[~self.is_left_out[gap.rows]]
        fillings = np.indices(self._sizes[gap.columns].tolist()).reshape(len(gap.columns), -1).T
        offsets = fillings @ self._strides[np.ix_(gap.columns, gap.tables)]
        entries = self._cells[np.ix_(rows, gap.tables)][:, np.newaxis] + offsets
        return RowFactors(rows, np.repeat(np.arange(len(rows)), len(fillings)), entries.reshape(-1, len(gap.tables)))


def _gaps(codes: Indices, reads: Flags) -> Iterator[_Gap]:
    readers = [frozenset(np.flatnonzero(column).tolist()) for column in reads.T]
    rows_of = defaultdict(list)
    for row, is_blank in enumerate((codes == BLANK) & reads.any(axis=0)):
        check_time()
        found: dict[frozenset[int], list[int]] = {}  # The columns of each gap, by its tables.
        for column in np.flatnonzero(is_blank).tolist():
            linked = [tables for tables in found if tables & readers[column]]
            found[readers[column].union(*linked)] = [*(each for own in linked for each in found.pop(own)), column]
        for tables, columns in found.items():
            rows_of[tables, frozenset(columns)].append(row)
    for (tables, together), rows in rows_of.items():
        yield _Gap(np.array(sorted(together)), np.array(sorted(tables)), np.array(rows))
