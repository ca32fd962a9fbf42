"""DTProbLog's decisions, as coins that only `search` may toss.

?::call(P) :- person(P).          1/2::call(P) :- '$deciding', person(P).
                                  '$deciding' :- an error that points to search.
"""

from __future__ import annotations

from plpcf.syntax.builtins import refusal
from plpcf.syntax.terms import FALSE, Clause, Struct
from plpcf.transform.program import Program

DECIDING = Struct("$deciding")
_MARK = Struct("?")


def with_decisions(program: Program) -> Program:
    marked = [clause for clause in program.clauses if _is_marked(clause)]
    if not marked:
        return program
    hint = "plpcf search finds the best decisions; for any other question, write a probability in its place"
    guard = Clause.rule(DECIDING, (refusal("? is not a probability", hint),), marked[0].span)
    clauses = [_as_coin(clause) if _is_marked(clause) else clause for clause in program.clauses]
    return program.rewritten([*clauses, guard], [DECIDING.name])


def decisions(program: Program) -> list[Clause]:
    return [clause for clause in program.clauses if clause.weights and clause.body[:1] == (DECIDING,)]


def undecided(program: Program) -> list[Clause]:
    """The clauses, with every decision false until an intervention makes `DECIDING` true."""
    return [clause._replace(body=(FALSE,)) if clause.heads[0] == DECIDING else clause for clause in program.clauses]


def _is_marked(clause: Clause) -> bool:
    return _MARK in clause.weights and all(weight == _MARK for weight in clause.weights)


def _as_coin(clause: Clause) -> Clause:
    share = Struct("/", (1, max(2, len(clause.heads))))
    return clause._replace(weights=(share,) * len(clause.heads), body=(DECIDING, *clause.body))
