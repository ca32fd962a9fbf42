"""The job that a worker repeats: draw the choices given the evidence, run the worlds, and count."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.arrays import Floats, Indices
from plpcf.base.machine import LARGEST_NATIVE
from plpcf.circuit.gates import Gate
from plpcf.engines.sampling.bits import WORD, Bits, binary_sum, unpack
from plpcf.engines.sampling.evidence.abduction import Abduction, generator
from plpcf.engines.sampling.evidence.draws import CoinSamples
from plpcf.engines.sampling.simulator import Adder, Amounts, Simulator

Integers: TypeAlias = NDArray[np.int64] | NDArray[np.object_]

GROUPS = 128  # Samples are added up in at most this many independent groups, whose spread gives the interval.


class TaskResult(NamedTuple):
    """What one task found. Its samples fall into groups that are independent of one another."""

    totals: Floats  # Of each sum, in each group.
    values: list[Integers]  # Of each listed sum, in each sample.
    groups: Indices  # Of each sample.
    weights: Floats | None  # Of each group's samples, unless they are independent.
    trials: int


class SamplingTask:
    """It totals some sums, and lists others sample by sample. A task's number is all that its result depends on."""

    def __init__(
        self, abduction: Abduction, sums: Sequence[Amounts], listed: Sequence[Mapping[Gate, int]], stream: int
    ) -> None:
        self._seed, self._stream = abduction.options.seed, stream
        self.simulator = Simulator(abduction, [*sums, *listed])
        position = self.simulator.position
        self._adder = Adder(sums, position)
        self._listed = [{position[gate]: amount for gate, amount in amounts.items()} for amounts in listed]

    def __call__(self, task: int) -> TaskResult:
        rng = generator(self._seed, self._stream, task)
        draw = self.simulator.draw(rng)
        words, outputs = self._run(rng, draw)
        kept = draw.kept[words]
        outputs &= kept

        count = min(len(draw.kept), GROUPS) if draw.weights is None else len(draw.weights)
        group_of = words * count // max(len(draw.kept), 1)
        hits = np.add.reduceat(np.bitwise_count(outputs), np.searchsorted(group_of, range(count)), 1, float)
        is_kept = unpack(kept)
        values = [_values(outputs, amounts)[is_kept] for amounts in self._listed]
        groups = np.repeat(group_of, WORD)[is_kept] if values else group_of[:0]
        return TaskResult(self._adder.totals(hits), values, groups, draw.weights, draw.trials)

    def _run(self, rng: np.random.Generator, draw: CoinSamples) -> tuple[Indices, Bits]:
        """The outputs in all the draw's contexts, and before them the word of the draw that each column completes."""
        simulator = self.simulator
        words, outputs = [np.empty(0, np.intp)], [np.empty((len(simulator.position), 0), np.uint64)]
        for contexts in simulator.contexts(rng, draw, simulator.completions):
            words.append(contexts.words)
            outputs.append(simulator.tape.run(contexts.values))
        order = np.argsort(np.concatenate(words), kind="stable")
        return np.concatenate(words)[order], np.hstack(outputs).take(order, axis=1)


def _values(outputs: Bits, amounts: Mapping[int, int]) -> Integers:
    """A sum in each sample. A negative amount is always counted, and given back where its row is false."""
    rows = outputs[list(amounts)]
    is_negative = np.array([amount < 0 for amount in amounts.values()], bool)
    rows[is_negative] = ~rows[is_negative]
    sizes = [abs(amount) for amount in amounts.values()]
    integer = np.int64 if sum(sizes) < LARGEST_NATIVE else object
    values = np.zeros(outputs.shape[1] * WORD, integer)
    for digit in reversed(binary_sum(rows, sizes)):
        values = 2 * values + unpack(digit)
    return values + sum(amount for amount in amounts.values() if amount < 0)
