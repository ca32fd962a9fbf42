r"""`once` in plain ProbLog, whose own gives every answer, and whose findall does not keep Prolog's order.

Each predicate under a `once` gets a copy that also gives the rank of its proof: the number of the clause, and then the
ranks of the clause's goals. The first proof is the one that holds while none of a lower rank does.

    p(X) :- q(X), r(X).        p_ranked(X, [0,A,B]) :- q_ranked(X, A), r_ranked(X, B).
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence

from plpcf.base.errors import Source, Span
from plpcf.syntax.builtins import DETERMINISTIC
from plpcf.syntax.goals import is_control
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.terms import (
    AND,
    NIL,
    NOT,
    OR,
    TRUE,
    Clause,
    Signature,
    Struct,
    Term,
    Var,
    conjunction,
    links,
    make_list,
    negation,
    variables,
)

_ONE_PROOF = DETERMINISTIC | {
    *((name, 0) for name in ("true", "fail")),
    *((name, 1) for name in (NOT, "once")),
    *((name, 3) for name in ("findall", "all", "all_or_none")),
    ("forall", 2),
}

_SUPPORT = r"""
{item}([Item|_], Item, [0]).
{item}([_|Items], Item, [Next]) :- {item}(Items, Item, [Position]), Next is Position + 1.
{before}([A|_], [B|_]) :- integer(A), A < B.
{before}([A|_], [B|_]) :- is_list(A), {before}(A, B).
{before}([A|As], [B|Bs]) :- A = B, {before}(As, Bs).
"""


class Ranks:
    """`clauses` are those that the goals made so far need. No clause of `definitions` has weights and a body."""

    def __init__(self, definitions: Mapping[Signature, Sequence[Clause]], fresh: Callable[[str], str]) -> None:
        self.clauses: list[Clause] = []
        self._definitions = definitions
        self._fresh = fresh
        self._copied: set[Signature] = set()
        self._pending: list[Signature] = []
        self._numbers = itertools.count(1)

    def first(self, goal: Term, span: Span) -> Term:
        item, before = self._fresh("item"), self._fresh("before")
        if not self.clauses:
            support = parse_clauses(Source("", _SUPPORT.format(item=item, before=before)))
            self.clauses += [clause._replace(span=span) for clause in support]
        name, args = f"{self._fresh('proof')}{next(self._numbers)}", variables(goal)
        body, own_rank = self._ranked(goal)
        self.clauses.append(Clause.rule(Struct(name, (*args, own_rank)), links(AND, body), span))
        self._copy_pending()
        candidate, candidates, rank, other, position = (self._variable() for _ in range(5))
        # The goal's variables stay unbound until the end, so that the proofs of other answers are seen too.
        return conjunction(
            [
                Struct("findall", (candidate, Struct("possible", (Struct(name, (*args, candidate)),)), candidates)),
                Struct(item, (candidates, rank, position)),
                negation(conjunction([Struct(name, (*args, other)), Struct(before, (other, rank))])),
                Struct(name, (*args, rank)),
            ]
        )

    def _ranked(self, goal: Term) -> tuple[Term, Term]:
        """A goal with the same answers, and the rank that it binds."""
        if is_control(goal) and goal.name == AND:
            goals, ranks = zip(*map(self._ranked, goal.args), strict=True)
            return conjunction([part for each in goals for part in links(AND, each)]), make_list(ranks)
        rank = self._variable()
        if is_control(goal) and goal.name == OR:
            branches = [
                conjunction([*links(AND, branch), Struct("=", (rank, make_list([number, inner])))])
                for number, (branch, inner) in enumerate(map(self._ranked, goal.args))
            ]
            return Struct(OR, tuple(branches)), rank
        if type(goal) is Struct and goal.signature in self._definitions:
            if goal.signature not in self._copied:
                self._copied.add(goal.signature)
                self._pending.append(goal.signature)
            return self._copy(goal, rank), rank
        if type(goal) is Struct and goal.signature in _ONE_PROOF:
            return goal, NIL
        # A builtin or a library predicate. With no chance in it, findall does keep the order.
        answers = self._variable()
        listed = Struct("findall", (goal, goal, answers))
        return conjunction([listed, Struct(self._fresh("item"), (answers, goal, rank))]), rank

    def _copy_pending(self) -> None:
        while self._pending:
            signature = self._pending.pop()
            heads = [(head, clause) for clause in self._definitions[signature] for head in clause.heads]
            for number, (head, clause) in enumerate(heads):
                if head.signature == signature:
                    body, rank = (head, NIL) if clause.weights else self._ranked(conjunction(clause.body))
                    copy = self._copy(head, make_list([number, rank]))
                    self.clauses.append(Clause.rule(copy, () if body == TRUE else links(AND, body), clause.span))

    def _copy(self, atom: Struct, rank: Term) -> Struct:
        return Struct(atom.name + self._fresh("_ranked"), (*atom.args, rank))

    def _variable(self) -> Var:
        return Var(f"_#rank{next(self._numbers)}")
