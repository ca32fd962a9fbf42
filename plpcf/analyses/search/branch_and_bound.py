"""The proof that no better set exists, by branch and bound (Land and Doig 1960).

A branch has some levers on, and may add any of its candidates. No set in it scores above the sum of two bounds.
For the submodular part, what each candidate gains alone is the most that it can gain with others (Nemhauser, Wolsey
and Fisher 1978). The other part is at its highest with every candidate on that can only help it. While a candidate may
both help and harm that part, there is no bound, so such levers are decided first.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.incumbent import Incumbent, Scores
from plpcf.analyses.search.score import gain_for_cost
from plpcf.analyses.switches.evaluator import Levers, Moves
from plpcf.base.arrays import Flags

_WORK_PER_BRANCH = 1e-5  # What the search itself adds to the evaluator's work.
_WORK_AT_ONCE, _BRANCHES_AT_ONCE = 0.02, 512
_CANCELLING = 1e-14  # The share of its terms' size that a sum of gains may have lost to rounding.


class _Branch(NamedTuple):
    on: Flags
    cost: float
    score: float
    submodular: float
    candidates: Levers
    ceiling: float  # The bound on the submodular part.
    bound: float = math.inf


def prove(incumbent: Incumbent) -> bool:
    """Try every set that the bounds leave, so that the incumbent has the best. False if there are too many."""
    count = len(incumbent.costs)
    nothing = np.zeros(count, bool)
    (score,), (submodular,) = incumbent.offer(nothing[np.newaxis])
    stack = [_Branch(nothing, 0, score, submodular, np.flatnonzero(incumbent.matters), math.inf)]
    while incumbent.score.ceiling > incumbent.bar and (branches := _next_branches(incumbent, stack)):
        moves = Moves.of([each.on for each in branches], [each.candidates for each in branches])
        if incumbent.is_late or not incumbent.can_afford(incumbent.evaluator.work_of(len(branches), len(moves.levers))):
            return False
        scores, parts = incumbent.offer_moves(moves)
        incumbent.work += _WORK_PER_BRANCH * len(branches)
        children = []
        starts = itertools.accumulate((len(each.candidates) for each in branches), initial=0)
        for branch, (start, stop) in zip(branches, itertools.pairwise(starts), strict=True):
            own = slice(start, stop)
            children += _children(incumbent, branch, Scores(scores[own], parts[own]))
        stack += reversed(_bounded(incumbent, children))
    return True


def _next_branches(incumbent: Incumbent, stack: list[_Branch]) -> list[_Branch]:
    """Enough to fill a batch, of those that can still hold a better set."""
    branches, work = list[_Branch](), 0.0
    bar, allowance = incumbent.bar, incumbent.allowance
    while stack and work < _WORK_AT_ONCE and len(branches) < _BRANCHES_AT_ONCE:
        branch = stack.pop()
        if branch.bound > bar:
            candidates = branch.candidates[incumbent.costs[branch.candidates] <= allowance - branch.cost]
            if len(candidates):
                branches.append(branch._replace(candidates=candidates))
                work += incumbent.evaluator.work_of(1, len(candidates))
    return branches


def _children(incumbent: Incumbent, parent: _Branch, found: Scores) -> list[_Branch]:
    """A branch for each candidate, the most promising first. Each may only add those that come after it."""
    score, levers = incumbent.score, parent.candidates
    left = incumbent.allowance - parent.cost
    if 2 * incumbent.costs[levers].min() > left:
        return []
    gains = np.maximum(found.submodular - parent.submodular, 0)
    changes = np.nan_to_num(found.total - parent.score) if math.isfinite(parent.score) else gains
    cuts_both_ways = score.may_help[levers] & score.may_harm[levers]
    order = np.lexsort((-changes, -gain_for_cost(changes, incumbent.costs[levers]), ~cuts_both_ways))
    order = order[(gains[order] > 0) | score.may_help[levers[order]]]
    levers, gains, costs = levers[order], gains[order], incumbent.costs[levers[order]]

    # What the later candidates can gain: all that they offer, or the rest of the budget at their best rate.
    offered = np.cumsum(gains[:0:-1])[::-1]
    best_rate = np.maximum.accumulate(gain_for_cost(gains, costs)[:0:-1])[::-1]
    cheapest = np.minimum.accumulate(costs[:0:-1])[::-1]
    room = left - costs[:-1]
    with np.errstate(invalid="ignore"):
        further = np.fmin(offered, room * best_rate)
    parts = found.submodular[order[:-1]]
    ceilings = parts + further + _CANCELLING * (abs(parent.submodular) + further)
    is_open = room >= cheapest
    if not score.may_help.any():  # The other part cannot rise.
        is_open &= ceilings + found.total[order[:-1]] - parts > incumbent.bar

    children = []
    for at in np.flatnonzero(is_open):
        on = parent.on.copy()
        on[levers[at]] = True
        candidates = levers[at + 1 :][costs[at + 1 :] <= room[at]]
        if rivals := incumbent.rivals_of(levers[at]):
            candidates = candidates[~np.isin(candidates, rivals)]
        children.append(
            _Branch(on, parent.cost + costs[at], found.total[order[at]], parts[at], candidates, ceilings[at])
        )
    return children


def _bounded(incumbent: Incumbent, branches: list[_Branch]) -> list[_Branch]:
    """Add the bound on the part that is not submodular, where there is one."""
    score = incumbent.score
    if not score.is_linear:
        return branches
    hopeful, extremes = [], []
    for at, branch in enumerate(branches):
        helpers = branch.candidates[score.may_help[branch.candidates]]
        if not len(helpers):
            branches[at] = branch._replace(bound=branch.ceiling + (branch.score - branch.submodular))
        elif len(branch.candidates) > 1 and not score.may_harm[helpers].any():
            hopeful.append(at)
            extremes.append(branch.on.copy())
            extremes[-1][helpers] = True
    if hopeful and incumbent.can_afford(len(hopeful) * incumbent.evaluator.work_per_set) and not incumbent.is_late:
        scores, parts = incumbent.evaluate(np.array(extremes))
        for at, highest in zip(hopeful, scores - parts, strict=True):
            branches[at] = branches[at]._replace(bound=branches[at].ceiling + highest)
    return branches
