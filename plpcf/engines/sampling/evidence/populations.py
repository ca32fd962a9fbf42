"""One stage of sequential Monte Carlo: from particles that meet one condition to those that meet a stricter one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import WORD, Bits, choose, count, pack, shares, take_samples, unpack
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.tapes.relaxation import RelaxedTape
from plpcf.engines.sampling.tapes.relevance import Relevance
from plpcf.engines.sampling.tapes.tail import Tail, tail_of

_TAIL_TRIES, _TAIL_COST = 16, 0.05  # In each try of a whole tape, and as a share of its cost.
_SHORT_TAIL = 128  # Gates. So few cost less than the calls of NumPy.
_TAIL_WORDS = 1 << 21  # A tail that needs more memory than this, and than its tape, is not used.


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
        self._coins, self._rng = coins, rng
        self._tape, self._rows = condition
        self._words = earlier.coins.shape[1]
        self._values = self._tape.memory(self._words)
        self._state = self._values[self._tape.coins]  # The condition's coins, in the latest try or move.
        self._proposals = np.zeros_like(self._state)
        self._is_open = ~earlier.is_held[self._rows]
        self._held = earlier.coins[self._rows] & ~self._is_open
        self._tosses = coins.redraws(rng, np.empty_like(self._held), self._rows)
        self.weights: Floats = np.zeros(self._words * WORD)  # Of each particle, summed over its tries.

    def tail(self) -> Tail | None:
        """For a pilot: the part of the condition that is worth trying many times for each try of the whole."""
        self._toss()
        sometimes_fails = shares(self._tape.run(self._values)) < 1
        most_gates = int(max(_TAIL_COST * self._tape.size / _TAIL_TRIES, _SHORT_TAIL))
        is_plain = self._rows < len(self._coins.chances)
        return tail_of(self._tape, sometimes_fails, is_plain, most_gates)

    def try_once(self, tail: Tail | None) -> Floats:
        """Toss the open coins, and give each particle's chance to meet the condition with them.

        A particle keeps one of its tries as its proposal, in proportion to those chances.
        """
        self._toss()
        holds = self._tape.all_hold(self._values)
        if tail and _TAIL_TRIES * tail.tape.size * self._words <= max(self._values.size, _TAIL_WORDS):
            chances = self._likelihoods(tail)
        else:
            chances = unpack(holds).astype(float)
        self.weights += chances
        is_taken = pack(self._rng.random(len(chances)) * self.weights < chances)
        self._proposals = choose(is_taken, self._state, self._proposals)
        return chances

    def resample(self, populations: int) -> None:
        """Systematically, within each population. One that has died out goes on with no weight."""
        weights = self.weights.reshape(populations, -1)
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

    def _toss(self) -> None:
        check_time()
        np.bitwise_and(next(self._tosses), self._is_open, out=self._state)
        self._state |= self._held

    def _likelihoods(self, tail: Tail) -> Floats:
        """Likelihood weighting: the share of many tosses of the noise that meet the condition. One of those stays."""
        values = tail.tape.memory(_TAIL_TRIES * self._words)
        noise, inputs = np.split(values[tail.tape.coins], [len(tail.noise)])
        self._coins.draw(self._rng, noise, self._rows[tail.noise])
        noise &= np.tile(self._is_open[tail.noise], _TAIL_TRIES)
        noise |= np.tile(self._held[tail.noise], _TAIL_TRIES)
        inputs[:] = np.tile(self._values[tail.inputs], _TAIL_TRIES)
        holds = tail.tape.all_hold(values).reshape(_TAIL_TRIES, -1)
        is_first = holds.copy()
        is_first[1:] &= ~np.bitwise_or.accumulate(holds[:-1])
        self._state[tail.noise] = np.bitwise_or.reduce(noise.reshape(-1, *holds.shape) & is_first, axis=1)
        return unpack(holds).mean(axis=0)

    def _blocks(self, blocks: int) -> Iterator[Indices]:
        """Sweep after sweep, each a random partition of the units of coins."""
        units, unit_of = np.unique(self._coins.units[self._rows], return_inverse=True)
        while True:
            block_of = (self._rng.permutation(len(units)) % blocks)[unit_of]
            for block in self._rng.permutation(blocks):
                yield np.flatnonzero(block_of == block)
