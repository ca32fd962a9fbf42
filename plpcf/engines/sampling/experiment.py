"""The job that a worker repeats: draw the choices given the evidence, run the worlds, and count."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.engines.sampling.abduction import Abduction, generator
from plpcf.engines.sampling.bits import WORD, Bits, Floats, Indices, binary_sum, unpack
from plpcf.engines.sampling.tape import choices_in, lay_out

Amounts: TypeAlias = Mapping[Gate, Fraction | int]  # A sum of the amounts of the gates that hold.
Integers: TypeAlias = NDArray[np.int64] | NDArray[np.object_]

GROUPS = 128  # Samples are added up in at most this many independent groups, whose spread gives the interval.
_LARGEST_NATIVE = 2**62


class Harvest(NamedTuple):
    """What one task found. Its samples fall into groups that are independent of one another."""

    totals: Floats  # Of each sum, in each group.
    values: list[Integers]  # Of each listed sum, in each sample.
    groups: Indices  # Of each sample.
    weights: Floats | None  # Of each group's samples, unless they are independent.
    trials: int


class Experiment:
    """It totals some sums, and lists others sample by sample. A task's number is all that its harvest depends on."""

    def __init__(
        self, abduction: Abduction, sums: Sequence[Amounts], listed: Sequence[Mapping[Gate, int]], stream: int
    ) -> None:
        circuit = abduction.circuit
        self._seed, self._stream = abduction.options.seed, stream
        gates = list(dict.fromkeys(itertools.chain([NEVER], *sums, *listed)))
        outputs = abduction.simplified(gates)
        self.constants = {gate: output for gate, output in zip(gates, outputs, strict=True) if abs(output) == ALWAYS}
        cone = circuit.cone(outputs)

        self._source = abduction.source
        drawn = {choice for own in (self._source.coins, *abduction.exact_parts) for choice in own.first_row}
        free = abduction.coins([choice for choice in choices_in(circuit, cone) if choice not in drawn])
        self._others = [*abduction.exact_parts, free]
        first_rows, coins = dict(self._source.coins.first_row), len(self._source.coins)
        for own in self._others:
            first_rows |= {choice: coins + row for choice, row in own.first_row.items()}
            coins += len(own)
        self._tape = lay_out(circuit, cone, outputs, first_rows, coins)
        self.cost = self._source.cost(self._tape.words) + self._tape.size * self._tape.words  # In words computed.

        position = {gate: number for number, gate in enumerate(gates)}
        filled = [amounts or {NEVER: 0} for amounts in sums]
        self._terms = np.array([position[gate] for amounts in filled for gate in amounts], np.intp)
        self._amounts = np.array([float(amount) for amounts in filled for amount in amounts.values()])
        self._starts = np.cumsum([0, *map(len, filled)])[:-1]
        self._listed = [{position[gate]: amount for gate, amount in amounts.items()} for amounts in listed]

    def __call__(self, task: int) -> Harvest:
        rng = generator(self._seed, self._stream, task)
        coins, kept, trials, weights = self._source.draw(rng, self._tape.words)
        outputs = np.empty((len(self._tape.outputs.rows), len(kept)), np.uint64)
        for start in range(0, len(kept), self._tape.words):
            words = slice(start, start + self._tape.words)
            outputs[:, words] = self._run(rng, coins[:, words]) & kept[words]

        count = min(len(kept), GROUPS) if weights is None else len(weights)
        group_of = np.arange(len(kept)) * count // max(len(kept), 1)
        hits = np.add.reduceat(np.bitwise_count(outputs), np.searchsorted(group_of, range(count)), 1, np.int64)
        totals = np.add.reduceat(hits[self._terms] * self._amounts[:, np.newaxis], self._starts)
        is_kept = unpack(kept)
        values = [_values(outputs, amounts)[is_kept] for amounts in self._listed]
        groups = np.repeat(group_of, WORD)[is_kept] if values else group_of[:0]
        return Harvest(totals, values, groups, weights, trials)

    def _run(self, rng: np.random.Generator, given: Bits) -> Bits:
        values = self._tape.memory(given.shape[1])
        coins, start = values[self._tape.coins, 0], len(given)
        coins[:start] = given
        for own in self._others:
            own.draw(rng, coins[start : start + len(own)])
            start += len(own)
        self._tape.run(values)
        return self._tape.outputs.read(values)[:, 0]


def _values(outputs: Bits, amounts: Mapping[int, int]) -> Integers:
    """A sum in each sample. A negative amount is always counted, and given back where its row is false."""
    rows = outputs[list(amounts)]
    is_negative = np.array([amount < 0 for amount in amounts.values()], bool)
    rows[is_negative] = ~rows[is_negative]
    sizes = [abs(amount) for amount in amounts.values()]
    integer = np.int64 if sum(sizes) < _LARGEST_NATIVE else object
    values = np.zeros(outputs.shape[1] * WORD, integer)
    for digit in reversed(binary_sum(rows, sizes)):
        values = 2 * values + unpack(digit)
    return values + sum(amount for amount in amounts.values() if amount < 0)
