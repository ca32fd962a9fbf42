"""Linear programs in exact arithmetic.

A solver's tolerance would turn a rare event into an impossible one, and any answer conditioned on it into noise. So
SCIP only proposes the columns of a large program, and the simplex method on integers proves the optimum.
"""

from __future__ import annotations

import copy
import random
from fractions import Fraction
from typing import Any

import numpy as np

from plpcf.base.progress import check_time, time_left

_ENTRIES_WORTH_A_SOLVER = 100_000


class Simplex:
    """A corner of the bounded set where `matrix @ x == targets` and x >= 0. All arrays hold Python's integers."""

    def __init__(self, matrix: Any, targets: list[int]) -> None:
        """No target is negative."""
        self.matrix, self._targets = matrix, targets
        self._basis = [~row for row in range(len(targets))]  # Negative numbers are artificial columns.
        # The basis's inverse and then the solution, both times `denominator`, which keeps them whole (Edmonds 1967).
        self._table = np.column_stack([np.eye(len(targets), dtype=int), targets]).astype(object)
        self.denominator = 1
        self._proposer: _Proposer | None = None
        self.is_feasible = False
        self.minimise(np.zeros(matrix.shape[1], object))
        self.is_feasible = all(column >= 0 for column in self.solution())

    def solution(self) -> dict[int, int]:
        """The columns that are not 0, times `denominator`."""
        return {column: value for column, value in zip(self._basis, self._table[:, -1], strict=True) if value}

    def with_column(self, column: Any) -> Simplex:
        wider = copy.copy(self)
        wider.matrix, wider._proposer = np.column_stack([self.matrix, column]), None
        return wider

    def minimise(self, cost: Any) -> Any:
        """Move to a corner of least cost. Returns the reduced costs, up to a positive factor."""
        chosen = np.zeros(0, int)
        while len(better := np.flatnonzero((reduced := self._reduced(cost, slice(None))) < 0)):
            if not len(chosen) and self.matrix.size > _ENTRIES_WORTH_A_SOLVER:
                self._proposer = self._proposer or _Proposer(self.matrix, self._targets)
                self._adopt(self._proposer.best_basis(cost))
            chosen = np.union1d(chosen, better[np.argsort(reduced[better])[: 4 * len(self._basis)]])
            self._improve(cost, chosen)
        return reduced

    def corners(self, max_bases: int) -> list[frozenset[tuple[int, Fraction]]]:
        """Each corner's columns and their values, by a walk over the feasible bases. None if those are too many."""
        pending, seen, found = [self], {frozenset(self._basis)}, {}
        while pending and len(seen) <= max_bases:
            corner = pending.pop()
            values = ((column, Fraction(value, corner.denominator)) for column, value in corner.solution().items())
            found[frozenset(values)] = True
            for column, direction in enumerate((corner._table[:, :-1] @ self.matrix).T):
                for row in corner._blocking(direction):
                    if (basis := frozenset(corner._basis) - {corner._basis[row]} | {column}) not in seen:
                        seen.add(basis)
                        pending.append(copy.copy(corner))
                        pending[-1]._pivot(row, column, direction)
        return [] if pending else list(found)

    def _adopt(self, columns: list[int]) -> None:
        """Move to a proposed basis, if it is feasible in exact arithmetic too."""
        trial = copy.copy(self)
        for column in columns:
            direction = trial._table[:, :-1] @ self.matrix[:, column]
            if rows := [row for row, rate in enumerate(direction) if rate and trial._basis[row] not in columns]:
                trial._pivot(rows[0], column, direction)
        if all(column >= 0 and value > 0 for column, value in trial.solution().items()):
            vars(self).update(vars(trial))

    def _improve(self, cost: Any, chosen: Any) -> None:
        """Ties between rows go as they would if the targets moved a little, at random. That prevents cycles."""
        shift: Any = None
        generator = random.Random(0)
        while (reduced := self._reduced(cost, chosen)).min() < 0:
            if shift is None:
                shift = np.array([(generator.getrandbits(60) + 1) * self.denominator for _ in self._basis], object)
            column = int(chosen[np.argmin(reduced)])
            direction = self._table[:, :-1] @ self.matrix[:, column]
            _, row = min((Fraction(shift[row], direction[row]), row) for row in self._blocking(direction))
            shift = _eliminated(shift, row, direction, self.denominator) if direction[row] > 0 else None
            self._pivot(row, column, direction)

    def _reduced(self, cost: Any, columns: Any) -> Any:
        """Until a solution is found, it is the artificial columns that cost."""
        basic = np.array([cost[column] if column >= 0 else int(not self.is_feasible) for column in self._basis], object)
        return cost[columns] * self.denominator - basic @ self._table[:, :-1] @ self.matrix[:, columns]

    def _blocking(self, direction: Any) -> list[int]:
        """The rows whose column reaches 0 first. In a solution, an artificial column must stay there."""
        rows, shortest = list[int](), (1, 0)
        for row, (value, rate) in enumerate(zip(self._table[:, -1], direction, strict=True)):
            if rate > 0 or (rate and self.is_feasible and self._basis[row] < 0):
                excess = value * shortest[1] - shortest[0] * abs(rate)
                if excess < 0:
                    rows, shortest = [], (value, abs(rate))
                rows += [row] * (excess <= 0)
        return rows

    def _pivot(self, row: int, column: int, direction: Any) -> None:
        check_time()
        table = _eliminated(self._table, row, direction, self.denominator)
        self._table, self.denominator = table if direction[row] > 0 else -table, abs(direction[row])
        self._basis = [*self._basis[:row], column, *self._basis[row + 1 :]]


def _eliminated(table: Any, row: int, direction: Any, denominator: int) -> Any:
    """The table after a pivot. The division leaves no remainder."""
    result = (table * direction[row] - np.multiply.outer(direction, table[row : row + 1])[:, 0]) // denominator
    result[row] = table[row]
    return result


class _Proposer:
    """The same program in floating point."""

    def __init__(self, matrix: Any, targets: list[int]) -> None:
        import pyscipopt

        self._program, self._time_limit = pyscipopt.LP(), pyscipopt.SCIP_LPPARAM.LPTILIM
        self._program.addCols([[]] * matrix.shape[1])
        for row, target in zip(matrix, targets, strict=True):
            check_time()
            columns, size = np.flatnonzero(row), abs(row).max() or 1
            entries = list(zip(columns.tolist(), (row[columns] / size).tolist(), strict=True))
            self._program.addRow(entries, target / size, target / size)

    def best_basis(self, cost: Any) -> list[int]:
        for column, weight in enumerate(cost / (abs(cost).max() or 1)):
            self._program.chgObj(column, weight)
        self._program.setRealParam(self._time_limit, min(max(time_left(), 0.01), 1e9))
        try:
            self._program.solve(dual=False)
            return sorted(column for column in self._program.getBasisInds() if column >= 0)
        except Exception:  # PySCIPOpt has no exception class of its own. The exact method can do without a proposal.
            return []
