"""Many questions to one model, answered in order: here, in processes of our own, or on any executor."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Generator, Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING

from plpcf.analyses.batch.answering import Answerer
from plpcf.analyses.batch.questions import QuestionTable, rows_of
from plpcf.analyses.batch.replies import Reply
from plpcf.base.errors import Error
from plpcf.questions.pipeline import Session
from plpcf.workers.spread import spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Reply", "batch"]


def batch(
    session: Session,
    questions: str | PathLike[str] | Iterable[Mapping[str, object]] | QuestionTable,
    jobs: int | None,
    executor: Executor | None,
) -> Generator[Reply, None, None]:
    """A fault of the whole batch is raised at once. A fault of one question is in its reply."""
    options = session.options
    options = options._replace(
        jobs=options.jobs if jobs is None else jobs, executor=executor or options.executor
    ).checked()
    rows, ahead = itertools.tee(questions if isinstance(questions, QuestionTable) else rows_of(questions, options))
    # An error holds the text of its whole file, so it is not sent to a worker.
    tasks = (None if isinstance(row.asked, Error) else row.asked for row in ahead)
    outcomes = spread(Answerer(session), tasks, options.jobs, options.executor, options.timeout)

    def replies() -> Generator[Reply, None, None]:
        with contextlib.closing(outcomes):
            for outcome, row in zip(outcomes, rows, strict=True):
                found = row.asked if isinstance(row.asked, Error) else outcome
                if isinstance(found, Error):
                    yield Reply(row.cells, None, found.locate(session.sources[0].whole()))
                else:
                    yield Reply(row.cells, found, None)

    return replies()
