"""Meeting constraints by rejection, whose samples are exact and independent."""

from __future__ import annotations

import math

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import WORD, Bits, count, pack, take_samples, unpack
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.evidence.draws import CoinSamples
from plpcf.engines.sampling.tapes.tape import Tape

_PILOT_HITS, _PILOT_TRIALS, _PILOT_WORK = 30, 1 << 16, 1 << 24  # A pilot ends at any of these. Work is in words.
_MOST_RUNS = 16  # In one draw, so that it ends soon.
_DENSE = 0.6  # Above this share, carrying the rejected samples along is quicker than moving the others together.


class Rejection:
    log_unit = 0.0  # Its samples have no weights.

    def __init__(self, tape: Tape, coins: Coins, rng: np.random.Generator) -> None:
        self.tape, self.coins = tape, coins
        hits = trials = 0
        words = min(tape.words, _PILOT_TRIALS // WORD // 8)
        while hits < _PILOT_HITS and trials < min(_PILOT_TRIALS, _PILOT_WORK * WORD / tape.size):
            hits += count(self._try(rng, tape.memory(words)))
            trials += words * WORD
        self.rate = hits / trials  # Rough.

    def words(self, wanted: int) -> int:
        """Of a draw, roughly."""
        return wanted

    def cost(self, wanted: int) -> int:
        """The words that one draw computes."""
        runs, width = self._runs(wanted)
        return runs * width * self.tape.size

    def draw(self, rng: np.random.Generator, wanted: int) -> CoinSamples:
        """Up to about the wanted words of samples."""
        runs, width = self._runs(wanted)
        values = self.tape.memory(width)
        coins, kept = [], []
        for _ in range(runs):
            hits = self._try(rng, values)
            tried = values[self.tape.coins]
            if self.rate > _DENSE:
                coins.append(tried.copy())
                kept.append(hits)
            else:
                samples = np.flatnonzero(unpack(hits))
                coins.append(take_samples(tried, samples))
                kept.append(pack(np.arange(coins[-1].shape[1] * WORD) < len(samples)))
        return CoinSamples(coins[0] if runs == 1 else np.hstack(coins), np.hstack(kept), runs * width * WORD)

    def _runs(self, wanted: int) -> tuple[int, int]:
        """How many runs of the tape give that many words, and the words in each."""
        tried = wanted if self.rate > _DENSE else math.ceil(0.9 * wanted / self.rate)
        runs = math.ceil(tried / self.tape.words)
        return min(runs, _MOST_RUNS), tried // runs

    def _try(self, rng: np.random.Generator, values: Bits) -> Bits:
        check_time()
        self.coins.draw(rng, values[self.tape.coins])
        return self.tape.all_hold(values)
