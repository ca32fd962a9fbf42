"""What should be changed: the best set of levers within a budget, the cheapest that reaches a value, or a ranking."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf import engines
from plpcf.analyses.search.branching import prove
from plpcf.analyses.search.climbing import climb, swap
from plpcf.analyses.search.contest import Contest
from plpcf.analyses.search.exact import EFFORT_PER_GATE, CompiledJudge, PiecewiseJudge
from plpcf.analyses.search.judge import Judge
from plpcf.analyses.search.merit import Merit
from plpcf.analyses.search.panel import Panel
from plpcf.analyses.search.ranking import Ranking
from plpcf.analyses.search.result import Findings, Remedy
from plpcf.analyses.search.sampled import SampledJudge
from plpcf.base.errors import Error, Source
from plpcf.base.progress import stage
from plpcf.circuit.simplify import Problem
from plpcf.engines.counting.parting import is_entangled
from plpcf.questions import arguments
from plpcf.questions.measure import NotPrecise
from plpcf.questions.pipeline import Session
from plpcf.questions.races import races
from plpcf.questions.resolver import Setting
from plpcf.questions.sampled import SampledMeasure
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import Goal

# Efforts to compile with all the switches, in the nodes of a diagram. Past the first, --estimate samples.
_QUICK_EFFORT, _EFFORT = 3_000_000, 30_000_000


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


def search(session: Session, setting: Setting, brief: Brief) -> Findings:
    panel = Panel(session, setting, brief.objective, brief.patterns)
    merit = Merit(panel, brief.sign)
    target = None if brief.reach is None else brief.sign * brief.reach
    is_ranking = brief.objective is not None and brief.budget is None and target is None
    judge = _judge(panel, merit, is_ranking)
    contest = Contest(panel, merit, judge, brief.budget, target)
    ranking = None
    winner: Remedy | None
    with stage("search") as report:
        if is_ranking:
            ranked = Ranking(panel, contest)
            baseline, ranking, proved = ranked.baseline, ranked.singles, judge.is_exact
            winner = ranking[0] if ranking else baseline
        else:
            proved = _optimise(contest)
            baseline, winner = _before_and_after(panel, contest)
        report(f"{contest.tried:,} sets, {judge.kind}")
    if target is None and (winner is None or winner.value is None):
        panel.figures([()])  # No set gives the objective a value. This says why.
    is_maximized, is_sampled = brief.sign > 0, not judge.is_exact
    return Findings(
        panel.aim.name, is_maximized, winner, baseline, proved, is_sampled, ranking, brief.reach, session.provenance()
    )


def _judge(panel: Panel, merit: Merit, is_ranking: bool) -> Judge:
    measure = panel.measure
    may_sample = isinstance(measure, SampledMeasure)
    if not may_sample:
        try:
            measure.precise_ring()
        except NotPrecise:
            message = "search needs one precise number for each probability"
            hint = "it takes no unknown parts, no fit that the data leave open, and no --confidence"
            raise Error(message, None, f"{hint}; plpcf harm takes all") from None
    may_compile = measure.options.engine in ("auto", "bdd", "elimination") and not (may_sample and races(panel.circuit))
    # Long counts in several worlds are within reach of a single question, but not of a compiled form.
    gates = [gate for amounts in merit.sums for gate in amounts]
    may_compile &= not is_entangled(Problem(panel.circuit, measure.evidence, gates))
    if may_compile:
        with suppress(engines.TooLarge):
            effort = _QUICK_EFFORT if may_sample else _EFFORT + EFFORT_PER_GATE * panel.size
            judge = CompiledJudge(panel, merit.sums, effort)
            if not panel.moves_evidence and np.isnan(judge.means(np.zeros((1, len(panel.levers)), bool))).any():
                measure.evidence_probability()  # It is impossible, and this says which observations clash.
            return judge
    return SampledJudge(panel, merit, is_ranking) if may_sample else PiecewiseJudge(panel, merit.sums, may_compile)


def _optimise(contest: Contest) -> bool:
    """Says whether the contest's best is proved."""
    climb(contest)
    contest.patience += 2 * contest.work  # However hard the model, a proof may take as long as the climb did.
    is_complete = prove(contest)
    swap(contest)
    if contest.best and contest.target is not None:  # Of the cheapest sets, take the best.
        contest.budget, contest.target = contest.best.cost, None
        prove(contest)
        swap(contest)
    return is_complete and contest.judge.is_exact


def _before_and_after(panel: Panel, contest: Contest) -> tuple[Remedy, Remedy | None]:
    """They are asked afresh. Samples that chose a winner flatter it, and the judge's floats are no fractions."""
    sets = [[], *([np.flatnonzero(contest.best.on).tolist()] if contest.best else [])]
    (merit,) = contest.appraise(np.zeros((1, len(panel.levers)), bool)).merits
    values = panel.figures(sets) if math.isfinite(merit) else [None, *panel.figures(sets[1:])]
    baseline, *winners = [panel.remedy(*each) for each in zip(sets, values, strict=True)]
    return baseline, winners[0] if winners else None


def _number(given: Goal) -> float:
    try:
        return float(rational(given.term))
    except Error as error:
        raise error.locate(given.span) from None
