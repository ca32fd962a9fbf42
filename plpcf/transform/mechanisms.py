"""Unknown mechanisms as clauses: one row for each setting of the parents, with a choice whose weights are unknown.

The choices of a mechanism's rows, taken together, are a response function. They are not independent of one another.
"""

from __future__ import annotations

import itertools
import math

from plpcf.errors import Error, LimitError, Span
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Clause, Struct, Term, is_ground, is_primed, list_items, negation
from plpcf.syntax.unify import overlap
from plpcf.transform.program import Program, atom_of

# The weight of a row's head: response(Group, Variable, Row, Values). Confounded variables share their Group.
RESPONSE = "$response"
_MAX_ROWS = 4096


def settings(variable: Struct, program: Program) -> dict[Term, Term]:
    """Each value of a Boolean or declared variable, with the literal that says that it has that value."""
    if variable not in program.values:
        return {TRUE: variable, FALSE: negation(variable)}
    return {value: Struct(variable.name, (*variable.args, value)) for value in program.values[variable]}


def expand_mechanisms(program: Program) -> Program:
    mechanisms: dict[Struct, tuple[list[Struct], Span]] = {}
    for term, span in program.declarations["mechanism"]:
        assert type(term) is Struct
        example = ":- mechanism(y, [x, z])."
        (variable,), parents = _variables([term.args[0]], span, example), variables_in(term.args[1], span, example)
        if variable in mechanisms:
            raise Error(f"{key(variable)} already has a mechanism", span)
        mechanisms[variable] = parents, span
    groups = _groups(program, mechanisms)
    if not mechanisms:
        return program
    rows = [
        row
        for variable, (parents, span) in mechanisms.items()
        for row in _rows(variable, parents, groups[variable], span, program)
    ]
    expanded = program.rewritten(program.clauses + rows)
    for parents, span in mechanisms.values():
        for atom in (atom for parent in parents for atom in atoms_of(parent, program)):
            if atom.signature not in expanded.definitions:
                raise expanded.unknown(atom.signature, span)
    return expanded


def variables_in(listed: Term, span: Span, example: str) -> list[Struct]:
    items = list_items(listed)
    return _variables([listed, listed] if items is None else list(items), span, example)


def _variables(items: list[Term], span: Span, example: str) -> list[Struct]:
    found = [item for item in dict.fromkeys(items) if type(item) is Struct and is_ground(item) and not is_primed(item)]
    if len(found) < len(items):
        raise Error("variables are named by distinct ground atoms, in a list", span, f"write {example}")
    return found


def _groups(program: Program, mechanisms: dict[Struct, tuple[list[Struct], Span]]) -> dict[Struct, Struct]:
    """For each mechanism, one that stands for all those with which it shares noise."""
    group = {variable: variable for variable in mechanisms}
    for term, span in program.declarations["confounded"]:
        assert type(term) is Struct
        members = variables_in(term.args[0], span, ":- confounded([x, y]).")
        for member in members:
            if member not in mechanisms:
                hint = f"declare :- mechanism({key(member)}, [...])."
                raise Error(f"{key(member)} is confounded, but has no mechanism", span.at(member.name), hint)
        merged = {group[member] for member in members}
        group = {variable: group[members[0]] if leader in merged else leader for variable, leader in group.items()}
    return group


def atoms_of(variable: Struct, program: Program) -> list[Struct]:
    literals = settings(variable, program).values() if variable in program.values else [variable]
    return [literal for literal in literals if type(literal) is Struct]


def _rows(variable: Struct, parents: list[Struct], group: Struct, span: Span, program: Program) -> list[Clause]:
    heads = tuple(atoms_of(variable, program))
    for clause in program.definitions.get(heads[0].signature, ()):
        if any(overlap(head, atom_of(other)) for head in heads for other in clause.heads):
            raise Error(f"{key(variable)} has a mechanism, so it cannot have clauses too", clause.span)
    literals = [list(settings(parent, program).values()) for parent in parents]
    count = math.prod(map(len, literals))
    if count > _MAX_ROWS:
        message = f"the mechanism of {key(variable)} has too many response functions: its parents have {count} settings"
        raise LimitError(f"{message}, and the limit is {_MAX_ROWS}", span, "give it fewer parents")
    return [
        Clause(
            heads,
            (Struct(RESPONSE, (group, variable, row, len(settings(variable, program)))),) * len(heads),
            body,
            span,
        )
        for row, body in enumerate(itertools.product(*literals))
    ]


def check_responses(program: Program, limit: int) -> None:
    for term, span in program.declarations["mechanism"]:
        assert type(term) is Struct and type(term.args[0]) is Struct
        variable = term.args[0]
        rows = math.prod(len(settings(parent, program)) for parent in variables_in(term.args[1], span, ""))
        values = len(settings(variable, program))
        if values**rows > limit:
            count = f"{values}^{rows} response functions"
            message = f"the mechanism of {key(variable)} has {count}, more than the limit of {limit:,}"
            raise LimitError.passed(message, "max_responses", span, "give it fewer parents, or")
