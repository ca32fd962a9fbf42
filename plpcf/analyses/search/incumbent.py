"""The best set of levers so far, which a search calls its incumbent, and the work that it took."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.score import Score
from plpcf.analyses.search.task import Task
from plpcf.analyses.switches.evaluator import Moves, SetEvaluator
from plpcf.base.arrays import Flags, Floats
from plpcf.base.errors import Error
from plpcf.base.progress import check_time, time_left

_SETS_AT_ONCE = 2048
_SPARE_TIME = 0.3  # The share of a time limit that is kept for valuing the winner.


class Solution(NamedTuple):
    """A set of levers that may be chosen."""

    on: Flags
    cost: float
    score: float


class Scores(NamedTuple):
    """For each of some sets."""

    total: Floats
    submodular: Floats  # That part of each score, or zeros if the objective is not linear.


class Incumbent:
    """With a target, the cheapest set that reaches it wins; without, the set of highest score within the budget.

    Costs are counted in a unit that makes them whole numbers, so that floats add them exactly.
    """

    def __init__(
        self, task: Task, score: Score, evaluator: SetEvaluator, budget: Fraction | None, target: float | None
    ) -> None:
        self.score, self.evaluator, self.target = score, evaluator, target
        scale = math.lcm(*(lever.cost.denominator for lever in task.levers))
        whole = [int(lever.cost * scale) for lever in task.levers]
        if sum(whole) >= 2**53:
            raise Error("the costs of the levers have too many digits to be added exactly", None, "round them")
        self.costs = np.array(whole, float)
        self.matters = task.twin.matters
        self.budget = float(sum(whole) if budget is None else min(math.floor(budget * scale), sum(whole)))
        self._rivals: dict[int, list[int]] = defaultdict(list)
        for one, other in task.rivals:
            self._rivals[one].append(other)
            self._rivals[other].append(one)
        self.best: Solution | None = None
        self.tried = 0
        self.work, self.max_work = 0.0, 1.0  # In the evaluator's unit.
        self._time_to_stop = _SPARE_TIME * time_left()

    @property
    def is_late(self) -> bool:
        return time_left() < self._time_to_stop

    @property
    def allowance(self) -> float:
        """The most that a better set can cost."""
        return self.best.cost - 1 if self.best and self.target is not None else self.budget

    @property
    def bar(self) -> float:
        """The score that a better set must pass."""
        if self.target is not None:
            return math.nextafter(self.target - self.score.slack(self.target), -math.inf)
        return self.best.score + self.score.slack(self.best.score) if self.best else -math.inf

    def can_afford(self, work: float) -> bool:
        return self.work + work <= self.max_work

    def evaluate(self, sets: Flags) -> Scores:
        """Of any sets, even those that may not be chosen."""
        self.work += len(sets) * self.evaluator.work_per_set
        starts = range(0, len(sets), _SETS_AT_ONCE)
        return self._scores(self.evaluator.means(sets[start : start + _SETS_AT_ONCE]) for start in starts)

    def evaluate_moves(self, moves: Moves) -> Scores:
        self.work += self.evaluator.work_of(len(moves.bases), len(moves.levers))
        return self._scores([self.evaluator.means_after(moves)] if len(moves.levers) else [])

    def offer(self, sets: Flags) -> Scores:
        """Evaluate sets that hold no rivals, and keep the best of them if it is the best so far."""
        found = self.evaluate(sets)
        self._keep_best(sets, found.total)
        return found

    def offer_moves(self, moves: Moves) -> Scores:
        found = self.evaluate_moves(moves)
        floor = self.bar
        if self.best and self.target is None:  # It may tie, and be cheaper.
            floor = self.best.score - 2 * self.score.slack(self.best.score)
        is_hopeful = found.total >= floor
        self._keep_best(moves.only(is_hopeful).sets(), found.total[is_hopeful])
        return found

    def options(self, on: Flags, limit: float) -> Flags:
        """The levers that matter and can join a set without passing a limit on its cost."""
        is_open = self.matters & ~on & (self.costs <= limit - on @ self.costs)
        for lever in np.flatnonzero(on).tolist():
            is_open[self.rivals_of(lever)] = False
        return is_open

    def rivals_of(self, lever: int) -> list[int]:
        """The levers that set something differently, and so cannot be pulled with it."""
        return self._rivals.get(lever, [])

    def _scores(self, batches: Iterable[Floats]) -> Scores:
        check_time()
        means = np.concatenate([np.zeros((0, len(self.score.sums))), *batches])
        self.tried += len(means)
        return Scores(self.score.of(means), means[:, 0] if self.score.is_linear else np.zeros(len(means)))

    def _keep_best(self, sets: Flags, scores: Floats) -> None:
        costs = sets @ self.costs
        floor = -math.inf if self.target is None else self.bar
        valid = np.flatnonzero((costs <= self.budget) & (scores > floor))
        if not len(valid):
            return
        if self.target is not None:
            valid = valid[costs[valid] == costs[valid].min()]
        top = scores[valid].max()
        valid = valid[scores[valid] >= top - self.score.slack(top)]
        at = valid[np.lexsort((sets[valid].sum(axis=1), costs[valid]))[0]]
        entry = Solution(sets[at].copy(), costs[at], scores[at])
        if self.best is None or self._beats(entry, self.best):
            self.best = entry

    def _beats(self, one: Solution, other: Solution) -> bool:
        """Of equally good sets the cheaper is better, and then the smaller."""
        is_tie = abs(one.score - other.score) <= self.score.slack(other.score)
        if is_tie or (self.target is not None and one.cost != other.cost):
            return (one.cost, one.on.sum()) < (other.cost, other.on.sum())
        return one.score > other.score
