"""The steps of a tape. Each computes many gates for many samples, in a few calls of NumPy.

The values have a row for each coin and gate, and a column for each word of samples.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import ONES, Bits, binary_sum, fold, masks

TRUE_ROW, FALSE_ROW, FIRST_COIN = 0, 1, 2


class Literals(NamedTuple):
    """Gates, as the rows that hold them or their negations."""

    rows: Indices
    is_negated: Flags

    def read(self, values: Bits) -> Bits:
        found = values.take(self.rows, axis=0)
        found[self.is_negated] = ~found[self.is_negated]
        return found

    def renumbered(self, row_of: Indices) -> Literals:
        return self._replace(rows=row_of[self.rows])


class Conjunctions(NamedTuple):
    """Each row is true if all its `positive` rows are, and none of its `negative` ones."""

    rows: slice
    positive: Indices  # A column for each row, filled up with TRUE_ROW.
    negative: Indices  # Filled up with FALSE_ROW.

    def run(self, values: Bits) -> None:
        out = values[self.rows]
        if not len(self.negative):
            out[:] = fold(np.bitwise_and, values, self.positive)
            return
        forbidden = fold(np.bitwise_or, values, self.negative)
        if len(self.positive):  # On a cycle these may be in `out`, so that is written last.
            np.bitwise_and(fold(np.bitwise_and, values, self.positive), ~forbidden, out=out)
        else:
            np.invert(forbidden, out=out)

    def inputs(self) -> Indices:
        return np.concatenate([self.positive, self.negative]).ravel()

    def demand(self, due: Floats) -> None:
        """Make each input due before the rows that read it."""
        for inputs in (self.positive, self.negative):
            _demand(due, inputs, due[self.rows] - 1)

    def mark_inputs(self, is_kept: Flags) -> None:
        """Keep whatever the kept rows read."""
        own = is_kept[self.rows]
        is_kept[self.positive[:, own]] = is_kept[self.negative[:, own]] = True

    def only(self, is_kept: Flags, row_of: Indices) -> Conjunctions:
        """The step for the kept rows, with their new numbers."""
        own = is_kept[self.rows]
        positive, negative = row_of[self.positive[:, own]], row_of[self.negative[:, own]]
        positive, negative = positive[(positive != TRUE_ROW).any(axis=1)], negative[(negative != FALSE_ROW).any(axis=1)]
        return Conjunctions(_renumbered(self.rows, is_kept, row_of), positive, negative)


class Thresholds(NamedTuple):
    """Each row is true if one of some sums, which all have the same amounts, reaches its bound."""

    rows: slice
    terms: Literals  # A column for each sum.
    amounts: tuple[int, ...]
    sums: Indices  # For each row.
    bounds: Flags  # A column of binary digits for each row, lowest first.

    def run(self, values: Bits) -> None:
        out = values[self.rows]
        out[:] = ONES
        for digit, needed in zip(binary_sum(self.terms.read(values), self.amounts), self.bounds, strict=True):
            own, is_needed = digit[self.sums], masks(needed)[:, np.newaxis]
            out[:] = (out & own) | ((out | own) & ~is_needed)

    def inputs(self) -> Indices:
        return self.terms.rows.ravel()

    def demand(self, due: Floats) -> None:
        _demand(due, self.terms.rows, due[self.rows].min() - 1)

    def mark_inputs(self, is_kept: Flags) -> None:
        is_kept[self.terms.rows[:, self.sums[is_kept[self.rows]]]] = True

    def only(self, is_kept: Flags, row_of: Indices) -> Thresholds:
        own = is_kept[self.rows]
        used, sums = np.unique(self.sums[own], return_inverse=True)
        terms = Literals(row_of[self.terms.rows[:, used]], self.terms.is_negated[:, used])
        return Thresholds(_renumbered(self.rows, is_kept, row_of), terms, self.amounts, sums, self.bounds[:, own])


class Loop(NamedTuple):
    """Cycles. They start false, and are swept until nothing changes: the least fixed point.

    Most paths lead away from the sources, and so do most sweeps. Every fourth goes back, for the long paths that do.
    """

    rows: slice
    is_negated: Flags  # The rows that hold the negation of their node.
    rings: list[list[Conjunctions]]  # By their distance from the sources.

    def run(self, values: Bits) -> None:
        values[self.rows] = masks(self.is_negated)[:, np.newaxis]
        self._settle(values[: self.rows.stop], itertools.cycle([self.rings] * 3 + [self.rings[::-1]]))

    def _settle(self, values: Bits, sweeps: Iterator[list[list[Conjunctions]]]) -> None:
        own = values[self.rows]
        before = np.empty_like(own)
        for rings in sweeps:
            check_time()
            before[:] = own
            for step in itertools.chain.from_iterable(rings):
                step.run(values)
            before ^= own
            moving = np.flatnonzero(np.bitwise_or.reduce(before, axis=0))
            if not len(moving):
                return
            # A few samples need many more sweeps than the rest, and go on alone if that is worth a copy.
            if 2 * len(moving) <= own.shape[1] and len(moving) * len(values) < 2 * own.size:
                rest = values.take(moving, axis=1)
                self._settle(rest, sweeps)
                own[:, moving] = rest[self.rows]
                return

    @property
    def steps(self) -> list[Conjunctions]:
        return [step for ring in self.rings for step in ring]

    def inputs(self) -> Indices:
        return np.concatenate([step.inputs() for step in self.steps])

    def demand(self, due: Floats) -> None:
        start = due[self.rows].min() - 1
        for number, ring in enumerate(self.rings):
            for step in ring:
                _demand(due, step.inputs(), start + number / len(self.rings))

    def mark_inputs(self, is_kept: Flags) -> None:
        marked = 0
        while marked < is_kept[self.rows].sum():
            marked = is_kept[self.rows].sum()
            for step in [*reversed(self.steps), *self.steps]:
                step.mark_inputs(is_kept)

    def only(self, is_kept: Flags, row_of: Indices) -> Loop:
        rings = [[step.only(is_kept, row_of) for step in ring if is_kept[step.rows].any()] for ring in self.rings]
        rows = _renumbered(self.rows, is_kept, row_of)
        return Loop(rows, self.is_negated[is_kept[self.rows]], [ring for ring in rings if ring])


Step: TypeAlias = Conjunctions | Thresholds | Loop


def _renumbered(rows: slice, is_kept: Flags, row_of: Indices) -> slice:
    own = row_of[rows][is_kept[rows]]
    return slice(int(own[0]), int(own[-1]) + 1)


def _demand(due: Floats, inputs: Indices, times: Floats | float) -> None:
    np.minimum.at(due, inputs.ravel(), np.broadcast_to(times, inputs.shape).ravel())
