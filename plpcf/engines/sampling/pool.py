"""Fixed contexts on which many settings of some switches are compared, with common random numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS
from plpcf.engines.sampling.bits import WORD, Bits, Flags, Floats, Indices, masks
from plpcf.engines.sampling.evidence.abduction import Abduction, Stream, generator
from plpcf.engines.sampling.margins import Margin
from plpcf.engines.sampling.simulator import Adder, Amounts, Simulator
from plpcf.engines.sampling.tasks import GROUPS, TaskResult
from plpcf.engines.sampling.totals import EVERYTHING, Totals

_POPULATIONS = 16  # Of particles. Fewer cannot support an interval.
_WIDEST = 256  # Words in a run. Wider rows save few calls, and fall out of the processor's cache.


class _Words(NamedTuple):
    """Samples, with a column for each word of them."""

    coins: Bits
    kept: Bits
    groups: Indices  # The words of different groups are independent.


class FixedContexts:
    """Switches are choices of two values, which the evidence does not read. One that is on has value 0."""

    def __init__(self, abduction: Abduction, sums: Sequence[Amounts], switches: Sequence[int], words: int) -> None:
        self._sums = [{ALWAYS: 1}, *sums]
        self._draw(abduction, words)
        while self._returns(np.zeros((1, self.words))).has_collapsed:
            self._draw(abduction := abduction.strengthened(), words)
        first_row = self._simulator.first_row
        self._adder = Adder(self._sums, self._simulator.position)
        self._is_read = np.array([switch in first_row for switch in switches], bool)
        self._rows = [first_row[switch] for switch in switches if switch in first_row]

    @property
    def words(self) -> int:
        return len(self._samples.kept)

    def means(self, on: Flags, words: int) -> Floats:
        """Of each sum (a column) under each setting of the switches (a row), in the first so many words."""
        groups = self._samples.groups[:words]
        weights = np.ones(len(groups)) if self._weights is None else self._weights[groups]
        totals = self._totals(on, len(groups)) @ weights
        return totals[:, 1:] / totals[:, :1]

    def margins(self, on: Flags) -> list[list[Margin]]:
        """The means in all the words, with their errors. A difference between two settings loses what they share."""
        totals = self._totals(on, self.words)
        returns = self._returns(totals.reshape(-1, self.words))
        limits = [
            (sum(min(float(each), 0) for each in own.values()), sum(max(float(each), 0) for each in own.values()))
            for own in self._sums
        ]
        rows = np.arange(len(on) * len(limits)).reshape(len(on), -1)
        return [[returns.margin(0, own[at], EVERYTHING, *limits[at]) for at in range(1, len(limits))] for own in rows]

    def _draw(self, abduction: Abduction, words: int) -> None:
        self._simulator = simulator = Simulator(abduction, self._sums)
        weights: list[float] = []
        parts, drawn = [], 0
        for task in itertools.count():
            if drawn >= words and not 0 < len(weights) < _POPULATIONS:
                break
            rng = generator(abduction.options.seed, Stream.POOL, task)
            draw = simulator.draw(rng)
            if draw.weights is None:
                taken = np.arange(min(len(draw.kept), words - drawn))
                groups = (drawn + taken) % GROUPS
            else:  # The particles of one population are much alike, so a few words of each say more.
                populations = np.arange(len(draw.kept)).reshape(len(draw.weights), -1)[: GROUPS - len(weights)]
                populations = populations[:, : math.ceil(words / _POPULATIONS)]
                taken = populations.ravel()
                groups = np.repeat(len(weights) + np.arange(len(populations)), populations.shape[1])
                weights += draw.weights[: len(populations)].tolist()
            draw = draw.only(taken)
            filled = [contexts.values[simulator.tape.coins].copy() for contexts in simulator.contexts(rng, draw, 1)]
            if filled:
                parts.append(_Words(np.hstack(filled), draw.kept, groups))
            drawn = words if len(weights) == GROUPS else drawn + len(taken)
        coins, kept, groups = map(np.hstack, zip(*parts, strict=True))
        # The groups take turns, so that the first few words are a fair sample. Those that died out come last.
        turns = np.arange(len(groups)) - np.searchsorted(groups, groups) if weights else np.zeros(len(groups))
        order = np.lexsort((turns, kept == 0))
        self._samples = _Words(coins[:, order], kept[order], groups[order])
        self._weights = np.array(weights) if weights else None

    def _returns(self, totals: Floats) -> Totals:
        """From a table with a column for each word."""
        groups = self._samples.groups
        returns = Totals()
        table = totals @ (groups[:, np.newaxis] == np.arange(groups.max() + 1))
        returns.add(TaskResult(table, [], groups[:0], self._weights, self.words * WORD), [table])
        return returns

    def _totals(self, on: Flags, words: int) -> Floats:
        """For each setting, sum and word. Several settings share a run of the tape, side by side."""
        tape = self._simulator.tape
        totals = np.empty((len(on), len(self._sums), words))
        for first in range(0, words, tape.words):
            stretch = slice(first, min(first + tape.words, words))
            coins, kept = self._samples.coins[:, stretch], self._samples.kept[stretch]
            together = max(min(min(tape.words, _WIDEST) // len(kept), len(on)), 1)
            values = tape.memory(together * len(kept))
            values[tape.coins] = np.tile(coins, together)
            for start in range(0, len(on), together):
                check_time()
                settings = on[start : start + together, self._is_read]
                used = len(settings) * len(kept)
                values[tape.coins][self._rows, :used] = masks(settings.T).repeat(len(kept), axis=1)
                hits = np.bitwise_count(tape.run(values)[:, :used] & np.tile(kept, len(settings)))
                found = self._adder.totals(hits).reshape(len(self._sums), len(settings), -1)
                totals[start : start + together, :, stretch] = found.swapaxes(0, 1)
        return totals
