"""Ground terms as the grounder holds them.

A number, a name or a string is its own term. A compound term is stored once, and a list as cells that share their
tails, so that taking a list apart, comparing it and looking it up in a table cost the same at any length.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from plpcf.grounding.budget import ITEM, STEP, Budget
from plpcf.syntax.terms import CHAINS, Struct, Term, chain

Value: TypeAlias = "Term | Compound"
Values: TypeAlias = tuple[Value, ...]


class Functor(NamedTuple):
    name: str
    arity: int
    world: int

    @classmethod
    def of(cls, term: Struct) -> Functor:
        """A flat chain, such as a list, is made of pairs."""
        return cls(term.name, 2 if is_chain(term) else len(term.args), term.world)

    @property
    def is_link(self) -> bool:
        return self.arity == 2 and self.name in CHAINS


class Compound:
    """Made only by a `Store`, so equal ones are one object."""

    __slots__ = ("functor", "args", "depth", "size", "term")

    def __init__(self, functor: Functor, args: Values) -> None:
        self.functor = functor
        self.args = args
        self.depth, self.size = 2, 1 + len(args)
        self.term: Term | None = None  # Kept once it has been asked for.
        for position, argument in enumerate(args):
            if type(argument) is Compound:
                is_tail = position == 1 and functor.is_link
                self.depth = max(self.depth, argument.depth if is_tail else argument.depth + 1)
                self.size += argument.size - 1


class Store:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._compounds: dict[tuple[Functor, Values], Compound] = {}

    def value(self, term: Term) -> Value:
        if type(term) is not Struct or not term.args:
            return term
        found = self.build(Functor.of(term), self.values(term.args))
        found.term = term
        return found

    def values(self, terms: Sequence[Term]) -> Values:
        for term in terms:
            if type(term) is Struct and term.args:
                return tuple(map(self.value, terms))
        return tuple(terms)

    def build(self, functor: Functor, args: Values) -> Compound:
        """The compound term with these arguments, or the chain of them if there are more than it takes."""
        if len(args) > functor.arity:
            tail = args[-1]
            for item in args[-2:0:-1]:
                tail = self.build(functor, (item, tail))
            args = args[0], tail
        found = self._compounds.get((functor, args))
        if found is None:
            found = Compound(functor, args)
            self._budget.check_term(found.depth, found.size)
            self._budget.spend(STEP)
            self._compounds[functor, args] = found
        return found

    def term(self, value: Value) -> Term:
        if not isinstance(value, Compound):
            return value
        if value.term is None:
            name, _, world = value.functor
            parts = self.terms(_links(value) if value.functor.is_link else value.args)
            self._budget.spend(ITEM * len(parts))
            value.term = chain(name, parts) if value.functor.is_link else Struct(name, parts, world)
        return value.term

    def terms(self, values: Values) -> tuple[Term, ...]:
        if not self._compounds:
            return values  # type: ignore[return-value]
        return tuple(map(self.term, values))


def is_chain(term: Struct) -> bool:
    return term.name in CHAINS and len(term.args) > 1


def _links(first: Compound) -> Values:
    """The items of a chain, and then its tail."""
    items = []
    rest: Value = first
    while type(rest) is Compound and rest.functor == first.functor:
        item, rest = rest.args
        items.append(item)
    return (*items, rest)
