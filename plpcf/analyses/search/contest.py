"""Trying sets of levers, and keeping the best so far."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.judges import Judge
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
        self.merit, self.target = merit, target
        self._judge = judge
        scale = math.lcm(*(lever.cost.denominator for lever in panel.levers))
        whole = [int(lever.cost * scale) for lever in panel.levers]
        if sum(whole) >= 2**53:
            raise Error("the costs of the levers have too many digits to be added exactly", None, "round them")
        self.costs = np.array(whole, float)
        self.budget = float(sum(whole) if budget is None else min(math.floor(budget * scale), sum(whole)))
        self.rivals = np.zeros((len(whole), len(whole)), bool)
        for one, other in panel.rivals:
            self.rivals[one, other] = self.rivals[other, one] = True
        self.best: Contender | None = None
        self.tried = 0
        self.overhead = 0  # Other work, as so many sets.
        self._time_to_stop = _SPARE_TIME * time_left() if math.isfinite(time_left()) else 0

    @property
    def is_tired(self) -> bool:
        return not self.can_afford(0) or self.is_late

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

    def can_afford(self, count: int) -> bool:
        return self.tried + self.overhead + count <= self._judge.patience

    def appraise(self, sets: Flags) -> Trials:
        """Of any sets, even those that may not be chosen."""
        rows = [np.zeros((0, len(self.merit.sums)))]
        for start in range(0, len(sets), SETS_AT_ONCE):
            check_time()
            rows.append(self._judge.means(sets[start : start + SETS_AT_ONCE]))
        self.tried += len(sets)
        means = np.concatenate(rows)
        return Trials(self.merit.of(means), means[:, 0] if self.merit.is_linear else np.zeros(len(sets)))

    def enter(self, sets: Flags) -> Trials:
        """Appraise sets that hold no rivals, and keep the best of them if it is the best so far."""
        trials = self.appraise(sets)
        costs = sets @ self.costs
        floor = -math.inf if self.target is None else self.bar
        valid = np.flatnonzero((costs <= self.budget) & (trials.merits > floor))
        if len(valid):
            if self.target is not None:
                valid = valid[costs[valid] == costs[valid].min()]
            top = trials.merits[valid].max()
            valid = valid[trials.merits[valid] >= top - self.merit.slack(top)]
            at = valid[np.lexsort((sets[valid].sum(axis=1), costs[valid]))[0]]
            entry = Contender(sets[at].copy(), costs[at], trials.merits[at])
            if self.best is None or self._beats(entry, self.best):
                self.best = entry
        return trials

    def options(self, on: Flags, limit: float) -> Flags:
        """The levers that can join a set without passing a limit on its cost."""
        return ~on & ~self.rivals[on].any(axis=0) & (self.costs <= limit - on @ self.costs)

    def _beats(self, one: Contender, other: Contender) -> bool:
        """Of equally good sets the cheaper is better, and then the smaller."""
        is_tie = abs(one.merit - other.merit) <= self.merit.slack(other.merit)
        if is_tie or (self.target is not None and one.cost != other.cost):
            return (one.cost, one.on.sum()) < (other.cost, other.on.sum())
        return one.merit > other.merit


def flipped(on: Flags, levers: Sequence[int] | np.ndarray) -> Flags:
    """A row for each of the levers: the set with that lever added or taken away."""
    sets = np.tile(on, (len(levers), 1))
    sets[np.arange(len(levers)), levers] ^= True
    return sets


def gain_for_cost(gains: Floats, costs: Floats) -> Floats:
    """A free lever that gains anything comes before all others."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gains == 0, 0, gains / costs)
