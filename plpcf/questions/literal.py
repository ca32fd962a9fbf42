"""The literal road: a question's twin program as plain ProbLog, and what ProbLog itself answers to it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from plpcf import transform
from plpcf.base.errors import Error, Span
from plpcf.base.progress import stage
from plpcf.circuit.weights import first_unknown
from plpcf.questions import quantities
from plpcf.questions.pipeline import Session
from plpcf.questions.quantities import Mean, Probability
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.goals import TOTALS, map_totals
from plpcf.syntax.numbers import as_decimal, exact
from plpcf.syntax.printer import key
from plpcf.syntax.terms import NOT, TRUE, Goal, Struct, Term, Var, conjunction, is_ground, matches, subterms
from plpcf.syntax.unify import Bindings, match, substitute, subsumes
from plpcf.transform.export import Listing, export, needs_named_choices

Statistic = Probability | Mean
_VALUE = Var("_#value")


def listing(session: Session, setting: Setting, queries: Sequence[Goal]) -> Listing:
    session.resolver.check_spelling(setting, queries)
    reasoner, (evidence, interventions) = session.coupled(setting, queries)
    program, goals = reasoner.program, [*evidence, *queries]
    if session.reasoner.is_partly_known:
        hint = "--witness DIR writes precise models that attain the bounds, and each of those has a twin"
        raise Error("a partly known model has no twin in plain ProbLog", first_unknown(program.clauses), hint)
    session.semantics.require_settled(lambda: reasoner.worlds(interventions, goals))

    # Only the predicates that are copied need named choices. The others are printed as they were written.
    copied = program.dependents({intervention.target.signature for intervention in interventions})
    policies = [Goal(intervention.goal, intervention.span) for intervention in interventions]
    named = None if needs_named_choices(program, goals + policies) else copied
    twin = transform.twin(transform.structural(program, named), interventions, goals)
    # Plain ProbLog cannot refuse an answer that a guard cannot decide, or that covers others. So look for one now.
    if twin.guards or not all(is_ground(intervention.target) for intervention in interventions):
        worlds = reasoner.worlds(interventions, goals)
        for goal in goals:
            _refuse_covered([instance for instance, _ in worlds.instances(goal)], goal.span)
    return export(twin, evidence, queries)


def _refuse_covered(instances: list[Term], span: Span) -> None:
    """ProbLog would weigh `safe(bob)` without the proofs of `safe(_)`."""
    general = [instance for instance in instances if not is_ground(instance)]
    for pattern in general:
        if any(other != pattern and subsumes(pattern, other) for other in instances):
            message = f"ProbLog cannot list the instances of {key(pattern)}, which holds of any term"
            raise Error(message, span, "ask for ground instances")


def goals_for(statistics: Collection[Statistic]) -> list[Goal]:
    """The queries from whose answers some `prob`s and `expect`s follow."""
    goals = [_joint(goal, each.given) for each in statistics for goal in _summed_over(each)]
    return goals + [each.given for each in statistics if each.given.term != TRUE]


def _joint(goal: Goal, given: Goal) -> Goal:
    return goal if given.term == TRUE else Goal(conjunction([goal.term, given.term]), goal.span)


def _summed_over(statistic: Statistic) -> list[Goal]:
    """A linear expression needs only the marginals of what it counts. Any other needs its whole distribution."""
    if isinstance(statistic, Probability) or _is_linear(statistic.expression.term):
        return statistic.goals()

    def resolved(total: Struct) -> Term:
        return total._replace(args=(*total.args[:-1], statistic.counted[total].term))

    expression, span = statistic.expression
    return [Goal(Struct("is", (_VALUE, map_totals(expression, resolved))), span)]


def _is_linear(term: Term) -> bool:
    if type(term) is not Struct or term.signature in TOTALS or _is_constant(term):
        return True
    is_scaled = (matches(term, "*", 2) and _is_constant(term.args[0])) or (
        term.signature in (("*", 2), ("/", 2)) and _is_constant(term.args[1])
    )
    return (is_scaled or term.name in ("+", "-")) and all(map(_is_linear, term.args))


def _is_constant(term: Term) -> bool:
    return not any(type(part) is Struct and part.signature in TOTALS for part in subterms(term))


class ProblogAnswers:
    """What ProbLog says of some goals and statistics. Nothing is done to it but naming, adding and dividing."""

    def __init__(self, session: Session, setting: Setting, goals: Sequence[Goal]) -> None:
        from plpcf.grounding.problog.literal import run

        span = next((goal.span for goal in (*goals, *setting.evidence)), session.sources[0].whole())
        if session.options.fractions:
            raise Error("ProbLog computes with floats, so -k problog cannot give fractions", span)
        self._listing = listing(session, setting, goals)
        with stage("problog"):
            try:
                self._answers, self.evidence = run(self._listing.text, session.options.allow_python)
            except Error as error:
                raise error.locate(span) from None

    def instances(self, goal: Goal) -> list[tuple[Term, float]]:
        """The instances of a goal, or the goal itself if it has none."""
        return [(substitute(goal.term, bindings), value) for bindings, value in self._matches(goal)]

    def values(self, statistics: Mapping[Term, Statistic]) -> dict[Term, Decimal | None]:
        """None where the condition is impossible."""
        return {term: self._value(statistic) for term, statistic in statistics.items()}

    def _matches(self, goal: Goal) -> list[tuple[Bindings, float]]:
        asked = self._listing.queries[goal.term]
        if is_ground(asked):
            return [({}, self._answers[asked])]
        found = []
        for answer, value in self._answers.items():
            bindings: Bindings = {}
            if match(asked, answer, bindings):
                found.append(({name: term for name, term in bindings.items() if type(term) is not Var}, value))
        # A goal that has no instances comes back as it was asked, and so does one that holds of every term.
        nothing = 1.0 if matches(asked, NOT, 1) else 0.0
        found = [(bindings, value) for bindings, value in found if bindings or value != nothing]
        _refuse_covered([substitute(goal.term, bindings) for bindings, _ in found], goal.span)
        return found or [({}, nothing)]

    def _value(self, statistic: Statistic) -> Decimal | None:
        given = statistic.given
        whole = Fraction(1) if given.term == TRUE else self._sum(1, given)
        if not whole:
            return None
        goals = [_joint(goal, given) for goal in _summed_over(statistic)]
        if isinstance(statistic, Probability):
            return as_decimal(self._sum(1, goals[0]) / whole)
        expression, span = statistic.expression
        if not _is_linear(expression):
            return as_decimal(self._sum(_VALUE, goals[0]) / whole)
        means: dict[Term, Decimal] = {
            total: as_decimal(self._sum(total.args[0] if total.name == "sum" else 1, goal) / whole)
            for total, goal in zip(statistic.counted, goals, strict=True)
        }
        return evaluate(expression, means, span)

    def _sum(self, amount: Term, goal: Goal) -> Fraction:
        """The amount of each instance, weighed by its probability."""
        try:
            terms = [rational(substitute(amount, each)) * exact(value) for each, value in self._matches(goal) if value]
        except Error as error:
            raise error.locate(goal.span) from None
        return sum(terms, Fraction(0))


def evaluate(expression: Term, known: Mapping[Term, Decimal | None], span: Span) -> Decimal:
    return quantities.evaluate(expression, known, as_decimal, span)
