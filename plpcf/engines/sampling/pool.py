"""Fixed contexts on which many settings of some switches are compared, with common random numbers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.sampling.abduction import Abduction, Stream, generator
from plpcf.engines.sampling.bits import Bits, Flags, Floats, count, masks
from plpcf.engines.sampling.particles import Collapse
from plpcf.engines.sampling.simulator import Adder, Amounts, Simulator

_MOST_WORDS = 1 << 26  # Of coins. With a huge circuit the pool is smaller than was asked.


class _Stretch(NamedTuple):
    coins: Bits
    kept: Bits
    weights: Floats  # Of each word's samples.


class Pool:
    """Switches are choices of two values, which the evidence does not read. The means have no intervals."""

    def __init__(self, abduction: Abduction, sums: Sequence[Amounts], switches: Sequence[int], size: int) -> None:
        self._simulator = simulator = Simulator(abduction, sums)
        self._adder = Adder(sums, simulator.position)
        self._is_read = np.array([switch in simulator.first_row for switch in switches], bool)
        self._rows = [simulator.first_row[switch] for switch in switches if switch in simulator.first_row]
        self._stretches: list[_Stretch] = []
        samples = words = 0
        for task in itertools.count():
            if samples >= size or words >= _MOST_WORDS:
                break
            rng = generator(abduction.options.seed, Stream.POOL, task)
            draw = simulator.draw(rng)
            if draw.weights is None:
                draw = draw._replace(kept=draw.kept[: _words_for(size - samples, draw.kept)], weights=np.ones(1))
                draw = draw._replace(coins=draw.coins[:, : len(draw.kept)])
            elif not draw.weights.any():
                raise Collapse("whole populations of particles died out")
            assert draw.weights is not None
            weights = np.repeat(draw.weights, len(draw.kept) // len(draw.weights))
            for number, values in enumerate(simulator.contexts(rng, draw)):
                own = slice(number * simulator.tape.words, (number + 1) * simulator.tape.words)
                self._stretches.append(_Stretch(values[simulator.tape.coins].copy(), draw.kept[own], weights[own]))
                words += self._stretches[-1].coins.size
            samples += count(draw.kept)
        self._total = sum(np.bitwise_count(kept) @ weights for _, kept, weights in self._stretches)

    def means(self, on: Flags) -> Floats:
        """Of each sum (a column) under each setting of the switches (a row). A switch that is on has value 0."""
        tape = self._simulator.tape
        hits = np.zeros((len(self._simulator.position), len(on)))
        for coins, kept, weights in self._stretches:
            values = tape.memory(len(kept))
            values[tape.coins] = coins
            for number, setting in enumerate(on):
                check_time()
                values[tape.coins][self._rows] = masks(setting[self._is_read])[:, np.newaxis, np.newaxis]
                hits[:, number] += np.bitwise_count(self._simulator.outputs(values) & kept) @ weights
        return self._adder.totals(hits).T / self._total


def _words_for(samples: int, kept: Bits) -> int:
    """How many of the first words hold this many samples."""
    return int(np.searchsorted(np.cumsum(np.bitwise_count(kept)), samples)) + 1
