"""Unification and substitution."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TypeAlias, cast

from plpcf.syntax.terms import CHAINS, Clause, Struct, Term, Var, chain, is_ground, variables

Bindings: TypeAlias = dict[Var, Term]


def substitute(term: Term, bindings: Bindings) -> Term:
    if type(term) is Var:
        return bindings.get(term, term)
    if type(term) is not Struct or not term.args:
        return term
    args = tuple([substitute(argument, bindings) for argument in term.args])
    if term.name in CHAINS and len(args) > 1:
        return chain(term.name, args)
    return Struct(term.name, args, term.world)


def substitution(term: Term, own: Sequence[Var]) -> Callable[[tuple[Term, ...]], Term]:
    """`substitute` as a function of the values of some variables, for a term that is filled in many times."""
    if type(term) is Var and term in own:
        return itemgetter(own.index(term))
    if type(term) is not Struct or set(own).isdisjoint(variables(term)):
        return lambda _: term
    name, args, world = term
    if name in CHAINS:
        return lambda values: substitute(term, dict(zip(own, values, strict=True)))
    if args == tuple(own):
        return lambda values: tuple.__new__(Struct, (name, values, world))
    parts = [substitution(argument, own) for argument in args]
    if len(parts) == 2:  # As for each instance of a utility or a sum. A loop would take twice as long.
        left, right = parts
        return lambda values: tuple.__new__(Struct, (name, (left(values), right(values)), world))
    return lambda values: Struct(name, tuple([part(values) for part in parts]), world)


def instance(atom: Struct, bindings: Bindings) -> Struct:
    return cast(Struct, substitute(atom, bindings))


def clause_instance(clause: Clause, bindings: Bindings) -> Clause:
    return Clause(
        tuple([instance(head, bindings) for head in clause.heads]),
        tuple([substitute(weight, bindings) for weight in clause.weights]),
        tuple([substitute(goal, bindings) for goal in clause.body]),
        clause.span,
    )


def unify(left: Term, right: Term) -> Bindings | None:
    """The most general unifier, or None."""
    bindings: Bindings = {}
    pending = [(left, right)]
    while pending:
        left, right = (substitute(term, bindings) for term in pending.pop())
        if left == right:
            continue
        if type(right) is Var:
            left, right = right, left
        if type(left) is Var:
            if left in variables(right):
                return None
            bindings = {variable: substitute(value, {left: right}) for variable, value in bindings.items()}
            bindings[left] = right
        elif (pairs := argument_pairs(left, right)) is not None:
            pending += pairs
        else:
            return None
    return bindings


def match(pattern: Term, term: Term, bindings: Bindings) -> bool:
    """Whether `term` is an instance of `pattern`. Extends `bindings` to show how."""
    if type(pattern) is Var:
        return bindings.setdefault(pattern, term) == term
    if type(pattern) is not Struct or not pattern.args:
        return pattern == term
    pairs = argument_pairs(pattern, term)
    return pairs is not None and all(match(part, argument, bindings) for part, argument in pairs)


def subsumes(pattern: Term, term: Term) -> bool:
    return match(pattern, term, {})


def apart(atom: Struct) -> Struct:
    """A copy whose variables no user can write."""
    return instance(atom, {variable: Var(f"_#{variable.name}") for variable in variables(atom)})


def overlap(left: Struct, right: Struct) -> Struct | None:
    """The most general instance that two atoms with unrelated variables have in common, or None."""
    if is_ground(left):
        return left if subsumes(right, left) else None
    bindings = unify(apart(right), left)
    return None if bindings is None else instance(left, bindings)


def is_variant(left: Term, right: Term) -> bool:
    """Whether two terms with unrelated variables have the same instances."""
    return subsumes(left, right) and subsumes(right, left)


def argument_pairs(left: Term, right: Term) -> list[tuple[Term, Term]] | None:
    """The parts that must unify for two compound terms to, or None if they cannot. Chains may differ in length."""
    if type(left) is not Struct or type(right) is not Struct or left.name != right.name or left.world != right.world:
        return None
    last = min(len(left.args), len(right.args)) - 1
    if left.name in CHAINS and last > 0:
        tails = chain(left.name, left.args[last:]), chain(left.name, right.args[last:])
        return [*zip(left.args[:last], right.args[:last], strict=True), tails]
    return list(zip(left.args, right.args, strict=True)) if len(left.args) == len(right.args) else None
