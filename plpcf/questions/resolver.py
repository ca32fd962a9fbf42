"""Resolving a question: the rules for `query`, `evidence` and `do` become plain goals and targets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.capitals import unquoted, with_names_quoted
from plpcf.syntax.goals import CONTROL, atoms, map_atoms
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import (
    AND,
    FALSE,
    NOT,
    TRUE,
    Goal,
    Struct,
    Term,
    Var,
    is_ground,
    is_primed,
    list_items,
    matches,
    negation,
)
from plpcf.syntax.unify import overlap
from plpcf.transform import Intervention
from plpcf.transform.program import atom_of


class Setting(NamedTuple):
    """What was seen, and what is supposed."""

    evidence: tuple[Goal, ...] = ()
    interventions: tuple[Intervention, ...] = ()


class Resolver:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._program = reasoner.program
        self.within = reasoner.program.within

    @cached_property
    def queries(self) -> list[Goal]:
        return [Goal(head.args[0], span) for head, _, span in self._facts("query")]

    @cached_property
    def evidence(self) -> list[Goal]:
        return [self.observation(*head.args, span=span) for head, _, span in self._facts("evidence")]

    @cached_property
    def interventions(self) -> list[Intervention]:
        found = []
        for head, is_certain, span in self._facts("do"):
            if not is_certain:
                hint = "to let a goal decide, use do/2, as in do(treat', sick')."
                raise Error("the body of this rule for do depends on chance", span, hint)
            found += self.intervention(*head.args, span=span)
        return found

    def setting(self, evidence: Iterable[Goal], do: Iterable[Goal]) -> Setting:
        """The file's evidence and interventions, with those that are given."""
        return Setting(self._observations(evidence), self.checked_interventions(do))

    def checked_interventions(self, do: Iterable[Goal]) -> tuple[Intervention, ...]:
        interventions = (*self.interventions, *(each for goal in do for each in self.action(goal)))
        check_disjunctions(self._reasoner, interventions)
        return interventions

    def context(self, evidence: Iterable[Goal]) -> Setting:
        """The evidence alone, for the analyses that make their own worlds."""
        observations = self._observations(evidence)
        for goal in observations:
            self.require_actual(goal)
        return Setting(observations)

    def is_actual(self, goal: Term) -> bool:
        called = atoms([goal], self._program.definitions)
        return not any(atom.world or atom.signature in self._program.comparisons for atom in called)

    def require_actual(self, goal: Goal) -> None:
        if not self.is_actual(goal.term):
            message = f"{key(goal.term)} is about a what-if world, but harm and blame do not apply the file's do"
            raise Error(
                message, goal.span, "they make their own worlds; state this about the actual world, with no prime"
            )

    def _observations(self, given: Iterable[Goal]) -> tuple[Goal, ...]:
        return (*self.evidence, *(self.observation(term, span=span) for term, span in given))

    def goal(self, term: Term, span: Span, target: Term = TRUE) -> Goal:
        """The goal with its primes on its atoms, and each `Name = Value` read as an atom.

        A policy's goal shares the variables of its `target`.
        """
        if type(term) is not Struct:
            raise unquoted(term, span) if type(term) is Var else Error(f"{key(term)} is not a goal", span)
        spelt = with_names_quoted(term, target, self._program, span)
        return Goal(map_atoms(spelt, lambda atom: self._atom(atom, span), self._program.definitions), span)

    def observation(self, term: Term, value: Term = TRUE, *, span: Span) -> Goal:
        if value not in (TRUE, FALSE):
            raise Error(f"evidence is true or false, not {key(value)}", span.at(key(value)))
        goal = self.goal(term, span)
        given = term.args[1] if matches(term, "=", 2) else None
        if type(given) is Var and given.name[0] != "_" and not is_ground(goal.term):
            raise unquoted(given, span)
        return goal if value == TRUE else Goal(negation(goal.term), span)

    def action(self, goal: Goal) -> list[Intervention]:
        """The interventions of anything that `do/1` takes, of a `do(...)` term, or of a list of such."""
        term, span = goal
        if (items := list_items(term)) is not None:
            return [each for item in items for each in self.action(Goal(item, span))]
        return self.intervention(
            *(term.args if matches(term, "do", 1) or matches(term, "do", 2) else [term]), span=span
        )

    def intervention(self, target: Term, goal: Term = TRUE, *, span: Span) -> list[Intervention]:
        goal = FALSE if goal == Struct("fail") else goal
        if type(target) is Struct and target.name == AND and goal == TRUE:
            return [each for part in target.args for each in self.intervention(part, span=span)]
        written = with_names_quoted(target, TRUE, self._program, span)
        target = self.goal(written, span).term
        while matches(target, NOT, 1):
            target, goal = target.args[0], FALSE if goal == TRUE else TRUE if goal == FALSE else negation(goal)
        self._check_target(target, written, span)
        assert type(target) is Struct
        if goal not in (TRUE, FALSE):
            if not target.world:
                hint = (
                    f"write do({key(target.within(1))}, {show(goal)}); an unprimed atom in the goal is the actual one"
                )
                raise Error("with a goal other than true or false, the target needs its prime", span, hint)
            goal = self.goal(goal, span, target).term
        found = Intervention(target.world or 1, target.within(0), goal, span)
        name = Struct(target.name, target.args[:-1])
        if goal == TRUE and target.args and (name in self._program.values or self._is_assignment(written, target)):
            if not is_ground(target.args[-1]):
                raise Error(f"{key(name)} must be set to a ground value", span)
            others = Struct(target.name, (*name.args, Var("_#value")))
            return [found._replace(sets_value=True), Intervention(found.world, others, FALSE, span)]
        return [found]

    def _facts(self, name: str) -> Iterator[tuple[Struct, bool, Span]]:
        for rule in self._program.questions[name]:
            yield from ((head, is_certain, rule.span) for head, is_certain in self._reasoner.solutions(rule))

    @staticmethod
    def _is_assignment(written: Term, target: Struct) -> bool:
        if matches(written, "call", 1):
            written = written.args[0]
        return (
            matches(written, "=", 2) and type(name := written.args[0]) is Struct and len(name.args) < len(target.args)
        )

    def _check_target(self, target: Term, written: Term, span: Span) -> None:
        program = self._program
        if type(target) is not Struct or target.name in CONTROL or atoms([target], program.definitions) != [target]:
            raise Error(
                f"{key(written)} cannot be a target", span, "a target is an atom, as in do(rain) or do(\\+rain)"
            )
        if target.signature not in program.definitions:
            if self._reasoner.is_provided(target.signature, Goal(target, span)):
                raise Error(
                    f"{show_signature(target.signature)} is built in or from a library, so it cannot be a target", span
                )
            if not any(target.signature in called for called in program.callees.values()):
                raise program.unknown(target.signature, span)

    def _atom(self, atom: Struct, span: Span) -> Term:
        if atom.signature == ("=", 2) and type(name := atom.args[0]) is Struct:
            return self._assignment(name.within(name.world or atom.world), atom.args[1], span) or atom.within(0)
        if is_primed(*atom.args):
            raise Error(
                f"{key(atom)} has a prime on data", span, "a prime belongs on a goal, not on one of its arguments"
            )
        if atom.name == "do" and len(atom.args) in (1, 2):
            hint = "in a formula, a prime marks the intervention: P(y' | x') is P(y | do(x))"
            raise Error(f"{show_signature(atom.signature)} is reserved, and cannot be called", span, hint)
        values = self._program.values.get(Struct(atom.name, atom.args[:-1])) if atom.args else None
        if values and is_ground(atom.args[-1]) and atom.args[-1] not in values:
            name = Struct(atom.name, atom.args[:-1])
            raise Error(
                f"{key(atom.args[-1])} is not a value of {key(name)}",
                span,
                f"its values are {', '.join(map(key, values))}",
            )
        return atom

    def _assignment(self, name: Struct, value: Term, span: Span) -> Term | None:
        """`Name = Value` as a literal. None if it can only be a unification."""
        program, valued = self._program, Struct(name.name, (*name.args, value), name.world)
        is_flag = value in (TRUE, FALSE) and name.signature in program.definitions
        if is_flag and self._can_hold(valued.within(0)) and self._can_hold(name.within(0)):
            hint = f"write {key(name if value == TRUE else negation(name))} or {key(valued)}"
            raise Error(f"{key(name)} = {key(value)} has two readings in this model", span, hint)
        if is_flag and not self._can_hold(valued.within(0)):
            return name if value == TRUE else negation(name)
        if valued.signature in program.definitions:
            return self._atom(valued, span)
        if name.signature in program.definitions:
            hint = did_you_mean(key(value).lower(), {"true": "true", "false": "false"})
            raise Error(f"{key(name)} is true or false, not {key(value)}", span, hint)
        if name.world or (is_ground(valued) and name != value):
            raise program.unknown((name if value in (TRUE, FALSE) else valued).signature, span)
        return None

    def _can_hold(self, atom: Struct) -> bool:
        return any(
            overlap(atom, atom_of(head))
            for clause in self._program.definitions.get(atom.signature, ())
            for head in clause.heads
        )
