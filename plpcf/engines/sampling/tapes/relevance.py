"""Which coins decide the outputs of a tape, sample by sample.

Imagine that the outputs are evaluated from the top down, and that a conjunction reads its inputs in a fixed order and
stops at the first false one. That is a decision tree. So, given the outputs and the coins that were read, the unread
coins still have their prior, and may be tossed again: the principle of deferred decisions. In an epidemic, a test reads
only the few people from whom a chain of transmissions leads to the person tested.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.engines.sampling.bits import ONES, Bits, fold, shares
from plpcf.engines.sampling.tapes.steps import FIRST_COIN, Conjunctions
from plpcf.engines.sampling.tapes.tape import Tape

# A wire leads from an input to a gate. Its row has the samples in which the gate reads the input.
_NEVER_READ, _ALWAYS_READ, _FIRST_WIRE = range(3)


class _Readers(NamedTuple):
    """The wires that leave some rows, which have about equally many."""

    rows: Indices
    wires: Indices  # A column for each row, filled up with _NEVER_READ.


class Relevance:
    def __init__(self, tape: Tape, typical: Bits) -> None:
        """`typical` has the values of a run. They only settle the order of reading, so that few coins are read."""
        self._tape = tape
        ranks = _ranks(tape, typical)
        # For each step, its inputs in the order of reading. The negations of the rows follow the rows.
        self._literals = [_ordered(step, ranks) if isinstance(step, Conjunctions) else None for step in tape.steps]
        self._wires: list[slice] = []
        sources, wires = [tape.outputs.rows], [np.full(len(tape.outputs.rows), _ALWAYS_READ)]
        self._size = _FIRST_WIRE
        for step, literals in zip(tape.steps, self._literals, strict=True):
            start = self._size
            if literals is None:  # Counts and cycles read all their inputs or none, through one wire.
                inputs = step.inputs()
                sources.append(np.unique(inputs[inputs < step.rows.start]))
                wires.append(np.full(len(sources[-1]), start))
                self._size += 1
            else:
                sources.append(literals.ravel() % tape.size)
                wires.append(start + np.arange(literals.size))
                self._size += literals.size
            self._wires.append(slice(start, self._size))
        fan_out = _FanOut(np.concatenate(sources), np.concatenate(wires), tape.size)
        self._readers = [fan_out.readers(step.rows) for step in tape.steps]
        self._coin_readers = fan_out.readers(tape.coins)

    def coins_read(self, values: Bits) -> Bits:
        """For each coin, the samples in which it is read. The tape must have run on the values."""
        tape, words = self._tape, values.shape[1]
        literal_values = np.concatenate([values, values])
        np.invert(values, out=literal_values[tape.size :])
        wires = np.empty((self._size, words), np.uint64)
        wires[_NEVER_READ], wires[_ALWAYS_READ] = 0, ONES
        for number in reversed(range(len(tape.steps))):
            literals, own = self._literals[number], wires[self._wires[number]]
            is_read = _read(tape.steps[number].rows, self._readers[number], wires)
            if literals is None:
                own[:] = np.bitwise_or.reduce(is_read, axis=0)
                continue
            own = own.reshape(*literals.shape, words)
            own[0] = is_read
            for place, earlier in enumerate(literal_values.take(literals[:-1], axis=0)):
                np.bitwise_and(own[place], earlier, out=own[place + 1])
        return _read(tape.coins, self._coin_readers, wires)


def _read(rows: slice, readers: list[_Readers], wires: Bits) -> Bits:
    if len(readers) == 1:
        return fold(np.bitwise_or, wires, readers[0].wires)
    is_read = np.empty((rows.stop - rows.start, wires.shape[1]), np.uint64)
    for own in readers:
        is_read[own.rows] = fold(np.bitwise_or, wires, own.wires)
    return is_read


def _ranks(tape: Tape, typical: Bits) -> Floats:
    """Of each row and then its negation. Coins and gates over coins alone come first, and then what is seldom true."""
    is_cheap: Flags = np.arange(tape.size) < tape.coins.stop
    for step in tape.steps:
        if isinstance(step, Conjunctions):
            is_cheap[step.rows] = (np.vstack([step.positive, step.negative]) < tape.coins.stop).all(axis=0)
    is_cheap[:FIRST_COIN] = False
    true = shares(typical)
    return np.concatenate([true, 1 - true]) - np.tile(is_cheap, 2)


def _ordered(step: Conjunctions, ranks: Floats) -> Indices:
    literals = np.vstack([step.positive, step.negative + len(ranks) // 2])
    return np.take_along_axis(literals, np.argsort(ranks[literals], axis=0, kind="stable"), axis=0)


class _FanOut:
    """The wires that leave each row."""

    def __init__(self, sources: Indices, wires: Indices, size: int) -> None:
        self._wires = wires[np.argsort(sources, kind="stable")]
        self._counts = np.bincount(sources, minlength=size)
        self._starts = np.cumsum(self._counts) - self._counts

    def readers(self, rows: slice) -> list[_Readers]:
        counts, starts = self._counts[rows], self._starts[rows]
        classes = np.frexp(counts)[1]  # Counts within a factor of two share a matrix.
        if len(counts) * counts.max(initial=0) <= 2 * counts.sum():
            classes[:] = 0
        found = []
        for own in (np.flatnonzero(classes == each) for each in np.unique(classes)):
            places = np.arange(counts[own].max())[:, np.newaxis]
            wires = self._wires.take(starts[own] + places, mode="clip")
            found.append(_Readers(own, np.where(places < counts[own], wires, _NEVER_READ)))
        return found
