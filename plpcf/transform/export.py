"""A twin program as plain ProbLog, which has no primes and no guards."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

from plpcf.syntax.goals import atoms, free_variables, map_atoms
from plpcf.syntax.printer import show_clause
from plpcf.syntax.terms import (
    AND,
    FALSE,
    Clause,
    Goal,
    Struct,
    Term,
    Var,
    is_ground,
    links,
    matches,
    negation,
    subterms,
    variables,
)
from plpcf.syntax.unify import apart, clause_instance, unify
from plpcf.transform.prime import SPARED, Twin


class Export:
    """Writes a twin, followed by evidence and queries. `dead'` becomes `dead_prime`, and `dead''` `dead_prime2`."""

    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._defined = twin.model.definitions
        self._suffix = twin.model.fresh("_prime")
        self._helpers = (f"{twin.model.fresh('goal')}{number}" for number in itertools.count(1))

    def text(self, evidence: Sequence[Goal], queries: Sequence[Goal]) -> str:
        twin, model = self._twin, self._twin.model
        shared = [clause for clause in model.clauses if clause.heads[0].signature not in model.comparisons]
        questions = [
            clause
            for kind, goals in (("evidence", evidence), ("query", queries))
            for goal in goals
            for clause in self._question(kind, goal)
        ]
        sections = {
            "The actual world.": [*model.directives, *shared],
            f"The what-if worlds, in which a' is written a{self._suffix}.": twin.clauses,
            "The question.": questions,
        }
        lines = [[f"% {title}", *map(self._line, clauses), ""] for title, clauses in sections.items() if clauses]
        return "\n".join(itertools.chain(*lines))

    def _question(self, kind: str, goal: Goal) -> list[Clause]:
        """ProbLog asks about literals only, so any other goal gets a clause."""
        term = self._twin.place(*goal)
        called = atoms([term], self._defined)
        if len(called) == 1 and term in (called[0], negation(called[0])):
            return [Clause((Struct(kind, (self._plain(term),)),), (), (), goal.span)]
        helper = Struct(next(self._helpers), tuple(free_variables(term)))
        return [Clause((helper,), (), (term,), goal.span), Clause((Struct(kind, (helper,)),), (), (), goal.span)]

    def _line(self, clause: Clause) -> str:
        body = [part for goal in clause.body for part in self._unguarded(goal)]
        heads = tuple(map(self._renamed, clause.heads))
        return show_clause(_with_names(clause._replace(heads=heads, body=tuple(map(self._plain, body)))))

    def _plain(self, goal: Term) -> Term:
        return map_atoms(goal, self._renamed, self._defined)

    def _renamed(self, atom: Struct) -> Struct:
        if atom == FALSE:
            return Struct("fail")
        suffix = self._suffix + str(atom.world) * (atom.world > 1) if atom.world else ""
        return Struct(atom.name + suffix, atom.args)

    def _unguarded(self, goal: Term) -> Sequence[Term]:
        if not matches(goal, SPARED, 2):
            return links(AND, goal)
        number, head = goal.args
        assert type(number) is int
        return [_differs(head, apart(intervention.target)) for intervention in self._twin.guards[number].rivals]


def _differs(head: Term, target: Struct) -> Struct:
    """`X \\= 1` where that is all there is to say, or else `p(X,Y) \\= p(1,2)`."""
    conditions = [pair for pair in (unify(head, target) or {}).items() if pair[0] not in variables(target)]
    is_simple = len(conditions) == 1 and is_ground(conditions[0][1])
    return Struct("\\=", conditions[0] if is_simple else (head, target))


def _with_names(clause: Clause) -> Clause:
    """Name each `_` that has come to occur twice, and each one in a body, where ProbLog could merge two."""
    if clause.is_ground():
        return clause
    uses = Counter(term for term in subterms(*clause.heads, *clause.weights, *clause.body) if type(term) is Var)
    names = (name for number in itertools.count(1) if (name := Var(f"_V{number}")) not in uses)
    in_body = set(variables(*clause.body))
    anonymous = [variable for variable in uses if variable.name.startswith("_#")]
    bindings: dict[Var, Term] = {
        variable: next(names) for variable in anonymous if uses[variable] > 1 or variable in in_body
    }
    return clause_instance(clause, bindings)
