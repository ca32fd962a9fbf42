"""Unknown mechanisms as clauses: one row for each setting of the parents, with a choice whose weights are unknown.

The choices of a mechanism's rows, taken together, are a response function. They are not independent of one another.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, LimitError, Span, did_you_mean
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Clause, Goal, Struct, Term, is_ground, is_primed, list_items, negation
from plpcf.syntax.unify import overlap
from plpcf.transform.annotations import RESPONSE
from plpcf.transform.program import Program, atom_of
from plpcf.transform.values import valued, valued_signature

MONOTONE_EXAMPLE = ":- monotone(y, [x, \\+z])."
_MAX_ROWS = 4096


class Mechanism(NamedTuple):
    variable: Struct
    parents: list[Struct]
    group: tuple[Struct, ...]  # The variables that hidden causes link it to, itself included. The first names them.
    span: Span
    sizes: dict[Struct, int]  # How many values it and each of its parents have.
    causes: frozenset[int] = frozenset()  # The numbers of the `confounded` lists that it is in.

    def rows(self, program: Program) -> Iterator[tuple[Term, ...]]:
        """Each setting of the parents, as literals."""
        return itertools.product(*(settings(parent, program).values() for parent in self.parents))

    @property
    def row_count(self) -> int:
        return math.prod(self.sizes[parent] for parent in self.parents)


def settings(variable: Struct, program: Program) -> dict[Term, Term]:
    """Each value of a Boolean or declared variable, with the literal that says that it has that value."""
    if variable not in program.values:
        return {TRUE: variable, FALSE: negation(variable)}
    return {value: valued(variable, value) for value in program.values[variable]}


def atoms_of(variable: Struct, program: Program) -> list[Struct]:
    literals = settings(variable, program).values() if variable in program.values else [variable]
    return [literal for literal in literals if type(literal) is Struct]


def mechanisms_of(program: Program) -> dict[Struct, Mechanism]:
    found: dict[Struct, Mechanism] = {}
    for term, span in program.declarations["mechanism"]:
        assert type(term) is Struct
        example = ":- mechanism(y, [x, z])."
        (variable,), parents = _variables([term.args[0]], span, example), variables_in(term.args[1], span, example)
        if variable in found:
            raise Error(f"{key(variable)} already has a mechanism", span)
        sizes = {each: len(settings(each, program)) for each in (variable, *parents)}
        found[variable] = Mechanism(variable, parents, (variable,), span, sizes)
    for cause, (term, span) in enumerate(program.declarations["confounded"]):
        assert type(term) is Struct
        members = variables_in(term.args[0], span, ":- confounded([x, y]).")
        for member in members:
            if member not in found:
                hint = f"declare :- mechanism({key(member)}, [...])."
                raise Error(f"{key(member)} is confounded, but has no mechanism", span.at(member.name), hint)
        group = tuple(dict.fromkeys(variable for member in members for variable in found[member].group))
        found |= {variable: found[variable]._replace(group=group) for variable in group}
        found |= {member: found[member]._replace(causes=found[member].causes | {cause}) for member in members}
    return found


def monotone_mechanism(declaration: Goal, mechanisms: Mapping[Struct, Mechanism]) -> Mechanism:
    """The mechanism that a `monotone` declaration is about."""
    term, span = declaration
    assert type(term) is Struct
    (variable,) = _variables(term.args[:1], span, MONOTONE_EXAMPLE)
    if variable not in mechanisms:
        near = did_you_mean(key(variable), {key(each): key(each) for each in mechanisms})
        hint = near or f"if its clauses share one threshold, write :- noise({key(variable)}, monotone)."
        raise Error(f"{key(variable)} has no mechanism, so it cannot be monotone", span.at(variable.name), hint)
    return mechanisms[variable]


def expand_mechanisms(program: Program) -> Program:
    declared = mechanisms_of(program)
    for declaration in program.declarations["monotone"]:
        monotone_mechanism(declaration, declared)
    mechanisms = declared.values()
    if not mechanisms:
        return program
    expanded = program.rewritten(program.clauses + [row for each in mechanisms for row in _clauses(each, program)])
    for mechanism in mechanisms:
        for parent in mechanism.parents:
            _require_defined(parent, expanded, mechanism.span)
    return expanded


def variables_in(listed: Term, span: Span, example: str) -> list[Struct]:
    items = list_items(listed)
    if items is None:
        raise Error(f"{key(listed)} should be a list of variables", span, f"write {example}")
    return _variables(items, span, example)


def _variables(items: Sequence[Term], span: Span, example: str) -> list[Struct]:
    found = [item for item in dict.fromkeys(items) if type(item) is Struct and is_ground(item) and not is_primed(item)]
    if len(found) < len(items):
        raise Error("variables are named by distinct ground atoms, with no prime", span, f"write {example}")
    return found


def _require_defined(parent: Struct, program: Program, span: Span) -> None:
    signature = atoms_of(parent, program)[0].signature
    if signature in program.definitions:
        return
    if parent not in program.values and valued_signature(parent) in program.definitions:
        hint = f"if it is many-valued, declare :- values({key(parent)}, [...])."
        raise Error(f"{key(parent)} is neither an atom nor a declared variable", span.at(parent.name), hint)
    raise program.unknown(signature, span)


def _clauses(mechanism: Mechanism, program: Program) -> list[Clause]:
    variable, span = mechanism.variable, mechanism.span
    heads = tuple(atoms_of(variable, program))
    size = mechanism.sizes[variable]
    for clause in program.definitions.get(heads[0].signature, ()):
        if any(overlap(head, atom_of(other)) for head in heads for other in clause.heads):
            raise Error(f"{key(variable)} has a mechanism, so it cannot have clauses too", clause.span)
    if (count := mechanism.row_count) > _MAX_ROWS:
        message = f"the mechanism of {key(variable)} has too many response functions: its parents have {count} settings"
        raise LimitError(f"{message}, and the limit is {_MAX_ROWS}", span, "give it fewer parents")
    return [
        Clause(heads, (Struct(RESPONSE, (mechanism.group[0], variable, number, size)),) * len(heads), body, span)
        for number, body in enumerate(mechanism.rows(program))
    ]
