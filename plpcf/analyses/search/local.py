"""Local search, which is quick and proves nothing. The better its set, the more the bounds can rule out."""

from __future__ import annotations

import numpy as np

from plpcf.analyses.search.incumbent import Incumbent
from plpcf.analyses.search.score import gain_for_cost
from plpcf.analyses.switches.evaluator import Moves


def climb(incumbent: Incumbent) -> None:
    _grow(incumbent)
    if incumbent.score.may_help.any():
        _shrink(incumbent)
    swap(incumbent)


def _grow(incumbent: Incumbent) -> None:
    """From no lever, add the one that gains most for its cost, as long as any gains."""
    on = np.zeros(len(incumbent.costs), bool)
    (score,) = incumbent.offer(on[np.newaxis]).total
    steps = int(np.sum(np.cumsum(np.sort(incumbent.costs)) <= incumbent.budget))  # At most.
    while not incumbent.is_late and len(levers := np.flatnonzero(incumbent.options(on, incumbent.allowance))):
        levers = incumbent.evaluator.shortlist(on, levers, incumbent.costs, steps)
        scores = incumbent.offer_moves(Moves.of([on], [levers])).total
        gains = scores - score if np.isfinite(score) else np.isfinite(scores).astype(float)
        at = np.lexsort((gains, gain_for_cost(gains, incumbent.costs[levers])))[-1]
        if gains[at] <= incumbent.score.slack(score):
            return
        on[levers[at]], score = True, scores[at]


def _shrink(incumbent: Incumbent) -> None:
    """From all the levers, drop the one that loses least for its cost. This finds those that only help together."""
    on = np.zeros(len(incumbent.costs), bool)
    for lever in np.flatnonzero(incumbent.score.may_help).tolist():
        on[lever] = not on[incumbent.rivals_of(lever)].any()
    count = int(on.sum())
    if not incumbent.can_afford(count * incumbent.evaluator.work_of(1, count)):
        return
    (score,) = incumbent.offer(on[np.newaxis]).total
    while np.isfinite(score) and on @ incumbent.costs > max(incumbent.allowance, 0) and not incumbent.is_late:
        levers = np.flatnonzero(on & (incumbent.costs > 0))
        scores = incumbent.offer_moves(Moves.of([on], [levers])).total
        at = np.lexsort((incumbent.costs[levers], gain_for_cost(scores - score, incumbent.costs[levers])))[-1]
        on[levers[at]], score = False, scores[at]


def swap(incumbent: Incumbent) -> None:
    """Add, drop or exchange one lever of the best set, as long as that improves it."""
    settled = None
    while (best := incumbent.best) is not settled and best and not incumbent.is_late:
        settled = best
        dropping = Moves.of([best.on], [np.flatnonzero(best.on)])
        incumbent.offer_moves(dropping)
        bases = [best.on, *dropping.sets()]
        adding = Moves.of(bases, [np.flatnonzero(incumbent.options(on, incumbent.budget)) for on in bases])
        if incumbent.best is best and incumbent.can_afford(incumbent.evaluator.work_of(len(bases), len(adding.levers))):
            incumbent.offer_moves(adding)
