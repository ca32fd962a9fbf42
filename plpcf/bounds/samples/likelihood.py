"""The likelihood of tables whose cells are products of entries, and its maximum when every family is free."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.charts import Floats
from plpcf.bounds.unknowns.simplex import Indices

_MAX_ROUNDS = 2000
_CONVERGED = 1e-13
_LARGEST_DENOMINATOR = 10**9


class CountedRows(NamedTuple):
    """One arm's rows, and the cells that each may be."""

    counts: np.ndarray  # For each row, exactly.
    rows: Indices  # For each cell.
    entries: Indices  # For each cell and step.

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == len(self.counts)


class EntryLikelihood:
    def __init__(self, tallies: Sequence[CountedRows], families: Indices, extra: Indices | None = None) -> None:
        """`families` has the family of each entry, and `extra` has counts that are added to each."""
        self.tallies = tallies
        self.families = families
        self._extra = np.zeros(len(families), int) if extra is None else extra
        self._counts = [tally.counts.astype(float) for tally in tallies]
        self.subjects = float(sum(counts.sum() for counts in self._counts))
        self.is_complete = all(tally.is_complete for tally in tallies)

    def totals(self, counts: Floats) -> Floats:
        """For each entry, the sum over its family."""
        return np.bincount(self.families, counts)[self.families]

    def cell_counts(self, chances: Floats) -> list[Floats]:
        """For each arm, the number of subjects to expect in each cell, if the entries have these probabilities."""
        found = []
        for tally, counts in zip(self.tallies, self._counts, strict=True):
            if tally.is_complete:
                found.append(counts)
                continue
            cells = chances[tally.entries].prod(axis=1)
            rows = np.bincount(tally.rows, cells)
            found.append(cells * np.divide(counts, rows, out=np.zeros(len(rows)), where=rows > 0)[tally.rows])
        return found

    def entry_counts(self, chances: Floats) -> Floats:
        total = self._extra.astype(float)
        for tally, cells in zip(self.tallies, self.cell_counts(chances), strict=True):
            total += np.bincount(tally.entries.ravel(), np.repeat(cells, tally.entries.shape[1]), len(total))
        return total

    def logs(self, chances: Floats) -> list[float]:
        """The log-likelihood of each arm."""
        found = []
        for tally, counts in zip(self.tallies, self._counts, strict=True):
            rows = np.bincount(tally.rows, chances[tally.entries].prod(axis=1))
            with np.errstate(divide="ignore"):
                found.append(float(counts[counts > 0] @ np.log(rows[counts > 0])))
        return found

    @functools.cached_property
    def seen_counts(self) -> Floats:
        return self._sure_counts.astype(float)

    @functools.cached_property
    def _sure_counts(self) -> np.ndarray:
        """For each entry, exactly, the subjects that show it whatever their blanks hide."""
        total = self._extra.astype(object)
        for tally in self.tallies:
            firsts = np.searchsorted(tally.rows, np.arange(len(tally.counts)))
            least, most = np.minimum.reduceat(tally.entries, firsts), np.maximum.reduceat(tally.entries, firsts)
            rows, steps = np.nonzero(least == most)
            np.add.at(total, least[rows, steps], tally.counts.astype(object)[rows])
        return total

    def free_maximum(self) -> list[Fraction]:
        """Each entry's share of its family. A family that no subject reads is uniform."""
        if self.is_complete:
            counts = self._sure_counts
        else:
            chances = self.maximised(self.shares(np.ones(len(self.families))))
            counts = np.array([Fraction(each).limit_denominator(_LARGEST_DENOMINATOR) for each in chances.tolist()])
        totals = np.zeros(self.families[-1] + 1, object)
        np.add.at(totals, self.families, counts)
        sizes = np.bincount(self.families).tolist()
        return [
            Fraction(count, totals[family]) if totals[family] else Fraction(1, sizes[family])
            for count, family in zip(counts, self.families.tolist(), strict=True)
        ]

    def maximised(self, chances: Floats, rounds: int = _MAX_ROUNDS) -> Floats:
        """By expectation maximisation, with the squared extrapolation of Varadhan and Roland (2008)."""
        for _ in range(rounds):
            check_time()
            once = self.shares(self.entry_counts(chances))
            twice = self.shares(self.entry_counts(once))
            step, bend = once - chances, twice - 2 * once + chances
            if abs(step).max() < _CONVERGED or not bend.any():
                return twice
            stride = max(1.0, float(np.linalg.norm(step) / np.linalg.norm(bend)))
            leap = np.maximum(chances + 2 * stride * step + stride**2 * bend, twice / 10)
            leap = self.shares(self.entry_counts(self.shares(leap)))
            chances = leap if self._score(leap) >= self._score(twice) else twice
        return chances

    def _score(self, chances: Floats) -> float:
        return sum(self.logs(chances)) + float(self._extra[self._extra > 0] @ np.log(chances[self._extra > 0]))

    def shares(self, counts: Floats) -> Floats:
        counts = np.where(self.totals(counts) > 0, counts, 1.0)
        return counts / self.totals(counts)
