"""A misspelt or misplaced name in a question would silently change nothing, or everything."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeGuard

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import FALSE, TRUE, Goal, Signature, Struct, Term, is_ground, is_number
from plpcf.syntax.unify import overlap
from plpcf.transform import Intervention, Program
from plpcf.transform.slips.domains import Domains, Place
from plpcf.transform.slips.names import Name, Names, data_in, text_of
from plpcf.transform.slips.sorts import Sorts, constants_among
from plpcf.transform.values import ModelValues, name_of

_IF_NEW = "If it is meant to be new, mention it in a fact of the model"


class _Call(NamedTuple):
    atom: Struct
    beside: tuple[Term, ...]  # The other goals of its body.


class _Stranger(NamedTuple):
    """A name or a number in an argument where no clause can put it."""

    constant: Term
    atom: Struct
    position: int


class Spelling:
    """The check of one question. A name is new if the model never writes it, and no target that is made true has it."""

    def __init__(
        self,
        program: Program,
        names: Names,
        sorts: Sorts,
        values: ModelValues,
        interventions: Sequence[Intervention],
        evidence: Sequence[Goal],
        goals: Sequence[Goal],
    ) -> None:
        self._program, self._names, self._sorts, self._values = program, names, sorts, values
        self._imposed = [each for each in interventions if each.goal != FALSE]
        self._removed = [each for each in interventions if each.goal == FALSE]
        policies = [Goal(each.goal, each.span) for each in self._imposed if each.goal != TRUE]
        self._conditions = [*evidence, *policies]
        self._goals = goals
        self._domains: dict[bool, Domains] = {}

    def check(self) -> None:
        for intervention in self._imposed:
            self._check_imposed(intervention)
        for intervention in self._removed:
            self._check_possible(Goal(intervention.target, intervention.span))
        for goal in self._conditions:
            self._check_possible(goal)
        self._check_directions()
        for goal in self._goals:
            self._check_query(goal)

    def _check_possible(self, goal: Goal) -> None:
        for stranger in self._strangers_in(goal):
            if not self._is_asked_number(stranger.constant):
                raise self._error(stranger, f"{key(stranger.atom)} can never hold", goal.span)

    def _check_query(self, goal: Goal) -> None:
        """As in ProbLog, a query may ask about a stranger and get 0, unless it looks misspelt."""
        if any(map(self._is_new, data_in([goal.term]))):
            for stranger in self._strangers_in(goal):
                if self._near(stranger.constant):
                    raise self._error(stranger, f"{key(stranger.atom)} can never hold", goal.span)

    def _strangers_in(self, goal: Goal) -> Iterator[_Stranger]:
        for atom in atoms([goal.term], self._program.definitions):
            yield from self._strangers(atom, self._introduced)

    def _strangers(self, atom: Struct, introduced: Collection[Term]) -> Iterator[_Stranger]:
        if atom.signature not in self._program.definitions:
            return
        for position, argument in enumerate(atom.args):
            place = Place(atom.signature, position)
            for constant in constants_among([argument]):
                if constant in introduced or constant in self._sorts.in_heads(place):
                    continue
                if self._domains_of(constant).is_open(place):
                    continue
                if self._is_new(constant) or not self._sorts.admits(place, constant, introduced):
                    yield _Stranger(constant, atom, position)

    def _check_imposed(self, intervention: Intervention) -> None:
        """A target that is made true may bring a new name, if something can then use it."""
        target, span = intervention.target, intervention.span
        is_new_value = intervention.sets_value and not self._values.may_have(name_of(target), target.args[-1])
        if is_new_value and not self._is_called(target):
            raise self._values.no_value(target, span)
        strangers = list(self._strangers(target, ()))
        others = set(constants_among(target.args)).difference(each.constant for each in strangers)
        for stranger in strangers:
            constant, unused = stranger.constant, f"nothing can use {key(target)}"
            if not self._is_called(target):
                raise self._error(stranger, unused, span)
            # Another target may have lengthened a series, as do(size(20)) does.
            if self._mentions[constant] > 1 or (is_number(constant) and len(self._introduced) > len(target.args)):
                continue
            # An edge between a new node and an old one is taken as meant, even if nothing can reach it yet.
            is_edge = others and not intervention.sets_value and (is_number(constant) or self._is_new(constant))
            if not is_edge and not self._is_used(stranger):
                raise self._error(stranger, unused, span)
            # A name that is near several is one more of a series, such as node_a, node_b.
            near = self._near(constant)
            if len(near) == 1 and near[0] not in others:
                raise self._error(stranger, f"{key(target)} looks like a slip", span)

    def _check_directions(self) -> None:
        """Refuse to remove `contact(bob, ann)` alone, where the model lists only `contact(ann, bob)`."""
        pairs = [each for each in self._removed if len(each.target.args) == 2 and is_ground(each.target)]
        targets = {each.target for each in pairs}
        imposed = {each.target.signature for each in self._imposed}
        answers = Counter(each.span for each in pairs)  # A rule for `do` may well give pairs that the model lacks.
        for each in (each for each in pairs if answers[each.span] == 1 and each.target.signature not in imposed):
            target, reverse = each.target, _reversed(each.target)
            if reverse not in targets and self._values.can_hold(reverse) and not self._values.can_hold(target):
                message = f"{key(target)} can never hold, so to make it false changes nothing"
                raise Error(message, each.span, f"did you mean {key(reverse)}?")

    def _is_called(self, target: Struct) -> bool:
        """Whether some goal matches it. If none has its predicate, the fault is not in its arguments."""
        calls = self._calls(target)
        return not calls or bool(self._program.opaque_calls) or any(overlap(target, call.atom) for call in calls)

    def _is_used(self, stranger: _Stranger) -> bool:
        """Whether some goal matches its target, in a body that can hold with a new constant at its position."""
        constant, target, position = stranger
        domains = self._domains_of(constant)
        return bool(self._program.opaque_calls) or any(
            overlap(target, atom) and (is_ground(atom.args[position]) or domains.is_free(atom.args[position], beside))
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
    def _mentions(self) -> Counter[Term]:
        """In how many different atoms of the question each constant stands. Nobody makes the same slip twice."""
        mentioned = {*self._asked, *(each.target for each in self._imposed)}
        return Counter(constant for atom in mentioned for constant in set(constants_among(atom.args)))

    @cached_property
    def _introduced(self) -> set[Term]:
        return {constant for each in self._imposed for constant in constants_among(each.target.args)}

    def _domains_of(self, constant: Term) -> Domains:
        of_numbers = is_number(constant)
        if of_numbers not in self._domains:
            self._domains[of_numbers] = Domains(self._program, [each.target for each in self._imposed], of_numbers)
        return self._domains[of_numbers]

    def _is_new(self, constant: Term) -> TypeGuard[Name]:
        return isinstance(constant, Name) and constant not in self._names

    def _is_asked_number(self, constant: Term) -> bool:
        return is_number(constant) and constant in constants_among(goal.term for goal in self._goals)

    def _near(self, constant: Term) -> list[Name]:
        """The names that a new name could be a slip for."""
        return self._names.near(text_of(constant)) if self._is_new(constant) else []

    def _error(self, stranger: _Stranger, consequence: str, span: Span) -> Error:
        constant, atom, position = stranger
        if self._is_new(constant):
            hint = f"{self._names.hint(constant)} {_IF_NEW}".strip()
            return Error(f"the model has no name {key(constant)}, and {consequence}", span.at(text_of(constant)), hint)
        reverse = _reversed(atom)
        hint = "" if any(self._strangers(reverse, ())) else f"did you mean {key(reverse)}?"
        place = f"argument {position + 1} of {show_signature(atom.signature)}"
        return Error(f"the model never has {key(constant)} as {place}, and {consequence}", span.at(key(constant)), hint)


def _reversed(atom: Struct) -> Struct:
    return atom._replace(args=atom.args[::-1])
