"""Linear programs in exact arithmetic.

A solver's tolerance would turn a rare event into an impossible one, and any answer conditioned on it into noise. So
floats only pick out the columns of a large program that may be worth a look, and all else is done with integers.
"""

from __future__ import annotations

import copy
import math
import random
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.base.machine import LARGEST_NATIVE
from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.restarts import BasisMemory, InvertedBasis

Integers: TypeAlias = np.ndarray  # Native ones if they are short, and otherwise Python's, which cannot overflow.
Corner: TypeAlias = frozenset[tuple[int, Fraction]]  # The columns that are not 0, with their values.

_SMALL_ENTRY = 100
_ENTRIES_WORTH_FLOATS = 2000
_FLOAT_ERROR = 1e-12  # Far more than a sum of a few thousand floats can lose.
_CANDIDATES_PER_ROW = 4  # Columns that one pricing of all of them adds to those that may enter.


class _Rough(NamedTuple):
    """A matrix, with each column divided by its size."""

    entries: np.ndarray
    factors: np.ndarray  # The inverses of the sizes.


class ExactSimplex:
    """A corner of the bounded set where `matrix @ x == targets` and x >= 0."""

    def __init__(self, matrix: Integers, targets: Sequence[Fraction]) -> None:
        if abs(matrix).max() > _SMALL_ENTRY:
            matrix, targets = _with_short_entries(matrix.astype(object), targets)
        signs = np.array([-1 if target < 0 else 1 for target in targets])
        self.matrix: Integers = matrix * signs[:, np.newaxis]  # Its rows may differ from those that were given.
        is_wide = self.matrix.size > _ENTRIES_WORTH_FLOATS
        self._rough = _as_floats(self.matrix) if is_wide else None
        self._scale = math.lcm(*(target.denominator for target in targets))
        self._targets = np.array([int(abs(target) * self._scale) for target in targets], object)
        self._memory = BasisMemory(self.matrix)
        no_cost = np.zeros(matrix.shape[1], int)
        identity = np.eye(len(targets), dtype=int).astype(object)
        artificial = InvertedBasis([~row for row in range(len(targets))], identity, 1)
        self._start(self._memory.recall(no_cost) or artificial)
        self._memory.keep(no_cost, self._here)

    @property
    def denominator(self) -> int:
        return self._determinant * self._scale

    def solution(self) -> dict[int, int]:
        """The columns that are not 0, times `denominator`."""
        return {column: value for column, value in zip(self._basis, self._table[:, -1], strict=True) if value}

    def floats(self) -> Floats:
        """The solution, with an entry for every column."""
        solution = self.solution()
        return np.array([solution.get(column, 0) / self.denominator for column in range(self.matrix.shape[1])])

    def with_column(self, column: Integers) -> ExactSimplex:
        wider = copy.copy(self)
        wider.matrix = np.column_stack([self.matrix, column])
        wider._memory = BasisMemory(wider.matrix)
        if self._rough:
            last = _as_floats(column[:, np.newaxis])
            wider._rough = _Rough(*map(np.hstack, zip(self._rough, last, strict=True)))
        return wider

    def minimise(self, cost: Integers) -> np.ndarray:
        """Move to a corner of least cost. Says of each column whether it is 0 at all such corners by its price."""
        if basis := self._memory.recall(cost):
            restarted = copy.copy(self)  # If time runs out on the way, this one must still be at a corner.
            restarted._start(basis)
            vars(self).update(vars(restarted))
        is_dear = self._descend(cost)
        self._memory.keep(cost, self._here)
        return is_dear

    def corners(self, max_bases: int) -> list[Corner]:
        """Every corner, by a walk over the feasible bases. None of them if those are too many."""
        pending = [self]
        seen = {frozenset(self._basis)}
        found: dict[Corner, None] = {}
        while pending and len(seen) <= max_bases:
            here = pending.pop()
            values = here.solution().items()
            found[frozenset((column, Fraction(value, here.denominator)) for column, value in values)] = None
            for column, direction in enumerate((here._table[:, :-1] @ self.matrix).T):
                for row in here._blocking(direction):
                    basis = frozenset(here._basis) - {here._basis[row]} | {column}
                    if basis not in seen:
                        seen.add(basis)
                        pending.append(copy.copy(here))
                        pending[-1]._pivot(row, column, direction)
        return [] if pending else list(found)

    @property
    def _here(self) -> InvertedBasis:
        return InvertedBasis(self._basis, self._table[:, :-1], self._determinant)

    def _start(self, basis: InvertedBasis) -> None:
        """Find a corner near any basis. A column that would be negative gives way to its opposite, as an artificial."""
        # The basis's inverse and then the solution, both times `_determinant`, which keeps them whole (Edmonds 1967).
        self._table: Integers = np.column_stack([basis.inverse, basis.inverse @ self._targets])
        self._determinant = basis.determinant
        is_negative = self._table[:, -1] < 0
        self._table[is_negative] *= -1
        # Negative numbers are artificial columns.
        self._basis = [~row if is_negative[row] else column for row, column in enumerate(basis.columns)]
        self.is_feasible = False
        self._descend(np.zeros(self.matrix.shape[1], int))
        self.is_feasible = all(column >= 0 for column in self.solution())

    def _descend(self, cost: Integers) -> np.ndarray:
        candidates = np.zeros(0, int)
        while True:
            prices = self._prices(cost)
            better = np.flatnonzero(prices < 0)
            if not len(better):
                return prices > 0
            best = better[np.argsort(prices[better])[: _CANDIDATES_PER_ROW * len(self._basis)]]
            candidates = np.array(sorted({*candidates.tolist(), *best.tolist()}))
            self._improve(cost, candidates)

    def _prices(self, cost: Integers) -> np.ndarray:
        """The reduced costs, roughly and up to a positive factor. If none is negative, their signs are exact."""
        if not self._rough:
            return self._reduced(cost, slice(None))
        duals = self._duals(cost)
        unit = max(max(int(abs(cost).max()), 1) * self._determinant, *map(abs, duals))
        rough_duals = (duals / unit).astype(float)
        own = cost * (self._determinant / unit) if cost.dtype != object else (cost * self._determinant / unit)
        own = own.astype(float) * self._rough.factors
        prices = own - rough_duals @ self._rough.entries
        errors = _FLOAT_ERROR * (abs(own) + abs(rough_duals).sum()) + sys.float_info.min
        if (prices < -errors).any():
            return np.where(abs(prices) > errors, prices, 0)
        doubtful = np.flatnonzero(prices <= errors)
        exact = self._reduced(cost, doubtful)
        prices[doubtful] = (exact > 0).astype(float) - (exact < 0)
        return prices

    def _improve(self, cost: Integers, candidates: Indices) -> None:
        """Ties between rows go as they would if the targets moved a little, at random. That prevents cycles."""
        shift: Integers | None = None
        generator = random.Random(0)
        while (reduced := self._reduced(cost, candidates)).min() < 0:
            if shift is None:
                shift = np.array([(generator.getrandbits(60) + 1) * self._determinant for _ in self._basis], object)
            column = int(candidates[np.argmin(reduced)])
            direction = self._direction(column)
            row, *tied = self._blocking(direction)
            if tied:
                _, row = min((Fraction(shift[each], direction[each]), each) for each in (row, *tied))
            shift = _eliminated(shift, row, direction, self._determinant) if direction[row] > 0 else None
            self._pivot(row, column, direction)

    def _direction(self, column: int) -> Integers:
        """How fast each basic column falls as this one rises."""
        return self._table[:, :-1] @ self.matrix[:, column]

    def _duals(self, cost: Integers) -> Integers:
        """Until a solution is found, it is the artificial columns that cost."""
        artificial = 0 if self.is_feasible else 1
        basic = np.array([int(cost[column]) if column >= 0 else artificial for column in self._basis], object)
        return basic @ self._table[:, :-1]

    def _reduced(self, cost: Integers, columns: Indices | slice) -> Integers:
        duals, matrix = self._duals(cost), self.matrix[:, columns]
        if matrix.dtype != object and sum(map(abs, duals)) * int(abs(matrix).max(initial=1)) < LARGEST_NATIVE:
            duals = duals.astype(np.int64)  # The product is then many times quicker.
        return cost[columns].astype(object) * self._determinant - duals @ matrix

    def _blocking(self, direction: Integers) -> list[int]:
        """The rows whose column reaches 0 first. In a solution, an artificial column must stay there."""
        rows: list[int] = []
        least_value, least_rate = 1, 0
        for row, (value, rate) in enumerate(zip(self._table[:, -1], direction, strict=True)):
            if rate > 0 or (rate and self.is_feasible and self._basis[row] < 0):
                excess = value * least_rate - least_value * abs(rate)
                if excess < 0:
                    rows = [row]
                    least_value, least_rate = value, abs(rate)
                elif excess == 0:
                    rows.append(row)
        return rows

    def _pivot(self, row: int, column: int, direction: Integers) -> None:
        check_time()
        table = _eliminated(self._table, row, direction, self._determinant)
        self._table = table if direction[row] > 0 else -table
        self._determinant = abs(direction[row])
        self._basis = [*self._basis[:row], column, *self._basis[row + 1 :]]


def _as_floats(matrix: Integers) -> _Rough:
    sizes = np.maximum(abs(matrix).max(axis=0), 1)
    return _Rough((matrix / sizes).astype(float), (1 / sizes).astype(float))


def _with_short_entries(matrix: Integers, targets: Sequence[Fraction]) -> tuple[Integers, list[Fraction]]:
    """The same equations, each less the earlier ones, and with none that follows from the others.

    P(a, b) = t P(b) has the digits of t in every entry, and a determinant would have those of all the rows. But as a
    rule P(b) is known, and then the digits move to the target.
    """
    rows: list[Integers] = []
    kept: list[Fraction] = []
    pivots: list[int] = []
    for row, target in zip(matrix, targets, strict=True):
        check_time()
        for earlier, earlier_target, pivot in zip(rows, kept, pivots, strict=True):
            if rate := row[pivot]:
                row = row * earlier[pivot] - earlier * rate
                common = math.gcd(*row) or 1
                row, target = row // common, (target * earlier[pivot] - earlier_target * rate) / common
        columns = np.flatnonzero(row)
        if not len(columns) and target:
            return row[np.newaxis], [target]  # There is no solution.
        if len(columns):
            rows.append(row)
            kept.append(target)
            pivots.append(columns[abs(row[columns]).argmin()])
    return np.array(rows), kept


def _eliminated(table: Integers, row: int, direction: Integers, denominator: int) -> Integers:
    """The table after a pivot. The division leaves no remainder."""
    result = (table * direction[row] - np.multiply.outer(direction, table[row : row + 1])[:, 0]) // denominator
    result[row] = table[row]
    return result
