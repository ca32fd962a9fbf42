"""The probabilities of causation of many true-or-false variables, for the price of two rankings of levers.

To give a variable the value that it has changes nothing. So where the outcome holds, do(not x) can only undo it if x
holds, and the necessity of x is P(not y under do(not x) | y) / P(x | y). Sufficiency is its mirror image, and the
probability of both is the sum of their numerators, each times the chance of its condition.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.blame.result import PROBABILITIES, Figures
from plpcf.analyses.blame.variables import Candidate
from plpcf.analyses.switches.evaluator import Moves
from plpcf.analyses.switches.exact import exact_evaluator
from plpcf.analyses.switches.twin import SwitchedTwin, with_switches
from plpcf.base.figures import plain
from plpcf.base.progress import stage
from plpcf.measures.measure import Expectation
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.terms import Goal, negation

_LEAST_CONDITION = 1e-100  # The numerators are floats, so under a rarer condition they might have become 0.


class _Reversal(NamedTuple):
    """Given an event: the chance that a row's value holds, and that its opposite would have undone the event."""

    holds: Decimal = Decimal(0)
    undone: Decimal = Decimal(0)

    @property
    def share(self) -> float | None:
        return min(float(self.undone / self.holds), 1.0) if self.holds else None


def together(session: Session, setting: Setting, outcome: Goal, rows: Sequence[Candidate]) -> dict[Candidate, Figures]:
    """The figures of all the rows but those whose conditions are too rare. The model must be precise."""
    measure = pose(session, setting, [outcome])
    happened = measure.worlds.gate(outcome)
    chance, other_chance = measure.expectations([Expectation.probability(gate) for gate in (happened, -happened)])
    assert chance is not None and other_chance is not None

    needed = enough = [_Reversal()] * len(rows)
    if chance:
        with stage("necessity"):
            needed = _reversals(session, setting, outcome, rows)
    if other_chance:
        with stage("sufficiency"):
            opposites = [Candidate(variable, *variable.others(value)) for variable, value in rows]
            enough = _reversals(session, setting, Goal(negation(outcome.term), outcome.span), opposites)

    found: dict[Candidate, Figures] = {}
    for row, one, other in zip(rows, needed, enough, strict=True):
        if not any(0 < each.holds < _LEAST_CONDITION for each in (one, other)):
            both = plain(min(chance * one.undone + other_chance * other.undone, Decimal(1)))
            found[row] = dict(zip(PROBABILITIES, (one.share, other.share, both), strict=True))
    return found


def _reversals(session: Session, setting: Setting, event: Goal, rows: Sequence[Candidate]) -> list[_Reversal]:
    setting = setting._replace(evidence=(*setting.evidence, event))
    values = [Goal(row.value, event.span) for row in rows]
    measure = pose(session, setting, values)
    holds = measure.expectations([Expectation.probability(measure.worlds.gate(value)) for value in values])

    levers = [variable.set_to(variable.others(value)[0], 1, event.span) for variable, value in rows]
    switched, interventions, coins = with_switches(session, session.program.clauses, levers)
    again = Goal(session.resolver.within(event.term, 1), event.span)
    measure = pose(switched, setting._replace(interventions=interventions), [again, *coins])
    fails = -measure.worlds.gate(again)
    twin = SwitchedTwin(switched.semantics, measure, [measure.worlds.gate(coin) for coin in coins], [fails])
    undone = np.zeros(len(rows))
    if twin.matters.any():
        evaluator = exact_evaluator(twin, [{fails: Fraction(1)}])
        undone[twin.matters] = evaluator.means_after(Moves.singles(twin.matters))[:, 0]
    return [_Reversal(own or Decimal(0), Decimal(max(chance, 0))) for own, chance in zip(holds, undone, strict=True)]
