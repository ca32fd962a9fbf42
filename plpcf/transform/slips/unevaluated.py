"""Refusing `Y = X + 1` where `Y is X + 1` was meant. In ASP and WhatIf `=` computes; in Prolog it would just fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from plpcf.base.errors import Error
from plpcf.syntax.goals import ARITHMETIC, atoms
from plpcf.syntax.printer import show
from plpcf.syntax.terms import Clause, Real, Signature, Struct, Term, Var, subterms
from plpcf.transform.program import Program

_INSTEAD = {"=": "is", "==": "=:=", "\\=": "=\\=", "\\==": "=\\="}
_OPERATORS = frozenset((name, 2) for name in ("+", "-", "*", "/", "//", "mod"))


class _Suspect(NamedTuple):
    clause: Clause
    goal: Struct
    result: Term
    expression: Struct


def refuse_unevaluated_arithmetic(program: Program) -> None:
    """Only where the result must be a number, and the program has no other use for such a term."""
    suspects = list(_suspects(program))
    if not suspects:
        return
    questions = [clause for clauses in program.questions.values() for clause in clauses]
    asked = atoms((clause.heads[0].args[0] for clause in questions), program.definitions)
    heads = [head for clause in program.clauses for head in clause.heads]
    every_atom = [*asked, *heads, *(atom for calls in program.calls for atom in calls)]
    if any(atom.signature == ("is", 2) and type(atom.args[1]) is Var for atom in every_atom):
        return  # It builds expressions, to evaluate them later.
    data = [atom for atom in every_atom if atom.name not in ARITHMETIC and atom.name not in _INSTEAD]
    as_data = {term.signature for atom in data for term in subterms(*atom.args) if type(term) is Struct}
    numeric = {(atom.signature, at) for atom in data for at, argument in enumerate(atom.args) if _is_number(argument)}
    numeric.add((("between", 3), 2))
    for clause, goal, result, expression in suspects:
        if expression.signature not in as_data and (_is_number(result) or numeric & _places(result, clause, program)):
            hint = f"write {show(Struct(_INSTEAD[goal.name], (result, expression)))}"
            raise Error(f"{show(goal)} compares terms, and does no arithmetic", clause.span, hint)


def _suspects(program: Program) -> Iterator[_Suspect]:
    for clause, calls in zip(program.clauses, program.calls, strict=True):
        for goal in calls:
            if goal.name in _INSTEAD and len(goal.args) == 2:
                for result, expression in (goal.args, goal.args[::-1]):
                    if type(expression) is Struct and type(result) is not Struct and _is_expression(expression):
                        yield _Suspect(clause, goal, result, expression)


def _is_number(term: Term) -> bool:
    return isinstance(term, int | Real)


def _is_expression(term: Struct) -> bool:
    """`Key-Value` is more often a pair than a difference."""
    parts = list(subterms(term))
    is_pair = term.name in ("-", "/") and all(type(argument) is Var for argument in term.args)
    return not is_pair and all(part.signature in _OPERATORS for part in parts if type(part) is Struct)


def _places(variable: Term, clause: Clause, program: Program) -> set[tuple[Signature, int]]:
    """Each argument of a predicate at which the variable stands in the clause."""
    mentioned = [*clause.heads, *atoms(clause.body, program.definitions)]
    return {(atom.signature, at) for atom in mentioned for at, argument in enumerate(atom.args) if argument == variable}
