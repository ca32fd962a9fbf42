"""The twin program: a primed copy of each clause that an intervention can change, over the same choices.

s2 :- order, s2_o.             s2' :- false.
dead :- s1.     do(\\+s2)       dead' :- s1.
dead :- s2.                    dead' :- s2'.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import free_variables, map_atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, FALSE, TRUE, Clause, Struct, Term, is_ground, links, negation
from plpcf.syntax.unify import subsumes
from plpcf.transform.descendants import World
from plpcf.transform.interventions import Guard, Intervention
from plpcf.transform.opaque import refusal, refuse_opaque_calls
from plpcf.transform.program import Program
from plpcf.transform.unbound import MustBeBound, risky_uses

# `$spared(N, Atom)` holds when Atom gets past `Twin.guards[N]`.
SPARED = "$spared"


class Twin:
    """`clauses` are what the worlds add to `model`, and stand in for its clauses that compare worlds."""

    def __init__(self, model: Program, worlds: dict[int, World], asked: Sequence[Term]) -> None:
        self.model = model
        self.worlds = worlds
        self.asked = asked
        self.guards: list[Guard | MustBeBound] = []
        self._risks = risky_uses(model, [each for world in worlds.values() for each in world.targets], asked)
        self._policies = itertools.count(1)
        refuse_opaque_calls(model, worlds.values(), asked)
        self.clauses = [clause for world in worlds.values() for clause in self._primed_clauses(world)]
        if model.comparisons:
            compared = model.comparisons & model.needed_by(asked)
            for clause in model.clauses:
                if any(head.signature in compared for head in clause.heads):
                    self.clauses.append(
                        clause._replace(body=tuple(self.place(goal, clause.span) for goal in clause.body))
                    )

    def place(self, goal: Term, span: Span) -> Term:
        """Keep the primes on the atoms that their world changes. Any other atom is the actual one."""

        def placed(atom: Struct) -> Struct:
            if not atom.world:
                return atom
            if atom.world not in self.worlds:
                raise _no_such_world(atom, span)
            if atom.signature in self.model.comparisons:
                raise Error(
                    f"{key(atom.within(0))} compares worlds, so it has one value and no prime", span.at(atom.name)
                )
            if self.model.is_opaque(atom):
                raise refusal(atom, atom.name + "'", span)
            return atom if self.worlds[atom.world].changes(atom) else atom.within(0)

        return map_atoms(goal, placed, self.model.definitions)

    def _primed_clauses(self, world: World) -> Iterator[Clause]:
        def primed(atom: Struct) -> Struct:
            return atom.within(world.number) if world.changes(atom) else atom

        unstated = {intervention.target: intervention for intervention in world.targets}
        for heads, weights, body, span in world.clauses():
            for head in filter(world.changes, heads):
                targets = world.targets.overlapping(head)
                # An intervention stands where its target's first clause stood, so that findall keeps its order.
                for intervention in targets:
                    if unstated.pop(intervention.target, None):
                        yield from self._imposed(intervention, world)
                if any(target.switch == TRUE and subsumes(target.target, head) for target in targets):
                    continue
                # A probabilistic fact is a choice, which is shared and never copied.
                copy = (head,) if weights else tuple([map_atoms(goal, primed, self.model.definitions) for goal in body])
                yield Clause((head.within(world.number),), (), copy + self._guard(head, targets, world, span), span)
        for intervention in unstated.values():
            yield from self._imposed(intervention, world)

    def _imposed(self, intervention: Intervention, world: World) -> Iterator[Clause]:
        """The clauses that say when a target holds."""
        _, target, goal, span, switch, _ = intervention
        goal, head = self.place(goal, span), target.within(world.number)
        body = links(AND, goal)
        if goal not in (TRUE, FALSE) and self.model.counts_proofs:
            # However many proofs the goal has, findall must see the target once.
            rule = Struct(f"{self.model.fresh('policy')}{next(self._policies)}", target.args, world.number)
            yield Clause((rule,), (), body, span)
            body = (Struct("possible", (rule,)),) * bool(free_variables(rule)) + (negation(negation(rule)),)
        guard = self._guard(target, world.targets.overriding(intervention), world, span) if goal != FALSE else ()
        if target in self._risks:
            self.guards.append(MustBeBound(intervention, self._risks[target]))
            body = (Struct(SPARED, (len(self.guards) - 1, target)), *body)
        yield Clause((head,), (), tuple(part for part in (switch, *body, *guard) if part != TRUE), span)

    def _guard(self, head: Struct, targets: list[Intervention], world: World, span: Span) -> tuple[Term, ...]:
        """The goals that keep a clause from proving the targets among its head's instances."""
        if not targets:
            return ()
        if is_ground(head):
            return tuple(negation(target.switch) for target in targets)
        self.guards.append(Guard(world.targets, targets, span))
        return (Struct(SPARED, (len(self.guards) - 1, head)),)


def _no_such_world(atom: Struct, span: Span) -> Error:
    primes = "'" * atom.world
    hint = f"add an intervention on a cause, as in do(cause{primes}). or do(\\+cause{primes})."
    return Error(f"{key(atom)} is in a world that no intervention names", span.at(atom.name), hint)
