"""Why an answer is what it is: abduction and prediction, as the textbook tells them (Pearl 2009, section 7.1)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.analyses.explain.influence import Differentiable
from plpcf.analyses.explain.parts import Subject
from plpcf.analyses.explain.quantity import Quantity
from plpcf.analyses.explain.result import Account, Explanation
from plpcf.analyses.explain.story import likeliest_story
from plpcf.analyses.graph import graph
from plpcf.analyses.graph.result import Graph
from plpcf.base.errors import Error, LimitError
from plpcf.base.figures import plain
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.measures.measure import Measure, NotPrecise
from plpcf.measures.races import races
from plpcf.questions import quantities, sorting
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.terms import Goal


class _Asked(NamedTuple):
    goal: Goal  # Or the expression of a quantity.
    setting: Setting
    has_others: bool
    quantity: str | None = None  # Its name.


def explain(session: Session, goals: Sequence[Goal], setting: Setting) -> Explanation:
    asked = _first_asked(session, goals, setting)

    def network(goal: Goal) -> Graph:
        with session.working():
            return graph(session, [goal], asked.setting, "auto")

    try:
        account = _of_goal(session, asked) if asked.quantity is None else _of_quantity(session, asked, asked.quantity)
    except LimitError as error:
        if "--estimate" not in error.hint:
            raise
        cause = "an explanation cannot be sampled; ask for less, or"
        raise LimitError.passed(error.message, "max_memory", error.span, cause) from None
    shown = Goal(account.subject.term, asked.goal.span)
    return Explanation(account, asked.setting, lambda: network(shown), session.provenance())


def _of_goal(session: Session, asked: _Asked) -> Account:
    goal, setting = asked.goal, asked.setting
    measure = pose(session, setting, [goal])
    with stage("ground queries"):
        instances = measure.worlds.instances(goal)
    term, gate = next((each for each in instances if each[1] != NEVER), instances[0])
    goal = Goal(term, goal.span)

    question = _differentiable(session, measure, [gate], goal)
    (answer,) = question.chances
    story = likeliest_story(measure, goal, setting.interventions, question) if answer else None
    has_others = asked.has_others or len(instances) > 1
    return Account(Subject(term), plain(answer), question.influences([1.0]), story, has_others)


def _of_quantity(session: Session, asked: _Asked, name: str) -> Account:
    statistics = quantities.resolved([asked.goal], session.resolver)
    measure = pose(session, asked.setting, quantities.goals_of(statistics))
    with stage("ground queries"):
        quantity = Quantity(asked.goal, statistics, measure)
    question = _differentiable(session, measure, quantity.gates, asked.goal)
    answer, slopes = quantity.differentiated(question.chances)
    return Account(Subject(asked.goal.term, name), plain(answer), question.influences(slopes), None, asked.has_others)


def _differentiable(session: Session, measure: Measure, gates: list[Gate], asked: Goal) -> Differentiable:
    _require_precise(session, measure, asked)
    problem = Problem(measure.circuit, measure.evidence, gates)
    question = Differentiable(problem, session.options, session.program, measure.worlds.twin.model)
    if not question.evidence:
        measure.evidence_probability()  # This says which observations clash.
    return question


def _first_asked(session: Session, goals: Sequence[Goal], setting: Setting) -> _Asked:
    """A goal of the file with no prime is asked in every world. Then the first what-if world is the one to explain."""
    if len(goals) > 1:
        raise Error("explain takes one question", goals[1].span, "explain each in a run of its own")
    questions = sorting.questions(session, goals, setting, in_every_world=False)
    found = [(question, goal) for question in questions for goal in question.goals]
    named = questions[0].quantities
    if found:
        question, goal = found[0]
        actual, *supposed = sorting.copies(session, question, goal)
        has_others = len(found) > 1 or len(supposed) > 1 or bool(named)
        return _Asked(supposed[0] if supposed else actual, question.setting, has_others)
    if named:
        name, *others = named
        return _Asked(named[name], setting, bool(others), name)
    hint = "add a line such as query(dead')., or ask with -q"
    raise Error("there is no query to explain", session.program.sources[0].end(), hint)


def _require_precise(session: Session, measure: Measure, goal: Goal) -> None:
    hint = "it cannot work with intervals, unknown mechanisms, estimates, or learnt numbers that the data leave open"
    if session.options.confidence:
        hint = "it gives no confidence intervals, so leave out --confidence (confidence= in Python)"
    refusal = Error("explain needs exact inference, and one number for each probability", goal.span, hint)
    try:
        measure.precise_ring()
    except NotPrecise:
        raise refusal from None
    if session.semantics.may_sample and races(measure.circuit):
        raise refusal
    session.semantics.require_settled(lambda: measure.worlds)
