"""Frozen terms and clauses. They are tuples, so hashing and comparing them runs at native speed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple, TypeAlias, TypeGuard

from plpcf.base.errors import Span


class Var(NamedTuple):
    name: str


class Real(NamedTuple):
    """A number with a decimal point, with every digit that was written. It does not unify with an integer."""

    value: Decimal


class String(NamedTuple):
    text: str
    quote: str = '"'  # A second field keeps it from comparing equal to a Var.


class Struct(NamedTuple):
    """An atom or a compound term. `world` is its number of primes."""

    name: str
    args: tuple[Term, ...] = ()
    world: int = 0

    @property
    def signature(self) -> Signature:
        return self.name, len(self.args)

    def within(self, world: int) -> Struct:
        return tuple.__new__(Struct, (self.name, self.args, world))  # Twice as fast as calling `Struct`.


Term: TypeAlias = "Struct | Var | Real | String | int"
Signature: TypeAlias = tuple[str, int]


class Clause(NamedTuple):
    """`w1::h1; ...; wn::hn :- body.` A certain clause has one head and no weights, and a directive has no head."""

    heads: tuple[Struct, ...]
    weights: tuple[Term, ...]
    body: tuple[Term, ...]
    span: Span

    @staticmethod
    def rule(head: Struct, body: tuple[Term, ...], span: Span) -> Clause:
        """A certain clause."""
        return tuple.__new__(Clause, ((head,), (), body, span))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.heads + self.weights + self.body

    def is_ground(self) -> bool:
        return all(map(is_ground, self.terms))


class Goal(NamedTuple):
    """A term, with the place where the user wrote it."""

    term: Term
    span: Span


AND, OR, NOT, LIST = ",", ";", "\\+", "[|]"
TRUE, FALSE, NIL = Struct("true"), Struct("false"), Struct("[]")

# These nest to the right in Prolog. Here they are flat, so that a long list or body is not a deep term.
CHAINS = frozenset((AND, OR, LIST))


def chain(name: str, items: Sequence[Term]) -> Term:
    """Join items with `,` or `;`, or make a list of them whose tail is the last."""
    last = items[-1]
    if len(items) == 1:
        return last
    return Struct(name, (*items[:-1], *links(name, last)))


def links(name: str, term: Term) -> tuple[Term, ...]:
    """The items that `chain` joined."""
    return term.args if type(term) is Struct and term.name == name and len(term.args) > 1 else (term,)


def conjunction(goals: Sequence[Term]) -> Term:
    return chain(AND, goals) if goals else TRUE


def negation(goal: Term) -> Struct:
    return Struct(NOT, (goal,))


def unnegated(literal: Term) -> Term:
    """The goal under a negation, or else the term itself."""
    return literal.args[0] if matches(literal, NOT, 1) else literal


def make_list(items: Iterable[Term]) -> Term:
    return chain(LIST, (*items, NIL))


def list_items(term: Term) -> tuple[Term, ...] | None:
    """The items of a proper list; None for any other term."""
    *items, tail = links(LIST, term)
    return tuple(items) if tail == NIL else None


def matches(term: Term, name: str, arity: int) -> TypeGuard[Struct]:
    return type(term) is Struct and term.name == name and len(term.args) == arity


def is_number(term: Term) -> TypeGuard[int | Real]:
    return type(term) is int or type(term) is Real


def subterms(*terms: Term) -> Iterator[Term]:
    """The terms and all that they hold, from left to right."""
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        yield term
        if type(term) is Struct:
            pending += reversed(term.args)


def variables(*terms: Term) -> list[Var]:
    return list({term: None for term in subterms(*terms) if type(term) is Var})


def names_in(terms: Iterable[Term]) -> set[str]:
    return {term.name for term in subterms(*terms) if type(term) is Struct}


def is_ground(term: Term) -> bool:
    if type(term) is not Struct:
        return type(term) is not Var
    for argument in term.args:  # noqa: SIM110 (the hottest loop in the package; all() takes twice as long)
        if type(argument) is not int and not is_ground(argument):
            return False
    return True


def is_primed(*terms: Term) -> bool:
    return any(type(term) is Struct and term.world for term in subterms(*terms))
