"""The twin program: a primed copy of each clause that an intervention can change, over the same choices.

s2 :- order, s2_o.             s2' :- false.
dead :- s1.     do(\\+s2)       dead' :- s1.
dead :- s2.                    dead' :- s2'.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import free_variables, has_conditionals, map_atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, FALSE, TRUE, Clause, String, Struct, Term, is_ground, links, negation
from plpcf.syntax.unify import subsumes
from plpcf.transform.program import Program, counts_proofs
from plpcf.transform.worlds.descendants import World
from plpcf.transform.worlds.guards import BOUND, OVERRULED, SPARED
from plpcf.transform.worlds.interventions import Intervention
from plpcf.transform.worlds.opaque import cannot_be_primed
from plpcf.transform.worlds.order import Unfolder


class Twin(NamedTuple):
    """A structural model and its what-if worlds."""

    model: Program
    worlds: Mapping[int, World]
    asked: tuple[Term, ...]
    clauses: tuple[Clause, ...] = ()  # What the worlds add. They also stand in for the model's that compare worlds.
    generated: frozenset[str] = frozenset()  # The names of the predicates that only these clauses have.

    @property
    def guards(self) -> list[Struct]:
        """The goals of guards.py in its clauses."""
        goals = (goal for clause in self.clauses for goal in clause.body)
        return [goal for goal in goals if type(goal) is Struct and goal.name in (SPARED, BOUND)]

    def place(self, goal: Term, span: Span) -> Term:
        """Keep the primes on the atoms that their world changes. Any other atom is the actual one."""

        def placed(atom: Struct) -> Struct:
            if not atom.world:
                return atom
            if atom.world not in self.worlds:
                raise _no_such_world(atom, span)
            if atom.signature in self.model.comparisons:
                message = f"{key(atom.within(0))} compares worlds, so it has one value and no prime"
                raise Error(message, span.at(atom.name))
            if self.model.is_opaque(atom):
                raise cannot_be_primed(atom, atom.name + "'", span)
            return atom if self.worlds[atom.world].changes(atom) else atom.within(0)

        defined = self.model.definitions
        if has_conditionals(goal):
            from plpcf.transform.desugar.conditionals import goal_without_conditionals

            goal = goal_without_conditionals(goal, defined)
        return map_atoms(goal, placed, defined)


def with_clauses(twin: Twin) -> Twin:
    """Write the clauses of a twin that has only its worlds so far."""
    writer = _Writer(twin)
    clauses = [clause for world in twin.worlds.values() for clause in writer.primed_clauses(world)]
    clauses += _comparing_clauses(twin)
    return twin._replace(clauses=(*clauses, *writer.overruling), generated=frozenset(writer.generated))


class _Writer:
    def __init__(self, twin: Twin) -> None:
        self._twin, self._model = twin, twin.model
        targets = [each for world in twin.worlds.values() for each in world.targets]
        self._risks: dict[Struct, Span] = {}
        if not all(is_ground(each.target) for each in targets):
            from plpcf.transform.worlds.unbound import risky_uses

            self._risks = risky_uses(twin.model, targets, twin.asked)
        self._policies = 0
        self._overruled: dict[tuple[Intervention, ...], str] = {}
        self.overruling: list[Clause] = []
        self.generated: list[str] = []

    def primed_clauses(self, world: World) -> Iterator[Clause]:
        def primed(atom: Struct) -> Struct:
            return atom.within(world.number) if world.changes(atom) else atom

        @cache  # A large ground model repeats its goals.
        def primed_goal(goal: Term) -> Term:
            if type(goal) is Struct and (goal.name, len(goal.args)) in defined:
                return primed(goal)
            return map_atoms(goal, primed, defined)

        defined = self._model.definitions
        unstated = {intervention.target: intervention for intervention in world.targets}
        for heads, weights, body, span in Unfolder(world, self._twin.asked).unfolded(world.clauses()):
            for head in filter(world.changes, heads):
                targets = world.targets.overlapping(head)
                # An intervention stands where its target's first clause stood, so that answers keep their order.
                for intervention in targets:
                    if unstated.pop(intervention.target, None):
                        yield from self._imposed(intervention, world)
                if targets and any(target.switch == TRUE and subsumes(target.target, head) for target in targets):
                    continue
                guard = self._guard(head, targets) if targets else ()
                # A probabilistic fact is a choice, which is shared and never copied.
                copy = (head,) if weights else tuple(map(primed_goal, body))
                yield Clause.rule(head.within(world.number), (*copy, *guard), span)
        for intervention in unstated.values():
            yield from self._imposed(intervention, world)

    def _imposed(self, intervention: Intervention, world: World) -> Iterator[Clause]:
        """The clauses that say when a target holds."""
        _, target, goal, span, switch, _ = intervention
        goal = self._twin.place(goal, span)
        body = links(AND, goal)
        if goal not in (TRUE, FALSE) and self._counts_proofs:
            # However many proofs the goal has, findall must see the target once.
            rule = Struct(self._new_policy(), target.args, world.number)
            yield Clause.rule(rule, body, span)
            binding = [Struct("possible", (rule,))] if free_variables(rule) else []
            body = (*binding, negation(negation(rule)))
        guard = self._guard(target, world.targets.overriding(intervention)) if goal != FALSE else []
        if target in self._risks:
            body, span = (Struct(BOUND, (target, String(key(target)))), *body), self._risks[target]
        body = tuple(part for part in (switch, *body, *guard) if part != TRUE)
        yield Clause.rule(target.within(world.number), body, span)

    @cached_property
    def _counts_proofs(self) -> bool:
        return self._model.counts_proofs or counts_proofs(self._twin.asked)

    @cached_property
    def _policy_prefix(self) -> str:
        return self._model.fresh("policy")

    def _new_policy(self) -> str:
        self._policies += 1
        self.generated.append(f"{self._policy_prefix}{self._policies}")
        return self.generated[-1]

    def _guard(self, head: Struct, rivals: Sequence[Intervention]) -> list[Term]:
        """The goals that keep a clause from proving the rivals' targets among its head's instances."""
        if not rivals or is_ground(head):
            return [negation(rival.switch) for rival in rivals]
        world, name = rivals[0].world, self._overruled.get(tuple(rivals))
        if name is None:
            name = self._overruled[tuple(rivals)] = f"{OVERRULED}{len(self._overruled) + 1}"
            self.generated.append(name)
            for rival in rivals:
                body = () if rival.switch == TRUE else (rival.switch,)
                self.overruling.append(Clause.rule(Struct(name, rival.target.args, world), body, rival.span))
        return [Struct(SPARED, (Struct(name, head.args, world), head))]


def _comparing_clauses(twin: Twin) -> Iterator[Clause]:
    model = twin.model
    if not model.comparisons:
        return
    compared = model.comparisons & model.needed_by(twin.asked)
    for clause in model.clauses:
        if any(head.signature in compared for head in clause.heads):
            yield clause._replace(body=tuple(twin.place(goal, clause.span) for goal in clause.body))


def _no_such_world(atom: Struct, span: Span) -> Error:
    primes = "'" * atom.world
    hint = f"add an intervention on a cause, as in do(cause{primes}). or do(\\+cause{primes})."
    return Error(f"{key(atom)} is in a world that no intervention names", span.at(atom.name), hint)
