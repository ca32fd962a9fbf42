"""One stage of sequential Monte Carlo: from particles that meet one condition to those that meet a stricter one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import ONES, WORD, Bits, Floats, Indices, choose, count, take_samples, unpack
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.tapes.relaxation import RelaxedTape
from plpcf.engines.sampling.tapes.relevance import Relevance

_ROWS_AS_ONE = 2048


class Histories(NamedTuple):
    """Particles between two stages. Each holds just the coins that decide its condition, and leaves the others open."""

    coins: Bits
    is_held: Bits

    @classmethod
    def blank(cls, coins: Coins, words: int) -> Histories:
        return cls(np.zeros((len(coins), words), np.uint64), np.zeros((len(coins), words), np.uint64))

    def completed(self, coins: Coins, rng: np.random.Generator) -> Bits:
        """With the open coins drawn from the prior."""
        tossed = np.empty_like(self.coins)
        coins.draw(rng, tossed)
        return choose(self.is_held, self.coins, tossed)


class Populations:
    """Some independent populations, side by side. The methods are called in the order in which they stand here."""

    def __init__(self, earlier: Histories, condition: RelaxedTape, coins: Coins, rng: np.random.Generator) -> None:
        self._earlier, self._coins, self._rng = earlier, coins, rng
        self._tape, self._rows = condition
        self._words = earlier.coins.shape[1]
        self._values = self._tape.memory(self._words)
        self._state = self._values[self._tape.coins]
        self._proposals = np.zeros_like(self._state)

    def tries(self) -> Iterator[Floats]:
        """Toss the open coins again and again. Yields how often each particle has met the condition so far.

        That estimates its chance to do so, and is its weight. It keeps its first success as its proposal.
        """
        is_open = ~self._earlier.is_held[self._rows]
        held = self._earlier.coins[self._rows] & ~is_open
        lacks_proposal = np.full(self._words, ONES)
        successes = np.zeros(self._words * WORD)
        for tossed in self._coins.redraws(self._rng, np.empty_like(held), self._rows):
            check_time()
            np.bitwise_and(tossed, is_open, out=self._state)
            self._state |= held
            holds = self._tape.all_hold(self._values)
            _add_samples(self._proposals, self._state, holds & lacks_proposal)
            lacks_proposal &= ~holds
            successes += unpack(holds)
            yield successes

    def resample(self, weights: Floats) -> None:
        """Systematically. `weights` has a row for each population. One that has died out goes on with no weight."""
        size = weights.shape[1]
        parents = []
        for number, bounds in enumerate(np.cumsum(weights, axis=1)):
            points = (self._rng.random() + np.arange(size)) / size * bounds[-1]
            chosen = np.searchsorted(bounds, points, "right").clip(max=size - 1)
            parents.append(number * size + self._rng.permutation(chosen))  # So that each word is a fair sample.
        self._state[:] = take_samples(self._proposals, np.concatenate(parents))

    def move(self, blocks: int, moves: int) -> float:
        """Metropolis moves, each of which tosses one of so many blocks of coins. Gives the share that were accepted."""
        accepted = 0
        for block in itertools.islice(self._blocks(blocks), moves):
            check_time()
            old = self._state[block]
            tossed = np.empty_like(old)
            self._coins.draw(self._rng, tossed, self._rows[block])
            self._state[block] = tossed
            holds = self._tape.all_hold(self._values)
            self._state[block] = choose(holds, tossed, old)
            accepted += count(holds)
        return accepted / (max(moves, 1) * self._words * WORD)

    def values(self) -> Bits:
        """Of all the rows of the condition's tape."""
        self._tape.run(self._values)
        return self._values

    def histories(self, relevance: Relevance) -> Histories:
        later = Histories.blank(self._coins, self._words)
        later.coins[self._rows] = self._state
        later.is_held[self._rows] = relevance.coins_read(self.values())
        self._coins.spread_over_units(later.is_held)
        return later

    def _blocks(self, blocks: int) -> Iterator[Indices]:
        """Sweep after sweep, each a random partition of the units of coins."""
        units, unit_of = np.unique(self._coins.units[self._rows], return_inverse=True)
        while True:
            block_of = (self._rng.permutation(len(units)) % blocks)[unit_of]
            for block in self._rng.permutation(blocks):
                yield np.flatnonzero(block_of == block)


def _add_samples(rows: Bits, others: Bits, samples: Bits) -> None:
    """`rows |= others & samples`, on many rows as one, since NumPy is slow to repeat a short row."""
    pattern = np.tile(samples, _ROWS_AS_ONE)
    rows, others = rows.reshape(-1), others.reshape(-1)
    for start in range(0, len(rows), len(pattern)):
        own = rows[start : start + len(pattern)]
        own |= others[start : start + len(pattern)] & pattern[: len(own)]
