"""Sorting what is asked into goals, quantities and textbook formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, did_you_mean
from plpcf.questions import quantities
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import FUNCTIONS
from plpcf.syntax.goals import TOTALS
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Goal, Struct, Term, conjunction, is_ground, is_primed


class Question(NamedTuple):
    """Goals and quantities that share one setting."""

    setting: Setting
    goals: list[Goal]
    quantities: dict[str, Goal]
    conditions: tuple[Term, ...] | None = None  # Those of a textbook formula.
    worlds: tuple[int, ...] = ()  # Where a goal with no prime is asked, besides the actual world.


def questions(session: Session, asked: Sequence[Goal], setting: Setting, in_every_world: bool) -> list[Question]:
    """Sort what is asked into questions. The first has the plain goals, and each formula is one of its own."""
    named = declared_quantities(session)
    worlds = tuple(sorted({intervention.world for intervention in setting.interventions}))
    first = Question(setting, [], {} if asked else named, worlds=worlds if in_every_world or not asked else ())
    found = [first]
    for term, span in asked or session.resolver.queries:
        is_own = type(term) is Struct and term.signature in session.program.definitions
        if type(term) is Struct and term.name == "P" and term.args and not is_own:
            found.append(_formula(session, term, Goal(term, span), setting))
        elif asked and not is_own and key(term) in named:
            first.quantities[key(term)] = named[key(term)]
        elif not is_own and is_quantity(session, term):
            first.quantities[key(term)] = Goal(term, span)
        elif not is_own and type(term) is Struct and term.signature in TOTALS:
            hint = f"ask for expect({key(term)}), or for a comparison such as {key(term)} >= 1"
            raise Error(f"{key(term)} is a number that depends on chance, and no goal", span, hint)
        else:
            first.goals.append(session.resolver.goal(term, span))
    _require_primed(session, first, is_asked=bool(asked))
    return found


def twin_questions(session: Session, asked: Sequence[Goal], setting: Setting) -> list[Question]:
    """The questions that each have a twin to show. There is at least one."""
    first, *formulas = questions(session, asked, setting, in_every_world=True)
    return [first, *formulas] if first.goals or first.quantities or not formulas else formulas


def copies(session: Session, question: Question, goal: Goal) -> list[Goal]:
    """A goal with no prime is asked in every world, so that nobody takes one for another."""
    worlds = question.worlds if session.resolver.is_actual(goal.term) else ()
    return list(
        dict.fromkeys([goal, *(Goal(session.resolver.within(goal.term, world), goal.span) for world in worlds)])
    )


def is_quantity(session: Session, term: Term) -> bool:
    found = quantities.statistics_in(term)
    if not found or any(each.signature in session.program.definitions for each in found):
        return False
    assert type(term) is Struct
    return term in found or not term.name.isalpha() or term.signature in FUNCTIONS


def require_quantity(session: Session, goal: Goal) -> None:
    named = declared_quantities(session)
    if key(goal.term) not in named and not is_quantity(session, goal.term):
        hint = did_you_mean(key(goal.term), {name: name for name in named}) or "write one as prob(y') - prob(y'')"
        raise Error(f"{key(goal.term)} is not a quantity", goal.span, hint)


def declared_quantities(session: Session) -> dict[str, Goal]:
    found: dict[str, Goal] = {}
    for term, span in session.program.declarations["quantity"]:
        assert type(term) is Struct
        name, expression = term.args
        if not is_ground(name) or key(name) in found:
            raise Error(f"a quantity needs a ground name of its own, and {key(name)} is not one", span)
        found[key(name)] = Goal(expression, span)
    return found


def _formula(session: Session, formula: Struct, asked: Goal, setting: Setting) -> Question:
    """`P(dead' | s2, \\+s2')`: the primed conditions are the interventions, and the others are evidence."""
    span, resolver = asked.span, session.resolver
    if setting.interventions:
        hint = "put the intervention among the formula's conditions, or ask a plain query"
        raise Error("a formula P(...) is a whole question, and cannot stand beside a do", span, hint)
    goals, conditions = quantities.sides(formula)
    evidence = [resolver.observation(term, span=span) for term in conditions if not is_primed(term)]
    interventions = [each for term in conditions if is_primed(term) for each in resolver.intervention(term, span=span)]
    check_disjunctions(session.reasoner, interventions)
    setting = Setting((*setting.evidence, *evidence), tuple(interventions))
    question = Question(setting, [resolver.goal(conjunction(goals), span)], {}, conditions)
    _require_primed(session, question, is_asked=True)
    return question


def _require_primed(session: Session, question: Question, is_asked: bool) -> None:
    """Refuse a question that no intervention of its own can touch, since a prime was surely forgotten."""
    resolver, (evidence, interventions) = session.resolver, question.setting
    if not interventions or (question.goals and question.worlds) or not (question.goals or question.quantities):
        return
    statistics = quantities.resolved(question.quantities.values(), resolver)
    goals = [*question.goals, *quantities.goals_of(statistics)]
    if not goals or not all(resolver.is_actual(goal.term) for goal in (*goals, *evidence)):
        return
    if len(interventions) == len(resolver.interventions) and not question.goals:
        # The file's own `do` may be there for its assumptions, or for the other quantities that it declares.
        named = declared_quantities(session)
        is_picked = is_asked and question.quantities.keys() <= named.keys()
        if is_picked or any(is_primed(term) for term, _ in session.program.declarations["assume"]):
            return
    term, span = next((goal for goal in goals if goal.term != TRUE), goals[0])
    primed = key(resolver.within(term, min(each.world for each in interventions)))
    if primed == key(term) and type(term) is Struct and term.signature not in session.program.definitions:
        return  # No prime could help: the goal is misspelt, or built in.
    if question.goals and question.conditions is None:
        hint = f"ask for {primed}, with the actual world's beside it if you want both"
    else:
        hint = f"{key(term)} is the actual one, which no intervention changes; write {primed}"
    raise Error("there is an intervention, but no goal has a prime", span, hint)
