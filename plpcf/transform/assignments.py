r"""`Name = Value` and `Name \= Value`, where Name is a variable of the model, as literals.

As unifications they would be constants: `sky = rain` would never hold, and `sky \= rain` always.
"""

from __future__ import annotations

import copy
from collections import Counter
from functools import cached_property

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.syntax.goals import atoms, map_atoms
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import (
    FALSE,
    TRUE,
    Clause,
    Real,
    Signature,
    Struct,
    Term,
    Var,
    is_ground,
    negation,
    subterms,
)
from plpcf.syntax.unify import overlap, substitute, unify
from plpcf.transform.capitals import is_comparison, meant_names, names_a_predicate
from plpcf.transform.names import Names, is_slip
from plpcf.transform.program import Program, atom_of

_TRUTHS: dict[Term, bool] = {TRUE: True, FALSE: False, 1: True, 0: False}
_ADDED = Var("_#added")  # The argument that maplist and its kin add to a closure.


def read_assignments(program: Program) -> Program:
    """The program, with each comparison of a variable of the model in a body read as a literal."""
    reader = Assignments(program, Names(program))
    pairs = zip(program.clauses, program.calls, strict=True)
    clauses = [reader.rewritten(clause, calls) if calls else clause for clause, calls in pairs]
    result = copy.copy(program) if clauses == program.clauses else program.rewritten(clauses)
    result.questions = {
        word: [reader.rewritten(rule, atoms(rule.body, program.definitions)) for rule in rules]
        for word, rules in program.questions.items()
    }
    return result


def valued(name: Struct, value: Term) -> Struct:
    """`colour(car)` and `red` make `colour(car, red)`."""
    return Struct(name.name, (*name.args, value), name.world)


def name_of(atom: Struct) -> Struct:
    return Struct(atom.name, atom.args[:-1])


def is_unequal(comparison: Struct) -> bool:
    return comparison.name.startswith("\\")


class Assignments:
    def __init__(self, program: Program, names: Names) -> None:
        self._program = program
        self._names = names
        self._values: dict[Signature, dict[Term, None]] = {}

    def in_question(self, comparison: Struct, span: Span) -> Term:
        """The literal that a comparison means; itself, if it can only be about terms."""
        name, value = self._sides(comparison)
        if type(name) is not Struct:
            return comparison.within(0)
        if comparison.name != "=" and not name.world and unify(name, value) is not None:
            return self._in_body(comparison, span)
        if self._is_variable(name):
            return self._literal(comparison, name, value, span, is_checked=is_unequal(comparison))
        if name.world or (is_ground(valued(name, value)) and name != value):
            raise self._program.unknown((name if value in (TRUE, FALSE) else valued(name, value)).signature, span)
        return comparison.within(0)

    def rewritten(self, clause: Clause, calls: list[Struct]) -> Clause:
        """The clause itself, unless its body compares a variable of the model."""
        comparisons = [atom for atom in calls if is_comparison(atom) and _ADDED not in atom.args]
        if not comparisons:
            return clause
        literals = {each: self._in_body(self._quoted(each, clause), clause.span) for each in comparisons}
        if all(literal == comparison for comparison, literal in literals.items()):
            return clause
        definitions = self._program.definitions
        body = [map_atoms(goal, lambda atom: literals.get(atom, atom), definitions) for goal in clause.body]
        return clause._replace(body=tuple(body))

    def check_declared(self, atom: Struct, span: Span) -> None:
        values = self._program.values.get(name_of(atom)) if atom.args else None
        if values and is_ground(atom.args[-1]) and atom.args[-1] not in values:
            raise self.no_value(atom, span)

    def no_value(self, atom: Struct, span: Span) -> Error:
        name, value = name_of(atom), key(atom.args[-1])
        known = [key(each) for each in self._program.values.get(name) or self._written(atom.signature)]
        listed = ", ".join(known if len(known) <= 20 else [*known[:20], "..."])
        hints = [did_you_mean(value, {each: each for each in known}), f"its values are {listed}"]
        if is_ground(name) and name not in self._program.values:
            hints.append(f"(for a new one, list them all in :- values({key(name)}, [...]).)")
        return Error(f"{value} is not a value of {key(name)}", span.at(value), " ".join(hints).strip())

    def may_have_value(self, atom: Struct) -> bool:
        """Whether the atom's last argument is declared, or can be that of some clause for its predicate."""
        if name_of(atom) in self._program.values:
            return atom.args[-1] in self._program.values[name_of(atom)]
        written = self._written(atom.signature)
        return atom.args[-1] in written or not is_ground(atom.args[-1]) or not all(map(is_ground, written))

    def _in_body(self, comparison: Struct, span: Span) -> Term:
        """A body is Prolog, so a comparison keeps its meaning wherever a programmer could have meant that."""
        name, value = self._sides(comparison)
        if type(name) is not Struct:
            # `X = sky` gives X the name. To test X against a name that nothing else holds can only be a slip.
            if comparison.name != "=" and self._has_random_values(value) and not self._is_data(value):
                raise self._two_readings(comparison, value, name, span)
            return comparison.within(0)
        if name.world:
            return self.in_question(comparison, span)
        if unify(name, value) is None:
            has_truth = name.signature in self._program.definitions and value in (TRUE, FALSE)
            if self._has_values(name) or has_truth or name.signature in self._random:
                return self._literal(comparison, name, value, span, is_checked=True)
            self._check_spelling(name, value, span)
        elif self._has_random_values(name) and name != value:
            if self._is_data(name):
                raise self._two_readings(comparison, name, value, span)
            return self._literal(comparison, name, value, span, is_checked=True)
        return comparison

    def _sides(self, comparison: Struct) -> tuple[Term, Term]:
        """The name and the value, which may be written in either order."""
        name, value = comparison.args
        if type(name) is not Var and not self._is_variable(name) and self._is_variable(value):
            name, value = value, name
        return name.within(name.world or comparison.world) if type(name) is Struct else name, value

    def _literal(self, comparison: Struct, name: Struct, value: Term, span: Span, is_checked: bool) -> Term:
        """With `is_checked`, a name that no clause gives to the variable is refused."""
        atom = valued(name, self._spelt(name, value))
        if (truth := self._truth(name, atom, span)) is not None:
            return name if truth != is_unequal(comparison) else negation(name)
        if type(value) is Struct and self._has_random_values(value) and not self._is_written(atom):
            hint = f"write {key(valued(name, Var('V')))}, {key(valued(value, Var('W')))}, V {comparison.name} W"
            raise Error(f"{show(comparison)} compares two variables of the model", span, hint)
        self.check_declared(atom, span)
        if is_checked and type(value) is Struct and not name.world and not self.may_have_value(atom):
            raise self.no_value(atom, span)
        return negation(atom) if is_unequal(comparison) else atom

    def _truth(self, name: Struct, atom: Struct, span: Span) -> bool | None:
        """The truth value that the name is compared with. None if it is compared with a value of its own."""
        value = atom.args[-1]
        if name.signature not in self._program.definitions:
            return None
        if value in (TRUE, FALSE) and self._can_hold(atom) and self._can_hold(name):
            hint = f"write {key(name if value == TRUE else negation(name))} or {key(atom)}"
            raise Error(f"{key(name)} = {key(value)} has two readings in this model", span, hint)
        if value in _TRUTHS and not self._can_hold(atom):
            return _TRUTHS[value]
        if self._has_values(name):
            return None
        hint = did_you_mean(key(value).lower(), {"true": "true", "false": "false"})
        raise Error(f"{key(name)} is true or false, not {key(value)}", span, hint)

    def _spelt(self, name: Struct, value: Term) -> Term:
        """The model's own spelling of a value: a data frame has 1.0 for 1, and nobody quotes `20-29`."""
        if type(value) is Var or self.may_have_value(valued(name, value)):
            return value
        if type(value) is Real and value.value.adjusted() < 20 and value.value == int(value.value):
            return int(value.value)
        quoted = Struct(key(value))
        return quoted if self.may_have_value(valued(name, quoted)) else value

    def _quoted(self, comparison: Struct, clause: Clause) -> Struct:
        """`BP = LOW` in a body, where the clause has no other mention of these two."""
        name, value = comparison.args
        if type(name) is Var and names_a_predicate(name, self._program) and _is_lone(name, clause):
            name = Struct(name.name)
        if type(value) is Var and self._is_variable(name) and _is_lone(value, clause):
            value = substitute(value, meant_names([value], (), self._names, clause.span))
        return comparison._replace(args=(name, value))

    def _check_spelling(self, name: Struct, value: Term, span: Span) -> None:
        """`skye = rain` would never hold."""
        if len(name.name) > 2 and type(value) is Struct and not value.args:
            for other, arity in self._program.definitions if value in self._names else ():
                if arity == len(name.args) + 1 and is_slip(name.name, other) and value in self._written((other, arity)):
                    raise self._program.unknown(valued(name, value).signature, span)

    def _two_readings(self, comparison: Struct, name: Term, value: Term, span: Span) -> Error:
        assert type(name) is Struct
        atom = valued(name, value)
        literal = negation(atom) if is_unequal(comparison) else atom
        hint = f"for its value, write {key(literal)}; for the name itself, bind it first, as in Name = {key(name)}"
        return Error(f"{show(comparison)} could be about the value of {key(name)}, or about its name", span, hint)

    def _is_variable(self, term: Term) -> bool:
        return type(term) is Struct and (self._has_values(term) or term.signature in self._program.definitions)

    def _has_values(self, name: Struct) -> bool:
        return (name.name, len(name.args) + 1) in self._program.definitions or name.within(0) in self._program.values

    def _has_random_values(self, term: Term) -> bool:
        if type(term) is not Struct or not self._has_values(term):
            return False
        return term.within(0) in self._program.values or (term.name, len(term.args) + 1) in self._random

    def _is_data(self, name: Term) -> bool:
        return type(name) is Struct and name.signature in self._data

    def _is_written(self, atom: Struct) -> bool:
        return atom.args[-1] in (self._program.values.get(name_of(atom)) or self._written(atom.signature))

    def _can_hold(self, atom: Struct) -> bool:
        if atom.args and not self.may_have_value(atom):
            return False
        clauses = self._program.definitions.get(atom.signature, ())
        return any(overlap(atom.within(0), atom_of(head)) for clause in clauses for head in clause.heads)

    def _written(self, signature: Signature) -> dict[Term, None]:
        """The last arguments of a predicate's heads."""
        if signature not in self._values:
            heads = (atom_of(head) for clause in self._program.definitions.get(signature, ()) for head in clause.heads)
            self._values[signature] = {head.args[-1]: None for head in heads if head.signature == signature}
        return self._values[signature]

    @cached_property
    def _random(self) -> set[Signature]:
        """The predicates that depend on chance."""
        clauses = (clause for clause in self._program.clauses if clause.weights)
        return self._program.dependents({atom_of(head).signature for clause in clauses for head in clause.heads})

    @cached_property
    def _data(self) -> set[Signature]:
        """The terms that the model passes around: those in heads, in calls, and given to a variable by `X = Term`."""
        program = self._program
        held: list[Term] = [part for clause in program.clauses for head in clause.heads for part in atom_of(head).args]
        asked = atoms([rule.heads[0].args[0] for rule in program.questions["query"]], program.definitions)
        for atom in (atom for calls in (*program.calls, asked) for atom in calls):
            if not is_comparison(atom) or (atom.name == "=" and type(atom.args[0]) is Var):
                held += atom.args
        return {term.signature for term in subterms(*held) if type(term) is Struct}


def _is_lone(variable: Var, clause: Clause) -> bool:
    """Whether it stands only in comparisons, and always on the same side."""
    parts = list(subterms(*clause.heads, *clause.weights, *clause.body))
    sides = Counter(
        position
        for part in parts
        if type(part) is Struct and is_comparison(part)
        for position, side in enumerate(part.args)
        if side == variable
    )
    return len(sides) == 1 and sides.total() == parts.count(variable)
