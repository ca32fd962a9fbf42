"""Reading `option/2`, `default_option/1` and `utility/2`."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.grounding.reasoner import Worlds
from plpcf.questions.pipeline import Session
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    NOT,
    TRUE,
    Clause,
    Goal,
    Signature,
    Struct,
    Term,
    conjunction,
    is_ground,
    is_primed,
    list_items,
    matches,
    variables,
)
from plpcf.transform import Intervention

Amounts = dict[Gate, Fraction]

_OPTION, _DEFAULT, _UTILITY = ("option", 2), ("default_option", 1), ("utility", 2)


class Option(NamedTuple):
    name: str
    world: int  # The actual one, if the option does nothing.
    interventions: list[Intervention]


class Utility(NamedTuple):
    """Each instance of `literal` that holds adds `amount`, provided that `condition` holds too."""

    literal: Goal
    amount: Term
    condition: Goal

    def instances(self, worlds: Worlds) -> Iterator[tuple[Term, Gate, Fraction]]:
        """Each instance that may hold, with its gate and its amount."""
        literal, span = self.literal
        if is_ground(literal):
            amount = self._value(self.amount)
            yield literal, worlds.gate(self.literal), amount
            return
        if not variables(self.amount):
            self._value(self.amount)  # A fault in it shows even if nothing holds.
        for found, gate in worlds.solve(self.literal, Struct("worth", (literal, self.amount))):
            assert type(found) is Struct
            instance, written = found.args
            if gate != NEVER and not is_ground(instance):
                hint = "list the instances with a rule, as in utility(well(P), 1) :- patient(P)."
                raise Error(f"{key(instance)} holds for anything, so its utility has no sum", span, hint)
            if gate != NEVER:
                yield instance, gate, self._value(written)

    def _value(self, amount: Term) -> Fraction:
        try:
            return rational(amount)
        except Error as error:
            hint = "write a number or an arithmetic expression, as in utility(alive, 10)."
            raise Error(f"a utility must be a number: {error.message}", self.literal.span, hint) from None


def options_of(session: Session) -> list[Option]:
    found: dict[str, tuple[Term, Option]] = {}
    for (name, action), span in certain_facts(session, _OPTION):
        if not is_ground(name) or found.get(key(name), (action,))[0] != action:
            hint = "to do several things in one option, list them: option(both, [a, \\+b])."
            raise Error(f"each option needs a ground name of its own, and {key(name)} is not one", span, hint)
        if key(name) not in found:
            interventions = _interventions(session, action, len(found) + 1, span)
            found[key(name)] = action, Option(key(name), len(found) + 1 if interventions else 0, interventions)
    if not found:
        hint = "name the actions to compare, as in option(treat, drug). option(wait, \\+drug)."
        raise Error("there is no option/2 to choose from", session.program.sources[0].end(), hint)
    return [option for _, option in found.values()]


def baselines(session: Session, options: list[Option], default: Goal | None) -> list[Option]:
    """What each option is measured against."""
    named = {option.name: option for option in options}
    defaults = [default] if default else [Goal(name, span) for (name,), span in certain_facts(session, _DEFAULT)]
    if len({term for term, _ in defaults}) > 1:
        raise Error("there is more than one default option", defaults[-1].span, "keep one, or choose with --default")
    if not defaults:
        if len(options) == 2:
            return options[::-1]
        hint = f"write default_option({options[0].name})., or choose with --default"
        raise Error(
            "harm is measured against a default option, and there is none", session.program.sources[0].end(), hint
        )
    name, span = key(defaults[0].term), defaults[0].span
    if name not in named:
        hint = f"{did_you_mean(name, {each: each for each in named})} the options are {', '.join(named)}".strip()
        raise Error(f"the default {name} is not an option", span.at(name), hint)
    return [named[name]] * len(options)


def utilities_of(session: Session, options: list[Option]) -> list[list[Utility]]:
    """The utilities in each option's world. The body of a rule for them is read in that world too."""
    rules, resolver = plain_rules(session, _UTILITY), session.resolver
    if not rules:
        hint = "say what outcomes are worth, as in utility(alive, 10). utility(drug, -1)."
        raise Error("there is no utility/2 to decide by", session.program.sources[0].end(), hint)
    bodies = [
        [Goal(resolver.within(conjunction(rule.body), option.world), rule.span) for rule in rules] for option in options
    ]
    interventions = [each for option in options for each in option.interventions]
    worlds = session.reasoner.worlds(interventions, [goal for goals in bodies for goal in goals])

    def instances(rule: Clause, body: Goal, world: int) -> Iterator[Utility]:
        for head, gate in worlds.solve(body, rule.heads[0]) if rule.body else [(rule.heads[0], ALWAYS)]:
            assert type(head) is Struct
            literal, span = resolver.goal(head.args[0], rule.span)
            resolver.require_actual(Goal(literal, span))
            if matches(literal, NOT, 1) and not is_ground(literal):
                hint = "list them with a rule, as in utility(\\+well(P), -1) :- patient(P)."
                raise Error(f"it is not clear which instances of {key(literal)} count", span, hint)
            condition = TRUE if gate == ALWAYS else resolver.within(head, world)
            yield Utility(Goal(resolver.within(literal, world), span), head.args[1], Goal(condition, span))

    return [
        [utility for rule, body in zip(rules, goals, strict=True) for utility in instances(rule, body, option.world)]
        for option, goals in zip(options, bodies, strict=True)
    ]


def amounts_of(worlds: Worlds, utilities: list[Utility]) -> Amounts:
    """What each gate adds to a world's utility. The same fact counts once, however it was derived."""
    circuit = worlds.circuit
    facts: dict[tuple[Term, int, int], tuple[Gate, Fraction]] = {}
    for utility in utilities:
        condition = worlds.gate(utility.condition)
        for literal, gate, amount in utility.instances(worlds):
            name = literal, amount.numerator, amount.denominator  # A Fraction is slow to hash.
            counts = circuit.both(gate, condition)
            facts[name] = circuit.any([facts[name][0], counts]) if name in facts else counts, amount
    amounts: Amounts = {}
    for gate, amount in facts.values():
        amounts[gate] = amounts[gate] + amount if gate in amounts else amount
    return amounts


def _interventions(session: Session, action: Term, world: int, span: Span) -> list[Intervention]:
    resolver, items = session.resolver, () if action == TRUE else list_items(action)
    if items is not None:
        return [each for item in items for each in _interventions(session, item, world, span)]
    if matches(action, "do", 2) and not is_primed(action):
        target, goal = action.args
        action = Struct(
            "do", (Struct("call", (target,), 1), resolver.within(resolver.goal(goal, span, target).term, 1))
        )
    found = resolver.action(Goal(action, span))
    return [each._replace(world=world, goal=resolver.within(each.goal, world, only_primed=True)) for each in found]


def plain_rules(session: Session, signature: Signature) -> list[Clause]:
    rules = session.program.definitions.get(signature, [])
    for rule in rules:
        if rule.weights or rule.heads[0].name == NOT:
            raise Error(f"a clause for {signature[0]} cannot have a probability or a negated head", rule.span)
    return rules


def certain_facts(session: Session, signature: Signature) -> Iterator[tuple[tuple[Term, ...], Span]]:
    """The arguments of each instance of a predicate that states part of a question, with its place."""
    for rule in plain_rules(session, signature):
        for head, is_certain in session.reasoner.solutions(rule):
            if not is_certain:
                raise Error(f"the body of this rule for {signature[0]} depends on chance", rule.span)
            yield head.args, rule.span
