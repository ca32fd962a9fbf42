"""Populations of particles, and the steps that keep them distributed as the prior given a condition."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import WORD, Bits, Floats, Indices, count, take_samples, unpack
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.tapes.relaxation import Relaxation
from plpcf.engines.sampling.tapes.relevance import Relevance


class Populations:
    """Some independent populations, side by side.

    A particle holds only the coins that its condition has read. All others are tossed anew in each proposal.
    """

    def __init__(self, coins: Coins, rng: np.random.Generator, number: int, words: int) -> None:
        self._coins, self._rng, self._number = coins, rng, number
        self.words = number * words
        self.state: Bits = np.zeros((len(coins), self.words), np.uint64)
        self.is_held: Bits = np.zeros_like(self.state)

    def completed(self) -> Bits:
        """The particles, with the coins that they do not hold drawn from the prior."""
        tossed = np.empty_like(self.state)
        self._coins.draw(self._rng, tossed)
        return _choose(self.is_held, self.state, tossed)

    def propose(self, condition: Relaxation) -> Iterator[Floats]:
        """Try again and again to meet a stricter condition. Yields how often each particle has, so far.

        A particle keeps the first of its proposals that does.
        """
        tape, rows = condition
        self._condition, self._values = condition, tape.memory(self.words)
        proposal = self._values[tape.coins]
        is_free = ~self.is_held[rows]
        held = self.state[rows] & ~is_free
        self._proposals = np.zeros_like(held)
        scratch = np.empty_like(held)
        has_failed = ~np.zeros(self.words, np.uint64)
        successes = np.zeros(self.words * WORD)
        for tossed in self._coins.tosses(self._rng, rows, self.words):
            check_time()
            np.bitwise_and(tossed, is_free, out=proposal)
            proposal |= held
            holds = tape.all_hold(self._values)
            self._proposals |= np.bitwise_and(proposal, holds & has_failed, out=scratch)
            has_failed &= ~holds
            successes += unpack(holds)
            yield successes

    def resample(self, weights: Floats) -> None:
        """Systematically, within each population. One that has died out goes on with no weight."""
        size = len(weights) // self._number
        parents = []
        for first in range(0, len(weights), size):
            bounds = np.cumsum(weights[first : first + size])
            points = (self._rng.random() + np.arange(size)) / size * bounds[-1]
            parents.append(first + self._rng.permutation(np.searchsorted(bounds, points, "right").clip(max=size - 1)))
        self._values[self._condition.tape.coins] = take_samples(self._proposals, np.concatenate(parents))

    def move(self, blocks: int, moves: int) -> float:
        """Metropolis moves, each of which tosses one of so many blocks of coins. Gives the share that were accepted."""
        if not moves:
            return 0
        tape, rows = self._condition
        state = self._values[tape.coins]
        accepted = 0
        for block, tossed in itertools.islice(self._blocks(rows, blocks), moves):
            check_time()
            old = state[block]
            state[block] = tossed
            holds = tape.all_hold(self._values)
            state[block] = _choose(holds, tossed, old)
            accepted += count(holds)
        return accepted / (moves * self.words * WORD)

    def run(self) -> Bits:
        """The values of the condition's tape."""
        self._condition.tape.run(self._values)
        return self._values

    def forget(self, relevance: Relevance) -> None:
        """End a stage: hold just the coins that its condition reads."""
        tape, rows = self._condition
        self.is_held[:] = 0
        self.is_held[rows] = relevance.coins_read(self.run())
        self._coins.spread_over_units(self.is_held)
        self.state[rows] = self._values[tape.coins]

    def _blocks(self, rows: Indices, blocks: int) -> Iterator[tuple[Indices, Bits]]:
        """Sweep after sweep, each a random partition of the coins, with new results for each part."""
        units = np.unique(self._coins.units[rows], return_inverse=True)[1]
        while True:
            block_of = (self._rng.permutation(units.max(initial=0) + 1) % blocks)[units]
            for block in self._rng.permutation(blocks):
                own = np.flatnonzero(block_of == block)
                tossed = np.empty((len(own), self.words), np.uint64)
                self._coins.draw(self._rng, tossed, rows[own])
                yield own, tossed


def _choose(mask: Bits, where_set: Bits, elsewhere: Bits) -> Bits:
    return elsewhere ^ ((elsewhere ^ where_set) & mask)
