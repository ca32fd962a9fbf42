"""The steps of a tape. Each computes many gates for many samples, in a few calls of NumPy.

Values have the shape (rows, rails, words). With one rail they are truth values. With two they are Kleene's three
values: rail 0 is "surely true" and rail 1 "possibly true", so a negation also swaps the rails.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import ONES, Bits, Flags, Floats, Indices, binary_sum, masks

TRUE_ROW, FALSE_ROW = 0, 1


class Literals(NamedTuple):
    """Gates, as the rows that hold them or their negations."""

    rows: Indices
    is_negated: Flags

    def read(self, values: Bits) -> Bits:
        found = values.take(self.rows, axis=0)
        found[self.is_negated] = ~found[self.is_negated][:, ::-1]
        return found


class Conjunctions(NamedTuple):
    """Each row is true if all its `positive` rows are, and none of its `negative` ones."""

    rows: slice
    positive: Indices  # A column for each row, filled up with TRUE_ROW.
    negative: Indices  # Filled up with FALSE_ROW.

    def run(self, values: Bits) -> None:
        out = values[self.rows]
        if not len(self.negative):
            np.bitwise_and.reduce(values.take(self.positive, axis=0), axis=0, out=out)
            return
        forbidden = np.bitwise_or.reduce(values.take(self.negative, axis=0), axis=0)[:, ::-1]
        if len(self.positive):
            required = np.bitwise_and.reduce(values.take(self.positive, axis=0), axis=0)
            np.bitwise_and(required, ~forbidden, out=out)
        else:
            np.invert(forbidden, out=out)

    def inputs(self) -> Indices:
        return np.concatenate([self.positive, self.negative]).ravel()

    def demand(self, due: Floats) -> None:
        """Make each input due before the rows that read it."""
        for inputs in (self.positive, self.negative):
            _demand(due, inputs, due[self.rows] - 1)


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
            own, is_needed = digit[self.sums], masks(needed)[:, np.newaxis, np.newaxis]
            out[:] = (out & own) | ((out | own) & ~is_needed)

    def inputs(self) -> Indices:
        return self.terms.rows.ravel()

    def demand(self, due: Floats) -> None:
        _demand(due, self.terms.rows, due[self.rows].min() - 1)


class Loop(NamedTuple):
    """Cycles. They start false, and are swept until nothing changes: the least fixed point.

    Most paths lead away from the sources, and so do most sweeps. Every fourth goes back, for the long paths that do.
    """

    rows: slice
    is_negated: Flags  # The rows that hold the negation of their node.
    rings: list[list[Conjunctions]]  # By their distance from the sources.

    def run(self, values: Bits) -> None:
        values[self.rows] = masks(self.is_negated)[:, np.newaxis, np.newaxis]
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
            moving = np.flatnonzero(np.bitwise_or.reduce(before, axis=0).any(axis=0))
            if not len(moving):
                return
            # A few samples need many more sweeps than the rest, and go on alone if that is worth a copy.
            if 2 * len(moving) <= own.shape[-1] and len(moving) * len(values) < 2 * own[:, 0].size:
                rest = values.take(moving, axis=-1)
                self._settle(rest, sweeps)
                own[..., moving] = rest[self.rows]
                return

    def inputs(self) -> Indices:
        return np.concatenate([step.inputs() for ring in self.rings for step in ring])

    def demand(self, due: Floats) -> None:
        start = due[self.rows].min() - 1
        for number, ring in enumerate(self.rings):
            for step in ring:
                _demand(due, step.inputs(), start + number / len(self.rings))


Step: TypeAlias = Conjunctions | Thresholds | Loop


def _demand(due: Floats, inputs: Indices, times: Floats | float) -> None:
    np.minimum.at(due, inputs.ravel(), np.broadcast_to(times, inputs.shape).ravel())
