"""Give each random choice a name, so that every world can refer to the same one.

0.2::a; 0.5::b :- c(X).        0.2::choice1(1,X); 0.5::choice1(2,X).
                               a :- c(X), choice1(1,X).
                               b :- c(X), choice1(2,X).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from plpcf.syntax.goals import free_variables
from plpcf.syntax.terms import Clause, Signature, Struct, Var, is_ground, variables
from plpcf.transform.program import Program, atom_of


def name_choices(program: Program, only: Container[Signature] | None = None) -> Program:
    """Afterwards a clause with weights has no body, and nothing else defines its heads.

    With `only`, the clauses of other predicates are left as they were written.
    """
    prefix = program.fresh("choice")
    sole_heads = _sole_heads(program)
    clauses: list[Clause] = []
    names: list[str] = []
    for clause in program.clauses:
        is_wanted = only is None or any(atom_of(head).signature in only for head in clause.heads)
        if clause.weights and is_wanted and not _is_its_own_name(clause, sole_heads):
            names.append(f"{prefix}{len(names) + 1}")
            clauses += _with_named_choice(clause, names[-1])
        else:
            clauses.append(clause)
    return program.rewritten(clauses, names) if names else program


def choice_variables(clause: Clause) -> tuple[Var, ...]:
    """Each binding of these variables has a choice of its own."""
    if clause.is_ground():
        return ()
    return tuple(dict.fromkeys([*variables(*clause.heads), *free_variables(*clause.body), *variables(*clause.weights)]))


def _is_its_own_name(clause: Clause, sole_heads: set[Struct]) -> bool:
    """Whether each head already stands for one outcome of one choice, and for nothing else."""
    if clause.body or not sole_heads.issuperset(clause.heads):
        return False
    count = len(choice_variables(clause))
    return not count or all(len(variables(head)) == count for head in clause.heads)


def _with_named_choice(clause: Clause, name: str) -> list[Clause]:
    heads, weights, body, span = clause
    key = choice_variables(clause)
    values = [Struct(name, key)] if len(heads) == 1 else [Struct(name, (n + 1, *key)) for n in range(len(heads))]
    rules = [Clause.rule(head, (*body, value), span) for head, value in zip(heads, values, strict=True)]
    return [Clause(tuple(values), weights, (), span), *rules]


def _sole_heads(program: Program) -> set[Struct]:
    """Where there are random facts, the heads that no other can overlap: an only one, or unique among ground ones."""
    found: set[Struct] = set()
    facts = (clause for clause in program.clauses if clause.weights and not clause.body)
    for signature in {head.signature for fact in facts for head in fact.heads}:
        heads = program.heads_of(signature)
        if len(heads) == 1 or signature not in program.first_order or all(map(is_ground, heads)):
            found.update([head for head, uses in Counter(heads).items() if uses == 1])
    return found
