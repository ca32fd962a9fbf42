"""Fixed contexts on which many settings of some switches are compared, with common random numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS
from plpcf.engines.sampling.bits import WORD, Bits, masks
from plpcf.engines.sampling.evidence.abduction import Abduction, Stream, generator
from plpcf.engines.sampling.margins import Margin
from plpcf.engines.sampling.simulator import Adder, Amounts, Simulator, limits
from plpcf.engines.sampling.tasks import GROUPS
from plpcf.engines.sampling.totals import EVERYTHING, FEWEST_GROUPS, Totals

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
        while self._grouped(np.zeros((1, self.words))).has_collapsed:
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
        totals = self._totals_by_word(on, len(groups)) @ weights
        return totals[:, 1:] / totals[:, :1]

    def margins(self, on: Flags) -> list[list[Margin]]:
        """The means in all the words, with their errors. A difference between two settings loses what they share."""
        by_word = self._totals_by_word(on, self.words)
        totals = self._grouped(by_word.reshape(-1, self.words))
        ranges = [tuple(map(float, limits(amounts, self._simulator.constants))) for amounts in self._sums]
        rows = np.arange(len(on) * len(ranges)).reshape(len(on), -1)
        return [[totals.margin(0, own[at], EVERYTHING, *ranges[at]) for at in range(1, len(ranges))] for own in rows]

    def _draw(self, abduction: Abduction, words: int) -> None:
        """Each word is a group of its own, but for particles, whose groups are their populations."""
        self._simulator = simulator = Simulator(abduction, self._sums)
        parts: list[_Words] = []
        weights: list[float] = []
        drawn = 0
        for task in itertools.count():
            if len(weights) >= GROUPS or (drawn >= words and not 0 < len(weights) < FEWEST_GROUPS):
                break
            rng = generator(abduction.options.seed, Stream.POOL, task)
            draw = simulator.draw(rng)
            if draw.weights is None:
                taken = np.arange(min(len(draw.kept), words - drawn))
                groups = (drawn + taken) % GROUPS
            else:  # The particles of one population are somewhat alike, so a few words of each say more.
                populations = np.arange(len(draw.kept)).reshape(len(draw.weights), -1)[: GROUPS - len(weights)]
                populations = populations[:, : math.ceil(words / FEWEST_GROUPS)]
                taken = populations.ravel()
                groups = np.repeat(len(weights) + np.arange(len(populations)), populations.shape[1])
                weights += draw.weights[: len(populations)].tolist()
            draw = draw.only(taken)
            for values, own in simulator.contexts(rng, draw, 1):
                parts.append(_Words(values[simulator.tape.coins].copy(), draw.kept[own], groups[own]))
            drawn += len(taken)
        coins, kept, groups = map(np.hstack, zip(*parts, strict=True))
        # The populations take turns, so that the first few words are a fair sample. Those that died out come last.
        turns = np.arange(len(groups)) - np.searchsorted(groups, groups) if weights else np.zeros(len(groups))
        order = np.lexsort((turns, kept == 0))
        self._samples = _Words(coins[:, order], kept[order], groups[order])
        self._weights = np.array(weights) if weights else None

    def _grouped(self, by_word: Floats) -> Totals:
        """From a table with a column for each word."""
        groups = self._samples.groups
        table = by_word @ (groups[:, np.newaxis] == np.arange(groups.max() + 1))
        totals = Totals()
        totals.add([table], self._weights, self.words * WORD)
        return totals

    def _totals_by_word(self, on: Flags, words: int) -> Floats:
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
