"""The twin program of a question, as text."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.base.errors import Error
from plpcf.questions import literal, quantities
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.questions.sorting import Question, copies, twin_questions
from plpcf.syntax.printer import show
from plpcf.syntax.terms import Goal


def single_question(session: Session, asked: Sequence[Goal], setting: Setting) -> tuple[Question, list[Goal]]:
    """The one question that a twin is made for, and every goal that it needs answered."""
    found = twin_questions(session, asked, setting)
    if len(found) > 1:
        raise Error("each formula has a twin of its own", found[1].goals[0].span, "pick one with -q")
    question = found[0]
    goals = [copy for goal in question.goals for copy in copies(session, question, goal)]
    goals += literal.goals_for(quantities.resolved(question.quantities.values(), session.resolver).values())
    return question, list({goal.term: goal for goal in goals}.values())


def twin_text(session: Session, asked: Sequence[Goal], setting: Setting) -> str:
    question, queries = single_question(session, asked, setting)
    notes = [f"% {name} is {show(goal.term)}, from the queries above.\n" for name, goal in question.quantities.items()]
    return literal.listing(session, question.setting, queries).text + "".join(notes)
