"""Sampled numbers with their errors, and the intervals that follow.

An error has three parts, which arithmetic carries along:

- The spread between independent groups of samples, by the jackknife. It is kept group by group, so that a difference
  loses whatever its two sides share.
- What the samples may have missed. An outcome with a chance of z² in n is often absent from n samples, and it may lie
  at the far end of the range. The two parts add as variances do. For a rare event that comes close to the exact
  Poisson limits.
- What a function that is not linear bends away from its secant, over the intervals of its arguments.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from plpcf.base.arrays import Floats

# Above the normal 1.96, as drawing stops at a moment when the spread looks small, and ratios are a little biased.
Z = 2.1
_FEWEST_GROUPS = 8


@dataclass(frozen=True)
class Margin:
    value: float
    lowest: float = -math.inf  # What is known without any sample.
    highest: float = math.inf
    # For each estimator, how far each of its groups pulls the value, times the quantile of the interval.
    pulls: Mapping[object, Floats] = field(default_factory=dict)
    missed_below: float = 0
    missed_above: float = 0
    bend: float = 0

    @classmethod
    def exactly(cls, value: float) -> Margin:
        return cls(value, value, value)

    @classmethod
    def unknown(cls, lowest: float = -math.inf, highest: float = math.inf) -> Margin:
        return cls((lowest + highest) / 2, lowest, highest, bend=math.inf)

    @classmethod
    def of_ratio(
        cls, estimator: object, parts: Floats, wholes: Floats, samples: float, lowest: float, highest: float
    ) -> Margin:
        """A mean within these limits, from each group's sum and weight. It rests on so many independent samples."""
        whole = wholes.sum()
        groups = float(whole**2 / (wholes @ wholes)) if whole else 0
        if groups < _FEWEST_GROUPS:
            unknown = cls.unknown(lowest, highest)
            return replace(unknown, value=float(parts.sum() / whole)) if whole else unknown
        mean = min(max(float(parts.sum() / whole), lowest), highest)
        pulls = (parts - mean * wholes) / (whole - wholes) * quantile(groups - 1) * math.sqrt(1 - 1 / groups)
        missed = Z**2 / samples
        return cls(mean, lowest, highest, {estimator: pulls}, missed * (mean - lowest), missed * (highest - mean))

    @property
    def is_known(self) -> bool:
        """Whether it has an interval."""
        return math.isfinite(self.value + sum(self.ends))

    @functools.cached_property
    def _variance(self) -> float:
        return sum(float(own @ own) for own in self.pulls.values())

    @functools.cached_property
    def ends(self) -> tuple[float, float]:
        if not math.isfinite(self.value + self.bend):
            return self.lowest, self.highest
        spread = math.sqrt(self._variance)
        below = math.hypot(spread, self.missed_below) + self.bend
        above = math.hypot(spread, self.missed_above) + self.bend
        return max(self.value - below, self.lowest), min(self.value + above, self.highest)

    def shortfall(self, precision: float) -> float:
        """About how many times the samples it takes to reach a precision. At most 1 if it is reached."""
        lower, upper = self.ends
        if not self.is_known:
            return math.inf
        wanted = precision * max(1, abs(self.value))
        if max(upper - self.value, self.value - lower) <= wanted:
            return 1
        if self.bend == math.inf:
            return _FEWEST_GROUPS
        # With n times the samples, the variance, the bend and what was missed all fall to an nth.
        half = self._variance / wanted**2 / 2 + self.bend / wanted
        return max(half + math.hypot(half, max(self.missed_below, self.missed_above) / wanted), 1.001)

    def __add__(self, other: Margin) -> Margin:
        pulls = dict(self.pulls)
        for estimator, own in other.pulls.items():
            pulls[estimator] = pulls[estimator] + own if estimator in pulls else own
        return Margin(
            self.value + other.value,
            self.lowest + other.lowest,
            self.highest + other.highest,
            pulls,
            self.missed_below + other.missed_below,
            self.missed_above + other.missed_above,
            self.bend + other.bend,
        )

    def __sub__(self, other: Margin) -> Margin:
        return self + other.times(-1)

    def __mul__(self, other: Margin) -> Margin:
        for one, factor in ((self, other), (other, self)):
            if factor.lowest == factor.highest:
                return one.times(factor.value)
        product = bent(lambda left, right: left * right, self, other)
        return replace(product, lowest=0) if min(self.lowest, other.lowest) >= 0 else product

    def __truediv__(self, other: Margin) -> Margin:
        lower, upper = other.ends
        if lower <= 0 <= upper:
            return Margin.unknown()
        if other.lowest == other.highest:
            return self.times(1 / other.value)
        ratio = bent(lambda left, right: left / right, self, other)
        return replace(ratio, lowest=0) if min(self.lowest, other.lowest) >= 0 else ratio

    def times(self, factor: float) -> Margin:
        if not factor:
            return Margin.exactly(0)
        lowest, highest = sorted((self.lowest * factor, self.highest * factor))
        below, above = (self.missed_below, self.missed_above)[:: 1 if factor > 0 else -1]
        size = abs(factor)
        pulls = {estimator: own * factor for estimator, own in self.pulls.items()}
        return Margin(self.value * factor, lowest, highest, pulls, below * size, above * size, self.bend * size)


def larger(one: Margin, other: Margin) -> Margin:
    low, high = sorted((one, other), key=lambda margin: margin.value)
    found = high if low.ends[1] <= high.ends[0] else bent(max, one, other)
    return replace(found, lowest=max(one.lowest, other.lowest), highest=max(one.highest, other.highest))


def bent(function: Callable[..., float], *arguments: Margin) -> Margin:
    """Any function. It gives nan where it has no value, and then nothing is known yet."""
    middle = [argument.value for argument in arguments]
    intervals = [argument.ends for argument in arguments]
    if not all(argument.is_known for argument in arguments):
        return Margin.unknown()
    value = function(*middle)

    def slope(position: int) -> float:
        lower, upper = intervals[position]
        before, after = middle[:position], middle[position + 1 :]
        rise = function(*before, upper, *after) - function(*before, lower, *after)
        return rise / (upper - lower) if upper > lower else 0

    slopes = [slope(position) for position in range(len(arguments))]

    def bend_at(corner: tuple[float, ...]) -> float:
        change = sum(each * (end - start) for each, end, start in zip(slopes, corner, middle, strict=True))
        return abs(function(*corner) - value - change)

    bends = [bend_at(corner) for corner in itertools.product(*intervals)]
    if not math.isfinite(sum(bends)):
        return Margin.unknown()
    linear = sum(map(Margin.times, arguments, slopes), Margin.exactly(0))
    return replace(linear, value=value, lowest=-math.inf, highest=math.inf, bend=linear.bend + max(bends))


def quantile(degrees: float) -> float:
    """Student's t that matches Z, by the first terms of Fisher's expansion."""
    return Z + (Z**3 + Z) / (4 * degrees) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * degrees**2)
