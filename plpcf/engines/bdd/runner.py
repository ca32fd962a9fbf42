"""Running oxidd safely.

It recurses once for each level of a diagram, so it needs a stack to match. Nothing can interrupt one of its operations,
and one can take very long without using up any nodes, so it runs in a thread that the caller can give up on.
"""

from __future__ import annotations

import contextvars
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from plpcf.base.progress import check_time
from plpcf.engines.forms import TooLarge

Result = TypeVar("Result")

_BYTES_PER_LEVEL = 1024
_WORKER_STACK = "OXIDD_STACK_SIZE"
_POLL = 0.05
_lock = threading.Lock()  # Both settings of a stack's size are global to the process.


class Runner:
    def __init__(self, levels: int, patience: float) -> None:
        """`patience` is how many seconds may pass between two calls of `beat`."""
        self._stack = (levels * _BYTES_PER_LEVEL // 2**20 + 8) * 2**20
        self._patience = patience
        self._beats, self._is_abandoned = 0, False

    @contextmanager
    def small_stacks(self) -> Iterator[None]:
        """Make a manager in here. Its worker would otherwise reserve a gigabyte, which fails under a cap on memory."""
        with _lock:
            is_ours = _WORKER_STACK not in os.environ
            os.environ.setdefault(_WORKER_STACK, str(self._stack))
            try:
                yield
            finally:
                if is_ours:
                    del os.environ[_WORKER_STACK]

    def beat(self) -> None:
        """The job calls this between operations. It ends a job that nobody waits for."""
        self._beats += 1
        if self._is_abandoned:
            raise TooLarge

    def run(self, job: Callable[[], Result]) -> Result:
        results: list[Result] = []
        faults: list[BaseException] = []

        def work() -> None:
            try:
                results.append(job())
            except BaseException as fault:
                faults.append(fault)

        thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
        with _lock:
            usual = threading.stack_size(self._stack)
            try:
                thread.start()
            finally:
                threading.stack_size(usual)
        try:
            self._wait(thread)
        finally:
            self._is_abandoned = thread.is_alive()
        if faults:
            raise faults.pop()  # Popped, so that no cycle through its traceback keeps the diagram alive.
        return results[0]

    def _wait(self, thread: threading.Thread) -> None:
        # Processor time, so that a busy or sleeping machine gives the same outcome.
        beats, since = self._beats, time.process_time()
        while True:
            thread.join(_POLL)
            if not thread.is_alive():
                return
            check_time()
            if beats != self._beats:
                beats, since = self._beats, time.process_time()
            elif time.process_time() - since > self._patience:
                raise TooLarge(f"one step on the decision diagram takes more than {self._patience:.0f} s")
