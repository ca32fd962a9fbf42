"""Many questions to one model, answered in order: here, in processes of our own, or on any executor."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from plpcf.analyses.batch.questions import Row, rows_of
from plpcf.analyses.batch.replies import Reply as Reply
from plpcf.analyses.batch.replies import outcome_of, prepare
from plpcf.base.errors import Error, Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from plpcf.model import Model


def batch(
    model: Model, questions: str | PathLike[str] | Iterable[Mapping[str, Any]], jobs: int, executor: Executor | None
) -> Generator[Reply, None, None]:
    return replies(model, rows_of(questions, model.options), jobs, executor)


def replies(model: Model, rows: Iterable[Row], jobs: int, executor: Executor | None) -> Generator[Reply, None, None]:
    """A fault of the whole batch is raised. A fault of one question is in its reply."""
    if not isinstance(jobs, int) or jobs < 1:
        raise Error("jobs must be a whole number above 0", Source("<options>", f"jobs={jobs!r}").whole())
    prepare(model)
    if executor is not None:
        from plpcf.workers.spread import on_executor

        return on_executor(model, rows, jobs, executor)
    # A question that overruns inside native code can only be ended along with its process.
    if jobs > 1 or model.options.timeout is not None:
        from plpcf.workers.processes import in_processes

        return in_processes(model, rows, jobs)
    return (Reply.of(row, outcome_of(model, row.asked)) for row in rows)
