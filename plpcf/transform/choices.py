"""Give each random choice a name, so that every world can refer to the same one.

0.2::a; 0.5::b :- c(X).        0.2::choice1(1,X); 0.5::choice1(2,X).
                               a :- c(X), choice1(1,X).
                               b :- c(X), choice1(2,X).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from plpcf.syntax.goals import free_variables
from plpcf.syntax.terms import NOT, Clause, Signature, Struct, Var, variables
from plpcf.transform.program import Program, atom_of


def name_choices(program: Program, only: Container[Signature] | None = None) -> Program:
    """Afterwards a clause with weights has no body, and nothing else defines its heads.

    With `only`, the clauses of other predicates are left as they were written.
    """
    prefix, names = program.fresh("choice"), list[str]()
    uses = Counter(program.unit(atom_of(head)) for clause in program.clauses for head in clause.heads)
    if program.first_order:
        uses.update(_ground_heads(program))

    def is_its_own_name(clause: Clause) -> bool:
        if clause.body:
            return False
        count = len(choice_variables(clause))
        return all(
            head.name != NOT
            and (uses[program.unit(head)] == 1 or uses[head] == 1)
            and (not count or len(variables(head)) == count)
            for head in clause.heads
        )

    clauses = []
    for clause in program.clauses:
        is_wanted = only is None or any(atom_of(head).signature in only for head in clause.heads)
        if clause.weights and is_wanted and not is_its_own_name(clause):
            names.append(f"{prefix}{len(names) + 1}")
            clauses += _with_named_choice(clause, names[-1], choice_variables(clause))
        else:
            clauses.append(clause)
    return program.rewritten(clauses, names) if names else program


def choice_variables(clause: Clause) -> tuple[Var, ...]:
    """Each binding of these variables has a choice of its own."""
    if clause.is_ground():
        return ()
    return tuple(dict.fromkeys([*variables(*clause.heads), *free_variables(*clause.body), *variables(*clause.weights)]))


def _with_named_choice(clause: Clause, name: str, key: tuple[Var, ...]) -> list[Clause]:
    heads, weights, body, span = clause
    values = [Struct(name, key)] if len(heads) == 1 else [Struct(name, (n + 1, *key)) for n in range(len(heads))]
    rules = [Clause((head,), (), (*body, value), span) for head, value in zip(heads, values, strict=True)]
    return [Clause(tuple(values), weights, (), span), *rules]


def _ground_heads(program: Program) -> list[Struct]:
    """The heads of the first-order predicates that only have ground ones."""
    found = []
    for signature in program.first_order & program.definitions.keys():
        heads = [atom_of(head) for clause in program.definitions[signature] for head in clause.heads]
        if not variables(*heads):
            found += [head for head in heads if head.signature == signature]
    return found
