"""Why an answer is what it is: abduction and prediction, as the textbook tells them (Pearl 2009, section 7.1)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from plpcf import engines
from plpcf.analyses import query
from plpcf.analyses.explain.context import Context
from plpcf.analyses.explain.influence import Weighing
from plpcf.analyses.explain.parts import Story
from plpcf.analyses.explain.result import Explanation
from plpcf.analyses.explain.story import Narrator
from plpcf.analyses.graph import graph
from plpcf.analyses.graph.result import Graph
from plpcf.base.errors import Error, LimitError
from plpcf.base.figures import plain
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER
from plpcf.circuit.simplify import Problem
from plpcf.questions.measure import Measure, NotPrecise
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.races import races
from plpcf.questions.resolver import Setting
from plpcf.syntax.terms import Goal


class _Asked(NamedTuple):
    goal: Goal
    setting: Setting
    has_others: bool


def explain(session: Session, goals: Sequence[Goal], setting: Setting) -> Explanation:
    try:
        return _explained(session, _first_goal(session, goals, setting))
    except LimitError as error:
        if "--estimate" not in error.hint:
            raise
        cause = "an explanation cannot be sampled; ask for less, or"
        raise LimitError.passed(error.message, "max_memory", error.span, cause) from None


def _explained(session: Session, asked: _Asked) -> Explanation:
    goal, setting, has_others = asked
    measure = pose(session, setting, [goal])
    with stage("ground queries"):
        instances = measure.worlds.instances(goal)
    _require_precise(session, measure, goal)
    term, gate = next((each for each in instances if each[1] != NEVER), instances[0])
    goal = Goal(term, goal.span)

    problem = Problem(measure.circuit, measure.evidence, [gate])
    weighing = Weighing(problem, session.options, session.program, measure.worlds.twin.model)
    evidence, joint = weighing.compiled.weigh()
    if not evidence:
        measure.evidence_probability()  # This says which observations clash.
    with stage("differentiate"):
        influences = weighing.influences(float(joint / evidence))
    story = _story(measure, goal, setting, weighing, joint) if joint else None

    def network() -> Graph:
        with session.working():
            return graph(session, [goal], setting, "auto")

    has_others = has_others or len(instances) > 1
    return Explanation(
        term, setting, plain(joint / evidence), influences, story, has_others, network, session.provenance()
    )


def _first_goal(session: Session, goals: Sequence[Goal], setting: Setting) -> _Asked:
    """A goal of the file with no prime is asked in every world. Then the first what-if world is the one to explain."""
    if len(goals) > 1:
        raise Error("explain takes one question", goals[1].span, "explain each in a run of its own")
    questions = query.questions(session, goals, setting, in_every_world=False)
    found = [(question, goal) for question in questions for goal in question.goals]
    if not found:
        if quantities := list(questions[0].quantities.values()):
            hint = "ask with -q for one of the goals that it is made of"
            raise Error("explain takes a goal, and this is a quantity", quantities[0].span, hint)
        hint = "add a line such as query(dead')., or ask with -q"
        raise Error("there is no query to explain", session.program.sources[0].end(), hint)
    question, goal = found[0]
    actual, *supposed = query.copies(session, question, goal)
    has_others = len(found) > 1 or len(supposed) > 1 or bool(questions[0].quantities)
    return _Asked(supposed[0] if supposed else actual, question.setting, has_others)


def _require_precise(session: Session, measure: Measure, goal: Goal) -> None:
    hint = "it cannot work with intervals, unknown mechanisms, estimates, or learnt numbers that the data leave open"
    refusal = Error("explain needs exact inference, and one number for each probability", goal.span, hint)
    try:
        measure.precise_ring()
    except NotPrecise:
        raise refusal from None
    if session.semantics.may_sample and races(measure.circuit):
        raise refusal
    session.semantics.require_settled(lambda: measure.worlds)


def _story(measure: Measure, goal: Goal, setting: Setting, weighing: Weighing, weight: engines.Element) -> Story:
    """`weight` is that of the evidence together with the goal."""
    values = weighing.compiled.likeliest(query=0)
    with stage("prove"):
        narrator = Narrator(Context(measure.worlds, values, goal.span), goal, setting.interventions)
        steps, differences = narrator.steps(), narrator.differences()
    ring = engines.numbers(measure.options)
    taken: list[Decimal] = []
    choices, surprises = {}, dict[str, Decimal]()
    for choice, own in weighing.heads.items():
        weights, value = ring(measure.circuit.choices[choice]), values[choice]
        taken.append(weights[value])
        choices.update({head.name: number == value for number, head in enumerate(own)})
        if weights[value] < (best := max(weights)):
            # Where no head is taken, the surprise is that the likeliest one is not.
            surprises[own[value if value < len(own) else weights.index(best)].name] = weights[value] / best
    probability = plain(min(math.prod(taken) / weight, weight / weight))
    return Story(
        probability, choices, sorted(surprises, key=surprises.__getitem__), narrator.literals, steps, differences
    )
