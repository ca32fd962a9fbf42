"""A circuit laid out for sampling: a row for each coin and gate, and steps that fill the rows a layer at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.engines.sampling.bits import ONES, Bits
from plpcf.engines.sampling.tapes.steps import (
    FALSE_ROW,
    FIRST_COIN,
    TRUE_ROW,
    Literals,
    Loop,
    Step,
)

# Memory is bounded by the words in a row, and does not grow with the number of samples.
_WORDS_IN_ALL, _FEWEST_WORDS, _MOST_WORDS = 1 << 23, 8, 1024
# Within that, short rows keep a run in the cache, and long ones spread the overhead of each step.
_CACHED_WORDS, _WORDS_PER_STEP, _SHORT_ROW = 1 << 18, 20_000, 64


class Tape:
    def __init__(self, steps: Sequence[Step], coins: int, outputs: Literals) -> None:
        self.steps = steps
        self.coins = slice(FIRST_COIN, FIRST_COIN + coins)
        self.outputs = outputs
        self.size = steps[-1].rows.stop if steps else self.coins.stop
        calls = sum(len(step.steps) if isinstance(step, Loop) else 1 for step in steps)
        wanted = max(_SHORT_ROW, max(_CACHED_WORDS, calls * _WORDS_PER_STEP) // self.size)
        self.words = min(wanted, max(_WORDS_IN_ALL // self.size, _FEWEST_WORDS), _MOST_WORDS)  # For one run.

    def memory(self, words: int) -> Bits:
        """Room for a run. The caller fills in the rows of `coins`."""
        values = np.empty((self.size, words), np.uint64)
        values[TRUE_ROW], values[FALSE_ROW] = ONES, 0
        return values

    def run(self, values: Bits) -> Bits:
        """Gives a row for each output."""
        for step in self.steps:
            step.run(values)
        return self.outputs.read(values)

    def all_hold(self, values: Bits) -> Bits:
        """Run, and give the samples in which every output is true."""
        return np.bitwise_and.reduce(self.run(values), axis=0)
