"""Arithmetic over `prob(Goal | Given)` and `expect(Expression | Given)`, which are called statistics here."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.circuit.gates import NEVER
from plpcf.grounding.reasoner import Worlds
from plpcf.measures.measure import Expectation, Value
from plpcf.questions.resolver import Resolver
from plpcf.syntax import arithmetic
from plpcf.syntax.goals import TOTALS, free_variables, map_totals
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import (
    AND,
    NOT,
    Goal,
    Signature,
    Struct,
    Term,
    conjunction,
    links,
    matches,
    subterms,
    variables,
)

# Applies a named function other than + - * and / to values that are no plain numbers. See `Measure.apply`.
Apply = Callable[[Callable[..., Fraction], str, Sequence[Value]], Value]

_OPERATIONS: dict[Signature, Callable[..., Value]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("-", 1): operator.neg,
    ("+", 1): lambda value: value,
}


class Probability(NamedTuple):
    goal: Goal
    given: Goal

    def goals(self) -> list[Goal]:
        return [self.goal]

    def grounded(self, worlds: Worlds) -> Expectation:
        return Expectation.probability(worlds.gate(self.goal), worlds.gate(self.given))


class Mean(NamedTuple):
    """The expectation of arithmetic over counts and sums."""

    expression: Goal
    counted: dict[Struct, Goal]  # The goal of each `count` and `sum`.
    given: Goal

    def goals(self) -> list[Goal]:
        return list(self.counted.values())

    def grounded(self, worlds: Worlds) -> Expectation:
        from plpcf.grounding import totals

        def measured(total: Struct) -> Term:
            goal = self.counted[total]
            amount = total.args[0] if total.name == "sum" else 1
            template = Struct("item", (amount, Struct("instance", tuple(free_variables(goal.term)))))
            answers = [(item, gate) for item, gate in worlds.solve(goal, template) if gate != NEVER]
            return totals.measured(total.name, answers)

        try:
            amounts = totals.amounts_of(worlds.circuit, map_totals(self.expression.term, measured))
        except Error as error:
            raise error.locate(self.expression.span) from None
        return Expectation(amounts, worlds.gate(self.given))


def sides(formula: Struct) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The goals before and after the bar in `P(a, b | c, d)`, where commas also separate the arguments."""
    before: list[Term] = []
    after: list[Term] = []
    for argument in formula.args:
        if not after and matches(argument, "|", 2):
            before += links(AND, argument.args[0])
            after += links(AND, argument.args[1])
        else:
            (after or before).extend(links(AND, argument))
    return tuple(before), tuple(after)


def statistics_in(expression: Term) -> list[Struct]:
    """Each `prob` and `expect` of an expression."""
    if type(expression) is not Struct or not expression.args:
        return []
    if expression.name in ("prob", "expect"):
        return [expression]
    return [statistic for argument in expression.args for statistic in statistics_in(argument)]


def resolved(expressions: Iterable[Goal], resolver: Resolver) -> dict[Term, Probability | Mean]:
    """Each statistic of the expressions, with its goals resolved."""
    found: dict[Term, Probability | Mean] = {}
    for expression, span in expressions:
        for statistic in statistics_in(expression):
            if statistic.world:
                hint = "put the prime on the goal inside it, as in prob(dead') or expect(count(ill'(_)))"
                raise Error(f"{statistic.name} cannot have a prime", span.at(statistic.name), hint)
            subject, conditions = map(conjunction, sides(statistic))
            given = resolver.goal_without_rows(conditions, span)
            if statistic.name == "prob":
                found[statistic] = Probability(resolver.goal_without_rows(subject, span), given)
            else:
                found[statistic] = _mean(Goal(subject, span), given, resolver)
    return found


def goals_of(statistics: Mapping[Term, Probability | Mean]) -> list[Goal]:
    return [goal for each in statistics.values() for goal in (*each.goals(), each.given)]


def _mean(expression: Goal, given: Goal, resolver: Resolver) -> Mean:
    from plpcf.transform.desugar.counting import unlisted_instances

    span = expression.span
    counted: dict[Struct, Goal] = {}

    def noted(total: Struct) -> Term:
        goal = Struct("call", total.args[-1:], total.world) if total.world else total.args[-1]
        counted[total] = resolver.goal_without_rows(goal, span, total.args[0] if total.name == "sum" else 1)
        if matches(counted[total].term, NOT, 1) and variables(counted[total].term):
            raise unlisted_instances(goal, span)
        return 0

    for part in subterms(map_totals(expression.term, noted)):
        if type(part) is Struct and part.signature not in arithmetic.FUNCTIONS and part.name[:1] != "$":
            hint = "write expect(count(Goal)) or expect(sum(X, Goal)); for the chance of a goal, write prob(Goal)"
            raise Error(f"expect takes arithmetic over count and sum, and {key(part)} is none", span, hint)
    return Mean(expression, counted, given)


def evaluate(
    expression: Term,
    known: Mapping[Term, Value],
    number: Callable[[Fraction], Value],
    span: Span,
    apply: Apply | None = None,
) -> Value:
    """The value of an expression, given that of each statistic in it. `number` converts constants."""

    def value_of(term: Term) -> Value:
        if term in known:
            if known[term] is None:
                raise Error(f"the condition of {show(term)} is impossible")
            return known[term]
        if type(term) is Struct and term.signature in TOTALS:
            raise Error(f"{show(term)} depends on chance", None, f"write expect({show(term)})")
        if type(term) is not Struct or not term.args or term.name[:1] == "$":
            return number(arithmetic.rational(term))
        if not any(type(part) is Struct and (part in known or part.signature in TOTALS) for part in subterms(term)):
            return number(arithmetic.rational(term))
        return applied(term, [value_of(argument) for argument in term.args])

    def applied(term: Struct, values: list[Value]) -> Value:
        def function(*numbers: Fraction) -> Fraction:
            return arithmetic.finite(arithmetic.apply(term, numbers), term)

        if all(isinstance(value, Decimal | Fraction) for value in values):
            return number(function(*map(Fraction, values)))
        if term.signature in _OPERATIONS:
            return _OPERATIONS[term.signature](*values)
        if apply is None:
            raise Error(f"{term.name} cannot be used here: only + - * and / can")
        return apply(function, term.name, values)

    try:
        return value_of(expression)
    except ZeroDivisionError:
        raise Error(f"cannot compute {show(expression)}: division by zero", span) from None
    except Error as error:
        raise error.locate(span) from None
