"""Parameters that are only known to lie in an interval.

An annotation that is linear in such a parameter is a mixture of its values at the two ends. One clause holds the
unknown share of the upper end, so that all the uses are tied, and each use tosses that coin afresh.

:- parameter(rate, [0.2, 0.4]).     [0,1]::rate_high(_).
rate/2::ill.                        0.2/2::ill :- \\+rate_high(use(1)).
                                    0.4/2::ill :- rate_high(use(1)).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from plpcf.base.errors import Error, LimitError, Span
from plpcf.syntax.arithmetic import PARAMETER
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Struct, Term, Var, list_items, make_list, negation
from plpcf.transform.annotations import named, parameters_in, with_values
from plpcf.transform.program import Program
from plpcf.transform.worlds.choices import choice_variables

_MAX_IN_A_CLAUSE = 10  # A clause is copied for each corner of its parameters' box.


class Range(NamedTuple):
    name: Struct
    ends: tuple[Term, ...]
    span: Span


def with_tied_intervals(program: Program, unknown: Mapping[Struct, Range]) -> Program:
    if not unknown:
        return program
    suffix = program.fresh("_high")
    coins = {name: Struct(name.name + suffix, name.args) for name in unknown}
    clauses = []
    for position, clause in enumerate(program.clauses):
        used = [unknown[name] for name in parameters_in(*clause.weights) if name in unknown]
        clauses += _corners(clause, position, used, coins) if used else [clause]
    for name, coin in coins.items():
        head = Struct(coin.name, (*coin.args, Var("_#use")))
        clauses.append(Clause((head,), (make_list((0, 1)),), (), unknown[name].span))
    return program.rewritten(clauses, [coin.name for coin in coins.values()])


def _corners(clause: Clause, position: int, used: list[Range], coins: Mapping[Struct, Struct]) -> list[Clause]:
    if len(used) > _MAX_IN_A_CLAUSE:
        raise LimitError(f"a clause may use up to {_MAX_IN_A_CLAUSE} parameters that are intervals", clause.span)
    use = Struct("use", (position, *choice_variables(clause)))
    ends = []
    for parameter in used:
        name = parameter.name
        if any(_degree(weight, name) > 1 or list_items(weight) for weight in clause.weights):
            hint = "for its square, use two coins in one body"
            raise Error(f"{key(name)} is an interval, so an annotation must be linear in it", clause.span, hint)
        low, high = (named(name, end) for end in parameter.ends)
        coin = Struct(coins[name].name, (*name.args, use))
        ends.append([(name, low, negation(coin)), (name, high, coin)])
    copies = []
    for corner in itertools.product(*ends):
        values = {name: value for name, value, _ in corner}
        weights = tuple(with_values(weight, values) for weight in clause.weights)
        copies.append(clause._replace(weights=weights, body=(*clause.body, *(literal for _, _, literal in corner))))
    return copies


def _degree(expression: Term, name: Struct) -> float:
    """As a polynomial in the parameter; infinite if it is none."""
    if type(expression) is not Struct or not expression.args:
        return 0
    if expression.name == PARAMETER:
        return int(expression.args[0] == name)
    degrees = [_degree(part, name) for part in expression.args]
    if expression.name in ("+", "-"):
        return max(degrees)
    if expression.name == "*" or (expression.name == "/" and not degrees[-1]):
        return sum(degrees)
    return math.inf if any(degrees) else 0
