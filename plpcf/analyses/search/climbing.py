"""Quick ways to a good set, which prove nothing. The better it is, the more the bounds can rule out."""

from __future__ import annotations

import numpy as np

from plpcf.analyses.search.contest import Contest
from plpcf.analyses.search.judge import Moves, gain_for_cost


def climb(contest: Contest) -> None:
    _grow(contest)
    if contest.merit.may_help.any():
        _shrink(contest)
    swap(contest)


def _grow(contest: Contest) -> None:
    """From no lever, add the one that gains most for its cost, as long as any gains."""
    on = np.zeros(len(contest.costs), bool)
    (merit,) = contest.enter(on[np.newaxis]).merits
    steps = int(np.sum(np.cumsum(np.sort(contest.costs)) <= contest.budget))  # At most.
    while not contest.is_late and len(levers := np.flatnonzero(contest.options(on, contest.allowance))):
        levers = contest.judge.shortlist(on, levers, contest.costs, steps)
        merits = contest.enter_moves(Moves.of([on], [levers])).merits
        gains = merits - merit if np.isfinite(merit) else np.isfinite(merits).astype(float)
        at = np.lexsort((gains, gain_for_cost(gains, contest.costs[levers])))[-1]
        if gains[at] <= contest.merit.slack(merit):
            return
        on[levers[at]], merit = True, merits[at]


def _shrink(contest: Contest) -> None:
    """From all the levers, drop the one that loses least for its cost. This finds those that only help together."""
    on = np.zeros(len(contest.costs), bool)
    for lever in np.flatnonzero(contest.merit.may_help):
        on[lever] = not contest.rivals[lever, on].any()
    count = int(on.sum())
    if not contest.can_afford(count * contest.judge.work_of(1, count)):
        return
    (merit,) = contest.enter(on[np.newaxis]).merits
    while np.isfinite(merit) and on @ contest.costs > max(contest.allowance, 0) and not contest.is_late:
        levers = np.flatnonzero(on & (contest.costs > 0))
        merits = contest.enter_moves(Moves.of([on], [levers])).merits
        at = np.lexsort((contest.costs[levers], gain_for_cost(merits - merit, contest.costs[levers])))[-1]
        on[levers[at]], merit = False, merits[at]


def swap(contest: Contest) -> None:
    """Add, drop or exchange one lever of the best set, as long as that improves it."""
    settled = None
    while (best := contest.best) is not settled and best and not contest.is_late:
        settled = best
        dropping = Moves.of([best.on], [np.flatnonzero(best.on)])
        contest.enter_moves(dropping)
        bases = [best.on, *dropping.sets()]
        adding = Moves.of(bases, [np.flatnonzero(contest.options(on, contest.budget)) for on in bases])
        if contest.best is best and contest.can_afford(contest.judge.work_of(len(bases), len(adding.levers))):
            contest.enter_moves(adding)
