"""The search for the maximum: many starts, and then pushes that find whether the likelihood is flat around it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.base import progress
from plpcf.base.arrays import Floats, Indices
from plpcf.fitting.descent import Descent, Slopes, Terrain, descend
from plpcf.fitting.likelihood import Likelihood
from plpcf.fitting.penalty import Penalty

# Losses and gaps are in units of log-likelihood for each subject.
ROUGH, CONVERGED, FINE, EXACT = 1e-9, 1e-12, 1e-20, 1e-26
AS_GOOD = 1e-9
_WORTH_FINISHING = 1e-4
_ROUGHLY_AS_GOOD = 0.1  # On a part of the data.
_SCOUTED_SUBJECTS, _SUBJECTS_PER_COORDINATE = 1000, 10
_ROUNDS = (100,) * 20  # The steps in each.
_ROUNDS_FROM_AFAR = (8, 8, 8, 16, *_ROUNDS)  # The scales at a random start soon cease to fit.
_MOST_STARTS, _FEWEST_STARTS = 16, 8
_SMALL_WORK = 20_000  # Numbers for one point. Up to here, more starts cost next to nothing.
_LARGE_WORK = 100_000  # Past this, few peaks are finished, and small differences call for no more starts.
_FINISHED_IF_LARGE, _FINE_IF_LARGE = 2, 1e-16
_SMALL_DIFFERENCE = 2  # Of the whole log-likelihood. No test could tell such fits apart.
_BATCHES = 4
_SAME_POINT = 1e-3
_SMALL, _TINY = 1e-2, 1e-5  # The causes of a rare event may differ severalfold, and yet by very little.
_NEGLIGIBLE = 1e-5  # A smaller share is tried at 0.


class Climber:
    """It climbs the likelihood, by descents of the loss. What it returns has the best point first."""

    def __init__(self, likelihood: Likelihood, seed: int = 0) -> None:
        self._likelihood = likelihood
        self._model, self._simplices = likelihood.model, likelihood.simplices
        self._random = np.random.default_rng(seed)
        self._best = np.inf
        self.starts = self.steps = 0

    def peaks(self, start: Floats) -> Descent:
        """Roughly, from this start and from random ones. In large data, a part is enough to show where they are."""
        subjects = max(_SCOUTED_SUBJECTS, _SUBJECTS_PER_COORDINATE * self._simplices.size)
        if len(self._likelihood.tallies[0].counts.rows) < 4 * subjects or self._likelihood.work < _SMALL_WORK:
            return self._from_many_starts(start)
        scout = Climber(self._likelihood.thinned(subjects, self._random), int(self._random.integers(2**32)))
        found = scout._distinct(scout._from_many_starts(start), _ROUGHLY_AS_GOOD, _SMALL)
        self.starts = scout.starts
        return self._descend(self._inside(found.points[:, :_FEWEST_STARTS]), ROUGH).best_first()

    def peak(self, start: Floats) -> Descent:
        """Roughly, from this start alone."""
        return self._from_afar(self._inside(start))

    def finished(self, found: Descent, tolerance: float = FINE) -> Descent:
        """The points that are nearly the best, each only once, and as exact as can be."""
        points = self._distinct(found, _WORTH_FINISHING, _TINY).points
        if self._likelihood.work > _LARGE_WORK:
            points = points[:, :_FINISHED_IF_LARGE]
        with np.errstate(all="ignore"):
            found = self._model.along_edges(self._likelihood, self._descend(points, tolerance))
        return self._rounded(found, tolerance).best_first()

    def equally_good(self, found: Descent) -> Descent:
        """The best of some finished points, and all that prove to be as good when it is pushed to either side."""
        pushed = self._descend(self._pushed(found.points[:, :1]), ROUGH)
        pushed = self.finished(pushed, _FINE_IF_LARGE if self._likelihood.work > _LARGE_WORK else FINE)
        found = found.joined(pushed).best_first()
        return found.at(found.losses <= found.losses[0] + (AS_GOOD if found.gaps[0] < CONVERGED else _WORTH_FINISHING))

    def refitted(self, point: Floats, tolerance: float) -> Floats:
        """The fit to each version of the data, found from near a point."""
        starts = np.repeat(self._inside(point), len(self._likelihood.tallies), axis=1)
        return self._descend(starts, tolerance).points

    def _from_many_starts(self, start: Floats) -> Descent:
        """If the starts end at different heights, more are tried, until several have found the best."""
        work = self._likelihood.work
        count = _MOST_STARTS if work <= _SMALL_WORK else _FEWEST_STARTS
        others = self._simplices.random_points(count, self._random)
        found = self._from_afar(np.concatenate((start, others[:, 1:]), axis=1))
        margin = 1000 * ROUGH
        if work > _LARGE_WORK and self._likelihood.subjects >= _SCOUTED_SUBJECTS / 10:
            margin = _SMALL_DIFFERENCE / self._likelihood.subjects
        for _ in range(_BATCHES - 1):
            if np.count_nonzero(found.losses <= found.losses.min() + margin) >= _FEWEST_STARTS:
                break
            found = found.joined(self._from_afar(self._simplices.random_points(count, self._random)))
        return found.best_first()

    def _from_afar(self, starts: Floats) -> Descent:
        self.starts += starts.shape[1]
        return self._descend(self._model.made_valid(starts), ROUGH, _ROUNDS_FROM_AFAR)

    def _inside(self, points: Floats) -> Floats:
        return self._model.made_valid(self._simplices.off_the_edge(points))

    def _pushed(self, point: Floats) -> Floats:
        """A start to either side of a point. The less the data say of a coordinate, the further it is pushed."""
        with np.errstate(all="ignore"):
            information = self._likelihood.terrain(point).curvatures * max(self._likelihood.subjects, 1000)
        push = np.clip(1 / np.sqrt(information), 0.02, 0.5) * self._random.normal(size=point.shape)
        return self._inside(point + np.concatenate((push, -push), axis=1))

    def _distinct(self, found: Descent, margin: float, floor: float) -> Descent:
        """The points within a margin of the best. Values above the floor are compared as ratios."""
        found = found.best_first()
        values = self._simplices.values(found.points)
        kept: list[int] = []
        for at in np.flatnonzero(found.losses <= found.losses[0] + margin).tolist():
            distances = abs(values[:, kept] - values[:, [at]]) / (abs(values[:, kept]) + floor)
            if (distances.max(axis=0, initial=0) > _SAME_POINT).all():
                kept.append(at)
        return found.at(kept)

    def _rounded(self, found: Descent, tolerance: float) -> Descent:
        """A share on its way to 0 never quite gets there."""
        points = found.points.copy()
        shares = self._simplices.shares(points)
        is_negligible = (shares > 0) & (shares < min(_NEGLIGIBLE, 1e-2 / self._likelihood.subjects))
        if is_negligible.any():
            points[: self._simplices.share_count][is_negligible] = 0
            rounded = self._descend(points, tolerance)
            is_as_good = rounded.losses <= found.losses + AS_GOOD / 1000
            found.replace(is_as_good, rounded.at(is_as_good))
        return found

    def _descend(self, starts: Floats, tolerance: float, rounds: Sequence[int] = _ROUNDS) -> Descent:
        """In rounds, each with scales that suit the points as they then are. With resamples, each has its own start."""
        likelihood, count = self._likelihood, starts.shape[1]
        versions = np.arange(count) % len(likelihood.tallies)
        found = Descent(self._simplices.normalised(starts), np.full(count, np.inf), np.full(count, np.inf))
        penalty = Penalty(self._model, count)
        active = np.arange(count)

        def loss(points: Floats, among_active: Indices) -> Slopes:
            descents = active[among_active]
            slopes = penalty.added(likelihood.loss(points, versions[descents]), points, descents)
            self._report(slopes.losses)
            return slopes

        with np.errstate(all="ignore"):
            for steps in rounds:
                before = found.at(active)
                slopes, curvatures = likelihood.terrain(before.points, versions[active])
                terrain = Terrain(penalty.added(slopes, before.points, active), curvatures)
                points, losses, gaps = descend(loss, before.points, terrain, tolerance, steps)
                gaps += penalty.shift(points, active)
                found.replace(active, Descent(self._simplices.normalised(points), losses, gaps))
                has_moved = (losses < before.losses - tolerance) | (gaps < before.gaps / 2) | (losses > before.losses)
                active = active[(gaps > tolerance) & np.isfinite(losses) & has_moved]
                if not len(active):
                    break
        return found

    def _report(self, losses: Floats) -> None:
        self.steps += 1
        if len(self._likelihood.tallies) > 1:
            progress.update(f"step {self.steps}, {len(losses)} resamples left")
        else:
            self._best = min(self._best, losses.min())
            progress.update(f"step {self.steps}, log-likelihood {-self._best * self._likelihood.subjects:.8g}")
