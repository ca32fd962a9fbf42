"""Bodies with no cut or if-then-else, and with primes on atoms only. An aggregate in a head becomes a goal too."""

from __future__ import annotations

import copy

from plpcf.base.errors import Error
from plpcf.syntax.goals import CUT, atoms, has_conditionals, map_atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, Clause, Struct, Term, Var, conjunction, is_primed, make_list, matches
from plpcf.transform.program import Program, atom_of

_HOLDING_TARGETS = ("option", "lever")  # Their arguments are what `do` could take, primes included.


def with_plain_bodies(program: Program) -> Program:
    defined = program.definitions

    def unconditional(clause: Clause) -> Clause:
        if not clause.body or not has_conditionals(*clause.body):
            return clause
        from plpcf.transform.desugar.conditionals import without_conditionals

        return without_conditionals(clause, defined)

    def plain(clause: Clause) -> Clause:
        clause = unconditional(clause)
        body = tuple(map_atoms(goal, lambda atom: atom, defined) for goal in clause.body)  # It moves the primes.
        _refuse_misplaced_primes(clause, atoms(body, defined))
        if len(clause.heads) == 1 and (aggregated := _aggregated(clause.heads[0], body)):
            head, call = aggregated
            return clause._replace(heads=(head,), body=(call,))
        return clause if body == clause.body else clause._replace(body=body)

    program = copy.copy(program)
    program.directives = list(map(unconditional, program.directives))
    program.questions = {word: list(map(unconditional, rules)) for word, rules in program.questions.items()}
    if CUT.name in program.called_names:
        from plpcf.transform.desugar.cuts import without_cuts

        program = program.rewritten(without_cuts(program.clauses))
    return program.with_each(program.intricate, plain)


def _refuse_misplaced_primes(clause: Clause, calls: list[Struct]) -> None:
    for head in map(atom_of, clause.heads):
        if head.world:
            hint = f"to set it in that world, use do/2: do({key(head)}, Goal)."
            raise Error("the head of a clause cannot have a prime", clause.span.at(head.name), hint)
    for atom in (*clause.heads, *calls):
        if atom.name not in _HOLDING_TARGETS and is_primed(*atom.args):
            hint = "a prime belongs on a goal, not on one of its arguments"
            raise Error(f"{key(atom)} has a prime on data", clause.span.at(atom.name), hint)


def _aggregated(head: Struct, body: tuple[Term, ...]) -> tuple[Struct, Struct] | None:
    """`p(Group, avg<X>) :- Body` calls `aggregate/5`. Gives the new head and that call."""
    if matches(head, ":", 2) and type(head.args[1]) is Struct and (inner := _aggregated(head.args[1], body)):
        scoped, call = inner
        return Struct(":", (head.args[0], scoped)), call
    if not head.args or not matches(head.args[-1], "<>", 2):
        return None
    group, result = make_list(head.args[:-1]), Var("_#result")
    call = Struct("aggregate", (*head.args[-1].args, group, conjunction(body), Struct(AND, (group, result))))
    return Struct(head.name, (*head.args[:-1], result)), call
