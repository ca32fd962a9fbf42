"""Choices as rows of coins, and how to toss 64 coins at a time.

A choice with n values has n - 1 coins, each of which halves a range of its values. Coin m - 1 belongs to the range
whose middle is m, and is true for the lower half.
"""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.circuit.gates import Circuit
from plpcf.circuit.weights import Weight
from plpcf.engines.rings import fractions
from plpcf.engines.sampling.bits import WORD, Bits, chunks, masks, pack

_MOST_DIGITS = 10
_FEW_WORDS, _MOST_AT_ONCE = 1 << 14, 8  # Fewer are tossed several times at once, to save calls of NumPy.
_MANY_ALIKE = 256  # Among so many coins, the number that are true says little about any few of them.
_COST_OF_ONE_BIT = 4  # Setting a bit by its position takes as long as this many random words.


class Runners(NamedTuple):
    """The choices that share one Gumbel noise. In each, the runner with the least noise over weight wins."""

    size: int
    of: Mapping[int, Sequence[int]]  # For each choice, the runner that stands for each of its values.
    seen: tuple[int, int] | None = None  # A choice and the value that it is known to take.


class Coins:
    """The coins of some independent choices, and then those of some races."""

    def __init__(self, circuit: Circuit, choices: Sequence[int], races: Sequence[Runners] = ()) -> None:
        self.first_row: dict[int, int] = {}
        chances: list[float] = []
        known: dict[int, list[float]] = {}  # The instances of a clause mostly share one tuple of weights.
        for choice in choices:
            weights = circuit.choices[choice]
            if id(weights) not in known:
                known[id(weights)] = _chances(weights)
            self.first_row[choice] = len(chances)
            chances += known[id(weights)]
        self.chances: Floats = np.array(chances)
        self._tosser = _Tosser(self.chances)
        units = list(range(len(chances)))
        self._races: dict[int, _Clocks] = {}
        for runners in races:
            unit = len(chances) + len(self._races)
            self._races[unit] = _Clocks(circuit, runners)
            for choice in runners.of:
                self.first_row[choice] = len(units)
                units += [unit] * (len(circuit.choices[choice]) - 1)
        self.units: Indices = np.array(units, np.intp)  # The rows of one unit can only be drawn together.

    def __len__(self) -> int:
        return len(self.units)

    def with_chances(self, chances: Floats) -> Coins:
        changed = copy.copy(self)
        changed.chances, changed._tosser = chances, _Tosser(chances)
        return changed

    def spread_over_units(self, bits: Bits) -> None:
        """Set in every row of a unit the bits that any of them has."""
        units, own = self.units[len(self.chances) :], bits[len(self.chances) :]
        if len(units):
            _, starts, positions = np.unique(units, return_index=True, return_inverse=True)
            own[:] = np.bitwise_or.reduceat(own, starts)[positions]

    def draw(self, rng: np.random.Generator, out: Bits, rows: Indices | None = None) -> None:
        """Fill `out` from the prior: with every row, or with some whole units in increasing order."""
        rows = np.arange(len(self)) if rows is None else rows
        start = int(np.searchsorted(rows, len(self.chances)))
        self._tosser.toss(rng, rows[:start], out)
        while start < len(rows):
            drawn = self._races[self.units[rows[start]]].draw(rng, out.shape[1])
            out[start : start + len(drawn)] = drawn
            start += len(drawn)

    def redraws(self, rng: np.random.Generator, out: Bits, rows: Indices | None = None) -> Iterator[Bits]:
        """As `draw`, again and again. Each is from the prior, but they are not quite independent of one another.

        Tossing takes longer than running a tape. So where many coins have one chance, they only pass their results on
        to one another. Different samples stay independent. The caller must not change `out`.
        """
        rows = np.arange(len(self)) if rows is None else rows
        self.draw(rng, out, rows)
        yield out
        first = out.copy()
        alike = self._tosser.alike(rows[rows < len(self.chances)])
        is_tossed = np.ones(len(rows), bool)
        for places in alike:
            is_tossed[places] = False
        others = np.flatnonzero(is_tossed)
        at_once = min(max(_FEW_WORDS // max(len(others) * out.shape[1], 1), 1), _MOST_AT_ONCE)
        tossed = np.empty((len(others), at_once * out.shape[1]), np.uint64)
        sources = np.arange(len(rows))
        while True:
            self.draw(rng, tossed, rows[others])
            for own in np.hsplit(tossed, at_once):
                for places in alike:
                    sources[places] = np.roll(places, rng.integers(len(places)))
                first.take(sources, axis=0, out=out, mode="clip")  # The default mode would copy twice.
                out[others] = own
                yield out


def path(size: int, value: int) -> Iterator[tuple[int, bool]]:
    """The coins that make a choice take a value, each with the side that it must show."""
    low, high = 0, size
    while high - low > 1:
        middle = (low + high) // 2
        yield middle - 1, value < middle
        low, high = (low, middle) if value < middle else (middle, high)


def coins_for(values: Indices, size: int) -> Bits:
    """Coins that make a choice take these values."""
    return pack(values < np.arange(1, size)[:, np.newaxis])


def _chances(weights: tuple[Weight, ...]) -> list[float]:
    floats = [float(weight) for weight in fractions(weights)]
    return [sum(floats[low:middle]) / (sum(floats[low:high]) or 1) for low, middle, high in _halvings(0, len(floats))]


@functools.cache
def _halvings(low: int, high: int) -> list[tuple[int, int, int]]:
    middle = (low + high) // 2
    return [*_halvings(low, middle), (low, middle, high), *_halvings(middle, high)] if high - low > 1 else []


class _Tosser:
    """Tosses with exactly the right chances, from about eight random words for 64 coins.

    The first binary digits of a chance are met by combining random words: `or` for a one, and `and` for a zero.
    What those digits leave is so small that its bits are set one by one, at the points of a Poisson process.
    """

    def __init__(self, chances: Floats) -> None:
        self._is_reversed = chances > 0.5
        rarer = np.where(self._is_reversed, 1 - chances, chances)
        lengths = np.arange(_MOST_DIGITS + 1)[:, np.newaxis]
        digits = np.floor(rarer * 2.0**lengths)
        reached = digits / 2.0**lengths
        rates = -WORD * np.log1p(-(rarer - reached) / (1 - reached))
        self._lengths = np.argmin(lengths + _COST_OF_ONE_BIT * rates, axis=0)
        best = self._lengths, np.arange(len(chances))
        self._digits = digits[best].astype(np.int16)
        self._rates = rates[best]  # Points in one word.
        self._kinds = np.unique(chances, return_inverse=True)[1]

    def alike(self, rows: Indices) -> list[Indices]:
        """For each chance that many of these rows have, their places."""
        kinds = self._kinds[rows]
        return [np.flatnonzero(kinds == kind) for kind in np.flatnonzero(np.bincount(kinds) >= _MANY_ALIKE)]

    def toss(self, rng: np.random.Generator, rows: Indices, out: Bits) -> None:
        words, lengths = out.shape[1], self._lengths[rows]
        for length in np.flatnonzero(np.bincount(lengths)).tolist():
            places = np.flatnonzero(lengths == length)
            places = places[np.argsort(self._digits[rows[places]], kind="stable")]  # Like rows are negated together.
            for chunk in chunks(len(places), words):
                out[places[chunk]] = self._tossed(rng, rows[places[chunk]], length, words)

    def _tossed(self, rng: np.random.Generator, rows: Indices, length: int, words: int) -> Bits:
        bits = np.zeros((len(rows), words), np.uint64)
        # An `or` is an `and` between two negations, and those of neighbouring ones cancel.
        digits = self._digits[rows]
        changes = digits ^ (digits << 1)
        for place in range(length):
            _negate(bits, changes >> place & 1)
            bits &= rng.bit_generator.random_raw(bits.shape)
        _negate(bits, changes >> length & 1)
        starts = np.repeat(np.arange(len(rows)) * words, rng.poisson(self._rates[rows] * words))
        points = rng.integers(words * WORD, size=len(starts))
        np.bitwise_or.at(bits.reshape(-1), starts + (points >> 6), np.uint64(1) << (points & 63).astype(np.uint64))
        _negate(bits, self._is_reversed[rows])
        return bits


def _negate(bits: Bits, rows: np.ndarray) -> None:
    if rows.all():
        np.invert(bits, out=bits)
    elif rows.any():
        bits ^= masks(rows)[:, np.newaxis]


class _Clocks:
    """Gumbel-max as a race of exponential clocks. Given one winner, the others start when it ends (Maddison 2014)."""

    def __init__(self, circuit: Circuit, runners: Runners) -> None:
        self._runners = runners
        self._speeds = {
            choice: np.bincount(own, [float(weight) for weight in fractions(circuit.choices[choice])], runners.size)
            for choice, own in runners.of.items()
        }

    def draw(self, rng: np.random.Generator, words: int) -> Bits:
        size, runners_of, seen = self._runners
        distances = rng.standard_exponential((size, words * WORD))
        if seen:
            choice, value = seen
            distances[runners_of[choice][value]] = 0
            distances += np.outer(self._speeds[choice], rng.standard_exponential(words * WORD))
        nearness = 1 / distances
        rows = []
        for choice, own in runners_of.items():
            scores = (nearness[runner] * self._speeds[choice][runner] for runner in own)
            *earlier, best = itertools.accumulate(scores, np.maximum)
            rows.append(pack(np.array([leading == best for leading in earlier])))  # As in `coins_for`.
        return np.concatenate(rows)
