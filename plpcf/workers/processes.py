"""Worker processes on this machine.

multiprocessing does not fit: forking is unsafe once an engine has threads, spawning runs the caller's script again,
and its pools cannot lose one worker and go on. So each worker is a fresh interpreter, spoken to through pipes.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import functools
import math
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError, Future
from typing import IO, NamedTuple

from plpcf.base.errors import Error
from plpcf.base.progress import out_of_time
from plpcf.workers.chunks import Done, timed
from plpcf.workers.groups import GRACE, HAS_GROUPS, Group

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Response(NamedTuple):
    outcome: object


class Pool:
    """Threads that each keep a process, and replace it if it is lost.

    They are daemons: a ThreadPoolExecutor's would make a script that stops early wait for tasks that it dropped.
    """

    def __init__(self, parcel: bytes, size: int, timeout: float | None) -> None:
        self._parcel = parcel
        self._timeout = timeout
        self._workers: dict[int, _Worker] = {}  # By thread.
        self._lock = threading.Lock()
        self._is_closed = False
        self._chunks: queue.SimpleQueue[tuple[Future[Done], list[object]] | None] = queue.SimpleQueue()
        atexit.register(self.close)
        for _ in range(size):
            threading.Thread(target=self._work, daemon=True).start()

    def submit(self, chunk: list[object]) -> Future[Done]:
        future = Future[Done]()
        self._chunks.put((future, chunk))
        return future

    def close(self) -> None:
        if self._is_closed:  # Late in Python's exit, a stopped thread may hold the lock.
            return
        atexit.unregister(self.close)
        self._chunks.put(None)
        with self._lock:
            self._is_closed = True
            while self._workers:
                self._workers.popitem()[1].end()

    def _work(self) -> None:
        for future, chunk in iter(self._chunks.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(timed(self._outcome, chunk))
                except Exception as fault:
                    future.set_exception(fault)
        self._chunks.put(None)  # For the next thread.

    def _outcome(self, task: object) -> object:
        worker = self._workers.get(threading.get_ident()) or self._new_worker()
        start = time.monotonic()
        if response := worker.exchange(task):
            return response.outcome
        with self._lock:
            if self._workers.pop(threading.get_ident(), None):
                worker.end()
        if self._timeout is not None and time.monotonic() - start >= self._timeout:
            return out_of_time(self._timeout)
        hint = "if memory ran out, lower -j or --max-memory, or try another engine"
        return Error("the process that had this task was ended", None, hint)

    def _new_worker(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            try:
                worker = self._workers[threading.get_ident()] = _Worker()
            except OSError as fault:
                raise Error(f"cannot start a worker: {fault.strerror}", None, "lower -j") from None
        response = worker.exchange((self._parcel, self._timeout))
        if response is None:
            raise Error("a worker was ended while it read the model")
        if isinstance(response.outcome, Error):
            raise response.outcome
        return worker


class _Worker:
    """It leads a process group, so that a compiler that it starts ends with it, and Ctrl-C comes to us alone."""

    def __init__(self) -> None:
        self._group = Group()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"TMPDIR": tempfile.gettempdir()},
                pass_fds=[self._group.lifeline] if HAS_GROUPS else [],
                start_new_session=True,
            )
        except OSError:
            self._group.end()
            raise
        self._group.adopt(self._process.pid)

    def exchange(self, message: object) -> _Response | None:
        """None if the worker is gone."""
        assert self._process.stdin and self._process.stdout
        try:
            _send(message, self._process.stdin)
            return _Response(pickle.load(self._process.stdout))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None

    def end(self) -> None:
        # Leaving the block closes the pipes, and waits for the process.
        with contextlib.suppress(OSError), self._process:
            self._group.end()


def serve() -> None:
    """A worker's life: unpickle the job, then do tasks until the pipe closes."""
    requests = os.fdopen(os.dup(0), "rb")
    respond = functools.partial(_send, pipe=os.fdopen(os.dup(1), "wb"))
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)  # What a model writes must not land among the responses.
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError):
        parcel, timeout = pickle.load(requests)
        try:
            job = pickle.loads(parcel)
        except Error as error:
            return respond(error)
        respond(None)
        patience = (timeout or math.inf) + GRACE
        while True:
            task = pickle.load(requests)
            if patience < threading.TIMEOUT_MAX:
                # This watchdog needs no interpreter lock, so it ends the process even inside native code.
                faulthandler.dump_traceback_later(patience, file=nowhere, exit=True)
            outcome = job(task)
            faulthandler.cancel_dump_traceback_later()
            respond(outcome)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
