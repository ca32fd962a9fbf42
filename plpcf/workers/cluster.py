"""A Dask cluster as an executor."""

from __future__ import annotations

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

from plpcf.base.errors import Error, Source
from plpcf.files.outputs import optional

_SECONDS_BETWEEN_LOOKS = 1.0


class Cluster(NamedTuple):
    executor: Executor
    threads: int  # How many tasks it takes at once.


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
    distributed = optional("distributed", "dask")
    logging.disable(logging.ERROR)  # Dask logs tracebacks of faults that it also raises, or recovers from.
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as fault:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise Error(f"cannot reach the scheduler: {fault}", Source("<scheduler>", address).whole(), hint) from None

    def count_threads() -> int:
        return sum(client.nthreads().values())

    is_over = threading.Event()
    with client:
        threading.Thread(target=_watch, args=(address, count_threads, is_over), daemon=True).start()
        try:
            yield Cluster(client.get_executor(pure=False), max(count_threads(), 1))
        finally:
            is_over.set()


def _watch(address: str, count_threads: Callable[[], int], is_over: threading.Event) -> None:
    """Dask waits for a worker without a word, so say so whenever there comes to be none."""
    had_workers, is_first_look = True, True
    while is_first_look or not is_over.wait(_SECONDS_BETWEEN_LOOKS):
        try:
            has_workers = count_threads() > 0
        except Exception:  # The scheduler is gone, which the tasks report.
            return
        if had_workers and not has_workers:
            state = "has no workers yet" if is_first_look else "has lost its last worker"
            print(f"{address} {state}; waiting for one", file=sys.stderr, flush=True)
        had_workers, is_first_look = has_workers, False
