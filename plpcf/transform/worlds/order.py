r"""The place of a target among the answers of a rule with variables, which `once` and `findall` can see.

An intervention stands where its target's first clause stood. So that `do(free(bob))` does not move Bob ahead of Ann,
a rule is first written out for each answer of the goal that binds its variables (unfolding; Tamaki and Sato 1984):

    doctor(ann). doctor(bob).                   free(ann) :- doctor(ann), \+busy(ann).
    free(D) :- doctor(D), \+busy(D).            free(bob) :- doctor(bob), \+busy(bob).
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from plpcf.syntax.dialect import library_of
from plpcf.syntax.terms import FALSE, Clause, Signature, Struct, Term, is_ground, matches
from plpcf.syntax.unify import Bindings, clause_instance, match
from plpcf.transform.worlds.descendants import World

_LONGEST_RANGE = 10_000  # Of a `between` that is written out.


class Unfolder:
    def __init__(self, world: World, asked: Sequence[Term]) -> None:
        self._world, self._asked = world, asked
        self._atoms: dict[Signature, list[Struct] | None] = {}

    def unfolded(self, rules: Iterable[Clause]) -> Iterator[Clause]:
        """Rules with the same answers in the same order, in which each target has its own head if that can be done."""
        for rule in rules:
            instances = self._instances(rule) if self._hides_place(rule.heads[0]) else None
            yield from [rule] if instances is None else self.unfolded(instances)

    def _hides_place(self, head: Struct) -> bool:
        if is_ground(head):
            return False
        rivals = self._world.targets.overlapping(head)
        return any(is_ground(each.target) and each.goal != FALSE for each in rivals) and head.signature in self._ordered

    @cached_property
    def _ordered(self) -> set[Signature]:
        """The predicates whose order of answers may matter."""
        program = self._world.program
        if program.opaque_calls or not all(map(library_of, program.directives)):  # They may add answers.
            return set()
        return program.seen_in_order(self._asked)

    def _instances(self, rule: Clause) -> list[Clause] | None:
        """One for each answer that the first goal with a variable may have. None if those cannot be listed."""
        goal = next(itertools.filterfalse(is_ground, rule.body), None)
        if type(goal) is not Struct or (atoms := self._range(goal) or self._atoms_of(goal.signature)) is None:
            return None
        instances = []
        for atom in atoms:
            bindings: Bindings = {}
            if match(goal, atom, bindings):
                instances.append(clause_instance(rule, bindings))
        return instances

    def _range(self, goal: Struct) -> list[Struct]:
        if matches(goal, "between", 3) and goal.signature not in self._world.program.definitions:
            low, high, _ = goal.args
            if type(low) is int and type(high) is int and high - low < _LONGEST_RANGE:
                return [Struct(goal.name, (low, high, number)) for number in range(low, high + 1)]
        return []

    def _atoms_of(self, signature: Signature) -> list[Struct] | None:
        """All that a predicate may prove in this world, if they are ground and come in one order."""
        if signature not in self._atoms:
            self._atoms[signature] = None  # This is what a recursive call finds.
            self._atoms[signature] = self._listed(signature)
        return self._atoms[signature]

    def _listed(self, signature: Signature) -> list[Struct] | None:
        clauses = self._world.program.definitions.get(signature)
        if clauses is None:
            return None
        heads = []
        for clause in clauses:
            instances = None if all(map(is_ground, clause.heads)) else self._instances(clause)
            heads += [head for each in ([clause] if instances is None else instances) for head in each.heads]
        atoms = [head for head, _ in itertools.groupby(heads) if head.signature == signature]
        imposed = [each.target for each in self._world.targets if each.goal != FALSE]
        distinct = dict.fromkeys(atoms)
        if len(distinct) < len(atoms):
            return None
        distinct |= dict.fromkeys(target for target in imposed if target.signature == signature)
        return list(distinct) if all(map(is_ground, distinct)) else None
