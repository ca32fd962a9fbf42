"""Which names and numbers belong in which argument. Arguments are of one sort if a variable or a name joins them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from plpcf.base.graphs import reachable
from plpcf.syntax.goals import ARITHMETIC, atoms, free_variables, has_totals, is_comparison
from plpcf.syntax.terms import (
    NIL,
    Clause,
    Real,
    String,
    Struct,
    Term,
    Var,
    is_ground,
    is_number,
    matches,
    subterms,
    variables,
)
from plpcf.transform.program import ANALYSIS_FACTS, Program, atom_of
from plpcf.transform.slips.domains import Place
from plpcf.transform.values import valued_signature

_Links = dict[Hashable, set[Hashable]]  # From each place, variable and name, to what it holds or stands in.


class _Numbers(Enum):
    """What a sort has besides the numbers that are written."""

    BETWEEN = auto()
    ANY = auto()


class _Local(NamedTuple):
    """A variable or a built-in goal, which belongs to one clause."""

    clause: int
    term: Term


def constants_among(terms: Iterable[Term]) -> Iterator[Term]:
    for term in subterms(*terms):
        if type(term) is not Var and term != NIL and not (type(term) is Struct and term.args):
            yield term


class Sorts:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._in_heads: dict[Place, set[Term]] = {}
        self._sorts: dict[Place, set[Hashable]] = {}

    def admits(self, place: Place, constant: Term, imposed: Collection[Term] = ()) -> bool:
        """Whether the constant is of the place's sort. In doubt, it is. `imposed` may lengthen a series of numbers."""
        if constant in self.in_heads(place) or self._program.opaque_calls or self.has(place, constant):
            return True
        sort = self._sort(place)
        if is_number(constant) and _Numbers.ANY in sort:
            return True
        members = {each for each in sort if isinstance(each, int | Real | Struct | String)}
        if not members or not is_number(constant):
            return not members
        if _Numbers.BETWEEN not in sort and any({*members, constant} <= self.in_heads(each) for each in self._places):
            return True  # They are only some of a longer list.
        series = [each for each in (*members, *imposed) if type(each) is int]
        if type(constant) is not int or not series or not min(series) <= constant <= max(series):
            return False
        # One of a thousand numbered people may well have no contact, and so stand in no fact.
        return _Numbers.BETWEEN in sort or 2 * len(series) > max(series) - min(series)

    def has(self, place: Place, constant: Term) -> bool:
        """Whether the model writes the constant in some place of this sort."""
        return self.has_by_rules(place, constant) or constant in self._sort(place)

    def has_by_rules(self, place: Place, constant: Term) -> bool:
        """The same for the places that variables join to it, which takes no walk through the names of a large table."""
        joined = _joined(place, self._links_in_rules)
        places = [other for other in joined if type(other) is Place and other.signature not in ANALYSIS_FACTS]
        return constant in joined or any(constant in self.in_heads(other) for other in places)

    def in_heads(self, place: Place) -> set[Term]:
        if place not in self._in_heads:
            signature, position = place
            self._in_heads[place] = {head.args[position] for head in self._program.heads_of(signature)}
        return self._in_heads[place]

    def _sort(self, place: Place) -> set[Hashable]:
        if place not in self._sorts:
            sort = set(_joined(place, self._links))
            self._sorts.update((member, sort) for member in sort if type(member) is Place)
        return self._sorts[place]

    @cached_property
    def _places(self) -> list[Place]:
        signatures = (each for each in self._program.definitions if each not in ANALYSIS_FACTS)
        return [Place((name, arity), position) for name, arity in signatures for position in range(arity)]

    @cached_property
    def _links(self) -> _Links:
        return _linked(self._holdings())

    @cached_property
    def _links_in_rules(self) -> _Links:
        numbered = enumerate(self._program.intricate)
        return _linked(holding for index, clause in numbered for holding in self._holdings_in(clause, index))

    def _holdings(self) -> Iterator[tuple[Hashable, Hashable]]:
        """Each place and built-in goal, with each thing that stands in it."""
        program = self._program
        for place in self._places:
            yield from ((place, constant) for constant in constants_among(self.in_heads(place)))
        for variable, values in program.values.items():
            place = Place(valued_signature(variable), len(variable.args))
            yield from ((place, constant) for constant in constants_among(values))
        for index, clause in enumerate(program.clauses + program.question_rules):
            if clause.body or not is_ground(clause.heads[0]):
                yield from self._holdings_in(clause, index)

    def _holdings_in(self, clause: Clause, index: int) -> Iterator[tuple[Hashable, Hashable]]:
        definitions = self._program.definitions
        heads = [atom_of(head) for head in clause.heads]
        if heads[0].signature in ANALYSIS_FACTS or heads[0].name in self._program.questions:
            heads = [part for part in subterms(*heads) if type(part) is Struct and part.signature in definitions]
        for head in (head for head in heads if not is_ground(head)):
            bound = [variable for goal in clause.body for variable in _bound_by(goal)]
            for position, argument in enumerate(head.args):
                for variable in variables(argument):
                    yield Place(head.signature, position), _Local(index, variable)
                    if variable not in bound:
                        yield Place(head.signature, position), _Numbers.ANY
        for atom in atoms(clause.body, definitions):
            if atom.name in ARITHMETIC:  # It relates numbers, which need not be of one sort.
                computed = () if _is_test(atom) else variables(atom)
                yield from ((_Local(index, variable), _Numbers.ANY) for variable in computed)
                continue
            is_own = atom.signature in definitions
            for position, argument in enumerate(atom.args):
                holder = Place(atom.signature, position) if is_own else _Local(index, atom)
                yield from ((holder, constant) for constant in constants_among([argument]))
                yield from ((holder, _Local(index, variable)) for variable in variables(argument))
            if not is_own and (numbers := _numbers_from(atom)):
                yield _Local(index, atom), numbers


def _linked(holdings: Iterable[tuple[Hashable, Hashable]]) -> _Links:
    """A number joins nothing, since 1 is a person, a day and a dose."""
    links: _Links = defaultdict(set)
    for holder, held in holdings:
        links[holder].add(held)
        if not isinstance(held, int | Real | _Numbers):
            links[held].add(holder)
    return links


def _joined(start: Hashable, links: _Links) -> list[Hashable]:
    return reachable([start], lambda member: links.get(member, ()))


def _bound_by(goal: Term) -> list[Var]:
    if matches(goal, "between", 3):
        return variables(goal.args[2])
    return [] if _is_test(goal) else free_variables(goal)


def _is_test(goal: Term) -> bool:
    """Whether it binds none of its variables, which then take whatever the caller brings."""
    if type(goal) is not Struct or goal.name in ("is", "=") or has_totals(goal):
        return False
    return goal.name in ARITHMETIC or is_comparison(goal)


def _numbers_from(builtin: Struct) -> _Numbers | None:
    """The numbers that a goal can give without their being written."""
    if builtin.signature == ("between", 3) and all(type(end) in (int, Var) for end in builtin.args):
        return _Numbers.BETWEEN
    is_listed = builtin.signature == ("member", 2) and is_ground(builtin.args[1])
    return None if is_listed or builtin.name == "=" or _is_test(builtin) else _Numbers.ANY
