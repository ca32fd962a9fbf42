r"""`Name = Value` and `Name \= Value`, where Name is a variable of the model, as literals.

As unifications they would be constants: `sky = rain` would never hold, and `sky \= rain` always.
"""

from __future__ import annotations

import copy
import itertools
from collections import Counter
from functools import cached_property

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.syntax.goals import ADDED, CUT, EQUALITIES, atoms, is_comparison, map_atoms
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import (
    FALSE,
    TRUE,
    Clause,
    Signature,
    Struct,
    Term,
    Var,
    is_ground,
    negation,
    subterms,
)
from plpcf.syntax.unify import overlap, substitute, unify
from plpcf.transform.program import Program, atom_of
from plpcf.transform.slips.capitals import meant_names
from plpcf.transform.slips.names import Name, Names, is_slip
from plpcf.transform.values import ModelValues, name_of, valued

_TRUTHS: dict[Term, bool] = {TRUE: True, FALSE: False, 1: True, 0: False}
_TAKING_APART = ("=..", "functor")  # They give the bare name of a term.


def read_assignments(program: Program) -> Program:
    """The program, with each comparison of a variable of the model in a body read as a literal."""
    program = copy.copy(program)
    program.cut_values = _cut_values(program)
    values = ModelValues(program)
    values.check_calls()
    reader = Assignments(program, Names(program), values)
    result = program.with_each([clause for clause, _ in program.calls_to(EQUALITIES)], reader.rewritten)
    result.questions = {word: list(map(reader.rewritten, rules)) for word, rules in program.questions.items()}
    return result


def _cut_values(program: Program) -> frozenset[Signature]:
    """The predicates in which a clause states a value and cuts, and a later clause is about the same variable."""
    found = set()
    for clause, _ in program.calls_to([CUT.name]):
        head = clause.heads[0]
        if head.args and (type(head.args[-1]) is not Var or head.args[-1] in head.args[:-1]):
            own = program.definitions.get(head.signature, [clause])
            later = (other.heads[0] for other in own[own.index(clause) + 1 :])
            if any(other.args and overlap(name_of(head), name_of(other)) for other in later):
                found.add(head.signature)
    return frozenset(found)


def is_unequal(comparison: Struct) -> bool:
    return comparison.name.startswith("\\")


class Assignments:
    def __init__(self, program: Program, names: Names, values: ModelValues) -> None:
        self._program = program
        self._names = names
        self._values = values

    def in_question(self, comparison: Struct, span: Span) -> Term:
        """The literal that a comparison means; itself, if it can only be about terms."""
        name, value = self._sides(comparison)
        if type(name) is not Struct:
            return comparison.within(0)
        if comparison.name != "=" and not name.world and unify(name, value) is not None:
            return self._in_body(comparison, span)
        if self._values.is_variable(name):
            # With `=`, the question may bring a new value. It is checked along with the question's other names.
            return self._literal(comparison, name, value, span, may_be_new=not is_unequal(comparison))
        if name.world or (is_ground(valued(name, value)) and name != value):
            raise self._program.unknown((name if value in (TRUE, FALSE) else valued(name, value)).signature, span)
        return comparison.within(0)

    def check_cuts(self, comparison: Struct, span: Span) -> None:
        """A cut acts only if its head matches the call, so a call that states another value gets past it."""
        name, value = self._sides(comparison)
        if type(name) is not Struct or valued(name, value).signature not in self._program.cut_values:
            return
        if type(value) is not Var or is_unequal(comparison):
            message = f"{show(comparison)} would get past the cuts that decide the value of {key(name.within(0))}"
            hint = f"write those clauses as one if-then-else, or ask through a rule: {key(valued(name, Var('V')))}, V"
            raise Error(message, span, f"{hint} {comparison.name} {key(value)}")

    def rewritten(self, clause: Clause) -> Clause:
        """The clause itself, unless its body compares a variable of the model."""
        definitions = self._program.definitions
        calls = atoms(clause.body, definitions)
        comparisons = [atom for atom in calls if is_comparison(atom) and ADDED not in atom.args]
        if not comparisons:
            return clause
        literals = {each: self._in_body(self._quoted(each, clause), clause.span) for each in comparisons}
        if all(literal == comparison for comparison, literal in literals.items()):
            return clause
        for comparison, literal in literals.items():
            if literal != comparison:
                self.check_cuts(comparison, clause.span)
        body = [map_atoms(goal, lambda atom: literals.get(atom, atom), definitions) for goal in clause.body]
        return clause._replace(body=tuple(body))

    def _in_body(self, comparison: Struct, span: Span) -> Term:
        """A body is Prolog, so a comparison keeps its meaning wherever a programmer could have meant that."""
        name, value = self._sides(comparison)
        values = self._values
        if type(name) is not Struct:
            # `X = sky` gives X the name. To test X against a name that nothing else holds can only be a slip.
            is_test = comparison.name != "="
            if is_test and type(value) is Struct and values.has_random_values(value) and not self._is_data(value):
                raise _two_readings(comparison, value, name, span)
            return comparison.within(0)
        if name.world:
            return self.in_question(comparison, span)
        if unify(name, value) is None:
            is_flag = values.has_truth(name) and (value in (TRUE, FALSE) or values.has_random_truth(name))
            if is_flag or values.has_values(name):
                return self._literal(comparison, name, value, span)
            self._check_spelling(name, value, span)
        elif values.has_random_values(name) and name != value:
            # `fever = S` has always given S a name, and `0.3::fever(ann).` does not make ann a value of fever.
            is_binding = comparison.name == "=" and not values.has_alternatives(name)
            if is_binding or self._is_data(name):
                raise _two_readings(comparison, name, value, span)
            return self._literal(comparison, name, value, span)
        return comparison

    def _sides(self, comparison: Struct) -> tuple[Term, Term]:
        """The name and the value, which may be written in either order."""
        name, value = comparison.args
        if type(name) is not Var and not self._values.is_variable(name) and self._values.is_variable(value):
            name, value = value, name
        return name.within(name.world or comparison.world) if type(name) is Struct else name, value

    def _literal(self, comparison: Struct, name: Struct, value: Term, span: Span, may_be_new: bool = False) -> Term:
        values = self._values
        value = values.spelling(name, value)
        if (truth := self._truth(name, value, span)) is not None:
            return name if truth != is_unequal(comparison) else negation(name)
        if type(value) is Struct and values.has_random_values(value) and value not in values.listed(name):
            hint = f"write {key(valued(name, Var('V')))}, {key(valued(value, Var('W')))}, V {comparison.name} W"
            raise Error(f"{show(comparison)} compares two variables of the model", span, hint)
        atom = valued(name, value)
        values.check_declared(atom, span)
        if isinstance(value, Name) and not (may_be_new or name.world or values.may_have(name, value)):
            raise values.no_value(atom, span)
        return negation(atom) if is_unequal(comparison) else atom

    def _truth(self, name: Struct, value: Term, span: Span) -> bool | None:
        """The truth value that the name is compared with. None if it is compared with a value of its own."""
        values, atom = self._values, valued(name, value)
        if not values.has_truth(name):
            return None
        if value in (TRUE, FALSE) and values.can_hold(atom) and values.can_hold(name):
            hint = f"write {key(name if value == TRUE else negation(name))} or {key(atom)}"
            raise Error(f"{key(name)} = {key(value)} has two readings in this model", span, hint)
        if value in _TRUTHS and not values.can_hold(atom):
            return _TRUTHS[value]
        if values.has_values(name):
            return None
        hint = did_you_mean(key(value).lower(), {"true": "true", "false": "false"})
        raise Error(f"{key(name)} is true or false, not {key(value)}", span, hint)

    def _quoted(self, comparison: Struct, clause: Clause) -> Struct:
        """`BP = LOW` in a body, where nothing binds these two."""
        name, value = comparison.args
        if type(name) is Var and self._values.is_variable(Struct(name.name)) and _is_lone(name, clause):
            name = Struct(name.name)
        if type(value) is Var and self._values.is_variable(name) and _is_lone(value, clause):
            value = substitute(value, meant_names([value], (), self._names, clause.span))
        return comparison._replace(args=(name, value))

    def _check_spelling(self, name: Struct, value: Term, span: Span) -> None:
        """`skye = rain` would never hold."""
        if len(name.name) < 3 or type(value) is not Struct or value.args:
            return
        for other, arity in self._program.definitions:
            is_near = arity == len(name.args) + 1 and is_slip(name.name, other)
            if is_near and value in self._values.listed(Struct(other, name.args)):
                raise self._program.unknown(valued(name, value).signature, span)

    def _is_data(self, name: Struct) -> bool:
        return name.signature in self._data

    @cached_property
    def _data(self) -> set[Signature]:
        """The terms that the model passes around: those in heads, in calls, and given to a variable by `X = Term`."""
        program = self._program
        held: list[Term] = [part for clause in program.clauses for head in clause.heads for part in atom_of(head).args]
        asked = [goal for rule in program.question_rules for goal in (rule.heads[0].args[0], *rule.body)]
        for atom in itertools.chain(*program.calls, atoms(asked, program.definitions)):
            if not is_comparison(atom) or (atom.name == "=" and type(atom.args[0]) is Var):
                held += atom.args
        data = {term.signature for term in subterms(*held) if type(term) is Struct}
        if program.calls_to(_TAKING_APART):
            data |= {(name, 0) for name, _ in data}
        return data


def _two_readings(comparison: Struct, name: Struct, value: Term, span: Span) -> Error:
    literal = negation(valued(name, value)) if is_unequal(comparison) else valued(name, value)
    hint = f"for its value, write {key(literal)}; for the name itself, bind it first, as in Name = {key(name)}"
    return Error(f"{show(comparison)} could be about the value of {key(name)}, or about its name", span, hint)


def _is_lone(variable: Var, clause: Clause) -> bool:
    """Whether it stands only in comparisons, and always on the same side."""
    parts = list(subterms(*clause.terms))
    sides = Counter(
        position for part in parts if is_comparison(part) for position, side in enumerate(part.args) if side == variable
    )
    return len(sides) == 1 and sides.total() == parts.count(variable)
