"""Spreading questions over workers in chunks, and putting the replies back in order."""

from __future__ import annotations

import functools
import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from typing import TYPE_CHECKING

from plpcf.analyses.batch.questions import Question, Row
from plpcf.analyses.batch.replies import Outcome, Reply, outcome_of
from plpcf.base.errors import Error, Source
from plpcf.workers.parcel import pack, unpack

if TYPE_CHECKING:
    from plpcf.model import Model

Starter = Callable[[list[Question]], Future]  # The future gives what `timed` does.

_CHUNK_SECONDS = 0.1  # Long enough to hide an executor's overhead, and short enough for steady output.
_LARGEST_CHUNK = 64
_CHUNKS_PER_WORKER = 4
_ASSUMED_WORKERS = 16  # An executor does not say how many it has.


def on_executor(model: Model, rows: Iterable[Row], jobs: int, executor: Executor) -> Generator[Reply, None, None]:
    window = _CHUNKS_PER_WORKER * (jobs if jobs > 1 else _ASSUMED_WORKERS)
    parcel = pack(model)
    return spread(rows, lambda questions: executor.submit(_answer, parcel, questions), window, _LARGEST_CHUNK)


def spread(rows: Iterable[Row], start: Starter, window: int, largest_chunk: int) -> Generator[Reply, None, None]:
    """At most `window` chunks are under way at a time, so memory does not grow with the table."""
    pending: deque[tuple[list[Row], Future]] = deque()
    remaining, size = iter(rows), 1

    def submit(chunk: list[Row]) -> tuple[list[Row], Future]:
        try:
            # An error holds the text of its whole file, so it stays here.
            return chunk, start([row.asked for row in chunk if isinstance(row.asked, Question)])
        except (RuntimeError, OSError) as fault:
            raise _stopped(fault) from None

    def collect() -> Iterator[Reply]:
        nonlocal size
        chunk, future = pending.popleft()
        try:
            outcomes, seconds = future.result()
        except Error:
            raise
        except Exception as fault:
            if not chunk or isinstance(fault, BrokenExecutor | CancelledError):
                raise _stopped(fault) from None
            if len(chunk) > 1:  # Find the question that is at fault.
                pending.extendleft(reversed([submit([row]) for row in chunk]))
                return
            outcomes, seconds = [Error(f"this question's worker failed: {fault!r}", _workers().whole())], 0
        if outcomes and seconds:
            size = max(1, min(int(_CHUNK_SECONDS * len(outcomes) / seconds), largest_chunk))
        answered = iter(outcomes)
        yield from (Reply.of(row, row.asked if isinstance(row.asked, Error) else next(answered)) for row in chunk)

    try:
        pending.append(submit([]))  # If even this fails, no question is at fault.
        while chunk := list(itertools.islice(remaining, size)):
            pending.append(submit(chunk))
            while pending and (len(pending) >= window or pending[0][1].done()):
                yield from collect()
        while pending:
            yield from collect()
    finally:
        for _, future in pending:
            future.cancel()


def timed(answer: Callable[[Question], Outcome], questions: list[Question]) -> tuple[list[Outcome], float]:
    """The outcomes, and the seconds that they took."""
    start = time.perf_counter()
    return [answer(question) for question in questions], time.perf_counter() - start


def _answer(parcel: bytes, questions: list[Question]) -> tuple[list[Outcome], float]:
    return timed(functools.partial(outcome_of, unpack(parcel)), questions)


def _workers() -> Source:
    return Source("<workers>", "")


def _stopped(fault: Exception) -> Error:
    return Error(f"the workers cannot go on: {fault!r}", _workers().whole(), "are they running, with plpcf installed?")
