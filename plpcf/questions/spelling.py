"""A misspelt name in a question would silently change nothing, or everything."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Goal, Signature, Struct, Term, is_ground
from plpcf.syntax.unify import overlap
from plpcf.transform import Intervention, Program
from plpcf.transform.domains import Domains, Place
from plpcf.transform.names import Name, Names, data_in, names_among, text_of
from plpcf.transform.values import ModelValues, name_of

_IF_NEW = "If it is meant to be new, mention it in a fact of the model"


class _Call(NamedTuple):
    atom: Struct
    beside: tuple[Term, ...]  # The other goals of its body.


class Spelling:
    """The check of one question. A name is new if the model never writes it, and no target that is made true has it."""

    def __init__(
        self,
        program: Program,
        names: Names,
        values: ModelValues,
        interventions: Sequence[Intervention],
        evidence: Sequence[Goal],
        goals: Sequence[Goal],
    ) -> None:
        self._program, self._names, self._values = program, names, values
        self._imposed = [each for each in interventions if each.goal != FALSE]
        self._removed = [Goal(each.target, each.span) for each in interventions if each.goal == FALSE]
        policies = [Goal(each.goal, each.span) for each in self._imposed if each.goal != TRUE]
        self._conditions = [*evidence, *policies]
        self._goals = goals

    def check(self) -> None:
        for intervention in self._imposed:
            self._check_imposed(intervention)
        for goal in (*self._removed, *self._conditions):
            for atom, name in self._impossible(goal.term):
                raise self._unknown(name, f"{key(atom)} can never hold", goal.span)
        # As in ProbLog, a query may ask about a stranger, and get 0.
        for goal in self._goals:
            for atom, name in self._impossible(goal.term):
                if self._names.near(text_of(name)):
                    raise self._unknown(name, f"{key(atom)} can never hold", goal.span)

    def _impossible(self, goal: Term) -> Iterator[tuple[Struct, Name]]:
        """The atoms that have a new name where no clause can put one."""
        if all(name in self._names for name in data_in([goal])):
            return
        for atom in atoms([goal], self._program.definitions):
            yield from ((atom, name) for name, _ in self._strangers(atom) if name not in self._introduced)

    def _strangers(self, atom: Struct) -> Iterator[tuple[Name, int]]:
        """The names that the model never writes and cannot compute, each with the position of its argument."""
        for position, argument in enumerate(atom.args):
            for name in names_among([argument]):
                if name not in self._names and not self._domains.is_open(Place(atom.signature, position)):
                    yield name, position

    def _check_imposed(self, intervention: Intervention) -> None:
        """A target that is made true may bring a new name, if something can then use it."""
        target, span = intervention.target, intervention.span
        is_new_value = intervention.sets_value and not self._values.may_have(name_of(target), target.args[-1])
        if is_new_value and not self._is_called(target):
            raise self._values.no_value(target, span)
        for name, position in self._strangers(target):
            unused = f"nothing can use {key(target)}"
            if not self._is_called(target):
                raise self._unknown(name, unused, span)
            if self._mentions[name] > 1:
                continue
            # An edge between a new node and an old one is taken as meant, even if nothing can reach it yet.
            others = [other for other in names_among(target.args) if other in self._names]
            if (intervention.sets_value or not others) and not self._is_used(target, position):
                raise self._unknown(name, unused, span)
            # A name that is near several is one more of a series, such as node_a, node_b.
            near = self._names.near(text_of(name))
            if len(near) == 1 and near[0] not in others:
                raise self._unknown(name, f"{key(target)} looks like a slip", span)

    def _is_called(self, target: Struct) -> bool:
        """Whether some goal matches it. If none has its predicate, the fault is not in its arguments."""
        calls = self._calls(target)
        return not calls or bool(self._program.opaque_calls) or any(overlap(target, call.atom) for call in calls)

    def _is_used(self, target: Struct, position: int) -> bool:
        """Whether some goal matches it, in a body that can hold with a new name at this position."""
        return bool(self._program.opaque_calls) or any(
            overlap(target, atom)
            and (is_ground(atom.args[position]) or self._domains.is_free(atom.args[position], beside))
            for atom, beside in self._calls(target)
        )

    def _calls(self, target: Struct) -> list[_Call]:
        return self._calls_by_predicate.get(target.signature, [])

    @cached_property
    def _calls_by_predicate(self) -> dict[Signature, list[_Call]]:
        program = self._program
        found: dict[Signature, list[_Call]] = {each.target.signature: [] for each in self._imposed}
        for clause, calls in zip(program.clauses, program.calls, strict=True):
            for atom in (atom for atom in calls if atom.signature in found):
                beside = [goal for goal in clause.body if not self._calls_predicate(goal, atom)]
                found[atom.signature].append(_Call(atom.within(0), tuple(beside)))
        for atom in (atom for atom in self._asked if atom.signature in found):
            found[atom.signature].append(_Call(atom, ()))
        return found

    def _calls_predicate(self, goal: Term, atom: Struct) -> bool:
        return any(called.signature == atom.signature for called in atoms([goal], self._program.definitions))

    @cached_property
    def _asked(self) -> set[Struct]:
        terms = [goal.term for goal in (*self._conditions, *self._goals)]
        return {atom.within(0) for atom in atoms(terms, self._program.definitions)}

    @cached_property
    def _mentions(self) -> Counter[Name]:
        """In how many different atoms of the question each name stands. Nobody makes the same slip twice."""
        mentioned = {*self._asked, *(each.target for each in self._imposed)}
        return Counter(name for atom in mentioned for name in set(names_among(atom.args)))

    @cached_property
    def _introduced(self) -> set[Name]:
        return set(data_in(each.target for each in self._imposed))

    @cached_property
    def _domains(self) -> Domains:
        return Domains(self._program, [each.target for each in self._imposed])

    def _unknown(self, name: Name, consequence: str, span: Span) -> Error:
        hint = f"{self._names.hint(name)} {_IF_NEW}".strip()
        return Error(f"the model has no name {key(name)}, and {consequence}", span.at(text_of(name)), hint)
