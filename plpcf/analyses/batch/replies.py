"""The reply that a question of a batch gets."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from plpcf.analyses.results import Answers, document_of, flat_names
from plpcf.base.errors import Error
from plpcf.base.figures import Interval

_OWN_COLUMNS = ("answer", "value", *flat_names("value", Interval, has_confidence=True), "error")


class Reply(NamedTuple):
    """A question with all its columns, and either its answers or its error."""

    question: dict[str, Any]
    answers: Answers | None
    error: Error | None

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
        located = f"{error.span}: {error.message}"
        return f"{located} (hint: {error.hint})" if error.hint else located


def carried(columns: Collection[str]) -> list[str]:
    """The names of a question's columns in its reply. One that the reply needs for itself gets a prefix."""

    def renamed(name: str) -> str:
        return renamed(f"input_{name}") if name in columns else name

    return [renamed(name) if name in _OWN_COLUMNS else name for name in columns]
