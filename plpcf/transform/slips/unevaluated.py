"""Refusing `Y = X + 1` and `ill(T - 1)` where a number was meant. ASP and WhatIf compute these, and Prolog does not.

Such a term is legitimate where it is only evaluated later, taken apart, or shown. It is a slip where it meets a
number, which it can never match.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from plpcf.base.errors import Error
from plpcf.syntax.arithmetic import FUNCTIONS
from plpcf.syntax.goals import ARITHMETIC, EQUALITIES, atoms, is_comparison
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import Clause, Signature, Struct, Term, Var, is_ground, is_number, matches, subterms, variables
from plpcf.transform.program import ANALYSIS_FACTS, Program, atom_of
from plpcf.transform.slips.domains import Place, compared_with, places_of

_OPERATORS = frozenset((name, 2) for name in ("+", "-", "*", "/", "//", "mod", "**", "^"))
_PAIRS = frozenset([("-", 2), ("/", 2)])
_TAKING_APART = ("=..", "functor", "arg")
_NUMBERS_OF_BUILTINS = {
    Place(("is", 2), 0),
    Place(("between", 3), 2),
    Place(("length", 2), 1),
    *(Place(("succ", 2), position) for position in range(2)),
}


class _Use(NamedTuple):
    """An expression as a whole argument of a head or a call, or as one side of an equation."""

    clause: Clause
    atom: Struct
    position: int
    expression: Struct
    is_head: bool


def refuse_unevaluated_arithmetic(program: Program) -> None:
    uses = [use for clause in program.intricate for use in _uses(clause, program)]
    if not uses or any(matches(atom, "is", 2) and type(atom.args[1]) is Var for _, atom in program.calls_to(["is"])):
        return  # With `V is Expression`, the program builds expressions in order to evaluate them later.
    as_data = _operators_as_data(program, uses)
    suspects = [use for use in uses if use.expression.signature not in as_data]
    if not suspects:
        return
    numbers = _NumberFlow(program)
    for use in suspects:
        clause, atom, position, expression, _ = use
        if _may_be_data(expression) and not all(numbers.holds(each, clause) for each in variables(expression)):
            continue
        if is_comparison(atom) and _equates_number(use, numbers, program):
            instead = "is" if atom.name == "=" else EQUALITIES[atom.name]
            hint = f"write {show(Struct(instead, (atom.args[1 - position], expression)))}"
            raise Error(f"{show(atom)} compares terms, and does no arithmetic", clause.span, hint)
        if not is_comparison(atom) and _stands_for_number(use, numbers, program):
            predicate = show_signature(atom.signature)
            message = f"{key(expression)} is not computed here, so it matches no number of {predicate}"
            hint = f"write a variable in its place, such as N, and N is {key(expression)} in the body"
            raise Error(message, clause.span.at(atom.name), hint)


def _uses(clause: Clause, program: Program) -> Iterator[_Use]:
    for index, atom in enumerate(program.atoms_in(clause)):
        for position, argument in enumerate(atom.args):
            if type(argument) is not Struct or not _is_expression(argument):
                continue
            if is_comparison(atom):
                is_suspect = type(atom.args[1 - position]) is not Struct
            else:
                is_own = atom.signature in program.definitions and atom.signature not in ANALYSIS_FACTS
                is_suspect = is_own and argument.signature in _OPERATORS and not is_ground(argument)
            if is_suspect:
                yield _Use(clause, atom, position, argument, is_head=index < len(clause.heads))


def _is_expression(term: Struct) -> bool:
    return bool(term.args) and all(part.signature in FUNCTIONS for part in subterms(term) if type(part) is Struct)


def _may_be_data(expression: Struct) -> bool:
    """Such as `Key-Value` and `round(R)`. They count as arithmetic only if all their variables hold numbers."""
    is_pair = expression.signature in _PAIRS and all(type(argument) is Var for argument in expression.args)
    return is_pair or expression.signature not in _OPERATORS


def _operators_as_data(program: Program, uses: list[_Use]) -> set[Signature]:
    """Those whose terms something may take apart: they stand in two of head, call and equation, or in other data."""
    if program.calls_to(_TAKING_APART):
        return set(FUNCTIONS)
    roles = {(use.expression.signature, use.is_head, is_comparison(use.atom)) for use in uses}
    matched = {operator for operator, count in Counter(operator for operator, *_ in roles).items() if count > 1}
    mentioned = [*_asked(program), *(atom for clause in program.intricate for atom in program.atoms_in(clause))]
    data = [atom for atom in mentioned if atom.name not in ARITHMETIC and atom.name not in EQUALITIES]
    others = {argument for atom in data for argument in atom.args} - {use.expression for use in uses}
    held = {term.signature for term in subterms(*others) if type(term) is Struct}
    is_symbolic = not held.isdisjoint(_OPERATORS - _PAIRS)  # With `x*x` as data, `U+V` is a formula too.
    return set(FUNCTIONS) if is_symbolic else matched | held


def _asked(program: Program) -> list[Struct]:
    return atoms([rule.heads[0].args[0] for rule in program.question_rules], program.definitions)


def _equates_number(use: _Use, numbers: _NumberFlow, program: Program) -> bool:
    """Whether the other side of the equation is a number, or stands where the program writes one."""
    other, calls = use.atom.args[1 - use.position], atoms(use.clause.body, program.definitions)
    if numbers.holds(other, use.clause) or any(map(is_number, compared_with(other, calls))):
        return True
    return not _may_be_data(use.expression) and any(map(numbers.is_written, numbers.places(other, use.clause)))


def _stands_for_number(use: _Use, numbers: _NumberFlow, program: Program) -> bool:
    """A call must match the numbers that its predicate gives, and a head those that it is called with."""
    place = Place(use.atom.signature, use.position)
    if not use.is_head:
        return place in numbers.given
    # In `day(T+1) :- day(T)`, the call may come from the command line. `DU+DV` is more likely a formula.
    counter, step = use.expression.args
    is_step = is_number(step) and place in places_of(counter, atoms(use.clause.body, program.definitions))
    return place in numbers.received or (is_step and place in numbers.given)


class _NumberFlow:
    """The arguments in which a predicate gives numbers to its callers, and those in which it receives them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        heads = [atom_of(head) for clause in program.clauses for head in clause.heads]
        calls = [*_asked(program), *(atom for calls in program.calls for atom in calls)]
        self.given = _with_numbers(heads) | _NUMBERS_OF_BUILTINS
        self.received = _with_numbers(
            [call for call in calls if call.name not in ARITHMETIC and not is_comparison(call)]
        )
        self._written = self.given | self.received
        self._spread()

    def is_written(self, place: Place) -> bool:
        return place in self._written

    def places(self, variable: Term, clause: Clause) -> list[Place]:
        return places_of(variable, self._program.atoms_in(clause))

    def holds(self, term: Term, clause: Clause) -> bool:
        """Whether it is a number, or a variable that the caller or a goal of the clause binds to one."""
        in_heads, in_body = self._places_apart(term, clause)
        return is_number(term) or not self.received.isdisjoint(in_heads) or not self.given.isdisjoint(in_body)

    def _places_apart(self, variable: Term, clause: Clause) -> tuple[list[Place], list[Place]]:
        heads, calls = map(atom_of, clause.heads), atoms(clause.body, self._program.definitions)
        return places_of(variable, heads), places_of(variable, calls)

    def _spread(self) -> None:
        """Numbers flow through each variable of each clause, until no further place is reached."""
        joints = defaultdict(list)
        for clause in self._program.intricate:
            for variable in variables(*clause.terms):
                in_heads, in_body = self._places_apart(variable, clause)
                for place in in_heads + in_body:
                    joints[place].append((in_heads, in_body))
        pending = list(self._written)
        while pending:
            for in_heads, in_body in joints[pending.pop()]:
                sources = self.given.intersection(in_body)
                is_received = not self.received.isdisjoint(in_heads)
                given = set(in_heads if sources else ()) - self.given
                received = {place for place in in_body if is_received or sources - {place}} - self.received
                self.given |= given
                self.received |= received
                pending += given | received


def _with_numbers(mentioned: list[Struct]) -> set[Place]:
    return {
        Place(atom.signature, at) for atom in mentioned for at, argument in enumerate(atom.args) if is_number(argument)
    }
