"""What should be changed: the best set of levers within a budget, the cheapest that reaches a value, or a ranking."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.branching import prove
from plpcf.analyses.search.climbing import climb, swap
from plpcf.analyses.search.contest import Contest
from plpcf.analyses.search.judges import Judge, judge_of
from plpcf.analyses.search.merit import Merit
from plpcf.analyses.search.panel import Panel
from plpcf.analyses.search.result import Findings, Remedy
from plpcf.base.errors import Error, Source
from plpcf.base.figures import Figure
from plpcf.base.progress import stage
from plpcf.questions import arguments
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.terms import Goal

_SAMPLED_GATES = 300_000  # Each estimate in a ranking takes a copy of the circuit, so only the leaders may get one.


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
    judge = judge_of(panel, merit.sums)
    target = None if brief.reach is None else brief.sign * brief.reach
    contest = Contest(panel, merit, judge, brief.budget, target)
    if not panel.moves_evidence and np.isnan(judge.means(np.zeros((1, len(panel.levers)), bool))).any():
        panel.measure.evidence_probability()  # It is impossible, and this says which observations clash.
    valuer = _Valuer(panel, contest, judge, brief.sign)
    ranking = None
    winner: Remedy | None
    with stage("search") as report:
        if brief.objective and brief.budget is None and target is None:
            baseline, *singles = valuer.remedies([(), *([lever] for lever in range(len(panel.levers)))], is_ranked=True)
            ranking, proved = tuple(singles), judge.is_exact
            winner = ranking[0] if ranking else baseline
        else:
            proved = _optimise(contest, judge)
            pulled = [np.flatnonzero(contest.best.on).tolist()] if contest.best else []
            baseline, *winners = valuer.remedies([(), *pulled])
            winner = winners[0] if winners else None
        report(f"{contest.tried:,} sets, {judge.kind}")
    if target is None and (winner is None or winner.value is None):
        panel.figures([()])  # No set gives the objective a value. This says why.
    is_maximized, is_sampled = brief.sign > 0, not judge.is_exact
    return Findings(
        panel.aim.name, is_maximized, winner, baseline, proved, is_sampled, ranking, brief.reach, session.provenance()
    )


def _optimise(contest: Contest, judge: Judge) -> bool:
    """Says whether the contest's best is proved."""
    climb(contest)
    is_complete = prove(contest)
    swap(contest)
    if contest.best and contest.target is not None:  # Of the cheapest sets, take the best.
        contest.budget, contest.target = contest.best.cost, None
        prove(contest)
        swap(contest)
    return is_complete and judge.is_exact


class _Valuer:
    """The figures that the user sees."""

    def __init__(self, panel: Panel, contest: Contest, judge: Judge, sign: int) -> None:
        self._panel, self._contest, self._sign = panel, contest, sign
        # Samples that chose a winner flatter it, and the judge's floats are no fractions.
        self._must_ask = not judge.is_exact or panel.measure.options.fractions
        self._most_asked = None if judge.is_exact else 2 + _SAMPLED_GATES // len(panel.circuit.nodes)

    def remedies(self, sets: Sequence[Collection[int]], is_ranked: bool = False) -> list[Remedy]:
        """If ranked, the sets after the first come in the order of their merits."""
        on = np.zeros((len(sets), len(self._panel.levers)), bool)
        for row, pulled in zip(on, sets, strict=True):
            row[list(pulled)] = True
        merits = self._contest.appraise(on).merits.tolist()
        order = list(range(len(sets)))
        if is_ranked:  # Rounded, so that equally good levers come cheapest first, and then as they were written.
            order[1:] = sorted(order[1:], key=lambda at: (-float(f"{merits[at]:.12g}"), self._cost(sets[at])))
        valued = [at for at in order if math.isfinite(merits[at])]
        figures: Sequence[Figure] = [self._sign * merits[at] + 0.0 for at in valued]
        if self._must_ask or not is_ranked:
            valued = valued[: self._most_asked]
            figures = self._panel.figures([sets[at] for at in valued])
        values = dict(zip(valued, figures, strict=True))
        return [Remedy(tuple(self._panel.names(sets[at])), self._cost(sets[at]), values.get(at)) for at in order]

    def _cost(self, pulled: Collection[int]) -> int | float | Fraction:
        cost = sum((self._panel.levers[lever].cost for lever in pulled), Fraction(0))
        if cost.denominator == 1:
            return int(cost)
        return cost if self._panel.measure.options.fractions else float(cost)


def _number(given: Goal) -> float:
    try:
        return float(rational(given.term))
    except Error as error:
        raise error.locate(given.span) from None
