"""A list that is only measured need not say what is in it.

    findall(X, yes(X), L), length(L, N)        findall(item, yes(X), L), length(L, N)

With n uncertain answers, that leaves n + 1 lists to ground in place of 2^n.
"""

from __future__ import annotations

from plpcf.syntax.terms import Clause, Struct, Term, Var, matches, subterms


def forget_counted_items(clause: Clause) -> Clause:
    measured = [goal.args[0] for goal in clause.body if matches(goal, "length", 2)]

    def counted(goal: Term) -> Term:
        if not matches(goal, "findall", 3) or type(found := goal.args[2]) is not Var or found not in measured:
            return goal
        mentions = sum(term == found for term in subterms(*clause.heads, *clause.weights, *clause.body))
        return goal._replace(args=(Struct("item"), *goal.args[1:])) if mentions == 1 + measured.count(found) else goal

    return clause._replace(body=tuple(map(counted, clause.body))) if measured else clause
