"""The Bayesian bootstrap (Rubin 1981), for figures that rest on counted data.

Each subject gets a random weight. Plain percentiles of the resamples would fall short in two ways, and both are mended:

- An outcome that was seldom or never seen would get too little doubt. So every other resample is smoothed with a few
  extra subjects. These could also drown a rare event, so the interval covers the percentiles of both halves.
- A bound is often a sum of minima, which noise pulls inwards, and the noise of a resample pulls it further. So each end
  is moved out by a multiple of the bias that the resamples show.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats
from plpcf.fitting.tally import Counts

_FEWEST_RESAMPLES = 200
_RESAMPLES_IN_A_TAIL = 5
# At a tie, the bias of a minimum grows as the noise does, so that of a resample is sqrt(2) times that of the sample.
# That is 3.4 times the difference between them, on average. But the samples that stray furthest show the least of it,
# and simulated ties need this factor to be covered as often as they should.
_BIAS_FACTOR = 6


class FigureEnds(NamedTuple):
    """The ends of a figure, which may be infinite. For a point they are the same."""

    low: float
    high: float


def resample_count(level: float) -> int:
    """200 for a level of 0.95, and more for a higher one, whose tails are thinner."""
    return max(_FEWEST_RESAMPLES, round(2 * _RESAMPLES_IN_A_TAIL / (1 - level)))


def resample(rows: Floats, may_gain: Flags, seed: int, number: int) -> Counts:
    """When it is smoothed, each entry that `may_gain` gets one more subject at the toss of a coin.

    For one rate, that gives the mid-p interval (Lancaster 1961). Each resample has a stream of its own, so that it is
    the same whoever draws it. The stream also depends on the data, or its luck would err the same way on all tables.
    """
    random = np.random.default_rng([seed, zlib.crc32(rows.tobytes()), number])
    gains = may_gain & (random.random(len(may_gain)) < 0.5) & bool(number % 2)
    return Counts(random.gamma(rows), random.gamma(gains.astype(float)))


def confidence_ends(own: FigureEnds, resamples: Sequence[FigureEnds], level: float) -> FigureEnds:
    """It covers the whole of a figure's true range. The resamples are in the order of their numbers."""
    low = -_upper_limit(-own.low, [-each.low for each in resamples], level)
    return FigureEnds(low + 0.0, _upper_limit(own.high, [each.high for each in resamples], level))


def _upper_limit(own: float, resamples: list[float], level: float) -> float:
    plain, smoothed = sorted(resamples[::2]), sorted(resamples[1::2])
    tail = (1 - level) / 2
    limit = max(own, _exceeded(plain, tail), _exceeded(smoothed, tail))
    if not all(map(math.isfinite, (own, limit, *plain))):
        return limit
    # A skewed figure has a bias of its mean, as a ratio does, or of its median, as a rare event does. A tie has both.
    centre = max(np.mean(plain), np.median(plain)) + np.std(plain) / math.sqrt(len(plain))
    return limit + _BIAS_FACTOR * max(0, own - float(centre))


def _exceeded(ascending: list[float], share: float) -> float:
    """The k-th highest of n values has k / (n + 1) of the distribution above it, on average."""
    rank, fraction = divmod((len(ascending) + 1) * share, 1)
    if not rank:
        return math.inf
    above, below = ascending[-int(rank)], ascending[-int(rank) - 1]
    return above - fraction * (above - below) if math.isfinite(above - below) else above
