"""Threads for oxidd, which recurses once for each level of a diagram and so needs a stack to match."""

from __future__ import annotations

import contextvars
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")

_BYTES_PER_LEVEL, _SAFE_LEVELS = 1024, 400
_WORKER_STACK = "OXIDD_STACK_SIZE"
_lock = threading.Lock()  # Both settings of a stack's size are global to the process.


@contextmanager
def worker_stack(levels: int) -> Iterator[None]:
    """Make a manager in here. Its worker would otherwise reserve a gigabyte, which fails under a cap on memory."""
    with _lock:
        is_ours = _WORKER_STACK not in os.environ
        os.environ.setdefault(_WORKER_STACK, str(_stack_size(levels)))
        try:
            yield
        finally:
            if is_ours:
                del os.environ[_WORKER_STACK]


def with_stack(levels: int, job: Callable[[], Result]) -> Result:
    if levels < _SAFE_LEVELS:
        return job()
    results: list[Result] = []
    faults: list[Any] = []

    def work() -> None:
        try:
            results.append(job())
        except BaseException as fault:
            faults.append(fault)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    with _lock:
        usual = threading.stack_size(_stack_size(levels))
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()
    if faults:
        raise faults.pop()  # Popped, so that no cycle through its traceback keeps the diagram alive.
    return results[0]


def _stack_size(levels: int) -> int:
    return (levels * _BYTES_PER_LEVEL // 2**20 + 8) * 2**20
