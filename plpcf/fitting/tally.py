"""Counted rows, whose probabilities are made of entries.

An entry is any probability that a model gives, such as one cell of a conditional table. The probability of a row is a
product of factors. A factor is a sum of terms, one for each way to fill in some blanks, and a term is a product of
entries.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices


class RowFactors(NamedTuple):
    """Some factors, whose terms have equally many entries."""

    rows: Indices  # For each factor, the row that it belongs to.
    owners: Indices  # For each term, its factor. They are in order, and each factor has one.
    entries: Indices  # For each term, those that it multiplies.
    power: int = 1  # It is -1 for the probability of being selected, which divides that of a row.

    @classmethod
    def plain(cls, rows: Indices, entries: Indices, power: int = 1) -> RowFactors:
        """With one term each."""
        return cls(rows, np.arange(len(rows)), entries, power)

    @property
    def is_plain(self) -> bool:
        return len(self.rows) == len(self.owners)

    @property
    def firsts(self) -> Indices:
        """The first term of each factor."""
        return np.searchsorted(self.owners, np.arange(len(self.rows)))

    def only(self, terms: Flags) -> RowFactors:
        kept, owners = np.unique(self.owners[terms], return_inverse=True)
        return RowFactors(self.rows[kept], owners, self.entries[terms], self.power)


def combined(factors: Iterable[RowFactors]) -> list[RowFactors]:
    """The same factors in a few large arrays, which are quicker than many small ones."""
    alike = defaultdict(list)
    for each in factors:
        if len(each.rows):
            alike[each.is_plain, each.entries.shape[1], each.power].append(each)
    found = []
    for (_, _, power), own in alike.items():
        firsts = np.cumsum([0, *(len(each.rows) for each in own)])
        rows = np.concatenate([each.rows for each in own])
        owners = np.concatenate([each.owners + first for each, first in zip(own, firsts, strict=False)])
        found.append(RowFactors(rows, owners, np.concatenate([each.entries for each in own]), power))
    return found


class Counts(NamedTuple):
    """One version of the data: the sample itself, or a resample."""

    rows: Floats
    extra: Floats  # For each entry, subjects who show only that.


class Expected(NamedTuple):
    log_likelihood: float
    counts: Floats  # For each entry, the subjects who take it. That is the derivative by its logarithm.


class RowTally:
    def __init__(self, factors: Sequence[RowFactors], counts: Counts) -> None:
        self.factors = factors
        self.counts = counts
        self.subjects = float(counts.rows.sum())

    @classmethod
    def of(cls, factors: Sequence[RowFactors], rows: Floats, entry_count: int) -> RowTally:
        return cls(factors, Counts(rows, np.zeros(entry_count)))

    @property
    def work(self) -> int:
        """The numbers that are worked out for one point."""
        return sum(each.entries.size for each in self.factors if not each.is_plain)

    def expected(self, logs: Floats) -> Expected:
        """If the entries have these logarithms. This is the expectation step of Dempster, Laird and Rubin (1977)."""
        counts = self._plain_counts.copy()
        total = float(counts[counts != 0] @ logs[counts != 0])
        for factors in self.factors:
            if not factors.is_plain:
                own, posteriors = summed(factors, logs)
                subjects = factors.power * self.counts.rows[factors.rows]
                total += float(subjects[subjects != 0] @ own[subjects != 0])
                counts += self._of_entries(factors, subjects[factors.owners] * posteriors)
        return Expected(total, counts)

    def impossible_row(self, logs: Floats) -> int | None:
        """The first one that has no chance at all."""
        rows = [factors.rows[np.isneginf(summed(factors, logs).logs)] for factors in self.factors]
        return min((int(each.min()) for each in rows if len(each)), default=None)

    @functools.cached_property
    def _plain_counts(self) -> Floats:
        total = self.counts.extra.astype(float)
        for factors in self.factors:
            if factors.is_plain:
                total += self._of_entries(factors, factors.power * self.counts.rows[factors.rows])
        return total

    def _of_entries(self, factors: RowFactors, of_terms: Floats) -> Floats:
        repeated = np.repeat(of_terms, factors.entries.shape[1])
        return np.bincount(factors.entries.ravel(), repeated, len(self.counts.extra)).astype(float)


class Summed(NamedTuple):
    logs: Floats  # Of each factor.
    posteriors: Floats  # Each term's share of its factor.


def summed(factors: RowFactors, logs: Floats) -> Summed:
    terms = logs.take(factors.entries) @ np.ones(factors.entries.shape[1])
    largest = np.maximum.reduceat(terms, factors.firsts)
    largest[np.isneginf(largest)] = 0
    scaled = np.exp(terms - largest[factors.owners])
    sums = np.bincount(factors.owners, scaled)
    with np.errstate(divide="ignore"):
        return Summed(np.log(sums) + largest, scaled / np.where(sums > 0, sums, 1)[factors.owners])
