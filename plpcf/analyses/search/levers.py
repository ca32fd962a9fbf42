"""Reading the levers: those that `lever/2` declares, and the instances of patterns."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from plpcf.analyses.harm.decision import certain_facts, plain_rules
from plpcf.analyses.search.objective import objective_of
from plpcf.analyses.switches.twin import gates_of, standardised
from plpcf.base.errors import Error, Span
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.questions.structure import coin_clause
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.goals import mentions
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    TRUE,
    Clause,
    Goal,
    Struct,
    Term,
    is_ground,
    matches,
    unnegated,
    variables,
)
from plpcf.syntax.unify import substitute
from plpcf.transform import Intervention
from plpcf.transform.parameters.decisions import undecided
from plpcf.transform.parameters.soft import SET

_LEVER = "lever", 2


class Lever(NamedTuple):
    name: str
    cost: Fraction
    interventions: tuple[Intervention, ...] = ()  # A decision has none, as it is a coin of the model.


def read_levers(
    session: Session, patterns: Sequence[Goal], standing: Sequence[Intervention], asked: Goal | None
) -> list[Lever]:
    """Those of `lever/2`, then those of the patterns. `standing` are the interventions that hold whatever is chosen."""
    found: dict[str, Lever] = {}
    for action, cost in _declared(session):
        if found.setdefault(key(action.term), _lever(session, action, cost)).cost != cost:
            raise Error(f"the lever {key(action.term)} has two costs", action.span, "keep one")
    for pattern in patterns:
        for action in _instances(session, pattern, standing, asked):
            found.setdefault(key(action.term), _lever(session, action, Fraction(1)))
    for lever in found.values():
        check_disjunctions(session.reasoner, [*standing, *lever.interventions])
    levers = list(found.values())
    for pair in rivals([Lever("do", Fraction(0), tuple(each for each in standing if each.world == 1)), *levers]):
        if min(pair) == 0 < max(pair):
            lever = levers[max(pair) - 1]
            raise Error(f"the lever {lever.name} sets what the question's do sets", lever.interventions[0].span)
    return levers


def rivals(levers: Sequence[Lever]) -> Iterator[tuple[int, int]]:
    """The positions of the pairs of levers that set one thing differently."""
    claims: dict[Term, dict[Term, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, lever in enumerate(levers):
        for each in lever.interventions:
            claims[each.target][each.goal].append(position)
            if each.sets_value or each.target.name == SET:
                variable = Struct("=", (each.target._replace(args=each.target.args[:-1]),))
                claims[variable][each.target.args[-1]].append(position)
    for settings in claims.values():
        for ones, others in itertools.combinations(settings.values(), 2):
            yield from itertools.product(ones, others)


def _declared(session: Session) -> Iterator[tuple[Goal, Fraction]]:
    for rule in plain_rules(session, _LEVER):
        uses = mentions(*rule.heads, *rule.body)
        for variable in variables(rule.heads[0].args[0]):
            if uses[variable] == 1 and not variable.name.startswith("_"):
                hint = "for a lever for each value, bind it in the body; for one lever that sets them all, write _"
                raise Error(f"nothing binds {variable.name} in this lever", rule.span.at(variable.name), hint)
    for (action, cost), span in certain_facts(session, _LEVER):
        yield Goal(action, span), _cost(cost, span)


def _cost(term: Term, span: Span) -> Fraction:
    try:
        cost = rational(term)
    except Error as error:
        raise Error(f"a lever's cost must be a number: {error.message}", span, "write lever(Action, Cost).") from None
    if cost < 0:
        raise Error("a lever's cost cannot be negative", span, "put what it gains into the objective")
    return cost


def _instances(session: Session, pattern: Goal, standing: Sequence[Intervention], asked: Goal | None) -> list[Goal]:
    """The pattern for each instance of its atom that may hold in the actual world, or that it would make true."""
    term, span = pattern
    if matches(term, "/", 2):
        raise Error("a lever is an atom, and no predicate's name", span, "write its arguments as _, as in treated(_)")
    term = session.resolver.quoted(term, span, listed=variables(term))
    if is_ground(term):
        return [Goal(term, span)]
    atom = unnegated(term)
    if matches(atom, "=", 2) and atom.args[1] in (TRUE, Struct("false")):
        atom = atom.args[0]
    goal = session.resolver.within(session.resolver.goal(atom, span).term, 0)
    found = session.reasoner.solutions(Clause((Struct("lever", (term,)),), (), (goal,), span))
    instances = [head.args[0] for head, _ in found]
    if atom is term and type(goal) is Struct and goal.signature in session.program.definitions:
        names = list(variables(goal))
        with suppress(Error):  # The rules call it with unbound arguments, so only the model can say what they are.
            bindings = _called(session, goal, span, standing, asked)
            instances += [substitute(term, dict(zip(names, values, strict=True))) for values in bindings]
    actions = [Goal(each, span) for each in instances]
    if not actions or not all(is_ground(action.term) for action in actions):
        hint = "list the levers with a rule, as in lever(treated(P), 1) :- patient(P)."
        raise Error(f"the actual world has no ground instances of {key(atom)} to list", span, hint)
    return actions


def _called(
    session: Session, atom: Struct, span: Span, standing: Sequence[Intervention], asked: Goal | None
) -> list[tuple[Term, ...]]:
    """The values of an atom's variables that the objective depends on. A coin for each instance shows them."""
    program = session.program
    idle = Struct(program.fresh("idle"))  # To open the what-if world.
    clauses = [*undecided(program), coin_clause([atom], span), coin_clause([idle], span)]
    probe = session.with_program(program.rewritten(clauses, [idle.name]))
    interventions = (*standing, Intervention(1, idle, TRUE, span))
    objective = objective_of(probe, asked, interventions)
    worlds = pose(probe, Setting((), interventions), objective.goals()).worlds
    gates = gates_of([each.grounded(worlds) for each in objective.statistics.values()])
    origins = [worlds.circuit.origins[choice] for choice in sorted(worlds.circuit.choices_under(gates))]
    return [each.binding for each in origins if each and each.clause.span == span and all(map(is_ground, each.binding))]


def _lever(session: Session, action: Goal, cost: Fraction) -> Lever:
    interventions = session.resolver.action(action)
    if any(each.world != 1 for each in interventions):
        raise Error("a lever acts in the first what-if world", action.span, "give its target one prime, or none")
    return Lever(key(action.term), cost, tuple(map(standardised, interventions)))
