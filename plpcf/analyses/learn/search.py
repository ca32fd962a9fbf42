"""The search for the maximum: many starts, and then pushes that find whether the likelihood is flat around it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plpcf.analyses.learn.blocks import Indexes
from plpcf.analyses.learn.descent import Descent, descend
from plpcf.analyses.learn.likelihood import Likelihood, Sample
from plpcf.analyses.learn.space import Space
from plpcf.base import progress
from plpcf.questions.derivatives import Array
from plpcf.syntax.terms import Struct

# Losses and gaps are in units of log-likelihood for each subject.
_ROUGH, _FINE, _CONVERGED = 1e-9, 1e-20, 1e-12
_AS_GOOD = 1e-9
_WORTH_FINISHING = 1e-4
_ROUGHLY_AS_GOOD = 0.1  # On a part of the data.
_SCOUTED_SUBJECTS, _SUBJECTS_PER_COORDINATE = 1000, 10
_ROUNDS = (100,) * 20  # The steps in each.
_ROUNDS_FROM_AFAR = (8, 8, 8, 16, *_ROUNDS)  # The scales at a random start soon cease to fit.
_MOST_STARTS, _FEWEST_STARTS = 16, 8
_SMALL_WORK = 20_000  # Numbers for one point. Up to here, more starts cost next to nothing.
_BATCHES = 4
_PUSHES = 2
_FIRST = np.zeros(1, np.intp)
_SAME_POINT = 1e-3
_SMALL, _TINY = 1e-2, 1e-5  # The causes of a rare event may differ severalfold, and yet by very little.
_SLSQP_IS_DONE = (0, 8)  # It has converged, or no direction leads further down.
_NEGLIGIBLE = 1e-5  # A smaller share is tried at 0.


class Optimum(NamedTuple):
    points: Array  # The best first, and then the others that are as good.
    log_likelihood: float
    is_converged: bool
    starts: int
    steps: int


class Searcher:
    def __init__(self, likelihood: Likelihood, seed: int) -> None:
        self._likelihood, self._space = likelihood, likelihood.space
        self._random = np.random.default_rng(seed)
        self._steps = 0
        self._best = np.inf

    def optimum(self, starting_values: Mapping[Struct, float]) -> Optimum:
        with np.errstate(all="ignore"):
            scout = self._scout()
            found = scout._from_many_starts(starting_values)
            starts = len(found.losses)
            if scout is not self:
                points = found.points[:, self._distinct(found, _ROUGHLY_AS_GOOD, _SMALL)[:_FEWEST_STARTS]]
                found = self._descend(feasible(self._space, self._off_the_edge(points)), _ROUGH)
            found = self._finished(found)
            found = self._finished(_joined(found, self._descend(self._pushed(found.points[:, :1]), _ROUGH)))
        is_converged = bool(found.gaps[0] < _CONVERGED)
        is_as_good = found.losses <= found.losses[0] + (_AS_GOOD if is_converged else _WORTH_FINISHING)
        log_likelihood = -float(found.losses[0]) * self._likelihood.total
        return Optimum(found.points[:, is_as_good], log_likelihood + 0.0, is_converged, starts, self._steps)

    def refitted(self, optimum: Optimum, counts: Array, extra: Array) -> Array:
        """The fit to each version of the data, found from near the optimum."""
        start = feasible(self._space, self._off_the_edge(optimum.points[:, :1]))
        starts = np.repeat(start, counts.shape[1], axis=1)
        with np.errstate(all="ignore"):
            return self._descend(starts, _ROUGH, self._likelihood.sample(counts, extra)).points

    def _scout(self) -> Searcher:
        """In large data, a part is enough to show where the peaks are."""
        subjects = max(_SCOUTED_SUBJECTS, _SUBJECTS_PER_COORDINATE * self._space.size)
        if self._likelihood.cases < 4 * subjects:
            return self
        return Searcher(self._likelihood.thinned(subjects, self._random), int(self._random.integers(2**32)))

    def _from_many_starts(self, starting_values: Mapping[Struct, float]) -> Descent:
        """If the starts end at different heights, more are tried, until several have found the best."""
        count = _MOST_STARTS if self._likelihood.work <= _SMALL_WORK else _FEWEST_STARTS
        first = np.concatenate((self._space.point(starting_values), self._random_points(count)[:, 1:]), axis=1)
        found = self._from_afar(first)
        for _ in range(_BATCHES - 1):
            if np.count_nonzero(found.losses <= found.losses.min() + 1000 * _ROUGH) >= _FEWEST_STARTS:
                break
            found = _joined(found, self._from_afar(self._random_points(count)))
        return found

    def _from_afar(self, starts: Array) -> Descent:
        return self._descend(feasible(self._space, starts), _ROUGH, rounds=_ROUNDS_FROM_AFAR)

    def _random_points(self, count: int) -> Array:
        """In opposite pairs, which tend to label a hidden class in opposite ways."""
        points = self._random.uniform(size=(self._space.size, count // 2))
        points = np.concatenate((points, 1 - points), axis=1)
        shares = slice(self._space.share_count)
        points[shares] = np.sqrt(0.05 - np.log(points[shares]))  # Nearly uniform over each simplex.
        return self._space.normalised(points)

    def _pushed(self, point: Array) -> Array:
        """Starts to either side of a point. The less the data say of a coordinate, the further it is pushed."""
        information = self._likelihood.curvatures(point) * max(self._likelihood.total, 1000)
        reach = np.clip(1 / np.sqrt(information), 0.02, 0.5)
        pushes = reach * self._random.normal(size=(self._space.size, _PUSHES // 2))
        return feasible(self._space, self._off_the_edge(point + np.concatenate((pushes, -pushes), axis=1)))

    def _off_the_edge(self, points: Array) -> Array:
        shares = self._space.shares(points)
        return np.concatenate((np.sqrt(shares + 1e-4), points[self._space.share_count :]))

    def _finished(self, found: Descent) -> Descent:
        """The best points first, each only once, and as exact as can be."""
        found = self._descend(found.points[:, self._distinct(found, _WORTH_FINISHING, _TINY)], _FINE)
        found = self._rounded(self._constrained(found))
        order = np.argsort(found.losses, kind="stable")
        return Descent(found.points[:, order], found.losses[order], found.gaps[order], found.steps)

    def _distinct(self, found: Descent, margin: float, floor: float) -> list[int]:
        """The points within a margin of the best, which comes first. Values above the floor are compared as ratios."""
        kept: list[int] = []
        values = self._space.values(found.points)
        for at in np.argsort(found.losses, kind="stable").tolist():
            distances = abs(values[:, kept] - values[:, [at]]) / (abs(values[:, kept]) + floor)
            is_new = (distances.max(axis=0, initial=0) > _SAME_POINT).all()
            if is_new and found.losses[at] <= found.losses.min() + margin:
                kept.append(at)
        return kept

    def _rounded(self, found: Descent) -> Descent:
        """A share on its way to 0 never quite gets there."""
        points = found.points.copy()
        shares = self._space.shares(points)
        is_negligible = (shares > 0) & (shares < min(_NEGLIGIBLE, 1e-2 / self._likelihood.total))
        if not is_negligible.any():
            return found
        points[: self._space.share_count][is_negligible] = 0
        rounded = self._descend(points, _FINE)
        return _either(rounded.losses <= found.losses + _AS_GOOD / 1000, rounded, found)

    def _constrained(self, found: Descent) -> Descent:
        """A descent stops short where a formula's weight reaches 0. SciPy's SLSQP can move along such an edge."""
        space = self._space
        if not space.formulas:
            return found
        for at in np.flatnonzero((found.gaps > _CONVERGED) & np.isfinite(found.losses)):
            from scipy.optimize import minimize

            def loss(point: Array) -> tuple[float, Array]:
                progress.check_time()
                losses, gradients = self._likelihood.loss(
                    point[:, np.newaxis], self._likelihood.observed, _FIRST, np.inf
                )
                return min(losses[0], 1e6), gradients[:, 0]

            def weights(point: Array) -> Array:
                table, computed = space.weights(point[:, np.newaxis])
                return table[list(computed), 0]

            edges = {"type": "ineq", "fun": weights}
            result = minimize(loss, found.points[:, at], jac=True, method="SLSQP", constraints=edges, tol=1e-14)
            if result.fun <= found.losses[at] + _AS_GOOD and weights(result.x).min() > -1e-13:
                found.points[:, at], found.losses[at] = result.x, result.fun
                found.gaps[at] = 0 if result.status in _SLSQP_IS_DONE else found.gaps[at]
        return found

    def _descend(
        self, starts: Array, tolerance: float, sample: Sample | None = None, rounds: Sequence[int] = _ROUNDS
    ) -> Descent:
        """In rounds, each with scales that suit the points as they then are."""
        likelihood = self._likelihood
        count = starts.shape[1]
        found = Descent(self._space.normalised(starts), np.zeros(count), np.full(count, np.inf), 0)
        active = np.arange(count)
        for steps in rounds:

            def loss(points: Array, at: Indexes, active: Indexes = active) -> tuple[Array, Array]:
                losses, gradients = likelihood.loss(
                    points, sample or likelihood.observed, active[at] if sample else 0 * at
                )
                self._report(losses, sample)
                return losses, gradients

            curvatures = likelihood.curvatures(found.points[:, active])
            latest = descend(loss, found.points[:, active], curvatures, tolerance, steps)
            found.points[:, active] = self._space.normalised(latest.points)
            found.losses[active], found.gaps[active] = latest.losses, latest.gaps
            active = active[(latest.gaps > tolerance) & np.isfinite(latest.losses)]
            if latest.steps < steps or not len(active):
                break
        return found

    def _report(self, losses: Array, sample: Sample | None) -> None:
        self._steps += 1
        if sample:
            progress.update(f"step {self._steps}, {len(losses)} resamples left")
        else:
            self._best = min(self._best, losses.min())
            progress.update(f"step {self._steps}, log-likelihood {-self._best * self._likelihood.total:.8g}")


def feasible(space: Space, points: Array) -> Array:
    """Move the points towards the model's own values, which are sure to be valid, until no weight is negative."""
    if not space.formulas:
        return points
    safe = space.point(space.stated)
    for _ in range(40):
        is_valid = (space.weights(points).table >= -1e-14).all(axis=0)
        if is_valid.all():
            break
        points = np.where(is_valid, points, 0.7 * points + 0.3 * safe)
    return points


def _joined(one: Descent, other: Descent) -> Descent:
    points, losses, gaps = (np.concatenate(pair, axis=-1) for pair in zip(one[:3], other[:3], strict=True))
    return Descent(points, losses, gaps, one.steps + other.steps)


def _either(is_first: NDArray[np.bool_], first: Descent, second: Descent) -> Descent:
    points, losses, gaps = (np.where(is_first, *pair) for pair in zip(first[:3], second[:3], strict=True))
    return Descent(points, losses, gaps, first.steps)
