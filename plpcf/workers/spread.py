"""Doing one job on many tasks: here, in processes of our own, or on any executor."""

from __future__ import annotations

import contextlib
import os
import pickle
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, TypeVar

from plpcf.base.errors import Error

if TYPE_CHECKING:
    from concurrent.futures import Executor

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_LEAD = 256  # Tasks by which a process may run ahead of a slow one.
_LARGEST_CHUNK = 64
_CHUNKS_PER_WORKER = 4
_ASSUMED_WORKERS = 16  # An executor does not say how many it has.


def spread(
    job: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    jobs: int = 1,
    executor: Executor | None = None,
    timeout: float | None = None,
    lead: int = _LEAD,
) -> Generator[Outcome | Error, None, None]:
    """The job's outcome for each task, in order. A task whose worker is lost, or overruns `timeout`, gets an `Error`.

    The job is pickled once, and each worker unpickles it once; an executor's threads may share it. Tasks are taken
    as they are needed, at most `lead` ahead for each worker, so they may be endless. Close the generator to stop.
    """
    # A task that overruns inside native code can only be ended along with its process.
    if executor is None and jobs == 1 and timeout is None:
        yield from map(job, tasks)
        return
    from plpcf.workers.chunks import in_chunks, run_chunk

    parcel = pickle.dumps(job)
    if executor is not None:
        window = min(lead, _CHUNKS_PER_WORKER) * (jobs if jobs > 1 else _ASSUMED_WORKERS)
        largest = max(1, min(_LARGEST_CHUNK, lead // _CHUNKS_PER_WORKER))
        yield from in_chunks(tasks, lambda chunk: executor.submit(run_chunk, parcel, chunk), window, largest)
        return
    from plpcf.workers.processes import Pool

    size = min(jobs, os.cpu_count() or jobs)
    with contextlib.closing(Pool(parcel, size, timeout)) as pool:
        yield from in_chunks(tasks, pool.submit, lead * size, largest=1)
