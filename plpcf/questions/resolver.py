"""Resolving a question: the rules for `query`, `evidence` and `do` become plain goals and targets."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from plpcf.base.errors import Error, Span
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.spelling import Spelling
from plpcf.syntax.goals import CONTROL, atoms, free_variables, is_comparison, map_atoms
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
    subterms,
    unnegated,
    variables,
)
from plpcf.syntax.unify import substitute
from plpcf.transform import Intervention
from plpcf.transform.desugar.assignments import Assignments, is_unequal
from plpcf.transform.slips.capitals import meant_names, unquoted, with_hyphens_quoted, with_sides_quoted
from plpcf.transform.slips.names import Names
from plpcf.transform.slips.sorts import Sorts
from plpcf.transform.values import ModelValues, name_of, valued

_IF_UNCERTAIN = {
    "do": "to let a goal decide, use do/2, as in do(treat', sick').",
    "evidence": "what was seen is certain. To say that a holds if b does, write evidence((a ; \\+b)).",
}


class Setting(NamedTuple):
    """What was seen, and what is supposed."""

    evidence: tuple[Goal, ...] = ()
    interventions: tuple[Intervention, ...] = ()


class Resolver:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._program = reasoner.program
        self._names = Names(self._program)
        self._sorts = Sorts(self._program)
        self._values = ModelValues(self._program)
        self._assignments = Assignments(self._program, self._names, self._values)
        self.within = reasoner.program.within

    # The questions of the file.

    @cached_property
    def queries(self) -> list[Goal]:
        return [Goal(head.args[0], span) for head, span in self._facts("query")]

    @cached_property
    def evidence(self) -> list[Goal]:
        return [self.observation(*head.args, span=span) for head, span in self._facts("evidence")]

    @cached_property
    def interventions(self) -> list[Intervention]:
        return [each for head, span in self._facts("do") for each in self.intervention(*head.args, span=span)]

    def _facts(self, word: str) -> Iterator[tuple[Struct, Span]]:
        for rule in self._program.questions[word]:
            for head, is_certain in self._reasoner.solutions(rule):
                if not is_certain and word in _IF_UNCERTAIN:
                    raise Error(f"the body of this rule for {word} depends on chance", rule.span, _IF_UNCERTAIN[word])
                yield head, rule.span

    # Whole settings.

    def setting(self, evidence: Iterable[Goal], do: Iterable[Goal]) -> Setting:
        """The file's evidence and interventions, with those that are given."""
        return Setting(self._observations(evidence), self.checked_interventions(do))

    def context(self, evidence: Iterable[Goal]) -> Setting:
        """The evidence alone, for the analyses that make their own worlds."""
        observations = self._observations(evidence)
        for goal in observations:
            self.require_actual(goal)
        return Setting(observations)

    def checked_interventions(self, do: Iterable[Goal]) -> tuple[Intervention, ...]:
        interventions = (*self.interventions, *(each for goal in do for each in self.action(goal)))
        check_disjunctions(self._reasoner, interventions)
        return interventions

    def check_spelling(self, setting: Setting, goals: Sequence[Goal]) -> None:
        """Refuse a name that is misspelt. It takes the whole question, since one part may bring a name for another."""
        evidence, interventions = setting.evidence, setting.interventions
        Spelling(self._program, self._names, self._sorts, self._values, interventions, evidence, goals).check()

    def _observations(self, given: Iterable[Goal]) -> tuple[Goal, ...]:
        return (*self.evidence, *(self.observation(term, span=span) for term, span in given))

    # Goals.

    def goal(self, term: Term, span: Span, target: Term = TRUE) -> Goal:
        """The goal with its names quoted, its primes on its atoms, and each `Name = Value` read as an atom.

        A policy's goal shares the variables of its `target`.
        """
        # A variable under a negation gets no row of its own, and so would silently stand for everything.
        listed = () if is_ground(term) else free_variables(unnegated(term))
        return self._condition(self.quoted(term, span, variables(target), listed), span, target)

    def goal_without_rows(self, term: Term, span: Span, amount: Term = TRUE) -> Goal:
        """A goal whose instances are not listed. That of a sum shares the variables of its `amount`."""
        return self._condition(self.quoted(term, span, variables(amount)), span, amount)

    def quoted(self, term: Term, span: Span, bound: Collection[Var] = (), listed: Collection[Var] = ()) -> Term:
        """The term, in which whatever spells one of the model's names is that name."""
        if any(matches(part, "-", 2) for part in subterms(term)):
            term = with_hyphens_quoted(term, self._names)
        return term if is_ground(term) else substitute(term, meant_names([term], bound, self._names, span, listed))

    def _condition(self, term: Term, span: Span, outside: Term) -> Goal:
        for atom in atoms([term], self._program.definitions) if self._program.cut_values else ():
            if is_comparison(atom):
                self._assignments.check_cuts(atom, span)
        return self._resolved(term, span, outside)

    def _resolved(self, term: Term, span: Span, outside: Term = TRUE) -> Goal:
        if type(term) is not Struct:
            raise unquoted(term, span) if type(term) is Var else Error(f"{key(term)} is not a goal", span)
        spelt = with_sides_quoted(term, outside, self._values, span)
        return Goal(map_atoms(spelt, lambda atom: self._atom(atom, span), self._program.definitions), span)

    def observation(self, term: Term, value: Term = TRUE, *, span: Span) -> Goal:
        if value not in (TRUE, FALSE):
            raise Error(f"evidence is true or false, not {key(value)}", span.at(key(value)))
        goal = self.goal_without_rows(term, span)
        given = term.args[1] if type(term) is Struct and is_comparison(term) else None
        if type(given) is Var and not given.name.startswith("_") and not is_ground(goal.term):
            raise unquoted(given, span)
        return goal if value == TRUE else Goal(negation(goal.term), span)

    def is_actual(self, goal: Term) -> bool:
        called = atoms([goal], self._program.definitions)
        return not any(atom.world or atom.signature in self._program.comparisons for atom in called)

    def require_actual(self, goal: Goal) -> None:
        if not self.is_actual(goal.term):
            message = f"{key(goal.term)} is about a what-if world, but harm and blame do not apply the file's do"
            hint = "they make their own worlds; state this about the actual world, with no prime"
            raise Error(message, goal.span, hint)

    def _atom(self, atom: Struct, span: Span) -> Term:
        if is_comparison(atom):
            return self._assignments.in_question(atom, span)
        if is_primed(*atom.args):
            hint = "a prime belongs on a goal, not on one of its arguments"
            raise Error(f"{key(atom)} has a prime on data", span, hint)
        if atom.name == "do" and len(atom.args) in (1, 2):
            hint = "in a formula, a prime marks the intervention: P(y' | x') is P(y | do(x))"
            raise Error(f"{show_signature(atom.signature)} is reserved, and cannot be called", span, hint)
        if atom.name in self._program.generated and atom.signature not in self._program.borrowed:
            raise self._program.unknown(atom.signature, span)
        if atom.signature not in self._program.definitions and TRUE in self._program.values.get(atom.within(0), ()):
            return valued(atom, TRUE)
        self._values.check_declared(atom, span)
        return atom

    # Interventions.

    def action(self, goal: Goal) -> list[Intervention]:
        """The interventions of anything that `do/1` takes, of a `do(...)` term, or of a list of such."""
        term, span = goal
        if (items := list_items(term)) is not None:
            return [each for item in items for each in self.action(Goal(item, span))]
        if matches(term, "do", 1) or matches(term, "do", 2):
            return self.intervention(*term.args, span=span)
        return self.intervention(term, span=span)

    def intervention(self, target: Term, goal: Term = TRUE, *, span: Span) -> list[Intervention]:
        """What `do(Target, Goal)` sets: one atom, or each value of a variable."""
        if type(target) is Struct and target.name == AND and goal == TRUE:
            return [each for part in target.args for each in self.intervention(part, span=span)]
        if self._program.declarations["parameter"]:
            from plpcf.transform.parameters.soft import soft_intervention

            if soft := soft_intervention(self._program, target, goal, span):
                return [soft]
        target, goal = cast("Struct", self.quoted(Struct("do", (target, goal)), span)).args
        written = with_sides_quoted(target, TRUE, self._values, span)
        goal = FALSE if goal == Struct("fail") else goal
        literal = self._resolved(written, span).term
        while matches(literal, NOT, 1):
            literal, goal = literal.args[0], _opposite(goal)
        atom = self._target(literal, written, span)
        found = Intervention(atom.world or 1, atom.within(0), self._policy(atom, goal, span), span)
        is_assignment = _is_assignment(written, atom, span)
        if goal != TRUE or not (is_assignment or (atom.args and name_of(atom) in self._program.values)):
            return [found]
        if not is_ground(atom.args[-1]):
            raise Error(f"{key(name_of(atom))} must be set to a ground value", span)
        others = valued(name_of(atom), Var("_#value"))
        return [found._replace(sets_value=True), Intervention(found.world, others, FALSE, span)]

    def _policy(self, target: Struct, goal: Term, span: Span) -> Term:
        if goal in (TRUE, FALSE):
            return goal
        if not target.world:
            hint = f"write do({key(target.within(1))}, {show(goal)}); an unprimed atom in the goal is the actual one"
            raise Error("with a goal other than true or false, the target needs its prime", span, hint)
        return self.goal(goal, span, target).term

    def _target(self, target: Term, written: Term, span: Span) -> Struct:
        """The target, if it is an atom of the model's own."""
        program = self._program
        if type(target) is not Struct or target.name in CONTROL or atoms([target], program.definitions) != [target]:
            hint = "a target is an atom, as in do(rain) or do(\\+rain)"
            raise Error(f"{key(written)} cannot be a target", span, hint)
        if target.signature in program.definitions:
            return target
        if self._reasoner.is_provided(target.signature, Goal(target, span)):
            message = f"{show_signature(target.signature)} is built in or from a library, so it cannot be a target"
            raise Error(message, span)
        if not any(target.signature in called for called in program.callees.values()):
            raise program.unknown(target.signature, span)
        return target


def _opposite(goal: Term) -> Term:
    if goal in (TRUE, FALSE):
        return FALSE if goal == TRUE else TRUE
    return negation(goal)


def _is_assignment(written: Term, target: Struct, span: Span) -> bool:
    """Whether the target was written as `Name = Value`, with a value other than a truth value."""
    written = written.args[0] if matches(written, "call", 1) else written
    if type(written) is not Struct or not is_comparison(written):
        return False
    if not any(type(side) is Struct and side.signature == (target.name, len(target.args) - 1) for side in written.args):
        return False
    if is_unequal(written):
        hint = f"set one, as in {key(name_of(target))} = Value, or only remove this one with \\+{key(target)}"
        raise Error(f"{show(written)} does not say which value {key(name_of(target))} has instead", span, hint)
    return True
