"""The variables of a model and their values: `sky(sun)` and `sky(rain)` give `sky` the values sun and rain."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Real, Signature, Struct, Term, Var, is_ground
from plpcf.syntax.unify import overlap
from plpcf.transform.program import Program, atom_of

_LISTED = 20  # Values in a hint.


def valued(name: Struct, value: Term) -> Struct:
    """`colour(car)` and `red` make `colour(car, red)`."""
    return Struct(name.name, (*name.args, value), name.world)


def valued_signature(name: Struct) -> Signature:
    """The predicate of the atoms that give it a value."""
    return name.name, len(name.args) + 1


def name_of(atom: Struct) -> Struct:
    return Struct(atom.name, atom.args[:-1])


class _Heads(NamedTuple):
    """Those of one predicate, in the order written."""

    all: dict[Struct, None]
    general: list[Struct]  # Those that have a variable.
    values: dict[Term, None]  # Their last arguments.


class ModelValues:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._heads: dict[Signature, _Heads] = {}

    def is_variable(self, term: Term) -> bool:
        return type(term) is Struct and (self.has_values(term) or self.has_truth(term))

    def has_truth(self, name: Struct) -> bool:
        return name.signature in self._program.definitions

    def has_values(self, name: Struct) -> bool:
        return valued_signature(name) in self._program.definitions or name.within(0) in self._program.values

    def has_random_truth(self, name: Struct) -> bool:
        return name.signature in self._random

    def has_random_values(self, name: Struct) -> bool:
        """Whether it is declared, or has values that depend on chance."""
        if not self.has_values(name):
            return False
        return name.within(0) in self._program.values or valued_signature(name) in self._random

    def has_alternatives(self, name: Struct) -> bool:
        """Whether it is declared, or a disjunction chooses among its values."""
        signature = valued_signature(name)
        clauses = self._program.definitions.get(signature, ())
        is_chosen = any(sum(head.signature == signature for head in clause.heads) > 1 for clause in clauses)
        return is_chosen or name.within(0) in self._program.values

    def listed(self, name: Struct) -> tuple[Term, ...] | dict[Term, None]:
        """The declared values; or else the last arguments of the predicate's heads, which may have variables."""
        return self._program.values.get(name.within(0)) or self._heads_of(valued_signature(name)).values

    def may_have(self, name: Struct, value: Term) -> bool:
        listed = self.listed(name)
        return value in listed or not is_ground(value) or not all(map(is_ground, listed))

    def can_hold(self, atom: Struct) -> bool:
        """Whether it matches the head of some clause."""
        atom, heads = atom.within(0), self._heads_of(atom.signature)
        candidates = heads.general if is_ground(atom) else heads.all
        return atom in heads.all or any(overlap(atom, head) for head in candidates)

    def _heads_of(self, signature: Signature) -> _Heads:
        if signature not in self._heads:
            heads = dict.fromkeys(self._program.heads_of(signature))
            general = [head for head in heads if not is_ground(head)]
            self._heads[signature] = _Heads(heads, general, {head.args[-1]: None for head in heads if head.args})
        return self._heads[signature]

    def spelling(self, name: Struct, value: Term) -> Term:
        """The model's own spelling of a value: a data frame has 1.0 for 1, and nobody quotes `20-29`."""
        if type(value) is Var or self.may_have(name, value):
            return value
        if type(value) is Real and value.value.adjusted() < 20 and value.value == int(value.value):
            return int(value.value)
        quoted = Struct(key(value))
        return quoted if self.may_have(name, quoted) else value

    def check_declared(self, atom: Struct, span: Span) -> None:
        if atom.args and name_of(atom) in self._program.values and not self.may_have(name_of(atom), atom.args[-1]):
            raise self.no_value(atom, span)

    def check_calls(self) -> None:
        """Refuse a call in a body to a value that is neither declared nor given by any clause."""
        program, seen = self._program, set[Struct]()
        for clause, calls in zip(program.clauses, program.calls, strict=True) if program.values else ():
            for atom in calls:
                if atom not in seen and atom.args and atom.args[-1] not in self._heads_of(atom.signature).values:
                    self.check_declared(atom, clause.span)
                seen.add(atom)

    def no_value(self, atom: Struct, span: Span) -> Error:
        name, value = name_of(atom), key(atom.args[-1])
        known = list(map(key, self.listed(name)))
        shown = ", ".join(known if len(known) <= _LISTED else [*known[:_LISTED], "..."])
        hints = [did_you_mean(value, {each: each for each in known}), f"its values are {shown}"]
        if is_ground(name) and name not in self._program.values:
            hints.append(f"(for a new one, list them all in :- values({key(name)}, [...]).)")
        return Error(f"{value} is not a value of {key(name)}", span.at(value), " ".join(hints).strip())

    @cached_property
    def _random(self) -> set[Signature]:
        """The predicates that depend on chance."""
        clauses = (clause for clause in self._program.clauses if clause.weights)
        return self._program.dependents({atom_of(head).signature for clause in clauses for head in clause.heads})
