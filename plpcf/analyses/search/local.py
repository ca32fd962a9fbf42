"""Local search, which is quick and proves nothing. The better its set, the more the bounds can rule out."""

from __future__ import annotations

import numpy as np

from plpcf.analyses.search.incumbent import Incumbent
from plpcf.analyses.search.score import gain_for_cost
from plpcf.analyses.switches.evaluator import Moves

_USUAL_STEPS = 50
_SHARE_OF_LEAD = 0.05
_SURPRISE = 2  # Levers may be dropped together if they lose up to so many times what they lose apart.


def climb(incumbent: Incumbent) -> None:
    _grow(incumbent)
    if incumbent.score.may_help.any() and incumbent.score.ceiling > incumbent.bar:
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
    """From all the levers, drop those that lose least for their cost. This finds those that only help together.

    Many are dropped at once, as long as they lose together about what they lose apart, or little of their lead
    over the best set so far.
    """
    costs = incumbent.costs
    on = np.zeros(len(costs), bool)
    for lever in np.flatnonzero(incumbent.score.may_help & incumbent.matters).tolist():
        on[lever] = not on[incumbent.rivals_of(lever)].any()
    count = int(on.sum())
    if not incumbent.can_afford(min(count, _USUAL_STEPS) * incumbent.evaluator.work_of(1, count)):
        return
    (score,) = incumbent.offer(on[np.newaxis]).total
    while np.isfinite(score) and not incumbent.is_late and (excess := on @ costs - max(incumbent.allowance, 0)) > 0:
        levers = np.flatnonzero(on & (costs > 0))
        if not incumbent.can_afford(incumbent.evaluator.work_of(1, len(levers))):
            return
        gains = incumbent.offer_moves(Moves.of([on], [levers])).total - score
        order = np.lexsort((costs[levers], gain_for_cost(gains, costs[levers])))[::-1]
        most = max(int(np.sum(np.cumsum(costs[levers[order]]) <= excess / 2)), 1)
        sizes = [most >> halvings for halvings in range(most.bit_length())]
        smaller = np.tile(on, (len(sizes), 1))
        for own, size in zip(smaller, sizes, strict=True):
            own[levers[order[:size]]] = False
        scores = incumbent.offer(smaller).total
        apart = np.cumsum(np.minimum(gains[order], 0))[np.subtract(sizes, 1)]
        lead = score - incumbent.bar if np.isfinite(incumbent.bar) else 0
        spare = max(lead * _SHARE_OF_LEAD, incumbent.score.slack(score))
        is_fair = scores - score >= _SURPRISE * apart - spare
        is_fair[-1] = True  # That is one lever alone.
        on, score = smaller[is_fair.argmax()], scores[is_fair.argmax()]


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
