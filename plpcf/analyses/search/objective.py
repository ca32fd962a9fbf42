"""What a search is to raise or lower: arithmetic over statistics of the first what-if world."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from plpcf.analyses.harm import decision
from plpcf.base.errors import Error
from plpcf.grounding.worlds import Worlds
from plpcf.measures.measure import Expectation
from plpcf.questions import quantities, sorting
from plpcf.questions.pipeline import Session
from plpcf.questions.quantities import Mean, Probability
from plpcf.syntax.arithmetic import FUNCTIONS
from plpcf.syntax.goals import TOTALS
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Goal, Struct, Term, subterms
from plpcf.transform import Intervention


class TotalUtility(NamedTuple):
    """The expected sum of `utility/2`, which is what a DTProbLog program maximises."""

    utilities: list[decision.Utility]
    given: Goal

    def goals(self) -> list[Goal]:
        return [goal for utility in self.utilities for goal in (utility.literal, utility.condition)]

    def grounded(self, worlds: Worlds) -> Expectation:
        return Expectation(decision.amounts_of(worlds, self.utilities))


ObjectiveStatistic: TypeAlias = Probability | Mean | TotalUtility


class SearchObjective(NamedTuple):
    name: str
    expression: Goal
    statistics: Mapping[Term, ObjectiveStatistic]

    def goals(self) -> list[Goal]:
        return [goal for each in self.statistics.values() for goal in (*each.goals(), each.given)]


def objective_of(session: Session, asked: Goal | None, interventions: Sequence[Intervention]) -> SearchObjective:
    return _stated(session, asked) if asked else _utility(session, interventions)


def _stated(session: Session, asked: Goal) -> SearchObjective:
    """A goal stands for its probability, and a count for its expectation. With no prime at all, it gets one."""
    term, span = asked
    resolver, defined = session.resolver, session.program.definitions
    is_own = type(term) is Struct and term.signature in defined
    expression = asked
    if not is_own and key(term) in (named := sorting.declared_quantities(session)):
        expression = named[key(term)]
    elif is_own or not sorting.is_quantity(session, term):
        expression = Goal(Struct("expect" if not is_own and _is_total(term) else "prob", (term,)), span)
    objective = SearchObjective(key(term), expression, quantities.resolved([expression], resolver))
    if not all(resolver.is_actual(goal.term) for goal in objective.goals()):
        return objective

    def primed(goal: Goal) -> Goal:
        return Goal(resolver.within(goal.term, 1), goal.span)

    statistics: dict[Term, ObjectiveStatistic] = {}
    for name, each in objective.statistics.items():
        if isinstance(each, Mean):
            counted = {total: primed(goal) for total, goal in each.counted.items()}
            statistics[name] = Mean(each.expression, counted, primed(each.given))
        elif isinstance(each, Probability):
            statistics[name] = Probability(primed(each.goal), primed(each.given))
    return objective._replace(statistics=statistics)


def _utility(session: Session, interventions: Sequence[Intervention]) -> SearchObjective:
    rules = session.program.definitions.get(("utility", 2))
    if not rules:
        hint = "say what it is for with --maximize or --minimize (maximize= in Python), or state utility/2"
        raise Error("the search has no objective", session.program.sources[0].end(), hint)
    (utilities,) = decision.utilities_of(session, [decision.Option("", 1, list(interventions))])
    span = rules[0].span
    name = Struct("utility")
    return SearchObjective(name.name, Goal(name, span), {name: TotalUtility(utilities, Goal(TRUE, span))})


def _is_total(term: Term) -> bool:
    """Whether it is arithmetic over counts and sums, and no comparison of them."""
    has_totals = any(type(part) is Struct and part.signature in TOTALS for part in subterms(term))
    return has_totals and type(term) is Struct and term.signature in {*TOTALS, *FUNCTIONS}
