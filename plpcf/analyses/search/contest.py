"""Trying sets of levers, and keeping the best so far."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.judge import Judge, Moves
from plpcf.analyses.search.merit import Flags, Floats, Merit
from plpcf.analyses.search.panel import Panel
from plpcf.base.errors import Error
from plpcf.base.progress import check_time, time_left

SETS_AT_ONCE = 2048
_SPARE_TIME = 0.3  # The share of a time limit that is kept for valuing the winner.


class Contender(NamedTuple):
    """A set of levers."""

    on: Flags
    cost: float
    merit: float


class Trials(NamedTuple):
    """For each of some sets."""

    merits: Floats
    submodular: Floats  # That part of each merit, or zeros if the aim is not linear.


class Contest:
    """With a target, the cheapest set that reaches it wins; without, the set of most merit within the budget.

    Costs are counted in a unit that makes them whole numbers, so that floats add them exactly.
    """

    def __init__(self, panel: Panel, merit: Merit, judge: Judge, budget: Fraction | None, target: float | None) -> None:
        self.merit, self.judge, self.target = merit, judge, target
        scale = math.lcm(*(lever.cost.denominator for lever in panel.levers))
        whole = [int(lever.cost * scale) for lever in panel.levers]
        if sum(whole) >= 2**53:
            raise Error("the costs of the levers have too many digits to be added exactly", None, "round them")
        self.costs = np.array(whole, float)
        self.matters = panel.matters
        self.budget = float(sum(whole) if budget is None else min(math.floor(budget * scale), sum(whole)))
        self.rivals = np.zeros((len(whole), len(whole)), bool)
        for one, other in panel.rivals:
            self.rivals[one, other] = self.rivals[other, one] = True
        self.best: Contender | None = None
        self.tried = 0
        self.work, self.patience = 0.0, 1.0  # In the judge's unit.
        self._time_to_stop = _SPARE_TIME * time_left() if math.isfinite(time_left()) else 0

    @property
    def is_late(self) -> bool:
        return time_left() < self._time_to_stop

    @property
    def allowance(self) -> float:
        """The most that a better set can cost."""
        return self.best.cost - 1 if self.best and self.target is not None else self.budget

    @property
    def bar(self) -> float:
        """The merit that a better set must pass."""
        if self.target is not None:
            return math.nextafter(self.target - self.merit.slack(self.target), -math.inf)
        return self.best.merit + self.merit.slack(self.best.merit) if self.best else -math.inf

    def can_afford(self, work: float) -> bool:
        return self.work + work <= self.patience

    def appraise(self, sets: Flags) -> Trials:
        """Of any sets, even those that may not be chosen."""
        self.work += len(sets) * self.judge.work_per_set
        starts = range(0, len(sets), SETS_AT_ONCE)
        return self._trials(self.judge.means(sets[start : start + SETS_AT_ONCE]) for start in starts)

    def appraise_moves(self, moves: Moves) -> Trials:
        self.work += self.judge.work_of(len(moves.bases), len(moves.levers))
        return self._trials([self.judge.means_after(moves)] if len(moves.levers) else [])

    def enter(self, sets: Flags) -> Trials:
        """Appraise sets that hold no rivals, and keep the best of them if it is the best so far."""
        trials = self.appraise(sets)
        self._keep_best(sets, trials.merits)
        return trials

    def enter_moves(self, moves: Moves) -> Trials:
        trials = self.appraise_moves(moves)
        floor = self.bar
        if self.best and self.target is None:  # It may tie, and be cheaper.
            floor = self.best.merit - 2 * self.merit.slack(self.best.merit)
        is_hopeful = trials.merits >= floor
        self._keep_best(moves.only(is_hopeful).sets(), trials.merits[is_hopeful])
        return trials

    def options(self, on: Flags, limit: float) -> Flags:
        """The levers that matter and can join a set without passing a limit on its cost."""
        return self.matters & ~on & ~self.rivals[on].any(axis=0) & (self.costs <= limit - on @ self.costs)

    def _trials(self, batches: Iterable[Floats]) -> Trials:
        check_time()
        means = np.concatenate([np.zeros((0, len(self.merit.sums))), *batches])
        self.tried += len(means)
        return Trials(self.merit.of(means), means[:, 0] if self.merit.is_linear else np.zeros(len(means)))

    def _keep_best(self, sets: Flags, merits: Floats) -> None:
        costs = sets @ self.costs
        floor = -math.inf if self.target is None else self.bar
        valid = np.flatnonzero((costs <= self.budget) & (merits > floor))
        if not len(valid):
            return
        if self.target is not None:
            valid = valid[costs[valid] == costs[valid].min()]
        top = merits[valid].max()
        valid = valid[merits[valid] >= top - self.merit.slack(top)]
        at = valid[np.lexsort((sets[valid].sum(axis=1), costs[valid]))[0]]
        entry = Contender(sets[at].copy(), costs[at], merits[at])
        if self.best is None or self._beats(entry, self.best):
            self.best = entry

    def _beats(self, one: Contender, other: Contender) -> bool:
        """Of equally good sets the cheaper is better, and then the smaller."""
        is_tie = abs(one.merit - other.merit) <= self.merit.slack(other.merit)
        if is_tie or (self.target is not None and one.cost != other.cost):
            return (one.cost, one.on.sum()) < (other.cost, other.on.sum())
        return one.merit > other.merit
