"""The twin program of a question, as text."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf import transform
from plpcf.analyses.query import Question, copies, twin_questions
from plpcf.base.errors import Error
from plpcf.circuit.weights import is_unknown
from plpcf.questions.pipeline import Session
from plpcf.questions.quantities import goals_in
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import show
from plpcf.syntax.terms import TRUE, Goal, conjunction
from plpcf.transform.export import Export


def single_question(session: Session, asked: Sequence[Goal], setting: Setting) -> tuple[Question, list[Goal]]:
    """The one question that a twin is made for, and every goal that it needs answered."""
    found = twin_questions(session, asked, setting)
    if len(found) > 1:
        raise Error("each formula has a twin of its own", found[1].goals[0].span, "pick one with -q")
    question = found[0]
    goals = [copy for goal in question.goals for copy in copies(session, question, goal)]
    for goal, given in goals_in(question.quantities.values(), session.resolver).values():
        goals += [goal] if given.term == TRUE else [Goal(conjunction([goal.term, given.term]), goal.span), given]
    return question, list({goal.term: goal for goal in goals}.values())


def twin_text(session: Session, asked: Sequence[Goal], setting: Setting) -> str:
    program = session.program
    for clause in program.clauses:
        if any(map(is_unknown, clause.weights)):
            hint = "--witness DIR writes precise models that attain the bounds, and each of those has a twin"
            raise Error("a partly known model has no twin in plain ProbLog", clause.span, hint)
    question, queries = single_question(session, asked, setting)
    evidence, interventions = question.setting
    goals = [*evidence, *queries]

    # Only the predicates that are copied need named choices. The others are printed as they were written.
    copied = program.dependents({intervention.target.signature for intervention in interventions})
    twin = transform.twin(transform.structural(program, copied), interventions, goals)
    if twin.guards:  # Plain ProbLog cannot refuse an answer that a guard cannot decide, so look for one now.
        worlds = session.reasoner.worlds(interventions, goals)
        for goal in goals:
            worlds.instances(goal)
    notes = [f"% {name} is {show(goal.term)}, from the queries above.\n" for name, goal in question.quantities.items()]
    return Export(twin).text(evidence, queries) + "".join(notes)
