"""Linear programs in exact arithmetic.

A solver's tolerance would turn a rare event into an impossible one, and any answer conditioned on it into noise. So
SCIP only proposes the columns of a large program, and the simplex method on integers proves the optimum.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from plpcf.progress import check_time

_ENTRIES_WORTH_A_SOLVER = 100_000
_STALLS = 30  # After this many pivots with no gain, Bland's rule prevents a cycle.


class Simplex:
    """A corner of the bounded set where `matrix @ x == targets` and x >= 0. All arrays hold Python's integers."""

    def __init__(self, matrix: Any, targets: list[int]) -> None:
        """No target is negative."""
        self.matrix, self._targets = matrix, targets
        self._basis = [~row for row in range(len(targets))]  # Negative numbers are artificial columns.
        # The basis's inverse and then the solution, both times `denominator`, which keeps them whole (Edmonds 1967).
        self._table = np.column_stack([np.eye(len(targets), dtype=int), targets]).astype(object)
        self.denominator = 1
        self.is_feasible = False
        self.minimise(np.zeros(matrix.shape[1], object))
        self.is_feasible = all(column >= 0 for column in self.solution())

    def solution(self) -> dict[int, int]:
        """The columns that are not 0, times `denominator`."""
        return {column: value for column, value in zip(self._basis, self._table[:, -1], strict=True) if value}

    def with_column(self, column: Any) -> Simplex:
        wider = copy.copy(self)
        wider.matrix = np.column_stack([self.matrix, column])
        return wider

    def minimise(self, cost: Any) -> Any:
        """Move to a corner of least cost. Returns the reduced costs, up to a positive factor."""
        is_large = self.matrix.size > _ENTRIES_WORTH_A_SOLVER
        chosen = _proposed(self.matrix, self._targets, cost) if is_large else np.zeros(0, int)
        while True:
            self._improve(cost, chosen)
            reduced = self._reduced(cost, slice(None))
            better = np.flatnonzero(reduced < 0)
            if not len(better):
                return reduced
            chosen = np.union1d(chosen, better[np.argsort(reduced[better])[: 4 * len(self._basis)]])

    def corners(self, max_bases: int) -> Iterator[dict[int, Fraction] | None]:
        """The solution at every feasible basis, and then None if there are too many to finish."""
        pending, seen = [self], {frozenset(self._basis)}
        while pending and len(seen) <= max_bases:
            corner = pending.pop()
            yield {column: Fraction(value, corner.denominator) for column, value in corner.solution().items()}
            for column, direction in enumerate((corner._table[:, :-1] @ self.matrix).T):
                for row in corner._blocking(direction):
                    if (basis := frozenset(corner._basis) - {corner._basis[row]} | {column}) not in seen:
                        seen.add(basis)
                        pending.append(copy.copy(corner))
                        pending[-1]._pivot(row, column, direction)
        if pending:
            yield None

    def _improve(self, cost: Any, chosen: Any) -> None:
        stalls = 0
        while len(chosen) and (reduced := self._reduced(cost, chosen)).min() < 0:
            column = int(chosen[np.argmin(reduced) if stalls < _STALLS else np.argmax(reduced < 0)])
            direction = self._table[:, :-1] @ self.matrix[:, column]
            row = min(self._blocking(direction), key=self._basis.__getitem__)
            stalls = 0 if self._table[row, -1] else stalls + 1
            self._pivot(row, column, direction)

    def _reduced(self, cost: Any, columns: Any) -> Any:
        """Until a solution is found, it is the artificial columns that cost."""
        basic = np.array([cost[column] if column >= 0 else int(not self.is_feasible) for column in self._basis], object)
        return cost[columns] * self.denominator - basic @ self._table[:, :-1] @ self.matrix[:, columns]

    def _blocking(self, direction: Any) -> list[int]:
        """The rows whose column reaches 0 first. In a solution, an artificial column must stay there."""
        steps = {
            row: Fraction(self._table[row, -1], rate)
            for row, rate in enumerate(direction)
            if rate > 0 or (rate and self.is_feasible and self._basis[row] < 0)
        }
        shortest = min(steps.values())
        return [row for row, step in steps.items() if step == shortest]

    def _pivot(self, row: int, column: int, direction: Any) -> None:
        check_time()
        table = (self._table * direction[row] - np.outer(direction, self._table[row])) // self.denominator
        table[row] = self._table[row]
        self._table, self.denominator = table if direction[row] > 0 else -table, abs(direction[row])
        self._basis = [*self._basis[:row], column, *self._basis[row + 1 :]]


def _proposed(matrix: Any, targets: list[int], cost: Any) -> Any:
    """The columns of the basis that is best in floating point."""
    import pyscipopt

    program = pyscipopt.LP()
    sizes = np.maximum(abs(matrix).max(axis=1), 1)
    rows, sides = (matrix / sizes[:, np.newaxis]).astype(float), (targets / sizes).tolist()
    program.addCols([[] for _ in cost], (cost / (abs(cost).max() or 1)).tolist())
    entries = [list(zip(np.flatnonzero(row).tolist(), row[row != 0].tolist(), strict=True)) for row in rows]
    program.addRows(entries, sides, sides)
    try:
        program.solve()
        return np.array(sorted(column for column in program.getBasisInds() if column >= 0), int)
    except Exception:  # PySCIPOpt has no exception class of its own. The exact method can do without a proposal.
        return np.zeros(0, int)
