"""Answering one question of a batch, and the reply that it gets."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from plpcf.analyses.batch.questions import Question, Row
from plpcf.analyses.results import Answers, document_of
from plpcf.base.errors import Error
from plpcf.base.figures import Figure, Interval

if TYPE_CHECKING:
    from plpcf.model import Model

Outcome: TypeAlias = Answers | Error

_OWN_COLUMNS = ("answer", "value", "value_lower", "value_upper", "value_kind", "error")


class Reply(NamedTuple):
    """A question with all its columns, and either its answers or its error."""

    question: dict[str, Any]
    answers: Answers | None
    error: Error | None

    @classmethod
    def of(cls, row: Row, outcome: Outcome) -> Reply:
        return cls(row.cells, None, outcome) if isinstance(outcome, Error) else cls(row.cells, outcome, None)

    def to_dict(self) -> dict[str, Any]:
        """The line that `--json` prints."""
        answers = {"answers": None} if self.answers is None else self.answers.to_dict()
        return {"question": document_of(self.question), **answers, "error": self._complaint()}

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary for each answer, or just one if there is none, for `pandas.DataFrame`."""
        question = dict(zip(carried(self.question), self.question.values(), strict=True))
        records = self.answers.to_records() if self.answers else [{"query": None}]
        return [{**question, "answer": each.pop("query"), **each, "error": self._complaint()} for each in records]

    def _complaint(self) -> str | None:
        """The error on one line."""
        if (error := self.error) is None:
            return None
        return f"{error.span}: {error.message}" + f" (hint: {error.hint})" * bool(error.hint)


def carried(columns: Collection[str]) -> list[str]:
    """The names of a question's columns in its reply. One that the reply needs for itself gets a prefix."""

    def renamed(name: str) -> str:
        return renamed(f"input_{name}") if name in columns else name

    return [renamed(name) if name in _OWN_COLUMNS else name for name in columns]


def prepare(model: Model) -> bool:
    """Fit the model's data, so that a fault there is raised once and not in every row. Whether it gives intervals."""
    with model._working():
        return model._session.semantics.figure_type is Interval


def outcome_of(model: Model, asked: Question | Error) -> Outcome:
    """The answers or the error, with nothing that ties it to this process or keeps the question's work alive."""
    if isinstance(asked, Error):
        return asked
    try:
        answers = model.query(*asked.goals, evidence=asked.evidence, do=asked.do, every_world=True)
    except Error as error:
        return type(error)(error.message, error.span, error.hint)
    except Exception as fault:
        hint = "this is a fault in plpcf; ask this question alone to see where"
        return Error(f"internal error: {fault!r}", model.sources[0].whole(), hint)
    return Answers(
        {name: _bare(figure) for name, figure in answers.items()},
        _bare(answers.evidence_probability),
        answers.provenance,
    )


def _bare(figure: Figure) -> Figure:
    return figure._replace(witnesses=None) if isinstance(figure, Interval) else figure
