"""What should be changed: the best set of levers within a budget, the cheapest that reaches a value, or a ranking.

A `Task` puts all the levers into one twin. An evaluator gives the means of sums in it under any sets of levers, and a
`Score` turns those into the objective. Local search then finds a good set, and branch and bound rules out the others.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.branch_and_bound import prove
from plpcf.analyses.search.incumbent import Incumbent
from plpcf.analyses.search.local import climb, swap
from plpcf.analyses.search.ranking import rank
from plpcf.analyses.search.result import Findings, Remedy
from plpcf.analyses.search.sampled import SampledEvaluator
from plpcf.analyses.search.score import Score
from plpcf.analyses.search.task import Task
from plpcf.analyses.switches.exact import exact_evaluator, is_far_from_quick, quick_evaluator
from plpcf.base.errors import Error, Source
from plpcf.base.progress import stage
from plpcf.measures.measure import NotPrecise
from plpcf.questions import arguments
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import Goal


class Brief(NamedTuple):
    """What is asked of a search. With no objective, it is to maximise the total of `utility/2`."""

    objective: Goal | None
    sign: int  # 1 to maximise, and -1 to minimise.
    patterns: Sequence[Goal]
    budget: Fraction | None
    reach: float | None

    @classmethod
    def of(cls, maximize: object, minimize: object, levers: object, budget: object, reach: object, depth: int) -> Brief:
        """From what a caller gives, where None is for what is not given."""
        objective = None if maximize is None else arguments.goal(maximize, "maximize", depth)
        if minimize is not None:
            objective = arguments.goal(minimize, "minimize", depth)
            if maximize is not None:
                raise Error("a search has one objective, to maximize or to minimize", objective.span)
        patterns = [arguments.goal(each, "lever", depth) for each in arguments.several(levers)]
        for role, given in ("budget", budget), ("reach", reach):
            if "%" in str(given):  # Prolog would take it for the start of a comment.
                raise Error(f"{role} takes a plain number", Source(f"<{role}>", str(given)).whole(), "75% is 0.75")
        limit = None if budget is None else arguments.non_negative(budget, "budget")
        target = None if reach is None else _number(arguments.goal(reach, "reach", depth))
        return cls(objective, 1 if minimize is None else -1, patterns, limit, target)

    @property
    def is_ranking(self) -> bool:
        return self.objective is not None and self.budget is None and self.reach is None


def search(session: Session, setting: Setting, brief: Brief) -> Findings:
    task = Task(session, setting, brief.objective, brief.patterns)
    may_sample = task.semantics.may_sample
    may_prove = not brief.is_ranking and not (may_sample and is_far_from_quick(task.twin))
    score = Score(task, brief.sign, may_prove)
    if may_sample:
        evaluator = quick_evaluator(task.twin, score.sums) or SampledEvaluator(task.twin, score, brief.is_ranking)
    else:
        _require_precise(task)
        evaluator = exact_evaluator(task.twin, score.sums)
    ranking = None
    winner: Remedy | None
    with stage("search") as report:
        report(evaluator.kind)
        if brief.is_ranking:
            baseline, ranking = rank(task, score, evaluator)
            winner = ranking[0] if ranking else baseline
            is_complete = True
        else:
            target = None if brief.reach is None else brief.sign * brief.reach
            incumbent = Incumbent(task, score, evaluator, brief.budget, target)
            has_baseline = _has_baseline(task, incumbent)
            is_complete = _optimise(incumbent)
            baseline, winner = _before_and_after(task, incumbent, has_baseline)
            report(f"{incumbent.tried:,} sets")
    if brief.reach is None and (winner is None or winner.value is None):
        task.figures([()])  # No set gives the objective a value. This says why.
    return Findings(
        objective=task.objective.name,
        is_maximized=brief.sign > 0,
        winner=winner,
        baseline=baseline,
        proved=is_complete and evaluator.is_exact,
        is_sampled=not evaluator.is_exact,
        ranking=ranking,
        reach=brief.reach,
        provenance=session.provenance(),
    )


def _require_precise(task: Task) -> None:
    try:
        task.twin.measure.precise_ring()
    except NotPrecise:
        message = "search needs one precise number for each probability"
        hint = "it takes no unknown parts, no fit that the data leave open, and no --confidence; plpcf harm takes all"
        raise Error(message, None, hint) from None


def _has_baseline(task: Task, incumbent: Incumbent) -> bool:
    """Whether the objective has a value with no lever pulled. Evidence that no lever can make possible is an error."""
    (score,) = incumbent.evaluate(np.zeros((1, len(task.levers)), bool)).total
    if not math.isfinite(score) and not task.twin.moves_evidence:
        task.twin.measure.evidence_probability()
    return math.isfinite(score)


def _optimise(incumbent: Incumbent) -> bool:
    """Says whether every better set has been ruled out."""
    climb(incumbent)
    incumbent.max_work += 2 * incumbent.work  # However hard the model, a proof may take as long as the climb did.
    is_complete = prove(incumbent)
    swap(incumbent)
    if incumbent.best and incumbent.target is not None:  # Of the cheapest sets, take the best.
        incumbent.budget, incumbent.target = incumbent.best.cost, None
        prove(incumbent)
        swap(incumbent)
    return is_complete


def _before_and_after(task: Task, incumbent: Incumbent, has_baseline: bool) -> tuple[Remedy, Remedy | None]:
    """They are asked afresh. Samples that chose a winner flatter it, and an evaluator's floats are no fractions."""
    if incumbent.best is None:
        return task.remedy([], task.figures([[]])[0] if has_baseline else None), None
    pulled = np.flatnonzero(incumbent.best.on).tolist()
    before, after = task.figures([[], pulled]) if has_baseline else (None, *task.figures([pulled]))
    return task.remedy([], before), task.remedy(pulled, after)


def _number(given: Goal) -> float:
    try:
        return float(rational(given.term))
    except Error as error:
        raise error.locate(given.span) from None
