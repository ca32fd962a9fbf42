"""The log-likelihood of a model, and its gradient, at many points at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.fitting.arrays import Linearised
from plpcf.fitting.descent import Descent, Slopes, Terrain
from plpcf.fitting.simplices import Simplices
from plpcf.fitting.tally import Counts, RowTally, combined

_LEAST_INFORMATION = 0.5  # As of a fraction of one subject.


class Parametrisation(ABC):
    """How the values of some simplices give the entries of a tally."""

    simplices: Simplices
    work: int  # The numbers that are worked out for one point.
    width = 1024  # How many points are best taken at once.
    is_equality: Flags = np.zeros(0, bool)  # For each constraint.

    @abstractmethod
    def logs(self, values: Floats) -> Linearised:
        """The logarithm of each entry."""

    @abstractmethod
    def information(self, values: Floats, counts: Floats) -> Floats:
        """For each value, roughly, the sum of the squared scores of so many subjects who take each entry."""

    def constraints(self, values: Floats) -> Linearised:
        """What must come to 0, or to at least 0. The search may pass through points at which it does not."""
        return Linearised(np.zeros((0, values.shape[1])), lambda _: np.zeros(values.shape))

    def is_valid(self, values: Floats) -> Flags:
        """Whether the entries mean anything at each point. The search never leaves the points at which they do."""
        return np.ones(values.shape[1], bool)

    def made_valid(self, points: Floats) -> Floats:
        return points

    def along_edges(self, likelihood: Likelihood, found: Descent) -> Descent:
        """Go on from where descents have met the edge of the valid points."""
        return found

    def only(self, entries: Flags) -> Parametrisation:
        """One that may leave the other entries at 1, if that is quicker."""
        return self


class _Pass(NamedTuple):
    log_likelihoods: Floats
    counts: Floats  # Of each entry.
    by_values: Floats


class Likelihood:
    """Each tally is a version of the same data."""

    def __init__(self, model: Parametrisation, *tallies: RowTally) -> None:
        self.model = model
        self.simplices = model.simplices
        self.tallies = tallies
        self.subjects = tallies[0].subjects
        self.work = model.work + tallies[0].work

    def resampled(self, versions: Sequence[Counts]) -> Likelihood:
        return Likelihood(self.model, *(RowTally(self.tallies[0].factors, counts) for counts in versions))

    def thinned(self, subjects: int, random: np.random.Generator) -> Likelihood:
        """That of a random part of the data."""
        (tally,) = self.tallies
        rows = random.multinomial(subjects, tally.counts.rows / self.subjects).astype(float)
        factors = combined(each.only(rows[each.rows][each.owners] > 0) for each in tally.factors)
        is_used = np.zeros(len(tally.counts.extra), bool)
        for each in factors:
            is_used[each.entries] = True
        return Likelihood(self.model.only(is_used), RowTally.of(factors, rows, len(is_used)))

    def loss(self, points: Floats, versions: Indices | None = None, is_strict: bool = True) -> Slopes:
        """Minus the log-likelihood for each subject. It is infinite at a point that is not valid, if `is_strict`."""
        return self._slopes(points, self._pass(points, versions), is_strict)

    def terrain(self, points: Floats, versions: Indices | None = None) -> Terrain:
        """The loss, and roughly its second derivative by each coordinate. Those of one simplex get their mean.

        That is the sum of the subjects' squared scores and, for a share near 0, the slope that holds it there.
        """
        simplices = self.simplices
        found = self._pass(points, versions)
        values, counts = simplices.values(points), np.maximum(found.counts, 0)
        bends = np.hstack([self.model.information(values[:, part], counts[:, part]) for part in self._parts(points)])
        shares = slice(simplices.share_count)
        freedom = np.maximum(simplices.sums(np.ones(values[shares].shape)) - 1, 1)
        holding = np.maximum(-simplices.centred(values, found.by_values)[shares], 0)
        bends[shares] = simplices.sums(4 * bends[shares] * values[shares] + 2 * holding) / freedom
        least = _LEAST_INFORMATION * min(1, self.subjects / 1000)
        return Terrain(self._slopes(points, found), np.clip(np.nan_to_num(bends), least, None) / self.subjects)

    def _pass(self, points: Floats, versions: Indices | None) -> _Pass:
        values = self.simplices.values(points)
        count, entry_count = points.shape[1], len(self.tallies[0].counts.extra)
        found = _Pass(np.zeros(count), np.zeros((entry_count, count)), np.zeros(points.shape))
        for part in self._parts(points):
            entries = self.model.logs(values[:, part])
            for point, logs in zip(part, entries.values.T.copy(), strict=True):
                tally = self.tallies[0 if versions is None else versions[point]]
                found.log_likelihoods[point], found.counts[:, point] = tally.expected(logs)
            found.by_values[:, part] = entries.pull_back(found.counts[:, part])
        return found

    def _slopes(self, points: Floats, found: _Pass, is_strict: bool = True) -> Slopes:
        losses = -found.log_likelihoods / self.subjects
        gradients = -self.simplices.by_points(points, found.by_values) / self.subjects
        is_valid = np.isfinite(losses) & np.isfinite(gradients).all(axis=0)
        if is_strict:
            is_valid &= self.model.is_valid(self.simplices.values(points))
        return Slopes(np.where(is_valid, losses, np.inf), np.where(is_valid, gradients, 0))

    def _parts(self, points: Floats) -> Iterator[Indices]:
        count, width = points.shape[1], self.model.width
        return (np.arange(start, min(start + width, count)) for start in range(0, count, width))
