"""Interventions, and which of them decides an atom."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Signature, Struct, Term, is_ground
from plpcf.syntax.unify import Bindings, is_variant, match, overlap, substitute, subsumes
from plpcf.transform.values import name_of, valued


class Intervention(NamedTuple):
    """In `world`, each atom that matches `target` holds exactly when `goal` does."""

    world: int
    target: Struct
    goal: Term
    span: Span
    switch: Term = TRUE  # Where this fails, the target keeps its own clauses.
    sets_value: bool = False  # It is the true atom of `Name = Value`.

    def goal_for(self, atom: Struct) -> Term:
        """The goal of one instance of the target."""
        bindings: Bindings = {}
        match(self.target, atom, bindings)
        return substitute(self.goal, bindings)


class _Index:
    """The interventions on one predicate. A rule for `do` may give thousands, which must not all be compared."""

    def __init__(self) -> None:
        self.interventions: list[Intervention] = []
        # Under a position and the argument there, the numbers of the targets. None stands for any that is not ground.
        self._numbers: dict[tuple[int, Term | None], list[int]] = defaultdict(list)

    def add(self, intervention: Intervention) -> None:
        for position, argument in enumerate(intervention.target.args):
            self._numbers[position, argument if is_ground(argument) else None].append(len(self.interventions))
        self.interventions.append(intervention)

    def candidates(self, atom: Struct) -> list[Intervention]:
        """Those that agree with the atom in its most telling argument, in their order."""
        numbers = self._numbers
        options = [
            (numbers.get((position, argument), ()), numbers.get((position, None), ()))
            for position, argument in enumerate(atom.args)
            if is_ground(argument)
        ]
        if not options:
            return self.interventions
        equal, general = min(options, key=lambda option: sum(map(len, option)))
        return [self.interventions[number] for number in sorted([*equal, *general])]


class Targets:
    """The interventions of one world."""

    def __init__(self, interventions: Iterable[Intervention]) -> None:
        self._ground: dict[Struct, Intervention] = {}
        self._patterns: dict[Signature, _Index] = defaultdict(_Index)
        self._all: dict[Signature, _Index] = defaultdict(_Index)
        given = list(interventions)
        assignments = [each for each in given if each.sets_value]
        for intervention in (*given, *_overruled_values(assignments)):
            self._add(intervention)
        for patterns in self._patterns.values():
            for pattern in patterns.interventions:
                self._check_overlaps(pattern)

    def __iter__(self) -> Iterator[Intervention]:
        return (intervention for index in self._all.values() for intervention in index.interventions)

    def overlapping(self, atom: Struct) -> list[Intervention]:
        """The interventions whose targets have an instance in common with `atom`."""
        signature = atom.signature
        if signature not in self._all:
            return []
        if not is_ground(atom):
            return [other for other in self._all[signature].candidates(atom) if overlap(other.target, atom)]
        exact = [self._ground[atom]] if atom in self._ground else []
        patterns = self._patterns[signature].candidates(atom) if signature in self._patterns else ()
        return exact + [other for other in patterns if subsumes(other.target, atom)]

    def overriding(self, intervention: Intervention) -> list[Intervention]:
        """The more specific interventions and, of those that overlap with the same goal, the earlier ones."""
        rivals, is_earlier = [], True
        for other in self.overlapping(intervention.target):
            if other is intervention:
                is_earlier = False
            elif subsumes(other.target, intervention.target):
                continue
            elif is_earlier or subsumes(intervention.target, other.target):
                rivals.append(other)
        return rivals

    def _add(self, new: Intervention) -> None:
        for old in self.overlapping(new.target):
            if is_variant(old.target, new.target):
                if old.goal_for(new.target) != new.goal:
                    raise _conflict(new.target, old, new)
                return
        self._all[new.target.signature].add(new)
        if is_ground(new.target):
            self._ground[new.target] = new
        else:
            self._patterns[new.target.signature].add(new)

    def _check_overlaps(self, pattern: Intervention) -> None:
        """Where neither of two targets is the more specific, they must agree, or a third must settle it."""
        others = [other for other in self.overlapping(pattern.target) if other is not pattern]
        for other in others:
            if subsumes(pattern.target, other.target) or subsumes(other.target, pattern.target):
                continue
            shared = overlap(pattern.target, other.target)
            assert shared is not None
            is_settled = any(is_variant(third.target, shared) for third in others)
            if not is_settled and pattern.goal_for(shared) != other.goal_for(shared):
                raise _conflict(shared, pattern, other)


def by_world(interventions: Iterable[Intervention]) -> dict[int, Targets]:
    groups = defaultdict(list)
    for intervention in interventions:
        groups[intervention.world].append(intervention)
    return {world: Targets(groups[world]) for world in sorted(groups)}


def _overruled_values(assignments: list[Intervention]) -> Iterator[Intervention]:
    """Beside `color(car) = blue`, the value that `color(_) = red` would give the car is false."""
    patterns: dict[Signature, _Index] = defaultdict(_Index)
    for each in assignments:
        if not is_ground(each.target):
            patterns[each.target.signature].add(each)
    first_of = {name_of(each.target): each for each in reversed(assignments)}
    for own in assignments:
        name = name_of(own.target)
        for other in (*patterns[own.target.signature].candidates(name), first_of[name]):
            other_name = name_of(other.target)
            value = other.target.args[-1]
            if value == own.target.args[-1] or not overlap(name, other_name):
                continue
            if subsumes(name, other_name) == subsumes(other_name, name):
                raise _conflict(name, other, own)
            if subsumes(other_name, name):
                yield Intervention(own.world, valued(name, value), FALSE, own.span)


def _conflict(atom: Struct, first: Intervention, second: Intervention) -> Error:
    message = f"two interventions set {key(atom.within(first.world))} differently"
    return Error(message, second.span, f"the other is at {first.span}; to compare them, give one of them more primes")
