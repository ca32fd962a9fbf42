"""Runs a command in a worker process, so that a time limit or Ctrl-C can end it at once, even inside native code."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import select
import shutil
import signal
import sys
import time
from typing import NoReturn

from plpcf.base.errors import Error, Source
from plpcf.base.progress import out_of_time
from plpcf.files.outputs import check_output, draft_of
from plpcf.workers.groups import GRACE, Group

_QUIET = 2.0  # Seconds before progress shows.
_INTERRUPTED = 130
_DONE = "\0"  # Begins the worker's last line, which has its exit status.


def supervise(arguments: argparse.Namespace) -> NoReturn:
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    outputs = [path for path in (arguments.output, arguments.drawing, vars(arguments).get("plot")) if path]
    try:
        for path in outputs:
            check_output(path, arguments.files)
    except Error as error:
        sys.exit(str(error))
    if not hasattr(os, "fork"):
        _work(arguments, None)
    scratch = _scratch_folder() if arguments.options.engine == "ddnnf" else None
    stages, stage_writer = os.pipe()
    group = Group()
    worker = os.fork()
    if not worker:
        os.close(stages)
        os.close(group.holder)
        os.setsid()
        _work(arguments, stage_writer)
    os.close(stage_writer)
    group.adopt(worker)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    try:
        ending = _watch(stages, worker, arguments)
    except KeyboardInterrupt:
        ending = _INTERRUPTED
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # A second Ctrl-C must not stop the tidying.
        signal.signal(number, signal.SIG_IGN)
    group.end()
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    for path in outputs:
        with contextlib.suppress(OSError):
            os.remove(draft_of(path, worker))
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    if ending is None:
        ending = code if code >= 0 else _crash(-code)
    if isinstance(ending, Error):
        print(ending.locate(Source(arguments.files[0], "").whole()), file=sys.stderr, flush=True)
    os._exit(1 if isinstance(ending, Error) else ending)


def _crash(signal_number: int) -> Error:
    hint = "if memory ran out, lower --max-memory or try another engine"
    return Error(f"the solver was ended by signal {signal_number}", None, hint)


def _scratch_folder() -> str:
    """ProbLog's d-DNNF compiler works with temporary files, which it leaves if it is killed."""
    import tempfile

    tempfile.tempdir = tempfile.mkdtemp(prefix="plpcf-")
    return tempfile.tempdir


def _work(arguments: argparse.Namespace, stage_writer: int | None) -> NoReturn:
    from plpcf.cli.commands import run

    status = run(arguments, stage_writer)
    if stage_writer is not None:
        os.write(stage_writer, f"{_DONE}{status}\n".encode())
    os._exit(status)  # Freeing a large model one object at a time would take seconds.


def _watch(stages: int, worker: int, arguments: argparse.Namespace) -> int | Error | None:
    """Show progress until the worker is done. Its exit status, an error if it is late, or None if it is lost."""
    is_batch = arguments.command == "batch"  # It limits each question, and shows a bar, by itself.
    limit = math.inf if is_batch else (arguments.timeout or math.inf) + GRACE
    can_show = sys.stderr.isatty() and not arguments.verbose and not is_batch
    start = time.monotonic()
    stage = ""
    is_showing = False
    try:
        while (elapsed := time.monotonic() - start) < limit:
            if can_show and stage and elapsed > _QUIET:
                print(f"\r{stage[:68]} ... {elapsed:.0f} s\x1b[K\r", end="", file=sys.stderr, flush=True)
                is_showing = True
            if select.select([stages], [], [], min(0.25, limit - elapsed))[0]:
                lines = os.read(stages, 1 << 16).decode(errors="replace").splitlines()
                if not lines:
                    return None
                if lines[-1].startswith(_DONE):
                    return int(lines[-1].removeprefix(_DONE))
                stage = lines[-1].strip()
            elif _has_ended(worker):
                return None
        return out_of_time(arguments.timeout)
    finally:
        if is_showing:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def _has_ended(worker: int) -> bool:
    """What a worker started may keep the pipe open after it."""
    return hasattr(os, "waitid") and bool(os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT))
