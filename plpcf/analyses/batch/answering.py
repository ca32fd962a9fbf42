"""Answering the questions of a batch, in whichever process they are."""

from __future__ import annotations

from collections.abc import Callable

from plpcf.analyses.batch.parcel import Parcel
from plpcf.analyses.batch.questions import Asked
from plpcf.analyses.query import Asker
from plpcf.analyses.results import Answers
from plpcf.base.errors import Error
from plpcf.base.figures import Figure, Interval
from plpcf.questions.pipeline import Session


class Answerer:
    """The workers' job. Unpickling one builds its model anew."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._asker = Asker(session)
        with session.working():
            session.semantics.begin()  # This fits the model's data, so that a fault there is not in every row.

    def __call__(self, question: Asked | None) -> Answers | Error | None:
        """The answers or the error, with nothing that ties it to this process or keeps the question's work alive."""
        if question is None:
            return None
        try:
            with self._session.working():
                question.notes.check(self._session.program)
                answers = self._asker.answers(question.goals, question.evidence, question.do, in_every_world=True)
        except Error as error:
            return type(error)(error.message, error.span, error.hint)
        except Exception as fault:
            return Error(
                f"internal error: {fault!r}", None, "this is a fault in plpcf; ask this question alone to see where"
            )
        figures = {name: _bare(figure) for name, figure in answers.items()}
        return Answers(figures, _bare(answers.evidence_probability), answers.provenance)

    def __reduce__(self) -> tuple[Callable[[Parcel], Answerer], tuple[Parcel]]:
        return _unpacked, (Parcel.of(self._session),)


def _unpacked(parcel: Parcel) -> Answerer:
    return Answerer(parcel.opened())


def _bare(figure: Figure) -> Figure:
    return figure._replace(witnesses=None) if isinstance(figure, Interval) else figure
