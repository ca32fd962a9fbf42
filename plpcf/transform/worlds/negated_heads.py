"""Negated heads as ordinary ones: an atom holds if something causes it and nothing inhibits it."""

from __future__ import annotations

from plpcf.syntax.terms import FALSE, NOT, Clause, Struct, Var, negation
from plpcf.transform.program import Program, atom_of


def split_negated_heads(program: Program) -> Program:
    spans = {
        atom_of(head).signature: clause.span for clause in program.clauses for head in clause.heads if head.name == NOT
    }
    if not spans:
        return program
    caused, inhibited = program.fresh("_caused"), program.fresh("_inhibited")

    def renamed(head: Struct) -> Struct:
        atom = atom_of(head)
        if atom.signature not in spans:
            return head
        return Struct(atom.name + (inhibited if head.name == NOT else caused), atom.args)

    clauses = [clause._replace(heads=tuple(map(renamed, clause.heads))) for clause in program.clauses]
    defined = {head.signature for clause in clauses for head in clause.heads}
    for (name, arity), span in spans.items():
        atom = Struct(name, tuple(Var(f"X{position + 1}") for position in range(arity)))
        cause, inhibitor = renamed(atom), renamed(negation(atom))
        body = (cause, negation(inhibitor)) if cause.signature in defined else (FALSE,)
        clauses.append(Clause.rule(atom, body, span))
    return program.rewritten(clauses, (name + suffix for name, _ in spans for suffix in (caused, inhibited)))
