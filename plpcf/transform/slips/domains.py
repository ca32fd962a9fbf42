"""Which arguments can hold a name or a number that the model never writes. In doubt, one can."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from plpcf.syntax.goals import ARITHMETIC, has_totals, is_comparison
from plpcf.syntax.terms import AND, OR, Clause, Signature, Struct, Term, Var, is_ground, list_items, matches, variables
from plpcf.transform.program import Program


class Place(NamedTuple):
    """One argument of a predicate."""

    signature: Signature
    position: int


def places_of(term: Term, mentioned: Iterable[Struct]) -> list[Place]:
    """Where the term is a whole argument of one of these atoms."""
    return [
        Place(atom.signature, at) for atom in mentioned for at, argument in enumerate(atom.args) if argument == term
    ]


def compared_with(term: Term, calls: Iterable[Struct]) -> list[Term]:
    """What the term is held against by an equation or by `member`."""
    found: list[Term] = []
    for call in calls:
        if is_comparison(call) and term in call.args:
            found += [side for side in call.args if side != term]
        elif matches(call, "member", 2) and call.args[0] == term:
            found += list_items(call.args[1]) or ()
    return found


class Domains:
    """In `smokes(X) :- person(X).` the argument of `smokes` is open only if that of `person` is."""

    def __init__(self, program: Program, imposed: Iterable[Struct], of_numbers: bool) -> None:
        """`imposed` are the targets that are made true. Their variables stand for any term."""
        self._program = program
        self._of_numbers = of_numbers
        self._open = {
            Place(atom.signature, position)
            for atom in imposed
            for position, argument in enumerate(atom.args)
            if not is_ground(argument)
        }
        self._clauses: dict[Signature, list[Clause]] = defaultdict(list)  # A flat clause brings nothing new.
        for clause in program.intricate:
            for signature in {head.signature for head in clause.heads}:
                self._clauses[signature].append(clause)
        self._readers: dict[Place, set[Place]] = defaultdict(set)
        self._seen: set[Place] = set()

    def is_open(self, place: Place) -> bool:
        """The least fixed point: a place is taken as closed until one of its clauses shows that it is not."""
        pending = [] if place in self._seen else [place]
        self._seen.add(place)

        def is_open_so_far(other: Place) -> bool:
            self._readers[other].add(current)
            if other not in self._seen:
                self._seen.add(other)
                pending.append(other)
            return other in self._open

        while pending:
            current = pending.pop()
            if current not in self._open and self._has_free_head(current, is_open_so_far):
                self._open.add(current)
                pending += self._readers[current]
        return place in self._open

    def is_free(self, term: Term, goals: Iterable[Term]) -> bool:
        """Whether the goals can hold with a new name in one of the term's variables."""
        return self._is_free(term, tuple(goals), self.is_open)

    def _has_free_head(self, place: Place, is_open: Callable[[Place], bool]) -> bool:
        return place.signature not in self._program.definitions or any(
            self._is_free(head.args[place.position], clause.body, is_open)
            for clause in self._clauses[place.signature]
            for head in clause.heads
            if head.signature == place.signature
        )

    def _is_free(self, term: Term, goals: tuple[Term, ...], is_open: Callable[[Place], bool]) -> bool:
        if is_ground(term):
            return False
        return any(not any(self._confines(goal, variable, is_open) for goal in goals) for variable in variables(term))

    def _confines(self, goal: Term, variable: Var, is_open: Callable[[Place], bool]) -> bool:
        if type(goal) is not Struct or variable not in variables(goal):
            return False
        if goal.signature in self._program.definitions:
            positions = (position for position, argument in enumerate(goal.args) if variable in variables(argument))
            return any(not is_open(Place(goal.signature, position)) for position in positions)
        if goal.name in (AND, OR):
            parts = (self._confines(part, variable, is_open) for part in goal.args)
            return any(parts) if goal.name == AND else all(parts)
        if goal.signature == ("=", 2):
            return any(map(is_ground, goal.args))
        if goal.signature == ("member", 2):
            return is_ground(goal.args[1])
        if goal.signature == ("between", 3):
            return not self._of_numbers or variable == goal.args[2]
        return not self._of_numbers and goal.name in ARITHMETIC and not has_totals(goal)
