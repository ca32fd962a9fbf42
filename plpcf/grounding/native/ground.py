"""A ground clause is not worth compiling. Its rule reads a list of literals, and serves every pattern of calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plpcf.base.errors import Span
from plpcf.circuit.gates import ALL, ALWAYS, NEVER
from plpcf.grounding.native.choices import Choices, HeadChoice
from plpcf.grounding.native.procedures import AUXILIARY, Procedure, Request, Rule
from plpcf.grounding.native.tabling import Table, Tabler
from plpcf.grounding.native.values import Values
from plpcf.syntax.goals import is_control
from plpcf.syntax.terms import TRUE, Clause, Struct, Term, is_ground, unnegated
from plpcf.syntax.unify import Bindings, match

_new_tuple = tuple.__new__  # Twice as fast as calling a named tuple's class.


class Literal(NamedTuple):
    request: Request
    is_negated: bool


class GroundClause(NamedTuple):
    head: Struct
    arguments: Values  # Those of the head.
    literals: list[Literal]
    choice: HeadChoice | None  # It must also fall the clause's way.


class GroundRules:
    def __init__(
        self,
        tabler: Tabler,
        choices: Choices,
        defines: Callable[[Struct], bool],
        request: Callable[[Term, Span], Request],
    ) -> None:
        """`request` gives the call for a ground goal, in the current twin."""
        self._tabler, self._store, self._choices = tabler, tabler.store, choices
        self._defines, self._request = defines, request
        self._literals: dict[Term, Literal] = {}
        self._bound_run = self._run  # All the rules share this one object.

    def forget_literals(self) -> None:
        self._literals.clear()

    def takes(self, clause: Clause) -> bool:
        """Whether it is ground, and each of its goals is one of the model's atoms or is made of other goals."""
        heads, weights, body, _ = clause
        for goal in body:
            if goal in self._literals:  # It has passed before.
                continue
            if type(goal) is not Struct or not is_ground(goal):
                return False
            if not (self._defines(goal) or goal == TRUE or is_control(goal)):
                return False
        return all(map(is_ground, heads + weights))

    def rule(self, position: int, clause: Clause, head: int) -> Rule:
        heads, weights, body, span = clause
        choice = HeadChoice(clause, head) if weights else None
        if body and (choice := self._choices.named_by(body[-1])):
            body = body[:-1]
        literals = [self._literals.get(goal) or self._new_literal(goal, span) for goal in body if goal != TRUE]
        ground = _new_tuple(GroundClause, (heads[head], self._store.values(heads[head].args), literals, choice))
        return _new_tuple(Rule, (position, self._bound_run, ground, span))

    def add(self, rule: Rule, procedure: Procedure) -> None:
        """Add one of these rules to a procedure, if its head fits the pattern."""
        assert type(rule.constants) is GroundClause
        if (slots := self._slots(rule.constants, procedure)) is not None:
            procedure.add(rule, procedure.all_positions, slots[: len(procedure.all_positions)])

    def _new_literal(self, goal: Term, span: Span) -> Literal:
        atom = unnegated(goal)
        procedure, _ = request = self._request(atom, span)
        literal = _new_tuple(Literal, (request, atom is not goal))
        if procedure.pattern.atom.name != AUXILIARY:  # A compound goal has the place of its own clause.
            self._literals[goal] = literal
        return literal

    def _slots(self, clause: GroundClause, procedure: Procedure) -> Values | None:
        """The inputs and then the outputs for which a clause answers a procedure."""
        if procedure.arrange:
            return procedure.arrange(clause.arguments)
        pattern, bindings = procedure.pattern, Bindings()
        if not match(pattern.atom, clause.head, bindings):
            return None
        return self._store.values([bindings[slot] for slot in pattern.inputs + pattern.outputs])

    def _run(self, clause: GroundClause, inputs: Values, table: Table) -> Iterator[Request]:
        """It never waits for an unfinished call, since the goals after that one are the same whatever it gives."""
        tabler, gates = self._tabler, []
        for request, is_negated in clause.literals:
            procedure, arguments = request
            gate = procedure.gates.get(arguments)
            if gate is None:
                yield request
                gate = procedure.gates.get(arguments)
            if gate is None:
                gate = tabler.deny(request) if is_negated else tabler.assume(request)
            elif is_negated:
                gate = -gate
            if gate == NEVER:
                return
            gates.append(gate)
        if clause.choice:
            gates.append(self._choices.leaf(clause.choice))
        gate = ALWAYS if not gates else gates[0] if len(gates) == 1 else tabler.combine(ALL, gates)
        if gate != NEVER:
            slots = None if table.procedure.is_closed else self._slots(clause, table.procedure)
            table.proofs.append((slots[len(inputs) :] if slots else (), gate))
