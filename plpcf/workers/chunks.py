"""Handing out tasks in chunks, and putting their outcomes back in order."""

from __future__ import annotations

import functools
import itertools
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any, NamedTuple, TypeAlias

from plpcf.base.errors import Error, Source

Job: TypeAlias = Callable[[Any], Any]

_CHUNK_SECONDS = 0.1  # Long enough to hide an executor's overhead, and short enough for steady output.
_unpacking = threading.Lock()


class Done(NamedTuple):
    outcomes: list[Any]
    seconds: float


def in_chunks(
    tasks: Iterable[object], start: Callable[[list[object]], Future[Done]], window: int, largest: int
) -> Generator[Any, None, None]:
    """At most `window` chunks are under way at a time, so memory does not grow with the tasks."""
    pending: deque[tuple[list[object], Future[Done]]] = deque()
    remaining = iter(tasks)
    size = 1

    def submit(chunk: list[object]) -> tuple[list[object], Future[Done]]:
        try:
            return chunk, start(chunk)
        except (RuntimeError, OSError) as fault:
            raise _stopped(fault) from None

    def collect() -> list[Any]:
        nonlocal size
        chunk, future = pending.popleft()
        try:
            outcomes, seconds = future.result()
        except Error:
            raise
        except Exception as fault:
            if not chunk or isinstance(fault, BrokenExecutor | CancelledError):
                raise _stopped(fault) from None
            if len(chunk) == 1:
                return [Error(f"this task's worker failed: {fault!r}", Source("<workers>", "").whole())]
            pending.extendleft(reversed([submit([task]) for task in chunk]))  # Find the task that is at fault.
            return []
        if outcomes and seconds:
            size = max(1, min(int(_CHUNK_SECONDS * len(outcomes) / seconds), largest))
        return outcomes

    try:
        pending.append(submit([]))  # If even this fails, no task is at fault.
        while chunk := list(itertools.islice(remaining, size)):
            pending.append(submit(chunk))
            while pending and (len(pending) >= window or pending[0][1].done()):
                yield from collect()
        while pending:
            yield from collect()
    finally:
        for _, future in pending:
            future.cancel()


def run_chunk(parcel: bytes, chunk: list[object]) -> Done:
    """What an executor's worker runs. Its process unpickles the job once, however many threads and chunks ask."""
    with _unpacking:
        job = _unpacked(parcel)
    return timed(job, chunk)


def timed(job: Job, chunk: list[object]) -> Done:
    start = time.perf_counter()
    outcomes = [job(task) for task in chunk]
    return Done(outcomes, time.perf_counter() - start)


@functools.lru_cache(maxsize=2)
def _unpacked(parcel: bytes) -> Job:
    return pickle.loads(parcel)


def _stopped(fault: Exception) -> Error:
    hint = "are they running, with plpcf installed?"
    return Error(f"the workers cannot go on: {fault!r}", Source("<workers>", "").whole(), hint)
