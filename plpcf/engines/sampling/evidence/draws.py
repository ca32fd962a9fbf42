"""What each way of meeting constraints gives, or raises."""

from __future__ import annotations

from typing import NamedTuple

from plpcf.base.arrays import Floats, Indices
from plpcf.engines.sampling.bits import Bits


class Collapse(Exception):
    """The samples cannot support an interval. The message says why."""


class CoinSamples(NamedTuple):
    """Values of the coins that some constraints read."""

    coins: Bits
    kept: Bits  # The samples that meet the constraints. The others are filling.
    trials: int
    # Only particles have these. Their populations are equally many words, one after another.
    weights: Floats | None = None  # Of each population.
    is_held: Bits | None = None  # For each coin, the samples in which it matters. In the others it is yet to be tossed.

    def only(self, words: Indices) -> CoinSamples:
        is_held = None if self.is_held is None else self.is_held[:, words]
        return self._replace(coins=self.coins[:, words], kept=self.kept[words], is_held=is_held)
