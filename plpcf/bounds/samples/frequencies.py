"""One version of the tables, and its maximum likelihood when every family is free."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.fitting.arrays import Linearised
from plpcf.fitting.likelihood import Likelihood, Parametrisation
from plpcf.fitting.search import EXACT, Climber
from plpcf.fitting.simplices import Simplices
from plpcf.fitting.tally import Counts, RowFactors, RowTally, summed

_LARGEST_DENOMINATOR = 10**9


class Frequencies:
    def __init__(
        self, families: Simplices, arms: Sequence[RowFactors], counts: np.ndarray, extra: Indices | None = None
    ) -> None:
        """Each row is one factor, with a term for each of its cells. `counts` are exact, and `extra` is by entry."""
        self.families = families
        self.arms = arms
        self.counts = counts
        self._extra = np.zeros(families.size, np.intp) if extra is None else extra
        self.tally = RowTally(arms, Counts(counts.astype(float), self._extra.astype(float)))
        self.is_complete = all(arm.is_plain for arm in arms)

    @functools.cached_property
    def seen(self) -> Floats:
        """For each entry, the subjects that show it whatever their blanks hide."""
        return self._seen_exactly.astype(float)

    def entry_counts(self, chances: Floats) -> Floats:
        """The subjects to expect, if the entries have these probabilities."""
        return self.tally.expected(_logs(chances)).counts

    def cell_counts(self, chances: Floats) -> list[Floats]:
        """The same for the cells of each arm."""
        counts = self.tally.counts.rows
        return [
            counts[arm.rows] if arm.is_plain else counts[arm.rows][arm.owners] * summed(arm, _logs(chances)).posteriors
            for arm in self.arms
        ]

    def log_likelihoods(self, chances: Floats) -> list[float]:
        """Of each arm."""
        counts, logs = self.tally.counts, _logs(chances)
        return [RowTally([arm], counts).expected(logs).log_likelihood for arm in self.arms]

    def imputed(self, chances: Floats, random: np.random.Generator) -> Frequencies:
        """Each subject's blanks are filled in at random, as these probabilities would have them."""
        arms, counts, row_count = [], [], 0
        for arm, expected in zip(self.arms, self.cell_counts(chances), strict=True):
            rows = zip(self.counts[arm.rows], np.split(expected, arm.firsts[1:]), strict=True)
            counts += [random.multinomial(size, cells / cells.sum()) for size, cells in rows]
            arms.append(RowFactors.plain(row_count + np.arange(len(expected)), arm.entries))
            row_count += len(expected)
        return Frequencies(self.families, arms, np.concatenate(counts).astype(object))

    def free_maximum(self, near: Floats | None = None) -> list[Fraction]:
        """Each entry's share of its family. A family that no subject reads is uniform."""
        if self.is_complete:
            counts = self._seen_exactly
        else:
            chances = self.climbed(self.seen + 0.5 if near is None else near, EXACT).tolist()
            counts = np.array([Fraction(each).limit_denominator(_LARGEST_DENOMINATOR) for each in chances])
        counts = np.where(self.families.sums(counts) > 0, counts, 1)
        return list(map(Fraction, counts.tolist(), self.families.sums(counts).tolist()))

    def climbed(self, start: Floats, tolerance: float) -> Floats:
        """The same numerically, from probabilities in proportion to these."""
        climber = Climber(Likelihood(_FreeEntries(self.families), self.tally))
        peak = climber.peak(self.families.point(start[:, np.newaxis]))
        return self.families.values(climber.finished(peak, tolerance).points)[:, 0]

    @functools.cached_property
    def _seen_exactly(self) -> np.ndarray:
        total = self._extra.astype(object)
        for arm in self.arms:
            least, most = (extreme.reduceat(arm.entries, arm.firsts) for extreme in (np.minimum, np.maximum))
            rows, steps = np.nonzero(least == most)
            np.add.at(total, least[rows, steps], self.counts[arm.rows[rows]])
        return total


class _FreeEntries(Parametrisation):
    """Each entry is a share of its own."""

    def __init__(self, families: Simplices) -> None:
        self.simplices = families
        self.work = families.size

    def logs(self, values: Floats) -> Linearised:
        return Linearised(np.log(values), lambda counts: np.where(counts > 0, counts / values, 0))

    def information(self, values: Floats, counts: Floats) -> Floats:
        return np.where(counts > 0, counts * (1 / values - 1) ** 2, 0) + self.simplices.sums(counts) - counts


def _logs(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(chances)
