"""The percentile bootstrap (Efron 1979), for figures that rest on counted data."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_FEWEST_RESAMPLES = 200
_RESAMPLES_IN_A_TAIL = 5


def resample_count(level: float) -> int:
    """200 for a level of 0.95, and more for a higher one, whose tails are thinner."""
    return max(_FEWEST_RESAMPLES, round(2 * _RESAMPLES_IN_A_TAIL / (1 - level)))


def generator(seed: int, resample: int) -> np.random.Generator:
    """Each resample has a stream of its own, so that it is the same whoever draws it, and in whatever order."""
    return np.random.default_rng([seed, resample])


def resampled(counts: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """The counts of as many subjects, drawn with replacement. Each arm of a trial is resampled by itself."""
    total = counts.sum()
    return random.multinomial(round(total), counts / total).astype(float)


def percentile_interval(lows: Sequence[float], highs: Sequence[float], level: float) -> tuple[float, float]:
    """From each resample's lower and upper end, which for a point are the same number. Ends may be infinite.

    The k-th of n values has k / (n + 1) of the distribution below it, on average.
    """
    rank = max(1, math.floor((len(lows) + 1) * (1 - level) / 2))
    return sorted(lows)[rank - 1], sorted(highs)[-rank]
