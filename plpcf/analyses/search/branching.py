"""The proof that no better set exists, by branch and bound (Land and Doig 1960).

A branch has some levers on, and may add any of its candidates. No set in it has more merit than the sum of two bounds.
For the submodular part, what each candidate gains alone is the most that it can gain with others (Nemhauser, Wolsey
and Fisher 1978). The other part is at its highest with every candidate on that can only help it. While a candidate may
both help and harm that part, there is no bound, so such levers are decided first.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.contest import Contest, Trials
from plpcf.analyses.search.judge import Levers, Moves, gain_for_cost
from plpcf.analyses.search.merit import Flags

_WORK_PER_BRANCH = 1e-5  # What the search itself adds to the judge's work.
_WORK_AT_ONCE, _BRANCHES_AT_ONCE = 0.02, 512
_CANCELLING = 1e-14  # The share of its terms' size that a sum of gains may have lost to rounding.


class _Branch(NamedTuple):
    on: Flags
    cost: float
    merit: float
    submodular: float
    candidates: Levers
    promise: float  # The bound on the submodular part.
    bound: float = math.inf


def prove(contest: Contest) -> bool:
    """Try every set that the bounds leave, so that the contest has the best. False if there are too many."""
    count = len(contest.costs)
    nothing = np.zeros(count, bool)
    (merit,), (submodular,) = contest.enter(nothing[np.newaxis])
    stack = [_Branch(nothing, 0, merit, submodular, np.flatnonzero(contest.matters), math.inf)]
    while contest.merit.ceiling > contest.bar and (branches := _next_branches(contest, stack)):
        moves = Moves.of([each.on for each in branches], [each.candidates for each in branches])
        if contest.is_late or not contest.can_afford(contest.judge.work_of(len(branches), len(moves.levers))):
            return False
        merits, parts = contest.enter_moves(moves)
        contest.work += _WORK_PER_BRANCH * len(branches)
        children, start = [], 0
        for branch in branches:
            own = slice(start, start := start + len(branch.candidates))
            children += _children(contest, branch, Trials(merits[own], parts[own]))
        stack += reversed(_bounded(contest, children))
    return True


def _next_branches(contest: Contest, stack: list[_Branch]) -> list[_Branch]:
    """Enough to fill a batch, of those that can still hold a better set."""
    branches, work = list[_Branch](), 0.0
    bar, allowance = contest.bar, contest.allowance
    while stack and work < _WORK_AT_ONCE and len(branches) < _BRANCHES_AT_ONCE:
        branch = stack.pop()
        if branch.bound > bar:
            candidates = branch.candidates[contest.costs[branch.candidates] <= allowance - branch.cost]
            if len(candidates):
                branches.append(branch._replace(candidates=candidates))
                work += contest.judge.work_of(1, len(candidates))
    return branches


def _children(contest: Contest, parent: _Branch, trials: Trials) -> list[_Branch]:
    """A branch for each candidate, the most promising first. Each may only add those that come after it."""
    merit, levers = contest.merit, parent.candidates
    left = contest.allowance - parent.cost
    if 2 * contest.costs[levers].min() > left:
        return []
    gains = np.maximum(trials.submodular - parent.submodular, 0)
    changes = np.nan_to_num(trials.merits - parent.merit) if math.isfinite(parent.merit) else gains
    is_two_edged = merit.may_help[levers] & merit.may_harm[levers]
    order = np.lexsort((-changes, -gain_for_cost(changes, contest.costs[levers]), ~is_two_edged))
    order = order[(gains[order] > 0) | merit.may_help[levers[order]]]
    levers, gains, costs = levers[order], gains[order], contest.costs[levers[order]]

    # What the later candidates can gain: all that they offer, or the rest of the budget at their best rate.
    offered = np.cumsum(gains[:0:-1])[::-1]
    best_rate = np.maximum.accumulate(gain_for_cost(gains, costs)[:0:-1])[::-1]
    cheapest = np.minimum.accumulate(costs[:0:-1])[::-1]
    room = left - costs[:-1]
    with np.errstate(invalid="ignore"):
        further = np.fmin(offered, room * best_rate)
    parts = trials.submodular[order[:-1]]
    promises = parts + further + _CANCELLING * (abs(parent.submodular) + further)
    is_open = room >= cheapest
    if not merit.may_help.any():  # The other part cannot rise.
        is_open &= promises + trials.merits[order[:-1]] - parts > contest.bar

    children = []
    for at in np.flatnonzero(is_open):
        on, later = parent.on.copy(), levers[at + 1 :]
        on[levers[at]] = True
        candidates = later[(costs[at + 1 :] <= room[at]) & ~contest.rivals[levers[at], later]]
        children.append(
            _Branch(on, parent.cost + costs[at], trials.merits[order[at]], parts[at], candidates, promises[at])
        )
    return children


def _bounded(contest: Contest, branches: list[_Branch]) -> list[_Branch]:
    """Add the bound on the part that is not submodular, where there is one."""
    merit = contest.merit
    hopeful, extremes = [], []
    for at, branch in enumerate(branches if merit.is_linear else ()):
        helpers = branch.candidates[merit.may_help[branch.candidates]]
        if not len(helpers):
            branches[at] = branch._replace(bound=branch.promise + (branch.merit - branch.submodular))
        elif len(branch.candidates) > 1 and not merit.may_harm[helpers].any():
            hopeful.append(at)
            extremes.append(branch.on.copy())
            extremes[-1][helpers] = True
    if hopeful:
        merits, parts = contest.appraise(np.array(extremes))
        for at, highest in zip(hopeful, merits - parts, strict=True):
            branches[at] = branches[at]._replace(bound=branches[at].promise + highest)
    return branches
