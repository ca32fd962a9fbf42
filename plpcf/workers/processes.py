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
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError, Future
from typing import IO, TYPE_CHECKING, Any

from plpcf.analyses.batch.questions import Question, Row
from plpcf.analyses.batch.replies import Outcome, Reply, outcome_of, prepare
from plpcf.base.errors import Error
from plpcf.base.progress import out_of_time
from plpcf.workers.lifeline import tie_group
from plpcf.workers.parcel import pack, unpack
from plpcf.workers.spread import spread, timed

if TYPE_CHECKING:
    from plpcf.model import Model

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_GRACE = 0.3  # Seconds for a worker to notice the time limit itself, and keep what it has built.
_LEAD = 256  # Questions by which a worker may run ahead of a slow one.
_HAS_GROUPS = os.name == "posix"


def in_processes(model: Model, rows: Iterable[Row], jobs: int) -> Generator[Reply, None, None]:
    size = min(jobs, os.cpu_count() or jobs)
    with contextlib.closing(_Pool(model, size)) as pool:
        yield from spread(rows, pool.submit, _LEAD * size, largest_chunk=1)


class _Pool:
    """Threads that each keep a process, and replace it if it is lost.

    They are daemons: a ThreadPoolExecutor's would make a script that stops early wait for questions that it dropped.
    """

    def __init__(self, model: Model, size: int) -> None:
        self._parcel, self._timeout, self._start = pack(model), model.options.timeout, model.sources[0].whole()
        self._workers: dict[int, _Worker] = {}
        self._lock, self._is_closed = threading.Lock(), False
        self._tasks: queue.SimpleQueue[tuple[Future, list[Question]] | None] = queue.SimpleQueue()
        atexit.register(self.close)
        for _ in range(size):
            threading.Thread(target=self._work, daemon=True).start()

    def submit(self, questions: list[Question]) -> Future:
        self._tasks.put((future := Future[Any](), questions))
        return future

    def close(self) -> None:
        if self._is_closed:  # Late in Python's exit, a stopped thread may hold the lock.
            return
        atexit.unregister(self.close)
        self._tasks.put(None)
        with self._lock:
            self._is_closed = True
            while self._workers:
                self._workers.popitem()[1].end()

    def _work(self) -> None:
        for future, questions in iter(self._tasks.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(timed(self._answer, questions))
                except Exception as fault:
                    future.set_exception(fault)
        self._tasks.put(None)  # For the next thread.

    def _answer(self, question: Question) -> Outcome:
        worker, start = self._workers.get(threading.get_ident()) or self._new_worker(), time.monotonic()
        if (outcome := worker.exchange(question)) is not None:
            return outcome
        with self._lock:
            if self._workers.pop(threading.get_ident(), None):
                worker.end()
        if self._timeout is not None and time.monotonic() - start >= self._timeout:
            return out_of_time(self._timeout).locate(self._start)
        hint = "if memory ran out, lower -j or --max-memory, or try another engine"
        return Error("the process that had this question was ended", self._start, hint)

    def _new_worker(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            try:
                worker = self._workers[threading.get_ident()] = _Worker()
            except OSError as fault:
                raise Error(f"cannot start a worker: {fault.strerror}", self._start, "lower -j") from None
        if (ready := worker.exchange(self._parcel)) is not True:
            raise ready or Error("a worker was ended while it read the model", self._start)
        return worker


class _Worker:
    """It leads a process group, so that a compiler that it starts ends with it, and Ctrl-C comes to us alone."""

    def __init__(self) -> None:
        lifeline, self._lifeline_holder = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"TMPDIR": tempfile.gettempdir()},
                pass_fds=[lifeline] * _HAS_GROUPS,
                start_new_session=True,
            )
            if _HAS_GROUPS:
                tie_group(lifeline, self._process.pid)
        finally:
            os.close(lifeline)

    def exchange(self, message: object) -> Any:
        """The worker's response, or None if it is gone."""
        assert self._process.stdin and self._process.stdout
        try:
            _send(message, self._process.stdin)
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None

    def end(self) -> None:
        # Leaving the block closes the pipes, and waits for the process.
        with contextlib.suppress(OSError), self._process:
            os.close(self._lifeline_holder)
            if _HAS_GROUPS:
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()


def serve() -> None:
    """A worker's life: build the model, then answer until the pipe closes."""
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)  # What a model writes must not land among the responses.
    sys.stdout = sys.stderr
    respond = functools.partial(_send, pipe=responses)
    with contextlib.suppress(EOFError, BrokenPipeError):
        try:
            prepare(model := unpack(pickle.load(requests)))
        except Error as error:
            return respond(error)
        respond(True)
        while question := pickle.load(requests):
            if (seconds := (model.options.timeout or math.inf) + _GRACE) < threading.TIMEOUT_MAX:
                # This watchdog needs no interpreter lock, so it ends the process even inside native code.
                faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
            outcome = outcome_of(model, question)
            faulthandler.cancel_dump_traceback_later()
            respond(outcome)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
