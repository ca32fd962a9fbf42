"""The goals and expressions that ProbLog lacks or gets wrong, in terms that it has."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence

from plpcf.base.errors import Source, Span
from plpcf.syntax.arithmetic import IN_PROLOG, PARAMETER, rational
from plpcf.syntax.builtins import REFUSE
from plpcf.syntax.goals import has_totals, is_control, map_subgoals, map_totals, mentions, shared_variables
from plpcf.syntax.numbers import as_term
from plpcf.syntax.parser import parse_clauses, parse_goal
from plpcf.syntax.terms import (
    AND,
    NOT,
    OR,
    TRUE,
    Clause,
    Real,
    Signature,
    Struct,
    Term,
    Var,
    conjunction,
    links,
    make_list,
    matches,
    negation,
    variables,
)
from plpcf.syntax.unify import substitute
from plpcf.transform.export.ranks import Ranks

# Prolog's functions of A and B, by ProbLog's. Python's max gives its first argument when both are equal.
_IN_PROBLOG = {
    ("/", 2): "max(A // B, A / B)",
    ("//", 2): "sign(A) * sign(B) * (abs(A) // abs(B))",
    ("rem", 2): "sign(A) * (abs(A) mod abs(B))",
    ("round", 1): "sign(A) * floor(abs(A) + 0.5)",
    ("integer", 1): "sign(A) * floor(abs(A) + 0.5)",
    ("sign", 1): "sign(A) + 0 * A",
    ("float_integer_part", 1): "truncate(A) + 0 * A",
}

# The sum of the first arguments of those atoms that hold. It goes through partial sums, and lists no subsets.
_TALLY = r"""
{0}([], 0).
{0}([Atom|Atoms], Sum) :- {0}(Atoms, Rest), \+(\+call(Atom), true), Atom =.. [_, Amount|_], Sum is Rest + Amount.
{0}([Atom|Atoms], Sum) :- {0}(Atoms, Sum), \+call(Atom).
"""


def plain_expression(term: Term, is_prolog: bool = False) -> Term:
    """With each parameter's value, and with ProbLog's functions only."""
    if type(term) is not Struct or not term.args:
        return term
    if term.name == PARAMETER:
        return plain_expression(term.args[1], is_prolog)
    if term.name == IN_PROLOG:
        return plain_expression(term.args[0], is_prolog=True)
    args = tuple(plain_expression(argument, is_prolog) for argument in term.args)
    if is_prolog and term.signature in _IN_PROBLOG:
        formula = parse_goal(Source("", _IN_PROBLOG[term.signature])).term
        return substitute(formula, dict(zip((Var("A"), Var("B")), args, strict=False)))
    return term._replace(args=args)


class PlainGoals:
    """Rewrites clauses that have no primes, and gathers the helper clauses that they then need."""

    def __init__(self, definitions: Mapping[Signature, Sequence[Clause]], fresh: Callable[[str], str]) -> None:
        self._defined = definitions
        self._fresh = fresh
        self._numbers = itertools.count(1)
        self._ranks = Ranks(definitions, fresh)
        self._tallies: list[Clause] = []

    def helpers(self) -> list[Clause]:
        """Rewriting a ranked copy may add to the very list that it stands in."""
        ranked = [self.clause(clause) for clause in self._ranks.clauses]
        return ranked + self._tallies

    def clause(self, clause: Clause) -> Clause:
        body = [part for goal in clause.body for part in links(AND, self._goal(goal, clause))]
        weights = tuple(map(plain_expression, _rescaled(clause)))
        return clause._replace(weights=weights, body=tuple(map(plain_expression, body)))

    def _goal(self, goal: Term, clause: Clause) -> Term:
        if type(goal) is not Struct or goal.signature in self._defined:
            return goal
        if goal.name == REFUSE:
            return Struct("error", goal.args[:1])
        if matches(goal, "once", 1):
            return self._first(goal.args[0], clause)
        goal = map_subgoals(goal, lambda part: self._goal(part, clause), self._defined)
        if has_totals(goal):
            return self._with_tallies(goal, clause.span)
        if matches(goal, "forall", 2) and any(map(is_control, goal.args)):
            return negation(conjunction([goal.args[0], negation(goal.args[1])]))  # ProbLog cannot call those.
        if matches(goal, NOT, 1) and matches(goal.args[0], NOT, 1):
            return _provable(goal.args[0].args[0])
        return goal

    def _first(self, goal: Term, clause: Clause) -> Term:
        """Where the goal has nothing to bind, its proofs need no order."""
        shared = shared_variables(goal, mentions(*clause.terms))
        is_bound = Struct("ground", (make_list(shared),))
        if_bound = conjunction([is_bound, _provable(self._goal(goal, clause))])
        return Struct(OR, (if_bound, conjunction([negation(is_bound), self._ranks.first(goal, clause.span)])))

    def _with_tallies(self, test: Term, span: Span) -> Term:
        before: list[Term] = []
        tally = self._fresh("tally")
        if not self._tallies:
            self._tallies += [clause._replace(span=span) for clause in parse_clauses(Source("", _TALLY.format(tally)))]

        def tallied(total: Struct) -> Term:
            amount = total.args[0] if total.name == "sum" else 1
            goal = total.args[-1]
            atom = Struct(f"{self._fresh('counted')}{next(self._numbers)}", (amount, *variables(goal)))
            self._tallies.append(Clause.rule(atom, tuple(map(plain_expression, links(AND, goal))), span))
            found, distinct, result = self._variable(), self._variable(), self._variable()
            before.append(Struct("findall", (atom, Struct("possible", (atom,)), found)))
            before.append(Struct("sort", (found, distinct)))
            before.append(Struct(tally, (distinct, result)))
            return result

        test = map_totals(test, tallied)
        return conjunction([*before, test])

    def _variable(self) -> Var:
        return Var(f"_#plain{next(self._numbers)}")


def _rescaled(clause: Clause) -> tuple[Term, ...]:
    """ProbLog allows less rounding in the sum of a disjunction than we do."""
    weights = clause.weights
    if len(weights) < 2 or not all(isinstance(weight, Real) for weight in weights):
        return weights
    total = sum(map(rational, weights))
    return tuple(Struct("/", (weight, as_term(total))) for weight in weights) if total > 1 else weights


def _provable(goal: Term) -> Term:
    r"""`\+ \+Goal`, which ProbLog's findall would take for Goal, with all its proofs."""
    return negation(conjunction([negation(goal), TRUE]))
