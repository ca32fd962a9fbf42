"""Arithmetic over `prob(Goal)` and `prob(Goal | Given)`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from plpcf.base.errors import Error, Span
from plpcf.circuit import weights
from plpcf.questions.resolver import Resolver
from plpcf.syntax.printer import show
from plpcf.syntax.terms import AND, TRUE, Goal, Struct, Term, conjunction, links, matches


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


def probabilities_in(expression: Term) -> dict[Term, tuple[Term, Term]]:
    """Each `prob` in an expression, with its goal and its condition."""
    if type(expression) is not Struct:
        return {}
    if expression.name == "prob" and expression.args:
        goal, given = sides(expression)
        return {expression: (conjunction(goal), conjunction(given) if given else TRUE)}
    return {term: parts for argument in expression.args for term, parts in probabilities_in(argument).items()}


def goals_in(expressions: Iterable[Goal], resolver: Resolver) -> dict[Term, tuple[Goal, Goal]]:
    """The goal and the condition of each `prob` in the expressions, resolved."""
    return {
        term: (resolver.goal(goal, span), resolver.goal(given, span))
        for expression, span in expressions
        for term, (goal, given) in probabilities_in(expression).items()
    }


def evaluate(
    expression: Term, known: Mapping[Term, Any], number: Callable[[Fraction], Any], span: Span, apply: Any = None
) -> Any:
    """The value of an expression, given that of each `prob` in it. `number` converts constants."""
    if expression in known:
        if known[expression] is None:
            raise Error(f"the condition of {show(expression)} is impossible", span)
        return known[expression]
    try:
        if not probabilities_in(expression):
            return number(weights.evaluate(expression))
        assert type(expression) is Struct
        values = [evaluate(argument, known, number, span, apply) for argument in expression.args]
        if all(isinstance(value, Decimal | Fraction) for value in values):
            return number(weights.apply(expression, [Fraction(value) for value in values]))
        if expression.signature not in weights.OPERATIONS and apply:
            return apply(lambda *numbers: weights.apply(expression, list(numbers)), expression.name, values)
        if expression.signature not in weights.OPERATIONS:
            raise Error(
                f"{expression.name} has no bounds here: on a partly known model, a quantity may use + - * and /"
            )
        return weights.OPERATIONS[expression.signature](*values)
    except ZeroDivisionError:
        raise Error(f"cannot compute {show(expression)}: division by zero", span) from None
    except Error as error:
        raise error.locate(span) from None
